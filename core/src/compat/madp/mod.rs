//! MADP's commands, as a face over the dialogue engine. Only the shape of the answers is decided here.

mod audit;
mod canary;
mod progress;

use serde_json::{Value, json};

pub use self::audit::{report, validate};
pub use self::canary::canary;
pub use self::progress::{next, status};
use crate::agents::Call;
use crate::agents::pool::Pool;
use crate::api::madp::{
    ClaimRequest, CompleteRequest, InitRequest, OwnerDecideRequest, PrepareRequest, ReleaseRequest, RunRequest,
};
use crate::base::refusal::{Code, Result};
use crate::base::{json, paths};
use crate::dialogue::history::folder::Folder;
use crate::dialogue::history::place::{Place, Site};
use crate::dialogue::history::record::Record;
use crate::dialogue::rules::definition::Definition;
use crate::dialogue::rules::state::{CALLER_SUPPLIED, Selection, State};
use crate::dialogue::steps::Dialect;
use crate::dialogue::steps::decide::Given;
use crate::dialogue::steps::init::{Opening, read_draft};
use crate::dialogue::steps::locked::LockedDialogue;
use crate::dialogue::steps::seat::{self, Seat};
use crate::review::prompt;
use crate::review::staging::Reviewing;
use crate::world::{FileKind, World, WriteMode};

fn open<'w>(world: &'w dyn World, label: &str, allow_secrets: &[String]) -> Result<LockedDialogue<'w>> {
    Folder::open(world, label)?;
    LockedDialogue::open(world, &Reviewing, Place::folder(world, label)?, Dialect::Madp, allow_secrets)
}

/// Adds the four fields that say who takes a turn. Those that an old ledger lacks are null.
fn with_selection(mut answer: Value, selection: &Selection) -> Value {
    let Selection { actor_id, scheduled_actor_id, actor_selection, .. } = selection;
    let fields = json!({
        "actor_id": actor_id,
        "scheduled_actor_id": scheduled_actor_id,
        "actor_selection": actor_selection,
        "substitution_reason": selection.reason(),
    });
    json::extend(&mut answer, fields);
    answer
}

/// The actor's seat. A missing reason is taken from its live claim.
fn seat_of(
    world: &dyn World,
    definition: &Definition,
    state: &State,
    actor_id: &str,
    reason: Option<&str>,
) -> Result<Seat> {
    let claimed = state
        .claim
        .as_ref()
        .filter(|claim| claim.selection.actor_id == actor_id)
        .and_then(|claim| claim.selection.reason());
    Seat::due(world, definition, state.turn_index, actor_id, reason.or(claimed))
}

fn packet(call: &Call<'_>) -> Result<Value> {
    let mut packet = json::value_of(&(call.runtime.plan)(call)?);
    json::extend(&mut packet, json!({ "adapter": call.runtime.adapter, "timeout_seconds": call.timeout_ms / 1000 }));
    Ok(packet)
}

pub fn init(world: &dyn World, request: &InitRequest) -> Result<Value> {
    let draft = read_draft(world, &request.definition)?;
    let place = Place::folder(world, &request.dialogue)?;
    Opening::check(world, place, Dialect::Madp, draft, None, &request.allow_secrets)?.commit()?;
    progress::describe(world, &request.dialogue)
}

pub fn run(world: &dyn World, request: &RunRequest) -> Result<Value> {
    if !request.launch {
        return dry_run(world, request);
    }
    let mut session = open(world, &request.dialogue, &request.allow_secrets)?;
    let pool = Pool::new(world);
    let landed = session
        .take_landed(Some(&request.actor))
        .and_then(|_| session.record.ledger.taken().next_back().map(|taken| taken.record.clone()));
    let seat = match &landed {
        Some(turn) => Seat::new(
            world,
            session.definition(),
            session.working.turn_index - 1,
            &turn.selection.actor_id,
            turn.selection.reason(),
        )?,
        None => seat_of(
            world,
            session.definition(),
            &session.working,
            &request.actor,
            request.substitution_reason.as_deref(),
        )?,
    };
    let packet = packet(&seat.call(world, &pool, session.definition(), &session.record.place.site())?)?;
    if landed.is_none() {
        // Zero means the seat's own setting, and a negative timeout has already passed.
        let timeout_ms =
            (request.timeout != 0).then(|| u64::try_from(request.timeout).unwrap_or_default().saturating_mul(1000));
        session.launch(vec![seat.clone()], timeout_ms)?;
    }
    let state = &session.working;
    let round_id = &seat.slot.round_id;
    // A turn kept from an earlier run may be another actor's.
    let selection = state
        .completed_turns
        .iter()
        .find(|turn| turn.round_id == *round_id)
        .map_or(&seat.selection, |turn| &turn.selection);
    let answer = json!({ "dry_run": false, "executed": true, "completed_round": round_id, "status": state.status, "turn_index": state.turn_index, "packet": packet });
    Ok(with_selection(answer, selection))
}

fn dry_run(world: &dyn World, request: &RunRequest) -> Result<Value> {
    let (root, definition, state) = progress::load(world, &request.dialogue)?;
    seat::check_hermes_homes(world, &definition, &root)?;
    let seat = seat_of(world, &definition, &state, &request.actor, request.substitution_reason.as_deref())?;
    let pool = Pool::new(world);
    let call = seat.call(world, &pool, &definition, &Site { repository: root.clone(), folder: Some(root) })?;
    let answer = json!({
        "dry_run": true,
        "executed": false,
        "round_id": seat.slot.round_id,
        "transport": seat.actor.transport,
        "work_dir": call.places.work,
        "packet": packet(&call)?,
        "note": "nothing was started or written; add --launch to take this turn",
    });
    Ok(with_selection(answer, &seat.selection))
}

pub fn owner_decide(world: &dyn World, request: &OwnerDecideRequest) -> Result<Value> {
    let mut session = open(world, &request.dialogue, &request.allow_secrets)?;
    session.decide(&Given::File(&request.decision), &Default::default(), None)?;
    Ok(json!({ "status": session.working.status, "owner_decision": session.working.owner_decision }))
}

pub fn claim(world: &dyn World, request: &ClaimRequest) -> Result<Value> {
    let mut session = open(world, &request.dialogue, &[])?;
    session.claim(&request.actor, request.substitution_reason.as_deref(), request.revision)?;
    let state = &session.working;
    Ok(json!({ "claimed": true, "status": state.status, "claim": state.claim, "revision": state.revision }))
}

pub fn prepare(world: &dyn World, request: &PrepareRequest) -> Result<Value> {
    let (_, definition, state) = progress::load(world, &request.dialogue)?;
    let seat = seat_of(world, &definition, &state, &request.actor, request.substitution_reason.as_deref())?;
    let record = Record::read(world, Place::folder(world, &request.dialogue)?)?;
    let pool = Pool::new(world);
    Code::InvalidState.require("state.json's turn_index", &record.ledger.entries.len(), &state.turn_index)?;
    let call = seat.call(world, &pool, &definition, &record.place.site())?;
    let output = world.absolute(&request.output);
    if world.kind_of(&output)?.is_some_and(|kind| kind != FileKind::File) {
        return Err(
            Code::AlreadyExists.refuse(format!("{} is a symlink or a directory, and is not replaced", request.output))
        );
    }
    let answer = json!({ "prepared": true, "round_id": seat.slot.round_id, "task_file": paths::tidy(&request.output), "packet": packet(&call)? });
    world.put(&output, prompt::for_hand(&record, &seat, &call)?.as_bytes(), WriteMode::Replace)?;
    Ok(with_selection(answer, &seat.selection))
}

pub fn complete(world: &dyn World, request: &CompleteRequest) -> Result<Value> {
    let mut session = open(world, &request.dialogue, &request.allow_secrets)?;
    session.complete(&request.actor, &request.turn, &request.runtime_evidence)?;
    let State { status, turn_index, completed_turns, .. } = &session.working;
    Ok(
        json!({ "completed": true, "completed_via": CALLER_SUPPLIED, "status": status, "turn_index": turn_index, "completed_turns": completed_turns }),
    )
}

pub fn release(world: &dyn World, request: &ReleaseRequest) -> Result<Value> {
    let mut session = open(world, &request.dialogue, &[])?;
    session.release(&request.actor)?;
    Ok(json!({ "released": true, "status": session.working.status, "revision": session.working.revision }))
}
