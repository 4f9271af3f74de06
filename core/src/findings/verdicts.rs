//! A seat's verdict over its turns. A whole round replaces what came before it, and parts add up to their worst.

use std::collections::{BTreeMap, BTreeSet};

use crate::api::{Duty, FindingStatus, Severity, Turn, Verdict};

/// `turns` are one seat's, in their order.
pub fn combined(turns: &[&Turn]) -> Option<Verdict> {
    let withdrawn = withdrawn_in_answers(turns);
    let mut so_far = None;
    for turn in turns {
        let Some(verdict) = turn.verdict else { continue };
        so_far = match turn.duty {
            None => Some(verdict),
            Some(Duty::Part | Duty::Between) if is_taken_back(turn, &withdrawn) => worst(so_far, Verdict::Approve),
            Some(Duty::Part | Duty::Between) => worst(so_far, verdict),
            // These turns see a few findings and not the change, so they approve nothing.
            Some(Duty::Check | Duty::Answer) if verdict == Verdict::Changes && holds_something(turn) => Some(verdict),
            Some(Duty::Check | Duty::Answer) => so_far,
        };
    }
    so_far
}

/// What a seat said before it had heard from another.
pub fn first(turns: &[&Turn]) -> Option<Verdict> {
    let parts = Vec::from_iter(turns.iter().copied().filter(|turn| is_of_a_part(turn)));
    combined(&parts).or_else(|| turns.iter().find_map(|turn| turn.verdict))
}

/// How often a seat has spoken. All its parts count as once.
pub fn rounds(turns: &[&Turn]) -> usize {
    let parts = turns.iter().filter(|turn| is_of_a_part(turn)).count();
    turns.len() - parts + parts.min(1)
}

/// Each actor's verdict, over the turns in which it did not abstain.
pub fn by_actor<'a>(turns: &[&'a Turn]) -> BTreeMap<&'a str, Verdict> {
    let mut own = BTreeMap::<&str, Vec<&Turn>>::new();
    for turn in turns.iter().filter(|turn| turn.has_judged()) {
        own.entry(&turn.actor_id).or_default().push(turn);
    }
    own.into_iter().filter_map(|(actor, turns)| Some((actor, combined(&turns)?))).collect()
}

/// Whether an actor asks for changes to some part and names nothing there. No dismissal can then overrule it.
pub fn asks_without_grounds(turns: &[&Turn], actor: &str) -> bool {
    let own = turns.iter().rev().filter(|turn| turn.actor_id == actor && turn.has_judged());
    let mut since_last_round = own.take_while(|turn| turn.duty.is_some());
    since_last_round.any(|turn| is_of_a_part(turn) && turn.verdict == Some(Verdict::Changes) && !holds_something(turn))
}

fn is_of_a_part(turn: &Turn) -> bool {
    matches!(turn.duty, Some(Duty::Part | Duty::Between))
}

fn holds_something(turn: &Turn) -> bool {
    !turn.findings.is_empty() || turn.earlier.iter().any(|account| account.status == FindingStatus::Open)
}

fn worst(so_far: Option<Verdict>, next: Verdict) -> Option<Verdict> {
    [Verdict::Changes, Verdict::Abstain, Verdict::Approve].into_iter().find(|one| Some(*one) == so_far || *one == next)
}

fn withdrawn_in_answers<'a>(turns: &[&'a Turn]) -> BTreeSet<&'a String> {
    let answers = turns.iter().filter(|turn| turn.duty == Some(Duty::Answer) && turn.has_judged());
    let accounts = answers.flat_map(|turn| &turn.earlier);
    accounts.filter(|account| account.status == FindingStatus::Withdrawn).map(|account| &account.id).collect()
}

/// Whether a turn asked for changes over findings that its seat has all withdrawn since.
fn is_taken_back(turn: &Turn, withdrawn: &BTreeSet<&String>) -> bool {
    let grave = Vec::from_iter(turn.findings.iter().filter(|report| report.severity != Severity::Minor));
    let holds_earlier = turn.earlier.iter().any(|account| account.status == FindingStatus::Open);
    turn.verdict == Some(Verdict::Changes)
        && !holds_earlier
        && !grave.is_empty()
        && grave.iter().all(|report| report.id.as_ref().is_some_and(|id| withdrawn.contains(id)))
}
