//! `status` and `next`. As in MADP, they read the working files and check only the definition.

use serde_json::{Value, json};

use crate::api::Phase;
use crate::api::madp::{NextRequest, StatusRequest};
use crate::base::json;
use crate::base::refusal::Result;
use crate::dialogue::history::anchor;
use crate::dialogue::history::folder::Folder;
use crate::dialogue::rules::definition::{Definition, Slot};
use crate::dialogue::rules::state::{CALLER_SUPPLIED, State};
use crate::world::World;

/// The folder's absolute path, its definition and its state.
pub fn load(world: &dyn World, label: &str) -> Result<(String, Definition, State)> {
    let folder = Folder::open(world, label)?;
    let (frozen, state) = folder.load()?;
    anchor::check(world, &frozen.definition, &folder.root)?;
    Ok((folder.root, frozen.definition, state))
}

pub fn status(world: &dyn World, request: &StatusRequest) -> Result<Value> {
    describe(world, &request.dialogue)
}

pub fn describe(world: &dyn World, label: &str) -> Result<Value> {
    let (_, definition, state) = load(world, label)?;
    let slot = definition.schedule.get(state.turn_index);
    Ok(json!({
        "protocol_id": state.protocol_id,
        "status": state.status,
        "revision": state.revision,
        "turn_index": state.turn_index,
        "claim": state.claim,
        "completed_turns": state.completed_turns,
        "owner_decision": state.owner_decision,
        "blocked_reason": state.blocked_reason,
        "total_turns": definition.schedule.len(),
        "final_round_id": definition.final_round_id,
        "recovered_turns": state.completed_turns.iter().filter(|turn| turn.completed_via == CALLER_SUPPLIED).count(),
        "next": slot.map(|slot| turn(&definition, slot)).transpose()?,
        "next_legal_action": legal_action(&state, slot),
    }))
}

pub fn next(world: &dyn World, request: &NextRequest) -> Result<Value> {
    let (_, definition, state) = load(world, &request.dialogue)?;
    let Some(slot) = definition.schedule.get(state.turn_index) else {
        return Ok(
            json!({ "done": true, "status": state.status, "note": "the schedule is used up; only the owner can close the dialogue" }),
        );
    };
    let mut answer = turn(&definition, slot)?;
    json::extend(
        &mut answer,
        json!({ "done": false, "artifact_kind": slot.artifact_kind, "word_limit": slot.word_limit }),
    );
    Ok(answer)
}

fn turn(definition: &Definition, slot: &Slot) -> Result<Value> {
    let actor = definition.actor(&slot.actor_id)?;
    Ok(json!({
        "round_id": slot.round_id,
        "actor_id": slot.actor_id,
        "primary_actor_id": slot.actor_id,
        "allowed_actor_ids": slot.allowed_actor_ids().collect::<Vec<_>>(),
        "substitute_actor_ids": slot.substitute_actor_ids,
        "substitution_reasons": slot.substitution_reasons,
        "role": actor.role,
        "transport": actor.transport,
        "purpose": slot.purpose,
    }))
}

fn legal_action(state: &State, slot: Option<&Slot>) -> String {
    match (state.status, &state.claim, slot) {
        (Phase::OwnerDecided, ..) => "none: the owner has decided, and the dialogue is closed".into(),
        (Phase::Blocked, ..) => "none: the dialogue is blocked until a human has looked at it".into(),
        (_, Some(claim), _) => format!(
            "wait: {} holds the claim on {}; its run --launch will complete the turn or release it, so start no duplicate worker. \
             If that runner is dead, repeat run --launch to take over; for a claim made by hand or by MADP, use madp unverified \
             release (python -m multi_agent_dialogue.unverified in MADP)",
            claim.selection.actor_id, claim.round_id
        ),
        (Phase::ReadyForOwner, ..) | (_, _, None) => "owner-decide --decision FILE".into(),
        (_, _, Some(slot)) if slot.substitute_actor_ids.is_empty() => format!("run --actor {} --launch", slot.actor_id),
        (_, _, Some(slot)) => {
            let spares = slot.substitute_actor_ids.join("|");
            let reasons = slot.substitution_reasons.join("|");
            format!(
                "run --actor {} --launch; or run --actor <{spares}> --substitution-reason <{reasons}> --launch",
                slot.actor_id
            )
        }
    }
}
