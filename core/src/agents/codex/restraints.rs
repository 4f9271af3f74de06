//! What Codex needs, and its own settings that keep it to that.

use serde_json::{Value, json};

use crate::agents::confine::seat;
use crate::agents::confine::seat::needs::{Chosen, Folder, Needs, Shared};
use crate::agents::resume::Resume;
use crate::agents::{Call, probe, words};
use crate::api::mesh::Sandbox;
use crate::base::json::{self, Lookup};
use crate::base::paths;
use crate::base::refusal::Result;

pub const NEEDS: Needs = Needs {
    variables: &["CODEX_*", "OPENAI_*"],
    folders: &[Folder {
        settings: &["config.toml", "installation_id", "managed_config.toml", "models_cache.json"],
        logins: &["auth.json"],
        ..Folder::at(FOLDER, ".codex")
    }],
    system: &["/etc/codex"],
    chosen,
    gap_when_alone: |call| {
        (!has_profiles(call))
            .then(|| "its own sandbox lets it read every file, unless it is Codex 0.177 or later".into())
    },
    ..Needs::NONE
};

const FOLDER: &str = "CODEX_HOME";

fn chosen(call: &Call<'_>) -> Chosen {
    let config = user_configuration(call);
    let folder = call.users_folder(FOLDER, ".codex");
    let profile = config.text_at("/profile").and_then(|name| config.at("/profiles").get(name)).unwrap_or(&Value::Null);
    let setting = |key: &str| profile.text_at(key).or(config.text_at(key));
    let mut chosen = Chosen::default();
    if let Some(name) = setting("/model_provider") {
        chosen.add_provider(name);
        let provider = config.at("/model_providers").get(name).unwrap_or(&Value::Null);
        let headers = provider.at("/env_http_headers").as_object().into_iter().flat_map(|headers| headers.values());
        chosen.variables.extend(headers.chain([provider.at("/env_key")]).filter_map(Value::as_str).map(String::from));
    }
    for path in ["/model_catalog_json", "/model_instructions_file"].into_iter().filter_map(setting) {
        chosen.files.push(if path.starts_with('~') { path.into() } else { paths::join(&folder, path) });
    }
    if call.has_lasting_session() {
        let real = paths::join(&folder, "sessions");
        chosen.shared.push(Shared { inside: Some(".codex/sessions".into()), real, obeyed: None });
    }
    chosen
}

/// Whether it is known to take a list of what its commands may read.
fn has_profiles(call: &Call<'_>) -> bool {
    let line = call.version.as_deref().filter(|line| line.contains("codex-cli"));
    line.and_then(probe::numbers).is_some_and(|version| version >= (0, 177))
}

pub fn arguments(call: &Call<'_>) -> Result<Vec<String>> {
    let mut argv = Vec::new();
    let mut overrides = Vec::from_iter(RESTRAINTS.iter().map(|setting| (*setting).to_owned()));
    let is_held = call.sandbox() != Sandbox::DangerFullAccess;
    if is_held && has_profiles(call) {
        overrides.extend(profile(call)?);
    } else {
        // This flag would outrank a profile.
        argv.extend(words([if call.session.is_some() { "--sandbox" } else { "-s" }, &json::name(&call.sandbox())]));
    }
    if has_profiles(call) && call.sandbox() == Sandbox::WorkspaceWrite {
        overrides.push(format!("shell_environment_policy.set.TMPDIR={}", json!(call.file("tmp"))));
    }
    if is_held {
        overrides.extend(BARE_COMMANDS.map(String::from));
    }
    // A user's exec rules could let a command out of the sandbox.
    argv.push("--ignore-rules".into());
    overrides.extend(sub_agent_switch(call));
    overrides.extend(mcp_switches(call));
    overrides.extend(call.session.into_iter().flat_map(|session| in_workspace(call, session)));
    argv.extend(overrides.into_iter().flat_map(|setting| ["-c".into(), setting]));
    Ok(argv)
}

/// Its commands would otherwise get its whole environment, and whatever the user's shell exports.
const BARE_COMMANDS: [&str; 3] =
    ["shell_environment_policy.inherit=\"core\"", "features.shell_snapshot=false", "allow_login_shell=false"];

/// A list of all that its commands may reach, under a name that no user's settings can have used.
fn profile(call: &Call<'_>) -> Result<[String; 2]> {
    let mut places = std::collections::BTreeMap::from([(":minimal".to_owned(), "read")]);
    places.extend(seat::programs(call)?.into_iter().map(|path| (path, "read")));
    if call.sandbox() == Sandbox::WorkspaceWrite {
        places.insert(call.places.work.clone(), "write");
        places.insert(call.file("tmp"), "write");
        // What its own mode for a workspace protects.
        for name in [".agents", ".codex", ".git"].map(|name| paths::join(&call.places.work, name)) {
            if call.world.exists(&name)? {
                places.insert(name, "read");
            }
        }
    } else {
        places.insert(call.places.work.clone(), "read");
    }
    let places = Vec::from_iter(places.iter().map(|(path, access)| format!("{}={}", json!(path), json!(access))));
    let name = format!("onrecord-{}", call.tag());
    Ok([
        format!("default_permissions={}", json!(name)),
        format!("permissions.{name}.filesystem={{{}}}", places.join(",")),
    ])
}

/// The sandbox covers commands only. These close the other ways to act or to load instructions.
const RESTRAINTS: &[&str] = &[
    "approval_policy=\"never\"",
    "project_doc_max_bytes=0",
    "features.apps=false",
    "features.hooks=false",
    "features.multi_agent=false",
    "features.plugins=false",
    "notify=[]",
    "web_search=\"disabled\"",
    // Offline, it would try again until the deadline.
    "features.unbounded_connection_retries=false",
];

/// Some models bring sub-agents whatever the feature says, and their tokens go uncounted.
fn sub_agent_switch(call: &Call<'_>) -> Option<String> {
    let lacks_the_setting = call.version.as_deref().and_then(probe::numbers).is_some_and(|version| version < (0, 145));
    (!lacks_the_setting).then(|| "agents.enabled=false".into())
}

pub fn user_configuration(call: &Call<'_>) -> Value {
    let text = call.settings_text(&call.users_folder(FOLDER, ".codex"), "config.toml");
    json::parse_toml(&text).map(|config| config.to_value()).unwrap_or_default()
}

/// A workspace that the user trusts would have its own `.codex` obeyed, which an executor may have written.
fn in_workspace(call: &Call<'_>, session: &Resume<'_>) -> Vec<String> {
    let folders = std::iter::successors(Some(session.workspace), |path| Some(paths::split(path)?.0));
    let distrusted = Vec::from_iter(folders.map(|path| format!("{}={{trust_level=\"untrusted\"}}", json!(path))));
    let mut settings = vec![format!("projects={{{}}}", distrusted.join(","))];
    // The sandbox leaves the temporary directories writable.
    let temporary = [("exclude_slash_tmp", Some("/tmp".into())), ("exclude_tmpdir_env_var", call.variable("TMPDIR"))];
    for (setting, folder) in temporary.into_iter().filter(|_| session.sandbox == Sandbox::WorkspaceWrite) {
        let holds_it = |folder: String| {
            call.world.real_path(&folder).is_ok_and(|folder| paths::under(&folder, session.protected).is_some())
        };
        if folder.is_some_and(holds_it) {
            settings.push(format!("sandbox_workspace_write.{setting}=true"));
        }
    }
    settings
}

/// The user's MCP servers run outside the sandbox, and can only be switched off by name.
fn mcp_switches(call: &Call<'_>) -> Option<String> {
    let config = user_configuration(call);
    // The key of `-c` is split at every dot, so the names go in its value.
    let names = config.at("/mcp_servers").as_object()?.keys();
    let switches = Vec::from_iter(names.map(|name| format!("{}={{enabled=false}}", json!(name))));
    Some(format!("mcp_servers={{{}}}", switches.join(",")))
}
