//! Hides from an agent CLI the user's checkout, SSH keys and agent, and what the other seats read and say.

use std::ops::ControlFlow;

use super::{bubblewrap, is_root};
use crate::agents::pool::{Ending, Patience};
use crate::agents::{self, Call};
use crate::base::paths;
use crate::base::refusal::{Code, Result};
use crate::world::{Command, FileKind};

/// Set it to `off` for a CLI whose login needs something that is hidden.
const SWITCH: &str = "ONRECORD_CONFINE";
/// Where the CLIs keep their logins.
const HOMES: [&str; 7] =
    ["HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "HERMES_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"];
const PATIENCE_MS: u64 = 15_000;

/// The words to put before the CLI's command. None where that would not work, or would break the CLI.
pub async fn wrapper(call: &Call<'_>) -> Result<Vec<String>> {
    let world = call.world;
    let Some(agent) = call.runtime.agent.as_ref().filter(|_| world.variable(SWITCH).is_none_or(|value| value != "off"))
    else {
        return Ok(Vec::new());
    };
    let Ok(bubblewrap) = bubblewrap(world, &call.places.base) else { return Ok(Vec::new()) };
    let hidden = hidden_folders(call);
    let program = call.locate(&call.program()?)?;
    let needed = HOMES.iter().filter_map(|name| call.variable(name)).chain([program.clone()]);
    let mut needed = needed.flat_map(|path| [world.resolve(&path).unwrap_or_default(), path]);
    if needed.any(|path| hidden.iter().any(|folder| paths::under(folder, &path).is_some())) {
        return Ok(Vec::new());
    }
    // Without a process namespace of its own, it could look through /proc at another's files.
    let mut words = vec![&*bubblewrap, "--dev-bind", "/", "/", "--unshare-user", "--unshare-pid", "--proc", "/proc"];
    words.extend(["--die-with-parent", "--cap-drop", "ALL"]);
    // Root needs this to start a sandbox of its own inside, as Codex does.
    words.extend(is_root(world).then_some(["--cap-add", "CAP_SETFCAP"]).into_iter().flatten());
    words.extend(hidden.iter().flat_map(|folder| ["--tmpfs", folder]));
    let socket = world.variable("SSH_AUTH_SOCK").and_then(|path| world.resolve(&path).ok());
    let socket = socket.filter(|path| hidden.iter().all(|folder| paths::under(folder, path).is_none()));
    words.extend(socket.iter().flat_map(|path| ["--ro-bind", "/dev/null", path]));
    let own = call.places.exchange.as_str();
    let work = call.places.work.as_str();
    words.extend(["--unsetenv", "SSH_AUTH_SOCK", "--bind", own, own, "--ro-bind", work, work, "--chdir", work, "--"]);
    let wrapper = Vec::from_iter(words.into_iter().map(String::from));
    let trial = agent.own_sandbox.iter().map(|word| (*word).into());
    let trial = if agent.own_sandbox.is_empty() {
        vec!["/bin/sh".into(), "-c".into(), ":".into()]
    } else {
        [program].into_iter().chain(trial).collect()
    };
    let command = Command { argv: [wrapper.clone(), trial.clone()].concat(), ..call.command(&trial, &[])? };
    match call.pool.run(&command, &[], Patience::of(PATIENCE_MS), &mut |_, _| ControlFlow::Continue(())).await {
        Ok(Ending::Exited(0)) => Ok(wrapper),
        Err(refusal) if !refusal.is(Code::RuntimeFailed) => Err(refusal),
        _ => Ok(Vec::new()),
    }
}

/// Each by its real path, and none inside another.
fn hidden_folders(call: &Call<'_>) -> Vec<String> {
    let world = call.world;
    let mut folders = Vec::from_iter(call.places.room.clone());
    if let Ok(repository) = world.open(&call.places.base) {
        let main_checkout = repository.common.strip_suffix("/.git").map(String::from);
        folders.extend(repository.root.into_iter().chain(main_checkout).chain([repository.common]));
    }
    let home = world.variable("HOME").unwrap_or_default();
    folders.push(format!("{home}/.ssh"));
    for (_, other) in agents::agents().filter(|(runtime, _)| runtime.transport != call.runtime.transport) {
        let [variable, usual, inner] = other.transcripts;
        for its_home in world.variable(variable).into_iter().chain([paths::join(&home, usual)]) {
            let transcripts = paths::join(&its_home, inner);
            let is_in_use = !variable.starts_with("XDG_")
                && paths::split(&transcripts).is_some_and(|(settings, _)| world.exists(settings) == Ok(true));
            // One that the other CLI made during this turn could no longer be covered.
            if is_in_use {
                let _ = world.make_directory(&transcripts, true);
            }
            folders.push(transcripts);
        }
    }
    let real = folders.iter().filter_map(|folder| world.resolve(folder).ok());
    let real = std::collections::BTreeSet::from_iter(
        real.filter(|folder| world.kind_of(folder) == Ok(Some(FileKind::Directory))),
    );
    real.iter().filter(|folder| !paths::folders(folder).any(|outer| real.contains(outer))).cloned().collect()
}
