//! One command on one channel: its gate, its prompt, and what is recorded of it.

use std::collections::BTreeMap;

use super::call::Mesh;
use super::config::Channel;
use super::input::{Ask, Command};
use super::launch::{self, Launch, Progress};
use super::prompt::{self, Reminder};
use super::reply::Reply;
use super::state::{self, State};
use super::{admin, baseline, gate, person, references, tree};
use crate::api::TurnEvidence;
use crate::api::mesh::{ChannelResult, Escalation, MeshEntry, MeshEntryKind as Kind, Sandbox};
use crate::base::refusal::{Code, Refusal, Result};
use crate::base::{digest, text};

/// A turn as it stood when its runner was about to start.
struct Begun {
    channel: Channel,
    progress: Progress,
    prompt: String,
    /// The digest of the full reminder for its stage.
    reminder: String,
    is_restarted: bool,
    notices: usize,
    approval_id: Option<String>,
    last_number: u64,
}

pub async fn take(mesh: &Mesh<'_>, ask: &Ask) -> Result<ChannelResult> {
    let workspace = &mesh.workspace;
    let name = &ask.channel;
    let executes = ask.command.executes();
    let _writing = if executes {
        // A channel that may not write need not wait for one that is writing.
        admitting(mesh, ask, |state| gate::check_ceiling(workspace, state, ask))?;
        Some(mesh.hold(&workspace.execution_lock(), true, "the workspace").await?)
    } else {
        None
    };
    let _channel = mesh.hold(&workspace.channel_lock(name), !executes, name).await?;
    let mut begun = admitting(mesh, ask, |state| begin(mesh, state, ask))?;
    let outcome = async {
        let before = match ask.command {
            Command::ReviewWork => {
                let (sha256, files) = tree::read(mesh.world, &workspace.root, &mut |_, _, _| Ok(()))?;
                begun.prompt += &prompt::for_work(
                    &mesh.record(|state| gate::unreviewed_plans(state))?,
                    &baseline::changes(mesh, &files).await?,
                );
                (Some(sha256), None)
            }
            _ => subject(mesh, ask)?,
        };
        if executes && !baseline::exists(workspace)? {
            baseline::take(mesh, None).await?;
        } else if executes && let Some(approved) = mesh.record(|state| gate::approved_before_execution(state))? {
            baseline::take(mesh, Some(&approved)).await?;
        }
        let launch = Launch {
            channel: &begun.channel,
            command: ask.command.name(),
            sandbox: ask.sandbox,
            prompt: &begun.prompt,
            overrides: mesh.overrides(),
            format: Some(ask.command.shape()),
        };
        let (reply, evidence) = match launch::run(mesh, launch, &mut begun.progress).await {
            Ok(answered) => answered,
            Err(refusal) => {
                return Err(mesh.record(|state| salvage(mesh, state, ask, &before, &begun.progress, refusal))?);
            }
        };
        if executes && !evidence.denied.is_empty() {
            mesh.warn(format!("{name} was denied {}, so its work may be incomplete", evidence.denied.join("; ")));
        }
        let is_steady = ask.command != Command::ReviewWork || subject(mesh, ask)? == before;
        Ok((reply, evidence, before, is_steady))
    };
    let outcome: Result<_> = outcome.await;

    let result = mesh.record(|state| {
        state.standing(name).running = None;
        if executes {
            state.end_execution()?;
        }
        outcome.map_or_else(|refusal| Ok(Err(refusal)), |ended| finish(mesh, state, ask, &begun, ended).map(Ok))
    })??;
    // An approval of work moves no baseline, so that a second reviewer is shown the same.
    if ask.command == Command::ReviewPlan
        && result.approved == Some(true)
        && mesh.record(|state| gate::is_settled(state))?
    {
        baseline::take(mesh, None).await?;
    }
    Ok(result)
}

/// Runs a step that a gate may refuse, and logs it if one does.
fn admitting<T>(mesh: &Mesh<'_>, ask: &Ask, step: impl FnOnce(&mut State<'_>) -> Result<T>) -> Result<T> {
    mesh.update(|state| match step(state) {
        Err(refusal) if refusal.is(Code::NotApproved) || refusal.is(Code::OverCeiling) => {
            let command = Some(ask.command.name().into());
            let text = Some(refusal.message.clone());
            let sandbox = Some(ask.sandbox);
            let entry = MeshEntry { command, text, sandbox, ..state::entry(Kind::Refusal, &ask.channel) };
            state.log(None, entry).map(|_| Err(refusal))
        }
        outcome => outcome.map(Ok),
    })?
}

/// Keeps the rejection and the question of a turn that failed, and says so in its refusal.
fn salvage(
    mesh: &Mesh<'_>,
    state: &State<'_>,
    ask: &Ask,
    (sha256, _): &Subject,
    heard: &Progress,
    mut refusal: Refusal,
) -> Result<Refusal> {
    if heard.rejects {
        let kind = if ask.command == Command::ReviewPlan { Kind::PlanVerdict } else { Kind::WorkVerdict };
        let rejection = MeshEntry { approved: Some(false), sha256: sha256.clone(), ..state::entry(kind, &ask.channel) };
        state.log(sha256.as_deref(), rejection)?;
        refusal = refusal.and_hint("Its verdict was no, and that stands.");
    }
    let Some(asked) = heard.question.clone() else { return Ok(refusal) };
    let Escalation { number, question, .. } = open_question(state, ask, asked)?;
    let question = text::excerpt(&mesh.scanner.redact(&question), 1000);
    Ok(refusal.and_hint(format_args!("It asks the user, as question {number}: {question}")))
}

fn open_question(state: &State<'_>, ask: &Ask, asked: Escalation) -> Result<Escalation> {
    let asked = Escalation { number: state.last_number()? + 1, channel: ask.channel.clone(), ..asked };
    let command = Some(ask.command.name().into());
    let escalation = Some(asked.clone());
    state.log(None, MeshEntry { command, escalation, ..state::entry(Kind::Escalation, &ask.channel) }).map(|_| asked)
}

/// What a verdict would be on: a digest, and those of a plan's references.
type Subject = (Option<String>, Option<BTreeMap<String, String>>);

fn subject(mesh: &Mesh<'_>, ask: &Ask) -> Result<Subject> {
    Ok(match ask.command {
        Command::ReviewPlan => (Some(digest::sha256(&ask.text)), Some(references::digests(&mesh.workspace, &ask.text))),
        Command::ReviewWork => (Some(tree::digest(mesh.world, &mesh.workspace.root)?), None),
        _ => (None, None),
    })
}

fn begin(mesh: &Mesh<'_>, state: &mut State<'_>, ask: &Ask) -> Result<Begun> {
    let name = &ask.channel;
    if ask.command.executes() {
        // Its lock is ours, so any other execution has died.
        state.end_execution()?;
    }
    let (execution, plan) =
        ask.command.executes().then(|| gate::admit(&mesh.workspace, state, ask)).transpose()?.unzip();
    let channel = state.channel(name);
    let standing = state.standing(name).clone();
    if standing.session.is_lost {
        return Err(launch::lost(name, &format!("{name}'s runner did not resume its session last time")));
    }
    if state.config.channel(name).is_none() {
        mesh.warn(format!("there was no channel {name:?}, so this is a new, read-only one on {}", channel.runner));
    }
    let progress = Progress::of(mesh, &channel, &standing)?;
    let full =
        channel.prompt_profile.reminder(Some(ask.stage), channel.can_mutate && standing.ceiling > Sandbox::ReadOnly);
    let reminder = digest::sha256(&full);
    let is_restarted = channel.last_stage_context.as_deref() != Some(ask.stage)
        || channel.session_id.is_none()
        || standing.session.reminder.as_ref().is_some_and(|heard| *heard != reminder);
    let is_full = is_restarted || channel.stage_reminder_turn_count.is_multiple_of(3);
    let reminding = if is_full { Reminder::Full(full) } else { Reminder::Brief(ask.stage) };
    let prompt = prompt::for_ask(
        &mesh.workspace,
        ask,
        plan.flatten().as_deref(),
        !standing.is_ungated,
        &reminding,
        &standing.notices,
    )?;
    mesh.occupy(state, name, ask.command.name())?;
    let approval_id = execution.as_ref().and_then(|entry| entry.approval_id.clone());
    let last_number = state.last_number()?;
    execution.map_or(Ok(()), |entry| state.begin_execution(entry))?;
    let notices = standing.notices.len();
    Ok(Begun { channel, progress, prompt, reminder, is_restarted, notices, approval_id, last_number })
}

fn finish(
    mesh: &Mesh<'_>,
    state: &mut State<'_>,
    ask: &Ask,
    begun: &Begun,
    (reply, evidence, (sha256, references), is_steady): (Reply, TurnEvidence, Subject, bool),
) -> Result<ChannelResult> {
    let name = &ask.channel;
    let command = ask.command.name();
    if state.channel(name).session_id == begun.progress.session.id {
        state.change(name, |channel| {
            channel.stage_reminder_turn_count =
                if begun.is_restarted { 1 } else { channel.stage_reminder_turn_count.saturating_add(1) };
            channel.last_stage_context = Some(ask.stage.into());
        });
        state.standing(name).session.reminder = Some(begun.reminder.clone());
    }
    let notices = &mut state.standing(name).notices;
    notices.drain(..begun.notices.min(notices.len()));

    let entry = |kind| MeshEntry { command: Some(command.into()), ..state::entry(kind, name) };
    let mut approval_id = begun.approval_id.clone();
    if let Some((approved, sha256)) = reply.verdict.zip(sha256) {
        let session_id = Some(evidence.session_id.clone());
        let about = Some(mesh.fanned_out_at.get().unwrap_or(begun.last_number));
        let verdict = MeshEntry {
            about,
            approved: Some(approved),
            sha256: Some(sha256.clone()),
            session_id,
            ..entry(Kind::PlanVerdict)
        };
        let verdict = if ask.command == Command::ReviewPlan {
            let number = state.last_number()? + 1;
            approval_id = approved.then(|| gate::approval_id(number, &sha256));
            MeshEntry { text: Some(ask.text.clone()), references, approval_id: approval_id.clone(), ..verdict }
        } else if approved && !is_steady {
            let text = "the tree changed during the review, so the approval covers no state of it";
            mesh.warn(text.into());
            MeshEntry { kind: Kind::WorkVerdict, sha256: None, text: Some(text.into()), ..verdict }
        } else {
            MeshEntry { kind: Kind::WorkVerdict, ..verdict }
        };
        if let Some(caveat) = gate::caveat(state, &verdict)? {
            mesh.warn(caveat);
        }
        if approval_id.is_some() && verdict.kind == Kind::PlanVerdict && person::is_required(state)? {
            mesh.warn(
                "here a plan also needs a person's approval; tell the user that it waits in: onrecord inbox".into(),
            );
        }
        state.log(Some(&sha256), verdict)?;
    }
    if let Some(words) = &ask.user_message {
        let asked = admin::unanswered(state.store())?
            .into_iter()
            .filter(|asked| asked.channel == *name && asked.number <= begun.last_number);
        for Escalation { number, .. } in asked {
            state.log(
                None,
                MeshEntry { about: Some(number), text: Some(mesh.scanner.redact(words)), ..entry(Kind::Answer) },
            )?;
        }
    }
    let escalation = reply.escalation.map(|asked| open_question(state, ask, asked)).transpose()?;
    Ok(ChannelResult {
        channel: name.clone(),
        command: command.into(),
        reply: Some(reply.text),
        approved: reply.verdict,
        approval_id,
        escalation,
        evidence: Some(evidence),
        error: None,
    })
}
