//! What may be sent next, and whether an enactment is complete.

use serde_json::Value;

use super::knowledge::{self, View, agreement};
use super::{Bspl, Message};
use crate::api::guard::{EnabledMessage, MoveAction};
use crate::guard::history::History;
use crate::guard::protocol::Fact;
use crate::guard::values::{Payload, is_same, is_same_payload};

/// Independent keys multiply. Past this many forms of one message, the rest are allowed but not listed.
const MOST_FORMS: usize = 1000;

type Bindings<'a> = Vec<(&'a str, Option<&'a Value>)>;

pub fn form(message: &Message, enactment: Option<&str>, known: Payload) -> EnabledMessage {
    EnabledMessage {
        role: message.sender.clone(),
        message: message.name.clone(),
        enactment: enactment.map(Into::into),
        known,
        blanks: message.outs.clone(),
        schema: None,
    }
}

/// It stops looking once it has `enough`.
pub fn under(
    protocol: &Bspl,
    history: &History,
    enactment: &str,
    about: Option<&Payload>,
    enough: usize,
) -> Vec<EnabledMessage> {
    let mut forms = Vec::new();
    for (index, message) in protocol.messages.iter().enumerate().filter(|(_, message)| !message.ins.is_empty()) {
        let opens = protocol.root.as_ref().is_some_and(|root| message.outs.contains(root));
        if protocol.root.is_some() && opens != enactment.is_empty() {
            continue;
        }
        let view = View { protocol, history, role: Some(&message.sender) };
        // Most messages fail one of these two, which need no search.
        let is_settled = |name: &String| {
            message.keys.len() == 1
                && protocol.root.is_some()
                && !message.is_key(name)
                && view.carrying(name, |other| other.keys.len() == 1, &[]).next().is_some()
        };
        if message.ins.iter().rev().any(|name| !view.may_know(name)) || message.outs.iter().any(is_settled) {
            continue;
        }
        let start = forms.len();
        for keys in key_tuples(view, message, about) {
            if message.outs.iter().chain(&message.nils).any(|name| view.binding(name, &keys).is_some()) {
                continue;
            }
            let is_sent = |known: &Payload| {
                let is_it = |fact: &Fact| fact.index == index && fact.action != MoveAction::Receive;
                message.outs.is_empty()
                    && view
                        .near(|other| other.name == message.name, &keys)
                        .any(|(_, fact)| is_it(fact) && is_same_payload(&fact.payload, known))
            };
            let unsent = payloads(view, message, &keys).into_iter().filter(|known| !is_sent(known));
            forms.extend(unsent.map(|known| form(message, Some(enactment).filter(|_| !opens), known)));
            if forms.len() >= enough {
                return forms;
            }
            if forms.len() >= start + MOST_FORMS {
                break;
            }
        }
    }
    forms
}

/// Each way to give a message's `in` keys values that its sender has seen together.
fn key_tuples<'a>(view: View<'a>, message: &'a Message, about: Option<&Payload>) -> Vec<Bindings<'a>> {
    let mut tuples = vec![Vec::from_iter(message.fresh_keys().map(|key| (key.as_str(), None)))];
    for key in message.ins.iter().filter(|name| message.is_key(name)) {
        let wanted = about.and_then(|about| about.get(key));
        let extend = |tuple: Bindings<'a>| {
            let narrowed =
                Vec::from_iter(tuple.iter().copied().chain(wanted.map(|wanted| (key.as_str(), Some(wanted)))));
            let fits = |fact: &Fact, value: &Value| {
                wanted.is_none_or(|wanted| is_same(wanted, value)) && agreement(&fact.payload, &tuple).is_some()
            };
            // The root has one value, and the first fact mostly shows it.
            let is_root = view.protocol.root.as_ref() == Some(key);
            let first = view.history.iter().take(if is_root { 8 } else { 0 }).filter(|fact| view.observes(fact));
            let first = first.filter_map(|fact| fact.payload.get(key).filter(|value| fits(fact, value))).next();
            let values = first.map(|only| vec![only]).unwrap_or_else(|| {
                let all = view.carrying(key, |_| true, &narrowed).filter(|(fact, value)| fits(fact, value));
                knowledge::distinct(all.map(|(_, value)| value))
            });
            values.into_iter().map(move |value| [&tuple[..], &[(key.as_str(), Some(value))]].concat())
        };
        tuples = tuples.into_iter().flat_map(extend).take(100 * MOST_FORMS).collect();
    }
    tuples
}

/// The `in` values that go with these keys. There is more than one set only where they come from narrower messages.
fn payloads<'a>(view: View<'a>, message: &'a Message, keys: &Bindings<'a>) -> Vec<Payload> {
    let mut payloads = vec![Payload::new()];
    for name in &message.ins {
        match view.values(name, keys).as_slice() {
            [only] => payloads.iter_mut().for_each(|payload| drop(payload.insert(name.clone(), (*only).clone()))),
            values => {
                let with = |payload: &Payload, value: &Value| {
                    payload.clone().into_iter().chain([(name.clone(), value.clone())]).collect()
                };
                let all = payloads.iter().flat_map(|payload| values.iter().map(|value| with(payload, value)));
                payloads = all.take(MOST_FORMS).collect();
            }
        }
    }
    payloads
}

/// Complete when each public `out` parameter is bound for every tuple of public keys that has come up.
pub fn is_complete(protocol: &Bspl, history: &History, about: Option<&Payload>) -> bool {
    let view = View { protocol, history, role: None };
    let public = |payload: &'_ Payload, other: &Payload| {
        let both = protocol.public_keys.iter().filter_map(|key| payload.get(key).zip(other.get(key)));
        both.fold((true, false), |(agrees, _), (one, other)| (agrees && is_same(one, other), true))
    };
    let is_related = |fact: &Fact, payload: &Payload| {
        let is_shared =
            |key: &String| fact.payload.get(key).zip(payload.get(key)).is_some_and(|(one, other)| is_same(one, other));
        let (agrees, shares) = public(&fact.payload, payload);
        agrees && (shares || protocol.message(fact.index).keys.iter().any(is_shared))
    };
    let is_private = |message: &Message| !protocol.public_keys.iter().any(|key| message.carries(key));
    let is_done = |payload: &Payload| {
        let keys = public_values(protocol, payload);
        let has = |goal: &String| view.carrying(goal, |_| true, &keys).any(|(fact, _)| is_related(fact, payload));
        // A message with only private keys belongs to whatever it is linked to through those.
        let has_by_chain = |goal: &String| {
            let mut apart = Vec::from_iter(view.near(is_private, &[]).map(|(_, fact)| fact));
            if apart.is_empty() {
                return false;
            }
            let mut due = Vec::from_iter(history.iter().filter(|fact| is_related(fact, payload)));
            while let Some(fact) = due.pop() {
                if fact.payload.contains_key(goal) {
                    return true;
                }
                due.extend(apart.extract_if(.., |other| is_related(other, &fact.payload)));
            }
            false
        };
        protocol.goals.iter().rev().all(|goal| has(goal) || has_by_chain(goal))
    };
    let in_question = |fact: &&Fact| {
        let is_public = protocol.public_keys.iter().any(|key| fact.payload.contains_key(key));
        is_public && about.is_none_or(|about| public(&fact.payload, about).0)
    };
    // With one public key that every message has, all of them stand for the same tuple.
    if protocol.public_keys.len() == 1 && protocol.root.as_ref() == protocol.public_keys.first() {
        return history.iter().rfind(in_question).is_some_and(|fact| is_done(&fact.payload));
    }
    let Some(about) = about else {
        let known = history.known_complete();
        let mut later = history.iter().skip(known).rev().filter(in_question).peekable();
        let is_complete = (known > 0 || later.peek().is_some()) && later.all(|fact| is_done(&fact.payload));
        if is_complete {
            history.note_complete();
        }
        return is_complete;
    };
    let keys = public_values(protocol, about);
    let facts = Vec::from_iter(view.near(|_| true, &keys).map(|(_, fact)| fact).filter(in_question));
    // The latest first, since it is the likeliest to be unfinished.
    !facts.is_empty() && facts.iter().rev().all(|fact| is_done(&fact.payload))
}

fn public_values<'a>(protocol: &'a Bspl, payload: &'a Payload) -> Bindings<'a> {
    protocol.public_keys.iter().filter_map(|key| Some((key.as_str(), Some(payload.get(key)?)))).collect()
}
