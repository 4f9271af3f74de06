//! Whether a message may be sent or received.

use super::knowledge::{Keys, View, agreement, is_keyed_within, keys_of};
use super::{Bspl, Message};
use crate::api::guard::BlockReason::*;
use crate::api::guard::{BlockReason, Move, MoveAction};
use crate::base::text;
use crate::guard::history::History;
use crate::guard::protocol::{Admission, Breach, Fact, listed, unknown};
use crate::guard::values::{self, Payload, is_same, is_same_payload, quoted};

pub fn admit(protocol: &Bspl, history: &History, said: &Move) -> Result<Admission, Breach> {
    let view = View { protocol, history, role: Some(&said.role) };
    if said.action == MoveAction::Supply {
        return supply(View { role: None, ..view }, &said.payload);
    }
    if !protocol.roles.contains(&said.role) {
        return Err(unknown(UnknownRole, &said.role, protocol.roles.iter().map(String::as_str)));
    }
    let named = protocol.named(&said.message);
    let receives = said.action == MoveAction::Receive;
    let Some((_, first)) = named.clone().next() else {
        return Err(unknown(UnknownMessage, &said.message, protocol.messages.iter().map(|message| &*message.name)));
    };
    let own =
        named.filter(
            |(_, message)| if receives { message.recipients.contains(&said.role) } else { message.sender == said.role },
        );
    let is_repeat = |fact: &Fact| {
        let is_done = if receives { view.observes(fact) } else { fact.action != MoveAction::Receive };
        is_done && own.clone().any(|(index, _)| index == fact.index) && is_same_payload(&fact.payload, &said.payload)
    };
    let given =
        own.clone().flat_map(|(_, message)| keys_of(message, &said.payload)).filter(|(_, value)| value.is_some());
    let is_named = |message: &Message| message.name == said.message || message.written == said.message;
    if let Some((place, _)) = view.near(is_named, &Vec::from_iter(given)).find(|(_, fact)| is_repeat(fact)) {
        return Ok(Admission::Repeat(place));
    }
    // Of the messages with this name, the one whose parameters fit has the most telling breach.
    let mut misshapen = None;
    let mut broken = None;
    for (index, message) in own {
        if let Err(breach) = check_shape(message, &said.payload) {
            misshapen.get_or_insert(breach);
            continue;
        }
        let keys = keys_of(message, &said.payload);
        let sendable = if receives { Ok(()) } else { check_sending(view, index, &said.payload, &keys) };
        match sendable.and_then(|()| check_integrity(view, message, &said.payload, &keys)) {
            Ok(()) => return Ok(Admission::New(index)),
            Err(breach) => drop(broken.get_or_insert(breach)),
        }
    }
    Err(broken.or(misshapen).unwrap_or_else(|| {
        let Message { name, sender, recipients, .. } = first;
        WrongRole.because(format!("{name} goes from {sender} to {}.", listed(recipients, "and")))
    }))
}

fn supply(view: View<'_>, payload: &Payload) -> Result<Admission, Breach> {
    let message = &view.protocol.supply;
    let index = view.protocol.messages.len();
    if message.outs.is_empty() {
        return Err(Malformed.because("The protocol has no public in parameter to supply."));
    }
    check_shape(message, payload)?;
    match view.history.iter().position(|fact| fact.index == index && is_same_payload(&fact.payload, payload)) {
        Some(place) => Ok(Admission::Repeat(place)),
        None => check_integrity(view, message, payload, &keys_of(message, payload)).map(|()| Admission::New(index)),
    }
}

fn check_shape(message: &Message, payload: &Payload) -> Result<(), Breach> {
    let breach = |reason: BlockReason, name: &str, problem: &str| {
        let name = text::excerpt(name, 80);
        let all = listed(&Vec::from_iter(message.carried()), "and");
        Err(reason.on(&name, format!("{name} {problem}; {} has exactly {all}.", message.name)))
    };
    if let Some(name) = payload.keys().find(|name| !message.carries(name)) {
        return breach(ExtraParameter, name, "does not belong");
    }
    if let Some(name) = message.carried().find(|name| payload.get(*name).is_none_or(serde_json::Value::is_null)) {
        return breach(MissingParameter, name, "has no value");
    }
    match message.keys.iter().find(|key| payload.get(*key).and_then(values::as_id).is_none()) {
        Some(key) => {
            Err(InvalidValue.on(key, format!("{key} is a key, so it is a number, or text of 1 to 200 bytes.")))
        }
        None => Ok(()),
    }
}

/// The sender's own history decides all but whether a key is fresh.
fn check_sending(view: View<'_>, index: usize, payload: &Payload, keys: &Keys<'_>) -> Result<(), Breach> {
    let protocol = view.protocol;
    let message = view.protocol.message(index);
    let unknown = |name: &String| {
        let binders = protocol.messages.iter().filter(|other| other.outs.contains(name));
        let source = match Vec::from_iter(binders.map(|other| &other.name).take(5)).as_slice() {
            [] => r#"It has to be supplied from outside, as {"action": "supply", "payload": {...}}"#.into(),
            binders => format!("It comes with {}", listed(binders, "or")),
        };
        let value = payload.get(name).filter(|_| message.is_key(name)).map(|value| format!(" {}", quoted(value)));
        NotKnown
            .on(name, format!("{} does not know {name}{} yet. {source}.", message.sender, value.unwrap_or_default()))
    };
    for (name, given) in message.ins.iter().filter_map(|name| Some((name, payload.get(name)?))) {
        match view.values(name, keys).as_slice() {
            [] => return Err(unknown(name)),
            known if known.iter().any(|value| is_same(value, given)) => {}
            [known, ..] => {
                return Err(WrongValue.on(name, format!("{name} is {}, not {}.", quoted(known), quoted(given))));
            }
        }
    }
    // Its own receipt may be on record before it, and replies to that too.
    let has_arrived = view
        .near(|other| other.name == message.name, keys)
        .any(|(_, fact)| fact.index == index && is_same_payload(&fact.payload, payload));
    for key in message.fresh_keys().filter(|_| !has_arrived) {
        let mut uses = View { role: None, ..view }.carrying(key, |_| true, keys);
        if let Some((_, value)) = uses.find(|(fact, _)| agreement(&fact.payload, keys).is_some()) {
            return Err(
                KeyInUse.on(key, format!("{key} {} is in use, and {} needs a new one.", quoted(value), message.name))
            );
        }
    }
    let known = |name: &String| {
        let (fact, value) = view.binding(name, keys)?;
        Some(format!("{name} is {} already, since {}", quoted(value), protocol.message(fact.index).name))
    };
    if let Some((name, cause)) = message.outs.iter().find_map(|name| Some((name, known(name)?))) {
        return Err(AlreadyBound.on(name, format!("{cause}, and it cannot be bound again.")));
    }
    match message.nils.iter().find_map(|name| Some((name, known(name)?))) {
        Some((name, cause)) => Err(RuledOut.on(name, format!("{cause}, which rules out {}.", message.name))),
        None => Ok(()),
    }
}

/// One value for ever, whoever bound it. The other value is not told, since the role may not have seen it.
fn check_integrity(view: View<'_>, message: &Message, payload: &Payload, keys: &Keys<'_>) -> Result<(), Breach> {
    let all = View { role: None, ..view };
    // One enactment's history has one value for its key, but 1 and "1" name the same history.
    if let Some((root, given)) = view.protocol.root.as_ref().and_then(|root| payload.get_key_value(root))
        && let Some(first) =
            view.history.iter().find_map(|fact| fact.payload.get(root)).filter(|first| !is_same(first, given))
    {
        return Err(InvalidValue.on(root, format!("{root} is written {} in this enactment.", quoted(first))));
    }
    for (name, given) in payload {
        let is_narrower =
            |other: &Message| message.outs.contains(name) && keys.iter().all(|(key, _)| other.is_key(key));
        let binds_too = |fact: &Fact| {
            all.is_within(fact, keys)
                || (is_narrower(view.protocol.message(fact.index)) && agreement(&fact.payload, keys).is_some())
        };
        let mut rivals = all.carrying(name, |other| is_keyed_within(other, keys) || is_narrower(other), keys);
        if rivals.any(|(fact, value)| !is_same(value, given) && binds_too(fact)) {
            return Err(Conflict.on(name, format!("Another message has given {name} a different value.")));
        }
    }
    Ok(())
}
