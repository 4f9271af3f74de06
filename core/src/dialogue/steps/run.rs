//! Takes one step of a dialogue, or every step that is left.

use super::locked::LockedDialogue;
use super::seat::Seat;
use super::staging::Staging;
use super::{Dialect, launch, view};
use crate::agents::pool::Pool;
use crate::api::{Phase, PlannedTurn, RunRequest};
use crate::base::json;
use crate::base::refusal::{Code, Refusal, Result};
use crate::dialogue::history::place::Place;
use crate::dialogue::history::record::Record;
use crate::world::{World, WriteMode};

pub fn plan(record: &Record<'_>, request: &RunRequest) -> Result<Vec<PlannedTurn>> {
    let world = record.world;
    let definition = &record.ledger.definition;
    let mut seats = launch::choose(record, request.actor.as_deref(), request.substitution_reason.as_deref())?;
    for (index, slot) in
        definition.schedule.iter().enumerate().skip(record.ledger.entries.len()).filter(|_| request.all)
    {
        if !seats.iter().any(|seat| seat.index == index) {
            seats.push(Seat::new(world, definition, index, &slot.actor_id, None)?);
        }
    }
    let pool = Pool::new(world);
    let due = view::status(record)?.next;
    seats.retain(|seat| !due.iter().any(|turn| turn.kept && turn.round_id == seat.slot.round_id));
    let planned = |seat: &Seat| {
        let call = seat.call(world, &pool, definition, &record.place.site())?;
        Ok(PlannedTurn {
            round_id: seat.slot.round_id.clone(),
            actor_id: seat.actor.actor_id.clone(),
            transport: seat.actor.transport.clone(),
            argv: (call.runtime.plan)(&call)?.argv,
            timeout_seconds: request.timeout_seconds.unwrap_or(call.timeout_ms / 1000),
        })
    };
    seats.iter().map(planned).collect()
}

/// Gives the record as it then stands, and the round ids that were committed.
/// The loop ends: each pass after the first commits a turn or fails, and the schedule is frozen.
pub fn launch<'w>(
    world: &'w dyn World,
    staging: &'w dyn Staging,
    place: Place,
    request: &RunRequest,
) -> Result<(Record<'w>, Vec<String>)> {
    let resume = place.resume_command();
    let mut session = LockedDialogue::open(world, staging, place, Dialect::Onrecord, &request.allow_secrets)?;
    let note = session.record.place.local(view::STOPPED);
    world.delete(&note)?;
    session.change_limits(&request.limits)?;
    session.accept_models(&request.model_aliases)?;
    let mut actor = request.actor.as_deref();
    let mut reason = request.substitution_reason.as_deref();
    let timeout_ms = request.timeout_seconds.map(|seconds| seconds.saturating_mul(1000));
    let mut committed = session.take_landed(actor).unwrap_or_default();
    let mut step_is_due = committed.is_empty() && (actor.is_some() || !request.all);
    if !step_is_due {
        (actor, reason) = (None, reason.filter(|_| committed.is_empty()));
    }
    while std::mem::take(&mut step_is_due) || (request.all && session.record.ledger.phase() == Phase::Open) {
        let seats = launch::choose(&session.record, actor.take(), reason.take())?;
        let launched = session.launch(seats, timeout_ms).map_err(|refusal| resumable(refusal, &resume));
        if let Err(refusal) = &launched {
            // For whoever asks later. The refusal itself matters more than a failure to keep it.
            let _ =
                world.write_passed(&note, &session.scanner.pass_redacted(&json::pretty(refusal)), WriteMode::Replace);
        }
        committed.extend(launched?);
    }
    Ok((session.record, committed))
}

fn resumable(refusal: Refusal, command: &str) -> Refusal {
    if refusal.is(Code::LimitReached) { refusal } else { refusal.and_hint(format_args!("To carry on: {command}")) }
}
