//! Finds the review that a request repeats, so that nothing is paid for twice.

use super::protocol::Protocol;
use super::related::Shelf;
use super::subject::Gathered;
use crate::api::{Phase, ReviewRequest};
use crate::base::refusal::Result;
use crate::dialogue::history::catalog::{self, Card};
use crate::dialogue::history::place::Place;
use crate::dialogue::history::publish;
use crate::dialogue::history::record::Record;

/// A review of this very subject, on the same terms, that has stopped; or with `if_changed`, one that has finished.
pub fn repeated<'w>(
    shelf: &Shelf<'w>,
    request: &ReviewRequest,
    gathered: &Gathered,
    protocol: &Protocol,
) -> Result<Option<Record<'w>>> {
    if request.fresh || request.dry_run || request.asked_by.is_some() || !request.imports.is_empty() {
        return Ok(None);
    }
    let subject = &gathered.subject;
    let is_of_it = |card: &&Card| {
        card.is_local()
            && card.outline.has_files_of(subject)
            && request.name.as_ref().is_none_or(|name| *name == card.name)
    };
    let cards = Vec::from_iter(shelf.cards.iter().filter(is_of_it));
    let Some(card) = catalog::newest(shelf.world, &shelf.repository, &cards)? else { return Ok(None) };
    let place = Place::find_named(shelf.world, shelf.repository.clone(), &card.name)?;
    // An invalid record is reported when the new review takes its findings over.
    let Ok(record) = Record::read(shelf.world, place) else { return Ok(None) };
    let definition = &record.ledger.definition;
    let follows = definition.follows().map(|follows| &follows.dialogue);
    let is_alike = protocol.is_like(request, definition)
        && definition
            .subject
            .as_ref()
            .is_some_and(|then| then.message == subject.message && then.rules == subject.rules)
        && request.after.as_ref().is_none_or(|after| follows == Some(after));
    let is_repeat = match record.ledger.phase() {
        Phase::Open => card.outline.is_of(subject) && !publish::is_running(shelf.world, &record.place),
        _ => request.if_changed && record.ledger.state.absences.is_empty(),
    };
    Ok((is_alike && is_repeat).then_some(record))
}
