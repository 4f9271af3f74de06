//! Replacing a channel's session, and stopping its turn.

use serde_json::Value;

use super::call::Mesh;
use super::config::{self, Channel};
use super::input::{self, Fields};
use super::launch::{self, Launch, Progress};
use super::state::{self, SessionState};
use super::{output, prompt};
use crate::api::mesh::{MeshEntry, MeshEntryKind as Kind, Relayed, Sandbox};
use crate::base::refusal::{Code, Result};

const COMMAND: &str = "dangerous-new-session";
/// How long a stopped turn has to wind down.
const PATIENCE_MS: u64 = 15_000;

pub fn replace(mesh: &Mesh<'_>, given: &Value) -> Result<Relayed> {
    let keys = ["user_permission", "target_session_id", "mams_channel_description", "model", "reasoning_effort"];
    let fields = Fields::of(given, "the input", &keys)?;
    let name = &mesh.channel;
    let permission = fields.required("user_permission")?;
    let target = fields.text("target_session_id")?;
    let description = fields.text("mams_channel_description")?;
    let model = fields.word("model")?;
    let effort = fields.word("reasoning_effort")?;
    target.iter().try_for_each(|id| config::check_session_id("target_session_id", id))?;
    let amend = |channel: &mut Channel| {
        let public = &mut channel.prompt_profile.public;
        for (slot, given) in [
            (&mut public.description, &description),
            (&mut channel.model, &model),
            (&mut channel.reasoning_effort, &effort),
        ] {
            *slot = given.clone().or(slot.take());
        }
    };

    let _held = mesh.pool.finish(mesh.hold(&mesh.workspace.channel_lock(name), true, name))?;
    let (mut channel, mut progress) = mesh.update(|state| {
        let mut others = state.config.mams_channels.iter().filter(|other| other.name != *name && target.is_some());
        if let Some(other) = others.find(|other| other.session_id == target) {
            return Err(input::invalid(
                "target_session_id",
                &format!("is the session of {}, and two channels cannot share one", other.name),
            ));
        }
        if state.config.channel(name).is_none() {
            mesh.warn(format!("there was no channel {name:?}, so this is a new, read-only one"));
        }
        let command = Some(COMMAND.into());
        let text = Some(mesh.scanner.redact(&permission));
        state
            .log(None, MeshEntry { command, text, session_id: target.clone(), ..state::entry(Kind::Session, name) })?;
        let channel = state.channel(name);
        // Adopting a session launches nothing, so no limit stands in its way.
        let progress =
            if target.is_some() { Progress::default() } else { Progress::of(mesh, &channel, state.standing(name))? };
        mesh.occupy(state, name, COMMAND).map(|()| (channel, progress))
    })?;
    amend(&mut channel);
    progress.session = SessionState::default();
    let prompt = prompt::for_new_session(&mesh.workspace, &permission);
    let [model_flag, effort_flag] = mesh.overrides();
    let launch = Launch {
        channel: &channel,
        command: COMMAND,
        sandbox: Sandbox::ReadOnly,
        prompt: &prompt,
        overrides: [channel.model.as_deref().or(model_flag), channel.reasoning_effort.as_deref().or(effort_flag)],
        format: None,
    };
    let outcome =
        target.clone().map_or_else(|| Ok(mesh.pool.finish(launch::run(mesh, launch, &mut progress))?.1.session_id), Ok);
    let (id, previous) = mesh.update(|state| {
        state.standing(name).running = None;
        let Ok(id) = outcome.clone() else { return Ok(outcome.map(|id| (id, Vec::new()))) };
        let previous = state.change(name, |channel| {
            amend(channel);
            channel.move_to(Some(&id));
            channel.previous_session_ids.clone()
        });
        state.standing(name).session =
            SessionState { id: Some(id.clone()), runner: channel.runner.clone(), ..progress.session };
        Ok(Ok((id, previous)))
    })??;
    let previous = if previous.is_empty() { "none".into() } else { previous.join(", ") };
    let lines = [
        format!("{COMMAND} authorized."),
        format!("Target mams_channel: {name}"),
        format!("It now has the {} session id: {id}", if target.is_some() { "target" } else { "fresh" }),
        "Speak to it only through these commands. A turn that bypasses them passes no gate, and is in no log.".into(),
        format!("Previous session ids, newest first: {previous}"),
    ];
    Ok(output::plain(mesh, &lines))
}

/// The running call sees the request and stops its own runner, so no process id is stored or signalled.
pub fn interrupt(mesh: &Mesh<'_>, given: &Value) -> Result<Relayed> {
    let reason =
        Fields::of(given, "the input", &["reason"])?.text("reason")?.unwrap_or_else(|| "no reason was given".into());
    let name = &mesh.channel;
    let world = mesh.world;
    let running = mesh.record(|state| {
        let Some(command) = state.running(name) else { return Ok(None) };
        state.standing(name).interrupt = Some(reason.clone());
        let logged = MeshEntry {
            command: Some(command.clone()),
            text: Some(reason.clone()),
            ..state::entry(Kind::Interrupt, name)
        };
        state.log(None, logged).map(|_| Some((state.channel(name).runner, command)))
    })?;
    let Some((runner, command)) = running else {
        return Ok(output::plain(mesh, &[format!("No active run on {name}, so there is nothing to interrupt.")]));
    };
    let until = world.monotonic_ms() + PATIENCE_MS;
    while mesh.record(|state| Ok(state.running(name).is_some() && state.standing(name).interrupt.is_some()))? {
        if world.monotonic_ms() > until {
            return Err(Code::WorkerAlive.refuse(format!("the turn on {name} was told to stop, and is still running")));
        }
        world.sleep(50)?;
    }
    let lines = [
        format!("Interrupted {name}. Its session is kept."),
        format!("Runner: {runner}"),
        format!("Command: {command}"),
        format!("Reason: {reason}"),
    ];
    Ok(output::plain(mesh, &lines))
}
