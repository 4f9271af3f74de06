//! Decides whether a protocol is safe and live, for one enactment and whatever the values.
//!
//! `model` turns it into events over facts that only ever become true. `search` explores the runs of those.
#![allow(clippy::indexing_slicing, reason = "every event and atom is an index that the model itself handed out")]

mod model;
#[cfg(test)]
mod oracle;
mod remaining;
mod search;

use std::collections::BTreeSet;

use self::model::{Model, State};
use self::remaining::Question;
use self::search::Search;
use super::Bspl;
use crate::api::guard::{Flaw, FlawKind, MoveAction, ProtocolForm, ProtocolReport, RunStep};
use crate::guard::protocol::listed;

/// Steps of work that are left.
pub struct Budget(u64);

impl Budget {
    /// `None` once it is used up, which every search passes on as "unknown".
    fn spend(&mut self, steps: usize) -> Option<()> {
        let left = self.0.checked_sub(steps as u64);
        self.0 = left.unwrap_or(0);
        left.map(drop)
    }
}

pub fn check(protocol: &Bspl, budget: u64) -> ProtocolReport {
    let mut report = ProtocolReport {
        name: protocol.name.clone(),
        form: ProtocolForm::Bspl,
        roles: protocol.roles.clone(),
        messages: protocol.messages.len(),
        safe: None,
        live: None,
        flaws: Vec::new(),
        warnings: protocol.warnings.clone(),
        states: 0,
        mermaid: None,
    };
    // Safety gets half, and liveness all that is then left.
    let mut first = Budget(budget / 2);
    let Some(model) = Model::new(protocol, &mut first) else { return report };
    let dead = BTreeSet::from_iter(remaining::dead_messages(&model));
    report.warnings.extend(dead.iter().map(|index| format!("{} can never be sent", protocol.messages[*index].name)));

    let mut search = Search { model: &model, budget: first, states: 0 };
    let clash = search.run(Question::Safety);
    search.budget.0 += budget / 2;
    let dead_end = search.run(Question::Liveness);
    report.safe = clash.as_ref().map(Option::is_none);
    report.live = dead_end.as_ref().map(Option::is_none);
    report.flaws.extend(clash.flatten().and_then(|run| explain_clash(protocol, &model, run)));
    report.flaws.extend(dead_end.flatten().map(|run| explain_dead_end(protocol, &model, run)));
    ProtocolReport { states: search.states, ..report }
}

/// Tidying a longer counterexample would take longer than finding it.
const LONGEST_TIDIED: usize = 500;

fn replay(model: &Model, run: &[usize]) -> Option<State> {
    run.iter().try_fold(model.start.clone(), |mut state, event| {
        model.is_enabled(&state, *event).then(|| model.fire(&mut state, *event)).map(|()| state)
    })
}

fn steps(protocol: &Bspl, model: &Model, run: &[usize]) -> Vec<RunStep> {
    let step = |event: &usize| {
        let event = &model.events[*event];
        let state = None;
        let message = &protocol.messages[event.message];
        let (role, action) = match event.recipient {
            Some(recipient) => (&message.recipients[recipient], MoveAction::Receive),
            None => (&message.sender, MoveAction::Send),
        };
        RunStep { role: role.clone(), action, message: message.name.clone(), state }
    };
    run.iter().map(step).collect()
}

fn explain_clash(protocol: &Bspl, model: &Model, mut run: Vec<usize>) -> Option<Flaw> {
    let end = replay(model, &run)?;
    let clash = model.clashes.iter().find(|clash| clash.is_in(&end))?;
    for place in (0..run.len()).rev().filter(|_| model.events.len() <= LONGEST_TIDIED) {
        let event = run.remove(place);
        if !replay(model, &run).is_some_and(|state| clash.is_in(&state)) {
            run.insert(place, event);
        }
    }
    let binder = |atom: &usize| {
        let event = run.iter().map(|event| &model.events[*event]).find(|event| event.sets.contains(atom))?;
        Some(format!("{} (in {})", protocol.messages[event.message].sender, protocol.messages[event.message].name))
    };
    let binders = listed(&Vec::from_iter(clash.atoms.iter().filter_map(binder)), "and");
    let message = format!("{binders} can both bind {}", clash.parameter);
    Some(Flaw {
        kind: FlawKind::Clash,
        subjects: vec![clash.parameter.clone()],
        message,
        counterexample: steps(protocol, model, &run),
    })
}

/// The search stops once a goal is out of reach, so the run is first played to its end.
fn explain_dead_end(protocol: &Bspl, model: &Model, mut run: Vec<usize>) -> Flaw {
    let mut state = replay(model, &run).unwrap_or_else(|| model.start.clone());
    let mut length = usize::MAX;
    while std::mem::replace(&mut length, run.len()) != run.len() {
        for event in 0..model.events.len() {
            if model.is_enabled(&state, event) {
                model.fire(&mut state, event);
                run.push(event);
            }
        }
    }
    let unbound = protocol.goals.iter().zip(&model.goals).filter(|(_, atom)| !state[**atom]);
    let subjects = Vec::from_iter(unbound.map(|(name, _)| name.clone()));
    let message = format!("a run can end with {} unbound", listed(&subjects, "and"));
    Flaw { kind: FlawKind::Incomplete, subjects, message, counterexample: steps(protocol, model, &run) }
}
