//! What is left of a question in some state: the events that can still happen, and can still matter to it.

use std::collections::BTreeMap;

use super::Budget;
use super::model::{Model, State};

#[derive(Clone, Copy)]
pub enum Question {
    Safety,
    Liveness,
}

pub enum Standing<'a> {
    /// Every run from here breaks the property.
    Broken,
    /// No run from here can.
    Holds,
    Open(Remaining<'a>),
}

pub struct Remaining<'a> {
    model: &'a Model,
    state: &'a State,
    /// The atoms that the question is still about.
    targets: Vec<usize>,
    /// The events that may yet happen, and may bear on a target.
    counts: Vec<bool>,
    /// The atoms that are false, and may bear on a target.
    matters: Vec<bool>,
}

/// The events that could happen, and the atoms that could turn true, if no event disabled another.
fn possible(model: &Model, state: &State) -> (Vec<bool>, State) {
    let unmet = |index: usize| {
        if model.is_blocked(state, index) {
            usize::MAX
        } else {
            model.events[index].needs.iter().filter(|atom| !state[**atom]).count()
        }
    };
    let mut unmet = Vec::from_iter((0..model.events.len()).map(unmet));
    let mut due = Vec::from_iter((0..unmet.len()).filter(|index| unmet[*index] == 0));
    let mut reached = state.clone();
    while let Some(index) = due.pop() {
        for atom in &model.events[index].may_set {
            if !std::mem::replace(&mut reached[*atom], true) {
                for consumer in &model.consumers[*atom] {
                    unmet[*consumer] -= 1;
                    if unmet[*consumer] == 0 {
                        due.push(*consumer);
                    }
                }
            }
        }
    }
    (unmet.into_iter().map(|unmet| unmet == 0).collect(), reached)
}

/// The messages that plainly can never be sent.
pub fn dead_messages(model: &Model) -> impl Iterator<Item = usize> {
    let events = model.events.iter().zip(possible(model, &model.start).0);
    events.filter(|(event, is_possible)| event.recipient.is_none() && !is_possible).map(|(event, _)| event.message)
}

pub fn standing<'a>(model: &'a Model, state: &'a State, question: Question) -> Standing<'a> {
    let (is_possible, reached) = possible(model, state);
    let targets: Vec<_> = match question {
        Question::Safety if model.clashes.iter().any(|clash| clash.is_in(state)) => return Standing::Broken,
        Question::Safety => {
            model.clashes.iter().filter(|clash| clash.is_in(&reached)).flat_map(|clash| clash.atoms).collect()
        }
        Question::Liveness if model.goals.iter().any(|goal| !reached[*goal]) => return Standing::Broken,
        Question::Liveness => model.goals.iter().copied().filter(|goal| !state[*goal]).collect(),
    };
    if targets.is_empty() {
        return Standing::Holds;
    }
    let mut counts = vec![false; model.events.len()];
    let mut matters = vec![false; state.len()];
    let mut due = [&targets[..], &model.linked].concat();
    while let Some(atom) = due.pop() {
        if state[atom] || std::mem::replace(&mut matters[atom], true) {
            continue;
        }
        for index in model.producers[atom].iter().filter(|index| is_possible[**index]) {
            if !std::mem::replace(&mut counts[*index], true) {
                let event = &model.events[*index];
                // What only the event itself can set is no threat to it.
                let is_threat =
                    |atom: &&usize| model.producers[**atom].iter().any(|other| other != index && is_possible[*other]);
                due.extend(event.needs.iter().chain(event.forbids.iter().filter(is_threat)));
                if event.fresh.iter().all(|atom| state[*atom] || is_threat(&atom)) {
                    due.extend(&event.fresh);
                }
            }
        }
    }
    Standing::Open(Remaining { model, state, targets, counts, matters })
}

impl Remaining<'_> {
    /// The enabled events of a stubborn set. Whatever happens outside such a set can neither disable one of
    /// them nor be disabled by it, so trying only these still reaches every end that a run can have.
    pub fn choices(&self, budget: &mut Budget) -> Option<Vec<usize>> {
        let is_enabled = |index: &usize| self.counts[*index] && self.model.is_enabled(self.state, *index);
        let mut best = Vec::from_iter((0..self.counts.len()).filter(is_enabled));
        let mut visited_by = vec![usize::MAX; self.counts.len()];
        for seed in best.clone() {
            let mut due = vec![seed];
            let mut chosen = Vec::new();
            while let Some(index) = due.pop().filter(|_| chosen.len() < best.len()) {
                if self.counts[index] && std::mem::replace(&mut visited_by[index], seed) != seed {
                    let before = due.len();
                    if self.entangle(index, &mut due) {
                        chosen.push(index);
                    }
                    budget.spend(4 + self.model.events[index].may_set.len() + due.len() - before)?;
                }
            }
            if chosen.len() < best.len() {
                best = chosen;
            }
        }
        Some(best)
    }

    /// Adds what has to be in a stubborn set with this event, and says whether the event is enabled.
    fn entangle(&self, index: usize, due: &mut Vec<usize>) -> bool {
        let model = self.model;
        let event = &self.model.events[index];
        let enablers = |atom: &&usize| model.producers[**atom].iter().filter(|index| self.counts[**index]).count();
        if let Some(unmet) = event.needs.iter().filter(|atom| !self.state[**atom]).min_by_key(enablers) {
            due.extend(&model.producers[*unmet]);
            return false;
        }
        let threats = event.forbids.iter().chain(&event.fresh);
        due.extend(self.open(threats).flat_map(|atom| &model.producers[atom]));
        due.extend(self.open(event.may_set.iter()).flat_map(|atom| &model.threatened[atom]));
        true
    }

    fn open<'s>(&'s self, atoms: impl Iterator<Item = &'s usize>) -> impl Iterator<Item = usize> {
        atoms.copied().filter(|atom| self.matters[*atom])
    }

    /// Equal for two states that pose the same problem. Events count by what they need and do, not by
    /// their names, so it makes no difference which voter said no.
    pub fn key(&self, shapes: &mut BTreeMap<Vec<usize>, u32>) -> Vec<u32> {
        const BREAK: usize = usize::MAX;
        let events = &self.model.events;
        let mut key = Vec::new();
        let mut intern = |shape: Vec<usize>| {
            let next = shapes.len() as u32;
            *shapes.entry(shape).or_insert(next)
        };
        let effects = |index: usize| self.open(events[index].sets.iter()).filter(|atom| *atom >= events.len());
        for (index, event) in events.iter().enumerate().filter(|(index, _)| self.counts[*index]) {
            // A receipt of what is unsent is part of its sending's shape.
            if event.recipient.is_some() && !self.model.is_enabled(self.state, index) {
                continue;
            }
            let can_be_stale = event.fresh.iter().all(|atom| self.state[*atom] || self.matters[*atom]);
            let fresh = event.fresh.iter().filter(|_| can_be_stale);
            let mut shape = Vec::from_iter(self.open(event.needs.iter()).chain([BREAK]));
            shape.extend(self.open(event.forbids.iter()).chain([BREAK]).chain(self.open(fresh)).chain([BREAK]));
            shape.extend(effects(index));
            for receipt in event.receipts.clone().filter(|receipt| self.counts[*receipt]) {
                shape.extend([BREAK].into_iter().chain(effects(receipt)));
            }
            key.push(intern(shape));
        }
        key.sort_unstable();
        key.dedup();
        let truths =
            self.targets.iter().chain(&self.model.linked).map(|atom| 2 * atom + usize::from(self.state[*atom]));
        key.push(intern(truths.collect()));
        key
    }
}
