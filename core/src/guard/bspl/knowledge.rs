//! What a role knows under some keys, from the messages that it has sent and received.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Bspl, Message};
use crate::api::guard::MoveAction;
use crate::guard::history::History;
use crate::guard::protocol::{Fact, Protocol};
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

/// Whether a message has no key but these.
pub fn is_keyed_within(message: &Message, keys: &Keys<'_>) -> bool {
    message.keys.iter().all(|own| keys.iter().any(|(key, _)| key == own))
}

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub protocol: &'a Bspl,
    pub history: &'a History,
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

    /// The facts of the `wanted` messages, oldest first and each with its place. It may leave out any that differs in
    /// one of these keys.
    pub fn near(self, wanted: impl Fn(&Message) -> bool, keys: &Keys<'_>) -> impl Iterator<Item = (usize, &'a Fact)> {
        let protocol = self.protocol;
        let history = self.history;
        let mut lists = Vec::new();
        for (index, message) in
            protocol.messages.iter().chain([&protocol.supply]).enumerate().filter(|_| !history.is_short())
        {
            if !wanted(message) {
                continue;
            }
            // The root is the same throughout, so it narrows nothing.
            let is_telling =
                |key: &str| message.is_key(key) && message.carries(key) && protocol.root.as_deref() != Some(key);
            let by_key = keys.iter().filter(|(key, _)| is_telling(key));
            let by_key =
                by_key.map(|(key, value)| value.map_or(Vec::new(), |value| history.with_key(index, key, value)));
            let list: Box<dyn Iterator<Item = usize>> = match by_key.min_by_key(Vec::len) {
                Some(few) => Box::new(few.into_iter()),
                None => Box::new(history.of_message(index)),
            };
            lists.push(list.peekable());
        }
        let places = std::iter::from_fn(move || {
            let heads = lists.iter_mut().filter_map(|list| Some((*list.peek()?, list)));
            heads.min_by_key(|(place, _)| *place)?.1.next()
        });
        let all = history.iter().enumerate().take(if history.is_short() { usize::MAX } else { 0 });
        let all = all.filter(move |(_, fact)| wanted(protocol.message(fact.index)));
        all.chain(places.filter_map(move |place| Some((place, history.get(place)?))))
    }

    /// The observed ones of those that carry a parameter, each with its value there.
    pub fn carrying(
        self,
        parameter: &str,
        wanted: impl Fn(&Message) -> bool,
        keys: &Keys<'_>,
    ) -> impl Iterator<Item = (&'a Fact, &'a Value)> {
        let facts = self.near(move |message| message.carries(parameter) && wanted(message), keys);
        facts.filter_map(move |(_, fact)| Some((fact, fact.payload.get(parameter).filter(|_| self.observes(fact))?)))
    }

    /// False only if the role has observed no message that carries a parameter.
    pub fn may_know(self, parameter: &str) -> bool {
        let is_heard = |message: &Message| {
            self.role.is_none_or(|role| message.sender == role || message.recipients.iter().any(|to| to == role))
        };
        let mut messages = self.protocol.messages.iter().chain([&self.protocol.supply]).enumerate();
        if self.history.is_short() {
            self.carrying(parameter, |_| true, &[]).next().is_some()
        } else {
            messages.any(|(index, message)| {
                message.carries(parameter)
                    && (index == self.protocol.messages.len() || is_heard(message))
                    && self.history.count(index) > 0
            })
        }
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
        self.carrying(parameter, |message| is_keyed_within(message, keys), keys)
            .find(|(fact, _)| self.is_within(fact, keys))
    }

    /// The values that an `in` parameter may take: its binding, or else those of related messages.
    /// That lets a role speak of an order that it has only heard of through one of its items.
    pub fn values(self, parameter: &str, keys: &Keys<'_>) -> Vec<&'a Value> {
        if let Some((_, value)) = self.binding(parameter, keys) {
            return vec![value];
        }
        let is_related = |fact: &Fact| agreement(&fact.payload, keys).is_some_and(|shared| shared > 0);
        let related = self.carrying(parameter, |_| true, keys).filter(|(fact, _)| is_related(fact));
        match distinct(related.map(|(_, value)| value)) {
            // With a key in every message, all that a role observes is one link away.
            none if none.is_empty() && (self.protocol.root.is_none() || self.protocol.has_common_history()) => {
                self.by_chain(parameter, keys)
            }
            values => values,
        }
    }

    /// The nearest values that a chain of observed messages leads to, each linked by a key of its own. The check's
    /// model has the same links.
    fn by_chain(self, parameter: &str, keys: &Keys<'_>) -> Vec<&'a Value> {
        if !self.may_know(parameter) {
            return Vec::new();
        }
        let agreeing = |keys: &Keys<'_>, wanted: &dyn Fn(&Message) -> bool| {
            let shares = |(_, fact): &(usize, &Fact)| agreement(&fact.payload, keys).is_some_and(|shared| shared > 0);
            Vec::from_iter(self.near(wanted, keys).filter(|(_, fact)| self.observes(fact)).filter(shares))
        };
        let mut latest = agreeing(keys, &|message| keys.iter().any(|(key, _)| message.carries(key)));
        let mut reached = BTreeSet::from_iter(latest.iter().map(|(place, _)| *place));
        while !latest.is_empty() {
            let links = latest.iter().flat_map(|(_, fact)| &fact.payload);
            let linked =
                links.flat_map(|(name, value)| agreeing(&[(name, Some(value))], &|message| message.is_key(name)));
            latest = linked
                .filter(|(place, fact)| agreement(&fact.payload, keys).is_some() && reached.insert(*place))
                .collect();
            let values = distinct(latest.iter().filter_map(|(_, fact)| fact.payload.get(parameter)));
            if !values.is_empty() {
                return values;
            }
        }
        Vec::new()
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
