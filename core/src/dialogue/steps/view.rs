//! What a dialogue looks like from outside. Nothing here takes it from a runner.

use serde::Deserialize;
use serde_json::Value;

use crate::api::{
    Activity, Decision, FailedAttempt, Listed, Listing, NextTurn, Pending, PendingKind, Phase, Show, Status, Turn,
};
use crate::base::json::Lookup;
use crate::base::refusal::{Doing, Result};
use crate::base::{limits, paths, repository, text};
use crate::dialogue::history::folder::Folder;
use crate::dialogue::history::journal::{self, Journal};
use crate::dialogue::history::lineage::Lineage;
use crate::dialogue::history::place::{self, Place};
use crate::dialogue::history::publish;
use crate::dialogue::history::record::Record;
use crate::dialogue::rules::definition::default_decisions;
use crate::dialogue::rules::layout::{DECISION, DEFINITION, STATE};
use crate::dialogue::rules::state::{self, State};
use crate::dialogue::rules::{signature, summary};
use crate::world::{Repository, World};

pub fn status(record: &Record<'_>) -> Result<Status> {
    let (world, place, ledger) = (record.world, &record.place, &record.ledger);
    let (definition, mut journal) = (&ledger.definition, Journal::load(world, place)?);
    let unsettled = journal.publishing.is_some();
    journal.catch_up(ledger);
    let working = place.folder.as_ref().and_then(|root| Folder::at(world, root).state().ok());
    let activity = match journal.shows_a_run() || unsettled {
        true if publish::is_running(world, place) => Activity::Running,
        true => Activity::Interrupted,
        false if working.as_ref().is_some_and(|state| state.claim.is_some()) => Activity::Claimed,
        false => Activity::Idle,
    };
    let unproven =
        journal.attempts.iter().find(|attempt| attempt.unclean && !attempt.running && activity != Activity::Running);
    let blocked_reason =
        (working.filter(|state| state.status == Phase::Blocked).map(|state| state.blocked_reason.unwrap_or_default()))
            .or(unproven.map(|attempt| format!("the worker of {} is not proven dead", attempt.record.round_id)));
    journal.attempts.retain(|attempt| !(attempt.running && activity == Activity::Running));
    let next = |slot: &crate::dialogue::rules::definition::Slot| NextTurn {
        round_id: slot.round_id.clone(),
        actor_id: slot.actor_id.clone(),
        substitute_actor_ids: slot.substitute_actor_ids.clone(),
        substitution_reasons: slot.substitution_reasons.clone(),
        kept: journal.ready(&slot.round_id).is_some(),
    };
    Ok(Status {
        dialogue: place.label.clone(),
        branch: place.branch(),
        commit: record.tip.clone(),
        protocol_id: definition.protocol_id.clone(),
        status: match (ledger.phase(), activity) {
            _ if blocked_reason.is_some() => Phase::Blocked,
            (Phase::Open, Activity::Running | Activity::Claimed) => Phase::Claimed,
            (phase, _) => phase,
        },
        activity,
        blocked_reason,
        divergence: place.divergence.clone(),
        turns_done: ledger.entries.len(),
        turns_total: definition.schedule.len(),
        next: definition.schedule.get(ledger.due()).unwrap_or_default().iter().map(next).collect(),
        recent_failures: journal.failures(),
        warnings: unread_replies(record, &journal),
        owner_decisions: definition.owner_decisions.clone(),
        decision: decision(record)?,
        next_command: match (ledger.phase(), activity) {
            _ if place.is_record_file() || place.divergence.is_some() => None,
            (_, Activity::Running | Activity::Claimed) => None,
            (Phase::Open, _) => Some(place.resume_command()),
            (Phase::ReadyForOwner, Activity::Idle) => {
                let sign = if definition.owner_keys.is_empty() { "" } else { " --sign KEYFILE" };
                // With no value, so that pasting it decides nothing.
                Some(format!("{}{sign}", place.command("decide")))
            }
            (_, Activity::Interrupted) => Some(place.resume_command()),
            _ => None,
        },
    })
}

/// Where this machine keeps each reply that could not be read.
fn unread_replies(record: &Record<'_>, journal: &Journal) -> Vec<String> {
    let waiting = journal.attempts.iter().filter(|attempt| attempt.unread.is_some()).map(|attempt| &attempt.record);
    let is_unread =
        |attempt: &&FailedAttempt| record.ledger.unread.iter().any(|unread| unread.reply.attempt_id == attempt.id);
    let kept = record.ledger.failed_attempts.iter().filter(is_unread).chain(waiting);
    let named = kept.map(|attempt| (attempt, journal::unread_path(&record.place, attempt)));
    let present = named.filter(|(_, path)| record.world.exists(path) == Ok(true));
    present
        .map(|(attempt, path)| {
            format!("the unread reply by {} for {} is in {path}", attempt.actor_id, attempt.round_id)
        })
        .collect()
}

fn decision(record: &Record<'_>) -> Result<Option<Decision>> {
    let Some(decided) = record.ledger.state.owner_decision.clone() else { return Ok(None) };
    Ok(Some(Decision {
        value: decided.decision,
        owner: record.ledger.definition.owner.clone(),
        decided_at: decided.decided_at,
        caller_identity: decided.caller_identity,
        open_findings: decided.open_findings.unwrap_or_default(),
        signature: signature::describe(&record.ledger),
        text: String::from_utf8_lossy(&record.file(DECISION)?).into(),
        commit: record.ledger.decision_commit.clone(),
    }))
}

pub fn show(record: &Record<'_>) -> Result<Show> {
    let (ledger, definition) = (&record.ledger, &record.ledger.definition);
    let with_text =
        |turn: &Turn| Ok(Turn { text: String::from_utf8_lossy(&record.file(&turn.file)?).into(), ..turn.clone() });
    Ok(Show {
        status: status(record)?,
        question: definition.question.clone(),
        subject: definition.subject_files().into(),
        change: definition.subject.as_ref().and_then(|subject| subject.change.clone()),
        message: definition.subject.as_ref().and_then(|subject| subject.message.clone()),
        source_commit: definition.subject.as_ref().and_then(|subject| subject.source_commit.clone()),
        limits: definition.limits.clone(),
        summary: summary::summarize(ledger),
        turns: ledger.taken().map(|taken| with_text(&taken.view)).collect::<Result<_>>()?,
        absences: ledger.state.absences.clone(),
        failed_attempts: ledger.failed_attempts.clone(),
    })
}

pub fn list(world: &dyn World) -> Result<Listing> {
    let repository = repository::current(world)?;
    let mut dialogues: Vec<Listed> = Vec::new();
    let all = place::branches(world, &repository)?;
    for name in std::collections::BTreeSet::from_iter(all.iter().map(|(name, _)| name)) {
        let Some(Lineage { furthest, divergence, .. }) = Lineage::of(world, &repository, &all, name)? else { continue };
        let (branch, diverged) = (Place::named(repository.clone(), name).branch(), divergence.is_some());
        let found = describe(world, &repository, &furthest.commit, "")?;
        dialogues.extend(found.map(|listed| Listed { dialogue: name.clone(), branch, diverged, ..listed }));
    }
    let (Some(root), Some(head)) = (&repository.root, world.commit_id(repository.home(), "HEAD")?) else {
        return Ok(Listing { dialogues });
    };
    let here = world.real_path(&world.describe().directory)?;
    for file in world.tree(root, &head).doing("list the files")?.iter().filter(|file| paths::name(&file.path) == STATE)
    {
        let prefix = file.path.strip_suffix(STATE).unwrap_or_default();
        let dialogue = paths::relative(&here, &paths::join(root, prefix));
        let found = describe(world, &repository, &head, prefix)?.filter(|listed| listed.status != Phase::Blocked);
        dialogues.extend(found.map(|listed| Listed { dialogue, ..listed }));
    }
    Ok(Listing { dialogues })
}

/// What the files under `prefix` of a commit say of themselves; `None` if they are no dialogue.
fn describe(world: &dyn World, repository: &Repository, commit: &str, prefix: &str) -> Result<Option<Listed>> {
    let names = [DEFINITION, STATE].map(|file| format!("{commit}:{prefix}{file}"));
    let objects = world.objects(repository.home(), &names, limits::LEDGER_FILE).doing("read a dialogue")?;
    let [Some(definition), Some(state)] = objects.as_slice() else { return Ok(None) };
    let definition =
        crate::base::json::parse(&String::from_utf8_lossy(&definition.bytes), crate::base::json::Strictness::Stored);
    let (definition, state) =
        (definition.map_or(Value::Null, |node| node.to_value()), state::parse::<State>(&state.bytes).ok());
    Ok(Some(Listed {
        dialogue: String::new(),
        branch: None,
        diverged: false,
        status: state.as_ref().map_or(Phase::Blocked, |state| state.status),
        turns_done: state.as_ref().map_or(0, |state| state.turn_index),
        turns_total: definition.list_at("/schedule").len(),
        owner_decisions: Vec::deserialize(definition.at("/owner_decisions")).unwrap_or_else(|_| default_decisions()),
        decision: state.as_ref().and_then(|state| Some(state.owner_decision.as_ref()?.decision.clone())),
        updated_at: state.map(|state| state.updated_at),
    }))
}

/// The dialogues that are ready for a decision, or that will not go on by themselves.
pub fn pending(world: &dyn World) -> Result<Vec<(Listed, Pending)>> {
    let mut waiting = Vec::new();
    for listed in list(world)?.dialogues {
        let has_stopped = |status: Status| {
            status.activity == Activity::Interrupted
                || (status.activity == Activity::Idle && !status.recent_failures.is_empty())
        };
        let (kind, state, verb) = match listed.status {
            _ if listed.diverged => (PendingKind::Stopped, "has diverged", "status"),
            Phase::OwnerDecided => continue,
            Phase::ReadyForOwner => (PendingKind::Decision, "is ready for your decision", "decide"),
            Phase::Open
                if !Record::find(world, &listed.dialogue).and_then(|record| status(&record)).is_ok_and(has_stopped) =>
            {
                continue;
            }
            _ => (PendingKind::Stopped, "has stopped", "status"),
        };
        let id = listed.dialogue.clone();
        let choices = if kind == PendingKind::Decision { listed.owner_decisions.clone() } else { Vec::new() };
        let (summary, command) = (format!("{id} {state}"), format!("onrecord {verb} {}", text::shell_word(&id)));
        waiting.push((listed, Pending { id, kind, summary, choices, command }));
    }
    Ok(waiting)
}
