//! What an agent may send, and what it is shown.

use super::plan::Player;
use super::run::Run;
use crate::api::guard::{EnabledMessage, GuardEntry, GuardEntryKind as Kind, GuardedSystem, MoveAction};

/// A message that an agent may send, with its system.
pub type Offer<'s> = (&'s GuardedSystem, &'s EnabledMessage);

/// The messages that open an enactment, while the run may open more.
pub fn openings<'s>(run: &Run<'_>, systems: &'s [GuardedSystem]) -> impl Iterator<Item = Offer<'s>> {
    let all = systems.iter().flat_map(|system| system.opening.iter().map(move |form| (system, form)));
    all.filter(|(system, form)| {
        // With no key that is in every message there is one history, so each opening message is counted alone.
        let is_shared = |entry: &&GuardEntry| {
            let is_sent = entry.kind == Kind::Accepted && entry.action != Some(MoveAction::Supply);
            is_sent && entry.system == system.name && entry.enactment.as_deref().is_none_or(str::is_empty)
        };
        let mut shared = run.log.iter().filter(is_shared).peekable();
        let opened = match shared.peek() {
            Some(_) => shared.filter(|entry| entry.message.as_ref() == Some(&form.message)).count() as u64,
            None => system.complete + system.incomplete,
        };
        run.plan.rules.enactments.is_none_or(|most| opened < most)
    })
}

/// Those that carry an enactment on come before those that open one.
pub fn offers<'s>(run: &Run<'_>, player: &Player, systems: &'s [GuardedSystem]) -> Vec<Offer<'s>> {
    let running = systems.iter().flat_map(|system| {
        system.enactments.iter().flat_map(|enactment| &enactment.enabled).map(move |form| (system, form))
    });
    let opening = openings(run, systems);
    running.chain(opening).filter(|(system, form)| player.plays(&system.name, &form.role)).collect()
}

/// Whether an entry is a message or an event that this agent is shown.
pub fn is_shown(run: &Run<'_>, player: &Player, entry: &GuardEntry) -> bool {
    match entry.kind {
        Kind::Accepted => {
            entry.role.iter().chain(entry.to.iter().flatten()).any(|role| player.plays(&entry.system, role))
        }
        Kind::Event => entry.role.as_ref().is_none_or(|role| player.answers_to(&run.plan, role)),
        _ => false,
    }
}
