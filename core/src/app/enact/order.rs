//! Whose turn it is, and one agent's decision with its corrections.

use super::ask::insist;
use super::briefing;
use super::cast::{self, CHOOSER};
use super::offers::{is_shown, offers};
use super::pick::{self, Choice};
use super::plan::Player;
use super::run::{Halt, Run};
use crate::api::guard::{BlockReason, GuardEntry, GuardEntryKind as Kind, GuardedSystem};
use crate::base::refusal::Result;

/// An agent that chose to wait is left alone until it has something new to see.
fn is_awake(run: &Run<'_>, player: &Player, systems: &[GuardedSystem]) -> bool {
    // Every role knows a machine's state, so a message between others can give it a move.
    let gives_move = |entry: &GuardEntry| {
        let system = systems.iter().filter(|system| entry.kind == Kind::Accepted && system.name == entry.system);
        let mut moved = system
            .flat_map(|system| &system.enactments)
            .filter(|each| each.state.is_some() && Some(&each.id) == entry.enactment.as_ref());
        moved.any(|each| each.enabled.iter().any(|form| player.plays(&entry.system, &form.role)))
    };
    let waited =
        run.log.iter().rev().find(|entry| entry.kind == Kind::Wait && entry.role.as_ref() == Some(&player.name));
    waited.is_none_or(|waited| {
        run.log
            .iter()
            .any(|entry| Some(entry.number) > waited.seen && (is_shown(run, player, entry) || gives_move(entry)))
    })
}

/// Agents take turns. One that can only open a new enactment is asked when no other has a move.
pub fn next_player(run: &Run<'_>, systems: &[GuardedSystem], last: usize) -> Option<usize> {
    let ready = run
        .plan
        .players
        .iter()
        .enumerate()
        .filter(|(_, player)| !player.is_outside() && is_awake(run, player, systems));
    let ranked = ready.filter_map(|(index, player)| {
        Some((offers(run, player, systems).first()?.1.enactment.is_none(), index <= last, index))
    });
    ranked.min().map(|(.., index)| index)
}

/// Logs a reply that never reached the guard, and gives its correction.
fn reject(run: &Run<'_>, agent: &str, cause: String) -> Result<Option<String>> {
    let entry = GuardEntry { reason: Some(BlockReason::Malformed), text: Some(cause.clone()), ..GuardEntry::default() };
    run.note(Kind::Blocked, agent, entry).map(|_| Some(cause))
}

pub fn choose_roles(run: &mut Run<'_>) -> Result<(), Halt> {
    match run.plan.agent.clone() {
        _ if !run.plan.players.is_empty() => Ok(()),
        None => Ok(run.seat(cast::complete(&run.plan, &[])?)?),
        Some(seat) => {
            let free = cast::free(&run.plan)?;
            insist(run, (CHOOSER, &seat), &briefing::roles(&run.plan, &free), |run, reply, _| {
                let complete = |chosen: Vec<_>| {
                    let unplayable = |refusal: crate::Refusal| {
                        format!("Then {}. Take that role too, or leave its protocol out.", refusal.message)
                    };
                    cast::complete(&run.plan, &chosen).map_err(unplayable)
                };
                match pick::roles(reply, &free).and_then(complete) {
                    Ok(players) => run.seat(players).map(|()| None),
                    Err(cause) => reject(run, CHOOSER, cause),
                }
            })
        }
    }
}

pub fn take(run: &mut Run<'_>, index: usize, systems: Vec<GuardedSystem>) -> Result<(), Halt> {
    let Some(player) = run.plan.players.get(index).cloned() else { return Ok(()) };
    let offers = offers(run, &player, &systems);
    let seen = run.cursor;
    let prompt = briefing::decision(run, &player, &offers);
    insist(run, (&player.name, &player.seat), &prompt, |run, reply, evidence| {
        let (choice, note) = match pick::decision(reply, &run.log, &player, &systems, &offers) {
            Ok(picked) => picked,
            Err(cause) => return reject(run, &player.name, cause),
        };
        if let Some(note) = note {
            run.note(Kind::Note, &player.name, GuardEntry { text: Some(note), ..GuardEntry::default() })?;
        }
        let Choice::Send(system, said) = choice else {
            return run
                .note(Kind::Wait, &player.name, GuardEntry { seen: Some(seen), ..GuardEntry::default() })
                .map(|_| None);
        };
        let judged = match run.send(&player, &system, said, evidence) {
            Err(refusal) if refusal.is(crate::Code::Invalid) => {
                return reject(run, &player.name, format!("The mail's {}.", refusal.message));
            }
            judged => judged?,
        };
        Ok(judged.correction)
    })
}
