//! What Copilot CLI needs, and its own settings that keep it to that.

use serde_json::{Map, Value, json};

use crate::agents::confine::seat::needs::{self, Chosen, Folder, Needs, Shared};
use crate::agents::{Call, words};
use crate::api::mesh::Sandbox;
use crate::base::paths;
use crate::base::refusal::{Doing, Result};
use crate::world::WriteMode;

/// `GH_TOKEN` and `GITHUB_TOKEN` would log it in too, but they can usually also push, so only `keep_env` passes them on.
pub const NEEDS: Needs = Needs {
    variables: &[
        "COPILOT_AUTO_TIER",
        "COPILOT_GH_HOST",
        "COPILOT_GITHUB_TOKEN",
        "COPILOT_MODEL",
        "COPILOT_OFFLINE",
        "COPILOT_PROVIDER_*",
        "GH_HOST",
    ],
    // `own_folder` fills it.
    folders: &[Folder::at(FOLDER, USUAL_FOLDER)],
    system: &["/etc/github-copilot"],
    chosen,
    ..Needs::NONE
};

pub const FOLDER: &str = "COPILOT_HOME";
const USUAL_FOLDER: &str = ".copilot";

/// The keys of the user's settings that a turn gets: those of the login, and the choice of a model.
const KEPT_KEYS: [&str; 8] = [
    "authTokens",
    "autoTier",
    "contextTier",
    "copilotTokens",
    "lastLoggedInUser",
    "loggedInUsers",
    "model",
    "storeTokenPlaintext",
];

fn chosen(call: &Call<'_>) -> Chosen {
    let mut chosen = Chosen::default();
    if let Some(session) = call.session {
        chosen.shared.push(Shared { inside: None, real: session.store.clone(), obeyed: None });
    }
    chosen
}

/// The tools for searching are called `grep` for some models and `rg` for others, and those for editing differ too.
pub fn permissions(call: &Call<'_>) -> Vec<String> {
    let mut arguments = match call.sandbox() {
        Sandbox::ReadOnly => words(["--available-tools=view,grep,rg,glob", "--deny-tool=write"]),
        Sandbox::WorkspaceWrite => {
            words(["--available-tools=view,grep,rg,glob,create,edit,apply_patch", "--allow-tool=write"])
        }
        Sandbox::DangerFullAccess => words(["--allow-all"]),
    };
    if let Some(session) = call.session.filter(|session| session.workspace != call.places.work) {
        arguments.extend(words(["--add-dir", session.workspace]));
    }
    arguments
}

/// Makes a folder of settings for this turn alone. No flag switches off the user's hooks, MCP servers, trusted folders
/// and saved permissions, so it gets this folder however it is held.
pub fn own_folder(call: &Call<'_>) -> Result<String> {
    let world = call.world;
    let users = call.users_folder(FOLDER, USUAL_FOLDER);
    let own = call.file("home/.copilot");
    for name in ["config.json", "settings.json"] {
        let mut settings = match needs::parse_commented(&call.settings_text(&users, name)) {
            Value::Object(settings) => settings,
            _ => Map::new(),
        };
        settings.retain(|key, _| KEPT_KEYS.contains(&key.as_str()));
        if name == "settings.json" {
            settings.insert("disableAllHooks".into(), true.into());
            settings.insert("ide".into(), json!({ "autoConnect": false }));
        }
        world.put(&paths::join(&own, name), Value::from(settings).to_string().as_bytes(), WriteMode::Scratch)?;
    }
    if let Some(session) = call.session {
        world.make_directory(&session.store, false).doing("make the folder of the channel's sessions")?;
        world.link(&paths::join(&own, "session-state"), &session.store).doing("make the seat's home")?;
    }
    Ok(own)
}
