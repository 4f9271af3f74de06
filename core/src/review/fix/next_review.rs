//! The review that judges the fixes: the last one's seats and question.

use crate::agents::{self, Settings};
use crate::api::{FixRequest, ReviewRequest, ReviewedChange, SeatOptions};
use crate::dialogue::history::record::Record;
use crate::dialogue::rules::definition::{Actor, Definition};

/// Those that a review with no definition can give a seat.
const PLAIN_SETTINGS: [&str; 3] = ["effort", "drop_env", "timeout_seconds"];

/// Each seat that is an agent CLI, as `--with` names it. Nothing else is taken from a record, since a definition can name programs.
pub fn seats(definition: &Definition) -> Vec<(String, &Actor)> {
    let mut seats = Vec::new();
    for actor in definition.actors.iter().filter(|actor| definition.seats().contains(&actor.actor_id.as_str())) {
        let Some(agent) = agents::by_transport(&actor.transport).and_then(|runtime| runtime.agent.as_ref()) else {
            continue;
        };
        let model = actor.expected_model.as_ref().map(|model| format!(":{model}")).unwrap_or_default();
        seats.push((format!("{}{model}", agent.name), actor));
    }
    seats
}

pub fn is_plain(actor: &Actor) -> bool {
    actor.settings.keys().all(|key| PLAIN_SETTINGS.contains(&key.as_str()))
}

/// A seat that `--with` cannot name as it was. To guess at another could send the change to a vendor whom nobody chose.
pub fn unrepeatable_seat(definition: &Definition) -> Option<&str> {
    let named = seats(definition);
    let is_named = |id: &&str| named.iter().any(|(_, actor)| actor.actor_id == *id && is_plain(actor));
    definition.seats().into_iter().find(|id| !is_named(id))
}

/// `head` holds the fixes. It is always named, so that no uncommitted edit is sent along.
pub fn request(last: &Record<'_>, change: &ReviewedChange, given: &FixRequest, head: &str) -> ReviewRequest {
    let definition = &last.ledger.definition;
    let mut request = ReviewRequest::default()
        .diff(change.base_name.clone())
        .branch(head.to_owned())
        .after(last.place.label.clone())
        .if_changed(true)
        .question(definition.question.clone())
        .message(definition.subject.as_ref().and_then(|subject| subject.message.clone()))
        .prove(definition.asks_for_proofs())
        .owner_keys(definition.owner_keys.clone())
        .require_served(definition.require_served)
        .require_distinct_models(definition.require_distinct_models)
        .timeout_seconds(given.timeout_seconds)
        .definition(given.definition.clone());
    // A base such as `HEAD~1` has moved with the fixes.
    if change.base_name.starts_with("HEAD") || change.base_name.starts_with('@') {
        request.diff = change.base.clone().or(request.diff);
    }
    for (seat, actor) in seats(definition).into_iter().filter(|_| given.definition.is_none()) {
        let settings = Settings(&actor.settings);
        let options = SeatOptions::default()
            .instructions(actor.instructions.clone())
            .model_aliases(actor.model_aliases.clone())
            .effort(settings.text("effort").unwrap_or_default())
            .drop_env(settings.list("drop_env").unwrap_or_default());
        if options != SeatOptions::default() {
            request.seats.insert(actor.actor_id.clone(), options);
        }
        request.with.push(seat);
    }
    request
}
