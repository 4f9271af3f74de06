//! What Pi needs. It has no restraints of its own but a list of tools, so `guard.ts` keeps those to the turn's folders.

use serde_json::{Value, json};

use crate::agents::confine::seat::needs::{self, Chosen, Folder, Needs, PROVIDERS, Shared};
use crate::agents::{Call, words};
use crate::api::mesh::Sandbox;
use crate::base::json::Lookup;
use crate::base::refusal::Result;
use crate::world::WriteMode;

pub const NEEDS: Needs = Needs {
    variables: &[
        "CLOUDFLARE_ACCOUNT_ID",
        "CLOUDFLARE_GATEWAY_ID",
        "OPENCODE_API_KEY",
        "PI_CACHE_RETENTION",
        "PI_PACKAGE_DIR",
    ],
    folders: &[Folder {
        settings: &["models.json", SETTINGS],
        logins: &["auth.json"],
        // Its own copies of `rg` and `fd`.
        installed: &["bin"],
        ..Folder::at(FOLDER, USUAL_FOLDER)
    }],
    chosen,
    narrow,
    ..Needs::NONE
};

const FOLDER: &str = "PI_CODING_AGENT_DIR";
const USUAL_FOLDER: &str = ".pi/agent";
const SETTINGS: &str = "settings.json";
const GUARD: &str = "guard.ts";

/// What the guard prints once it is in place, and what it answers a call that it stops.
pub const GUARD_IS_LOADED: &str = "onrecord: the guard is loaded";
pub const OUT_OF_REACH: &str = "onrecord: that path is out of";

fn chosen(call: &Call<'_>) -> Chosen {
    let folder = call.users_folder(FOLDER, USUAL_FOLDER);
    let mut chosen = Chosen::default();
    chosen.variables.extend(PROVIDERS.iter().map(|name| (*name).into()));
    // Where a key stands in these files, the name of a variable may stand instead.
    for name in ["auth.json", "models.json"] {
        let text = call.settings_text(&folder, name);
        chosen.variables.extend(needs::named_in(&text, r#""(?:apiKey|key)"\s*:\s*"([A-Z][A-Z0-9_]*)""#));
    }
    let settings = needs::parse_commented(&call.settings_text(&folder, SETTINGS));
    let named = call.model.and_then(|model| model.split_once('/')).map(|(provider, _)| provider);
    if let Some(provider) = named.or(settings.text_at("/defaultProvider")) {
        chosen.add_provider(provider);
    }
    chosen.programs.push("fd".into());
    if let Some(session) = call.session {
        chosen.shared.push(Shared { inside: None, real: session.store.clone(), obeyed: None });
    }
    chosen
}

fn narrow(name: &str, bytes: Vec<u8>) -> Vec<u8> {
    match needs::parse_commented(&String::from_utf8_lossy(&bytes)) {
        Value::Object(mut settings) if name == SETTINGS => {
            settings
                .retain(|key, _| !["extensions", "packages", "prompts", "skills", "themes"].contains(&key.as_str()));
            Value::from(settings).to_string().into()
        }
        _ => bytes,
    }
}

pub fn is_guarded(call: &Call<'_>) -> bool {
    call.sandbox() != Sandbox::DangerFullAccess
}

pub fn arguments(call: &Call<'_>) -> Vec<String> {
    let tools = match call.sandbox() {
        Sandbox::ReadOnly => "read,grep,find,ls",
        Sandbox::WorkspaceWrite => "read,grep,find,ls,edit,write",
        Sandbox::DangerFullAccess => "read,grep,find,ls,edit,write,bash",
    };
    let mut arguments = words(["--tools", tools, "--no-extensions", "--no-skills", "--no-prompt-templates"]);
    // Offline, it still calls its model, but installs no package and downloads no tool.
    arguments.extend(words(["--no-themes", "--no-context-files", "--offline"]));
    if is_guarded(call) {
        arguments.extend(words(["--extension", &call.file(GUARD)]));
    }
    arguments
}

/// Writes the guard, and gives the value of `ONRECORD_REACH` for it.
pub fn write_guard(call: &Call<'_>) -> Result<String> {
    call.world.put(&call.file(GUARD), include_bytes!("guard.ts"), WriteMode::Scratch)?;
    let workspace = call.session.map(|session| session.workspace);
    let readable = Vec::from_iter(workspace.into_iter().chain([call.places.work.as_str()]));
    let writable = Vec::from_iter(workspace.filter(|_| call.sandbox() == Sandbox::WorkspaceWrite));
    let protected = Vec::from_iter(call.session.map(|session| session.protected));
    Ok(json!({ "readable": readable, "writable": writable, "protected": protected }).to_string())
}
