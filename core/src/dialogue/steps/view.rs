//! What a dialogue looks like from outside. Nothing here takes it from a runner.

use crate::api::{Activity, Decision, FailedAttempt, NextTurn, Phase, Show, Status, Turn};
use crate::api::{Assessment, FurtherDecision, Summary, Trust};
use crate::base::refusal::Result;
use crate::dialogue::history::folder::Folder;
use crate::dialogue::history::journal::{self, Journal};
use crate::dialogue::history::publish;
use crate::dialogue::history::record::Record;
use crate::dialogue::rules::layout::DECISION;
use crate::dialogue::rules::{keys, signature};

/// The local file that says why the last run stopped.
pub const STOPPED: &str = "stopped.json";

pub fn status(record: &Record<'_>) -> Result<Status> {
    let world = record.world;
    let place = &record.place;
    let ledger = &record.ledger;
    let definition = &ledger.definition;
    let mut journal = Journal::load(world, place)?;
    let unsettled = journal.publishing.is_some();
    journal.catch_up(ledger);
    let working = place.folder.as_ref().and_then(|root| Folder::at(world, root).state().ok());
    let activity = match journal.shows_a_run() || unsettled {
        true if publish::is_running(world, place) => Activity::Running,
        true => Activity::Interrupted,
        false if ledger.phase() == Phase::Open && publish::is_running(world, place) => Activity::Running,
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
        absent: match journal.ready(&slot.round_id) {
            Some(journal::Kept::Absent(absence)) => Some(absence.reason.clone()),
            _ => None,
        },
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
        stopped_by: stopped_by(record).filter(|_| activity == Activity::Idle),
        warnings: unread_replies(record, &journal),
        owner_decisions: definition.owner_decisions.clone(),
        decision: decision(record)?,
        verify_will_refuse: Vec::new(),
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

fn stopped_by(record: &Record<'_>) -> Option<crate::Refusal> {
    let path = Some(record.place.local(STOPPED)).filter(|_| record.ledger.phase() == Phase::Open)?;
    serde_json::from_slice(&record.world.read(&path, crate::base::limits::MIB, false).ok()?).ok()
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
    let mut further = Vec::new();
    for (later, key) in record.ledger.state.further_decisions.iter().cloned().zip(&record.ledger.further_signers) {
        further.push(FurtherDecision {
            value: later.decision,
            reason: later.reason,
            decided_by: later.by,
            decided_at: later.at,
            unseen: later.unseen,
            signature: keys::described(key, Trust::Record, None),
        });
    }
    Ok(Some(Decision {
        further,
        unseen: decided.unseen,
        value: decided.decision,
        owner: record.ledger.definition.owner.clone(),
        decided_by: decided.decided_by,
        countersignatures: signature::describe_others(&record.ledger),
        decided_at: decided.decided_at,
        caller_identity: decided.caller_identity,
        open_findings: decided.open_findings.unwrap_or_default(),
        signature: signature::describe(&record.ledger),
        text: String::from_utf8_lossy(&record.file(DECISION)?).into(),
        commit: record.ledger.decision_commit.clone(),
    }))
}

pub fn show(record: &Record<'_>, summary: Summary, assessment: Assessment) -> Result<Show> {
    let ledger = &record.ledger;
    let definition = &record.ledger.definition;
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
        assessment,
        summary,
        turns: ledger.taken().map(|taken| with_text(&taken.view)).collect::<Result<_>>()?,
        absences: ledger.state.absences.clone(),
        failed_attempts: ledger.failed_attempts.clone(),
    })
}
