//! What Hermes needs. Its shim keeps it to that.

use crate::agents::Call;
use crate::agents::confine::seat::needs::{self, Chosen, Folder, Needs, PROVIDERS, Shared};
use crate::base::refusal::{Doing, Result};
use crate::base::{limits, paths};
use crate::world::WriteMode;

pub const NEEDS: Needs = Needs {
    variables: &["HERMES_*"],
    folders: &[Folder {
        settings: &[".env", "config.yaml"],
        logins: &[".anthropic_oauth.json", "auth.json"],
        installed: &["bin", "hermes-agent", "installs", "tools"],
        ..Folder::at("HERMES_HOME", ".hermes")
    }],
    system: &["/etc/hermes"],
    chosen,
    ..Needs::NONE
};

const LARGEST_STORE: u64 = 512 * limits::MIB;

/// That of the seat's `hermes_home`, or else of the profile in use.
pub fn users_folder(call: &Call<'_>) -> String {
    if let Ok(Some(own)) = call.settings.text("hermes_home") {
        return paths::join(&call.places.base, &own);
    }
    let root = call.users_folder("HERMES_HOME", ".hermes");
    match call.settings_text(&root, "active_profile").trim() {
        "" | "default" => root,
        profile => format!("{root}/profiles/{profile}"),
    }
}

fn chosen(call: &Call<'_>) -> Chosen {
    let folder = users_folder(call);
    let config = call.settings_text(&folder, "config.yaml");
    let mut chosen = Chosen::default();
    chosen.variables.extend(PROVIDERS.iter().map(|name| (*name).into()));
    chosen.variables.extend(needs::named_in(&config, r#"(?:key_env|api_key_env)"?\s*:\s*["']?(\w+)"#));
    chosen.variables.extend(needs::named_in(&config, r#"(?:api_key|base_url)"?\s*:\s*["']?\$\{(\w+)\}"#));
    for provider in needs::named_in(&config, r#"\bprovider"?\s*:\s*["']?([\w-]+)"#) {
        chosen.add_provider(&provider);
    }
    let root = call.users_folder("HERMES_HOME", ".hermes");
    chosen.files.extend(NEEDS.folders.iter().flat_map(|own| own.installed).map(|name| paths::join(&root, name)));
    chosen.shared.extend(call.session.map(|session| Shared {
        inside: None,
        real: session.store.clone(),
        obeyed: None,
    }));
    chosen.first_folder = Some(folder);
    add_launched(call, &mut chosen);
    chosen
}

/// Adds the Python and the packages that Hermes's launcher names, since no environment ties the two together.
fn add_launched(call: &Call<'_>, chosen: &mut Chosen) {
    let Ok(launcher) = call.program().and_then(|program| call.locate(&program)) else { return };
    for path in needs::named_in(&call.settings_text("/", &launcher), r#"["'](/[^"'\\\n]+)"#) {
        if paths::name(&path).starts_with("python") {
            chosen.programs.push(path);
        } else if paths::name(&path) == "site-packages"
            || call.world.exists(&paths::join(&path, "hermes_cli")) == Ok(true)
        {
            chosen.files.push(path);
        }
    }
}

/// A channel's own database of sessions. Hermes keeps its usual one beside its settings, where a seat may not write.
pub async fn session_store(call: &Call<'_>) -> Result<Option<String>> {
    let Some(session) = call.session else { return Ok(None) };
    let world = call.world;
    let store = paths::join(&session.store, "state.db");
    world.make_directory(&session.store, false).doing("make the folder of the channel's sessions")?;
    let Some(id) = call.resume() else { return Ok(Some(store)) };
    let users = paths::join(&users_folder(call), "state.db");
    if !has_session(call, &store, id).await && has_session(call, &users, id).await {
        // The session began outside this channel. SQLite keeps the latest rows in a second file.
        for ending in ["-shm", "-wal", ""] {
            world.delete(&format!("{store}{ending}"))?;
        }
        for ending in ["", "-wal"] {
            if let Some(bytes) = world.read_if_present(&format!("{users}{ending}"), LARGEST_STORE)? {
                world.put(&format!("{store}{ending}"), &bytes, WriteMode::Durable)?;
            }
        }
    }
    Ok(Some(store))
}

async fn has_session(call: &Call<'_>, database: &str, id: &str) -> bool {
    let query = [("SELECT id FROM sessions WHERE id = ?", &[id][..])];
    call.world.exists(database) == Ok(true)
        && call.query(database, &query).await.is_ok_and(|rows| !rows.concat().is_empty())
}
