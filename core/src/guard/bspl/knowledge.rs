//! What a role knows under some keys, from the messages that it has sent and received.

use serde_json::Value;

use super::{Bspl, Message};
use crate::api::guard::MoveAction;
use crate::guard::protocol::Fact;
use crate::guard::values::{Payload, is_same};

/// Keys and their values. `None` stands for a fresh value, which no message has.
pub type Keys<'a> = [(&'a str, Option<&'a Value>)];

pub fn keys_of<'a>(message: &'a Message, payload: &'a Payload) -> Vec<(&'a str, Option<&'a Value>)> {
    message.keys.iter().map(|key| (key.as_str(), payload.get(key))).collect()
}

/// How many of the keys a payload carries; `None` if it differs in one.
pub fn agreement(payload: &Payload, keys: &Keys<'_>) -> Option<usize> {
    keys.iter().try_fold(0, |shared, (key, wanted)| match payload.get(*key) {
        Some(value) => wanted.is_some_and(|wanted| is_same(value, wanted)).then_some(shared + 1),
        None => Some(shared),
    })
}

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub protocol: &'a Bspl,
    pub history: &'a [Fact],
    /// `None` is the guard's own view, of all traffic.
    pub role: Option<&'a str>,
}

impl<'a> View<'a> {
    pub fn observes(self, fact: &Fact) -> bool {
        self.role.is_none_or(|role| {
            let is_delivered = matches!(fact.action, MoveAction::Exchange | MoveAction::Supply);
            fact.role == role
                || (is_delivered && self.protocol.message(fact.index).recipients.iter().any(|to| to == role))
        })
    }

    /// The observed messages that carry a parameter, each with its value there.
    pub fn carrying(self, parameter: &str) -> impl Iterator<Item = (&'a Fact, &'a Value)> {
        self.history
            .iter()
            .filter_map(move |fact| Some((fact, fact.payload.get(parameter).filter(|_| self.observes(fact))?)))
    }

    /// Whether a message's own keys are among these, with equal values.
    pub fn is_within(self, fact: &Fact, keys: &Keys<'_>) -> bool {
        self.protocol.message(fact.index).keys.iter().all(|own| {
            let wanted = keys.iter().find(|(key, _)| key == own).and_then(|(_, value)| *value);
            wanted.zip(fact.payload.get(own)).is_some_and(|(wanted, value)| is_same(value, wanted))
        })
    }

    /// The value that a parameter has under these keys, and the message that showed it.
    pub fn binding(self, parameter: &str, keys: &Keys<'_>) -> Option<(&'a Fact, &'a Value)> {
        self.carrying(parameter).find(|(fact, _)| self.is_within(fact, keys))
    }

    /// The values that an `in` parameter may take: its binding, or else those of related messages.
    /// That lets a role speak of an order that it has only heard of through one of its items.
    pub fn values(self, parameter: &str, keys: &Keys<'_>) -> Vec<&'a Value> {
        if let Some((_, value)) = self.binding(parameter, keys) {
            return vec![value];
        }
        let related = self
            .carrying(parameter)
            .filter(|(fact, _)| agreement(&fact.payload, keys).is_some_and(|shared| shared > 0));
        distinct(related.map(|(_, value)| value))
    }
}

pub fn distinct<'a>(values: impl Iterator<Item = &'a Value>) -> Vec<&'a Value> {
    let mut kept: Vec<&Value> = Vec::new();
    for value in values {
        if !kept.iter().rev().any(|known| is_same(known, value)) {
            kept.push(value);
        }
    }
    kept
}
