//! What OpenCode needs, and its own settings that keep it to that.

use jsonc_parser::JsonValue;
use serde_json::{Value, json};

use crate::agents::confine::seat::needs::{self, Chosen, Folder, Needs, PROVIDERS, Shared};
use crate::agents::{Call, probe, settings};
use crate::api::mesh::Sandbox;
use crate::base::json::Lookup;
use crate::base::refusal::{Doing, Result};
use crate::base::{limits, paths};
use crate::world::{Statement, WriteMode};

pub const NEEDS: Needs = Needs {
    variables: &["OPENCODE_*"],
    folders: &[
        Folder { logins: &["opencode/auth.json"], ..Folder::at("XDG_DATA_HOME", ".local/share") },
        Folder { settings: &["opencode/model.json"], ..Folder::at("XDG_STATE_HOME", ".local/state") },
        Folder { settings: &["opencode/models.json"], ..Folder::at("XDG_CACHE_HOME", ".cache") },
        Folder { settings: &[".opencode/opencode.json", ".opencode/opencode.jsonc"], ..Folder::at("HOME", ".") },
        // Its settings there are copied by `shielded_config_home`.
        Folder::at("XDG_CONFIG_HOME", ".config"),
    ],
    system: &["/etc/opencode"],
    chosen,
    ..Needs::NONE
};

fn chosen(call: &Call<'_>) -> Chosen {
    let mut chosen = Chosen::default();
    chosen.variables.extend(PROVIDERS.iter().map(|name| (*name).into()));
    let folder = paths::join(&call.users_folder("XDG_CONFIG_HOME", ".config"), "opencode");
    let mut models = Vec::from_iter(call.model.map(String::from));
    for text in configurations(call) {
        let config = needs::parse_commented(&text);
        models.extend(config.text_at("/model").filter(|_| call.model.is_none()).map(String::from));
        let providers = json!([config.at("/provider"), config.at("/providers")]).to_string();
        chosen.variables.extend(needs::named_in(&providers, r"\{env:(\w+)\}"));
        // It does not start if a file that its settings name is missing, whichever setting names it.
        for file in needs::named_in(&text, r"\{file:([^}]+)\}") {
            chosen.files.push(if file.starts_with('~') { file } else { paths::join(&folder, &file) });
        }
    }
    for (provider, _) in models.iter().filter_map(|model| model.split_once('/')) {
        chosen.add_provider(provider);
    }
    let more = call.users_variable("OPENCODE_CONFIG_DIR");
    chosen.files.extend(more.iter().flat_map(|folder| CONFIGURATION_FILES.map(|name| paths::join(folder, name))));
    let data = paths::join(&call.users_folder("XDG_DATA_HOME", ".local/share"), "opencode");
    if call.has_lasting_session() || has_login_in_database(call, &data) {
        chosen.shared.push(Shared { inside: Some(".local/share/opencode".into()), real: data, obeyed: Some("bin") });
    }
    chosen
}

/// Version 2 keeps its logins beside its sessions, and has to be able to renew them there.
fn has_login_in_database(call: &Call<'_>, data: &str) -> bool {
    let database = paths::join(data, "opencode.db");
    let query = [Statement { sql: "SELECT 1 FROM credential LIMIT 1".into(), parameters: Vec::new() }];
    call.world.exists(&database) == Ok(true)
        && call.world.query(&database, &query).is_ok_and(|rows| !rows.concat().is_empty())
}

/// The text of each of the user's configurations.
fn configurations(call: &Call<'_>) -> Vec<String> {
    let mut folders = vec![
        paths::join(&call.users_folder("XDG_CONFIG_HOME", ".config"), "opencode"),
        paths::join(&call.users_folder("HOME", "."), ".opencode"),
    ];
    folders.extend(call.users_variable("OPENCODE_CONFIG_DIR"));
    let mut texts = Vec::new();
    for folder in &folders {
        texts.extend(CONFIGURATION_FILES.map(|name| call.settings_text(folder, name)));
    }
    texts.extend(call.users_variable("OPENCODE_CONFIG").map(|path| call.settings_text("/", &path)));
    texts.extend(call.users_variable("OPENCODE_CONFIG_CONTENT"));
    texts
}

pub fn agent_name(call: &Call<'_>) -> String {
    format!("onrecord-{}", call.tag())
}

pub fn is_version_2(call: &Call<'_>) -> bool {
    let line = call.version.as_deref().filter(|line| line.starts_with("opencode v"));
    line.and_then(probe::numbers).is_some_and(|(major, _)| major >= 2)
}

/// The user's inline configuration with our agent added. A user's `allow` beats a top-level
/// `deny`, but not the rules of an agent whose name they cannot have used.
pub fn configuration(call: &Call<'_>) -> Result<String> {
    let inherited = call.variable("OPENCODE_CONFIG_CONTENT").unwrap_or_else(|| "{}".into());
    let mut config: serde_json::Map<String, Value> = serde_json::from_str(&inherited).map_err(|error| {
        settings::invalid("env", &format!("inherits an OPENCODE_CONFIG_CONTENT that is not a JSON object: {error}"))
    })?;
    let mut permission = json!({ "*": "deny", "glob": "allow", "grep": "allow", "read": "allow" });
    if let Some(session) = call.session {
        let edits = if session.sandbox == Sandbox::ReadOnly { "deny" } else { "allow" };
        let inside = json!({ "*": "deny", format!("{}/*", session.workspace): "allow" });
        crate::base::json::extend(&mut permission, json!({ "edit": edits, "external_directory": inside }));
    }
    if call.sandbox() == Sandbox::DangerFullAccess {
        permission = json!({ "*": "allow" });
    }
    let mut agents = config.get("agent").and_then(Value::as_object).cloned().unwrap_or_default();
    agents.insert(agent_name(call), json!({ "mode": "primary", "permission": permission }));
    config.insert("agent".into(), agents.into());
    config.insert("mcp".into(), mcp_switches(call));
    // Language servers and formatters would run the source's own tool configuration.
    config.extend(
        [("share", json!("disabled")), ("lsp", json!(false)), ("formatter", json!(false))]
            .map(|(key, value)| (key.into(), value)),
    );
    Ok(Value::from(config).to_string())
}

const CONFIGURATION_FILES: [&str; 3] = ["config.json", "opencode.json", "opencode.jsonc"];

/// The user's MCP servers can only be switched off by name.
fn mcp_switches(call: &Call<'_>) -> Value {
    let switch = if is_version_2(call) {
        // It drops an entry that is not whole.
        json!({ "type": "local", "command": ["false"], "enabled": false })
    } else {
        json!({ "enabled": false })
    };
    let texts = configurations(call).into_iter();
    texts.flat_map(|text| mcp_names(&text).unwrap_or_default()).map(|name| (name, switch.clone())).collect()
}

/// The names under `mcp`, or under `mcp.servers` as version 2 has them.
fn mcp_names(configuration: &str) -> Option<Vec<String>> {
    let Ok(Some(JsonValue::Object(config))) = jsonc_parser::parse_to_value(configuration, &Default::default()) else {
        return None;
    };
    let mcp = config.get_object("mcp")?;
    let servers = mcp.get_object("servers").filter(|servers| servers.get_string("type").is_none()).unwrap_or(mcp);
    Some(servers.clone().into_iter().map(|(name, _)| name.into()).collect())
}

/// OpenCode writes `$schema` into a configuration file that lacks it. Where it would, or has a home of its own, it gets a copy.
pub fn shielded_config_home(call: &Call<'_>) -> Result<Option<String>> {
    let folder = paths::join(&call.users_folder("XDG_CONFIG_HOME", ".config"), "opencode");
    let read = |name| Some((name, call.world.read(&paths::join(&folder, name), limits::DEFINITION, true).ok()?));
    let files: Vec<_> = CONFIGURATION_FILES.into_iter().filter_map(read).collect();
    if !call.hold.has_stand_in() && files.iter().all(|(_, bytes)| memchr::memmem::find(bytes, b"\"$schema\"").is_some())
    {
        return Ok(None);
    }
    let home = call.file("home/.config");
    for (name, bytes) in files {
        let text = String::from_utf8_lossy(&bytes).replace("{file:./", &format!("{{file:{folder}/"));
        call.world
            .write(&format!("{home}/opencode/{name}"), text.as_bytes(), WriteMode::Scratch)
            .doing("copy OpenCode's configuration")?;
    }
    Ok(Some(home))
}
