//! The approved changes that lack only another person's signature.

use super::verify;
use crate::api::{Obstacle, ObstacleEffect, ObstacleKind, Pending, PendingKind, Phase};
use crate::base::refusal::Result;
use crate::base::{repository, text};
use crate::dialogue::history::catalog;
use crate::review::choice;
use crate::review::defaults::Defaults;
use crate::review::related::Shelf;
use crate::review::subject::change::range::Range;
use crate::world::World;

/// Each is verified, so only the latest are looked at.
const MOST: usize = 30;

pub fn for_a_signature(world: &dyn World) -> Result<Vec<Pending>> {
    let repository = repository::current(world)?;
    let base = choice::base(world, &repository, Some(""))?;
    let policy = Defaults::of_base(world, &repository, &Range::at(world, &repository, &base)?)?.policy()?;
    if !policy.needs_another_person() {
        return Ok(Vec::new());
    }
    let shelf = Shelf::open(world, repository.clone())?;
    let states =
        catalog::states(world, &repository, &Vec::from_iter(shelf.cards.iter().map(|card| &*card.branch.commit)))?;
    let mut decided = Vec::new();
    for (card, state) in shelf.cards.iter().zip(states) {
        let state = state.filter(|state| state.status == Phase::OwnerDecided);
        decided.extend(state.zip(card.outline.change()).map(|(state, change)| (state.updated_at, &change.head)));
    }
    decided.sort();
    let mut waiting = Vec::<Pending>::new();
    for (_, head) in decided.into_iter().rev().take(MOST) {
        // Its commits may be merged by now, or not be in this clone.
        let verified =
            Range::of(world, &repository, &base, Some(head)).and_then(|range| verify::of_range(&shelf, &range, None));
        let Ok(verified) = verified else { continue };
        // The same signature would vouch for what the seats have closed.
        let is_stopping =
            |one: &&Obstacle| one.effect != ObstacleEffect::Notes && one.kind != ObstacleKind::Unwitnessed;
        let mut stopping = verified.assessment.obstacles.iter().filter(is_stopping);
        let lacks_one =
            stopping.all(|obstacle| matches!(obstacle.kind, ObstacleKind::TooFewSigners | ObstacleKind::OwnChange));
        let Some(id) =
            verified.dialogue.filter(|name| !verified.ok && lacks_one && waiting.iter().all(|known| known.id != *name))
        else {
            continue;
        };
        waiting.push(Pending {
            summary: format!("{id} is approved, and needs another person's signature"),
            command: format!("onrecord approve {}", text::shell_word(&id)),
            kind: PendingKind::Decision,
            detail: None,
            choices: Vec::new(),
            id,
        });
    }
    Ok(waiting)
}
