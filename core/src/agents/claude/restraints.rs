//! What Claude Code needs, and its own settings that keep it to that.

use std::ops::ControlFlow;

use serde_json::{Value, json};

use crate::agents::confine::seat::needs::{AWS, AZURE, Chosen, Folder, GOOGLE, Needs, Shared};
use crate::agents::pool::{Channel, Ending, Patience};
use crate::agents::{Call, words};
use crate::api::mesh::Sandbox;
use crate::base::json::Lookup;
use crate::base::refusal::{Code, Result};
use crate::base::{json, paths, text};
use crate::world::{Command, WriteMode};

pub const NEEDS: Needs = Needs {
    variables: &["ANTHROPIC_*", "API_TIMEOUT_MS", "BASH_*_TIMEOUT_MS", "CLAUDE_*", "DISABLE_*", "MAX_THINKING_TOKENS"],
    folders: &[
        Folder {
            settings: &["remote-settings.json", "settings.json"],
            logins: &[".credentials.json"],
            ..Folder::at(FOLDER, ".claude")
        },
        Folder { settings: &[".claude.json"], ..Folder::at(FOLDER, ".") },
    ],
    system: &["/etc/claude-code"],
    chosen,
    narrow,
    ..Needs::NONE
};

const FOLDER: &str = "CLAUDE_CONFIG_DIR";
/// The user's settings as a turn gets them, where some had to be changed.
const OWN_SETTINGS: &str = "claude-settings.json";
const KEYS: [&str; 3] = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"];
/// The variables of its settings that may name a file which its login needs.
const LOGIN_FILES: [&str; 9] = [
    "AWS_CA_BUNDLE",
    "AWS_CONFIG_FILE",
    "AWS_SHARED_CREDENTIALS_FILE",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "CLAUDE_CODE_CLIENT_CERT",
    "CLAUDE_CODE_CLIENT_KEY",
    "GOOGLE_APPLICATION_CREDENTIALS",
    "NODE_EXTRA_CA_CERTS",
    "SSL_CERT_FILE",
];
/// A longer name of a project's folder gets a hash that only Claude Code can make.
const LONGEST_PROJECT: usize = 200;

fn users_file(call: &Call<'_>, name: &str) -> Value {
    let text = call.settings_text(&call.users_folder(FOLDER, ".claude"), name);
    serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default()
}

fn chosen(call: &Call<'_>) -> Chosen {
    let settings = users_file(call, "settings.json");
    let managed: Value =
        serde_json::from_str(&call.settings_text("/etc/claude-code", "managed-settings.json")).unwrap_or_default();
    let mut chosen = Chosen::default();
    for (name, cloud) in [("BEDROCK", &AWS), ("MANTLE", &AWS), ("VERTEX", &GOOGLE), ("FOUNDRY", &AZURE)] {
        let switch = format!("CLAUDE_CODE_USE_{name}");
        let written = [&managed, &settings].into_iter().find_map(|file| file.at("/env").get(&switch));
        let value = written.map(|value| value.to_string().replace('"', "")).or_else(|| call.users_variable(&switch));
        if value.is_some_and(|value| ["1", "true", "yes", "on"].contains(&value.trim().to_lowercase().as_str())) {
            chosen.clouds.push(cloud);
        }
    }
    for variables in [&managed, &settings].into_iter().filter_map(|file| file.at("/env").as_object()) {
        for (name, value) in variables {
            let is_of_a_cloud = name.starts_with("AWS_") || name.starts_with("GOOGLE_");
            let names_a_file = LOGIN_FILES.contains(&name.as_str()) && !(is_of_a_cloud && chosen.clouds.is_empty());
            chosen.files.extend(value.as_str().filter(|_| names_a_file).map(String::from));
        }
    }
    if chosen.clouds.is_empty() && KEYS.iter().all(|key| call.users_variable(key).is_none()) {
        chosen.login_expires_ms = users_file(call, ".credentials.json").count_at("/claudeAiOauth/expiresAt");
    }
    if call.has_lasting_session() {
        chosen.shared = sessions(call);
    }
    chosen
}

/// The folder of this directory's sessions, and that of the session to resume.
fn sessions(call: &Call<'_>) -> Vec<Shared> {
    let projects = paths::join(&call.users_folder(FOLDER, ".claude"), "projects");
    let plain = |unit: u16| char::from_u32(unit.into()).filter(char::is_ascii_alphanumeric).unwrap_or('-');
    let own = String::from_iter(call.places.work.encode_utf16().map(plain));
    if own.len() > LONGEST_PROJECT {
        return vec![Shared { inside: Some(".claude/projects".into()), real: projects, obeyed: None }];
    }
    let mut names = std::collections::BTreeSet::from([own]);
    if let Some(id) = call.resume() {
        let has_it = |project: &String| call.world.exists(&format!("{project}/{id}.jsonl")) == Ok(true);
        names.extend(call.children(&projects).find(has_it).map(|project| paths::name(&project).to_owned()));
    }
    let shared = |name: String| Shared {
        inside: Some(format!(".claude/projects/{name}")),
        real: paths::join(&projects, &name),
        obeyed: Some("memory"),
    };
    names.into_iter().map(shared).collect()
}

/// `.claude.json` names the account, and also holds every project's history and each MCP server's keys.
fn narrow(name: &str, bytes: Vec<u8>) -> Vec<u8> {
    if name != ".claude.json" {
        return bytes;
    }
    let mut state: serde_json::Map<String, Value> = serde_json::from_slice(&bytes).unwrap_or_default();
    state.retain(|key, _| !["githubRepoPaths", "mcpServers", "projects"].contains(&key.as_str()));
    Value::from(state).to_string().into()
}

pub fn permissions(call: &Call<'_>) -> Vec<String> {
    let mode = |default| call.session.and_then(|session| session.permission_mode.as_deref()).unwrap_or(default);
    match call.session.map(|session| (session.sandbox, session.protected)) {
        Some((Sandbox::DangerFullAccess, _)) => words(["--permission-mode", mode("bypassPermissions")]),
        // A user's own rule may allow edits anywhere, and a denial outranks it.
        Some((Sandbox::WorkspaceWrite, protected)) => {
            let settings = paths::join(&call.users_folder(FOLDER, ".claude"), "settings.json");
            let denied = [format!("Edit(/{protected}/**)"), format!("Edit(/{settings})")];
            words(["--permission-mode", mode("acceptEdits"), "--disallowedTools", &denied[0], &denied[1]])
        }
        // An allow-list holds whatever the user's settings permit; plan mode does not.
        _ => words(["--permission-mode", "dontAsk", "--tools", "Read,Grep,Glob"]),
    }
}

/// The user's command that prints a key, if it could not work where the seat runs.
pub fn key_helper(call: &Call<'_>) -> Option<String> {
    call.hold.variables.as_ref()?;
    users_file(call, "settings.json").text_at("/apiKeyHelper").map(String::from)
}

/// The user's settings, if they would let the turn out. Lists add up across sources, so the source has to be replaced.
fn narrowed_settings(call: &Call<'_>) -> Option<Value> {
    let mut settings = users_file(call, "settings.json");
    let mut is_changed = key_helper(call).is_some();
    if let Some(permissions) = settings.get_mut("permissions").and_then(Value::as_object_mut) {
        is_changed |= permissions.remove("additionalDirectories").is_some();
        // An executor may run the commands that its user allows, but only where the system holds those too.
        if call.sandbox() == Sandbox::ReadOnly || !call.hold.has_stand_in() {
            is_changed |= permissions.remove("allow").is_some();
        }
    }
    is_changed.then_some(settings)
}

fn stays_inside() -> Value {
    json!({ "blockReadsOutsideWorkingDirectories": true })
}

pub fn setting_sources(call: &Call<'_>) -> Vec<String> {
    // Both are needed to keep out a project's hooks, key helper and base URL.
    let sources = |which: &str| words(["--safe-mode", "--setting-sources", which]);
    if call.sandbox() == Sandbox::DangerFullAccess {
        return sources("user");
    }
    match narrowed_settings(call) {
        Some(_) => [sources(""), words(["--settings", &call.file(OWN_SETTINGS)])].concat(),
        None => {
            [sources("user"), words(["--settings", &json!({ "permissions": stays_inside() }).to_string()])].concat()
        }
    }
}

/// Writes the file that [`setting_sources`] names, if it names one.
pub async fn write_settings(call: &Call<'_>) -> Result<()> {
    let Some(mut settings) = narrowed_settings(call).filter(|_| call.sandbox() != Sandbox::DangerFullAccess) else {
        return Ok(());
    };
    let mut permissions = settings.get("permissions").filter(|value| value.is_object()).cloned().unwrap_or(json!({}));
    json::extend(&mut permissions, stays_inside());
    json::extend(&mut settings, json!({ "permissions": permissions }));
    if let Some(helper) = key_helper(call) {
        let key = call.file("claude-key");
        call.world.put(&key, ask_helper(call, &helper).await?.as_bytes(), WriteMode::Durable)?;
        let command = format!("read -r key < {}; printf %s \"$key\"", text::shell_word(&key));
        json::extend(&mut settings, json!({ "apiKeyHelper": command }));
    }
    call.world.put(&call.file(OWN_SETTINGS), settings.to_string().as_bytes(), WriteMode::Durable)
}

/// Runs the helper as Claude Code would, but outside the seat: it may need a keyring or a password manager.
async fn ask_helper(call: &Call<'_>, helper: &str) -> Result<String> {
    let directory = call.users_folder("HOME", ".");
    let command = Command { argv: words(["/bin/sh", "-c", helper]), directory, supervised: true, ..Command::default() };
    let mut key = Vec::new();
    let mut sink = |channel, bytes: &[u8]| {
        if channel == Channel::Stdout {
            key.extend_from_slice(bytes);
        }
        if key.len() > 1 << 16 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    match call.pool.run(&command, &[], Patience::of(call.timeout_ms), &mut sink).await? {
        Ending::Exited(0) => Ok(String::from_utf8_lossy(&key).trim().into()),
        _ => Err(Code::RuntimeFailed.refuse("the apiKeyHelper in Claude Code's settings gave no key")),
    }
}
