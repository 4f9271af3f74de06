//! One enactment's facts, with the indexes that keep the cost of a message from growing with their number.

use std::cell::{Ref, RefCell};
use std::collections::BTreeMap;

use serde_json::Value;

use super::values::{self, Payload};
use crate::api::guard::MoveAction;

/// Up to this many facts, looking at all is quicker than any index.
const SHORT: usize = 32;

/// One accepted move. An enactment's history is a list of these.
#[derive(Clone)]
pub struct Fact {
    /// Which of the protocol's messages or transitions it is.
    pub index: usize,
    pub role: String,
    pub action: MoveAction,
    pub payload: Payload,
    pub id: Option<String>,
    /// The id of the mail that carried it.
    pub mail: Option<String>,
}

#[derive(Default)]
pub struct History {
    facts: Vec<Fact>,
    index: RefCell<Index>,
}

/// Places in the history, oldest first. Each part is made when it is first asked for, and then kept up.
#[derive(Default)]
struct Index {
    /// How many facts it has taken in.
    length: usize,
    by_message: BTreeMap<usize, Vec<usize>>,
    by_id: BTreeMap<String, Vec<usize>>,
    /// By message and key, and then by that key's value.
    by_key: BTreeMap<usize, BTreeMap<String, ByValue>>,
    /// Lengths at which the history was found to be complete, shortest first.
    complete_at: Vec<usize>,
}

#[derive(Default)]
struct ByValue {
    /// How many of the message's facts it has taken in.
    length: usize,
    places: BTreeMap<Option<String>, Vec<usize>>,
}

impl Index {
    /// The fact must be the last that it has taken in.
    fn forget(&mut self, place: usize, fact: &Fact) {
        self.length = place;
        fact.id.as_ref().and_then(|id| self.by_id.get_mut(id)?.pop());
        let of_message = self.by_message.entry(fact.index).or_default();
        of_message.pop();
        for (key, by_value) in self.by_key.entry(fact.index).or_default() {
            if by_value.length > of_message.len() {
                by_value.length = of_message.len();
                by_value.places.get_mut(&fact.payload.get(key).and_then(values::as_id)).and_then(Vec::pop);
            }
        }
    }
}

impl std::ops::Deref for History {
    type Target = [Fact];

    fn deref(&self) -> &[Fact] {
        &self.facts
    }
}

impl History {
    pub fn push(&mut self, fact: Fact) {
        self.facts.push(fact);
    }

    /// Takes back the latest facts, and keeps the indexes of the others.
    pub fn truncate(&mut self, length: usize) {
        let index = self.index.get_mut();
        index.complete_at.truncate(index.complete_at.partition_point(|known| *known <= length));
        while self.facts.len() > length {
            let Some(fact) = self.facts.pop() else { break };
            let place = self.facts.len();
            if place < index.length {
                index.forget(place, &fact);
            }
        }
    }

    /// For any other change than a push.
    pub fn edit(&mut self) -> &mut Vec<Fact> {
        self.index.take();
        &mut self.facts
    }

    /// How many of its first facts are known to make a complete history. No later fact can undo what they have done.
    pub fn known_complete(&self) -> usize {
        self.index.borrow().complete_at.last().copied().unwrap_or_default()
    }

    pub fn note_complete(&self) {
        if self.known_complete() < self.facts.len() {
            self.index.borrow_mut().complete_at.push(self.facts.len());
        }
    }

    pub fn is_short(&self) -> bool {
        self.facts.len() <= SHORT
    }

    fn index(&self) -> Ref<'_, Index> {
        let mut index = self.index.borrow_mut();
        for (place, fact) in self.facts.iter().enumerate().skip(index.length) {
            index.by_message.entry(fact.index).or_default().push(place);
            if let Some(id) = &fact.id {
                index.by_id.entry(id.clone()).or_default().push(place);
            }
        }
        index.length = self.facts.len();
        drop(index);
        self.index.borrow()
    }

    /// How often a message has been said.
    pub fn count(&self, message: usize) -> usize {
        if self.is_short() {
            self.facts.iter().filter(|fact| fact.index == message).count()
        } else {
            self.index().by_message.get(&message).map_or(0, Vec::len)
        }
    }

    pub fn with_id(&self, id: &str) -> Vec<usize> {
        self.index().by_id.get(id).cloned().unwrap_or_default()
    }

    /// The places of a message's facts. A caller mostly wants only the first.
    pub fn of_message(&self, message: usize) -> impl Iterator<Item = usize> {
        (0..).map_while(move |number| self.index().by_message.get(&message)?.get(number).copied())
    }

    /// The places of a message's facts that may give a key this value.
    pub fn with_key(&self, message: usize, key: &str, value: &Value) -> Vec<usize> {
        drop(self.index());
        let Index { by_message, by_key, .. } = &mut *self.index.borrow_mut();
        let all = by_message.get(&message).map_or(&[][..], Vec::as_slice);
        let by_value = by_key.entry(message).or_default().entry(key.into()).or_default();
        for place in all.iter().skip(by_value.length) {
            let value = self.facts.get(*place).and_then(|fact| fact.payload.get(key)).and_then(values::as_id);
            by_value.places.entry(value).or_default().push(*place);
        }
        by_value.length = all.len();
        by_value.places.get(&values::as_id(value)).cloned().unwrap_or_default()
    }
}
