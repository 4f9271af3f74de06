//! A depth-first search for a run that breaks a property.

use std::collections::{BTreeMap, BTreeSet};

use super::Budget;
use super::model::{Model, State};
use super::remaining::{self, Question, Standing};

pub struct Search<'m> {
    pub model: &'m Model,
    pub budget: Budget,
    pub states: u64,
}

/// A state with events that have yet to be tried.
struct Fork {
    state: State,
    run_length: usize,
    untried: Vec<usize>,
}

impl Search<'_> {
    /// `None` if the budget ran out. Otherwise the events of a run that breaks the property, if there is one.
    pub fn run(&mut self, question: Question) -> Option<Option<Vec<usize>>> {
        let model = self.model;
        let mut state = self.model.start.clone();
        let mut run = Vec::new();
        let mut forks = Vec::<Fork>::new();
        let mut seen = BTreeSet::new();
        let mut shapes = BTreeMap::new();
        loop {
            self.states += 1;
            self.budget.spend(model.size)?;
            let mut untried = match remaining::standing(model, &state, question) {
                Standing::Broken => return Some(Some(run)),
                Standing::Holds => Vec::new(),
                Standing::Open(remaining) => match remaining.choices(&mut self.budget)? {
                    none if none.is_empty() && matches!(question, Question::Liveness) => return Some(Some(run)),
                    several if several.len() > 1 => {
                        self.budget.spend(4 * model.size)?;
                        if seen.insert(remaining.key(&mut shapes)) { several } else { Vec::new() }
                    }
                    choices => choices,
                },
            };
            if untried.is_empty() {
                let Some(fork) = forks.pop() else { return Some(None) };
                run.truncate(fork.run_length);
                state = fork.state;
                untried = fork.untried;
            }
            let event = untried.swap_remove(0);
            if !untried.is_empty() {
                forks.push(Fork { state: state.clone(), run_length: run.len(), untried });
            }
            model.fire(&mut state, event);
            run.push(event);
        }
    }
}
