//! Reads an agent's reply. An error is the correction that it is then given.

use std::collections::BTreeSet;

use serde_json::Value;

use super::offers::Offer;
use super::plan::{Player, Role};
use crate::api::guard::{GuardEntry, GuardEntryKind, GuardedSystem, Move};
use crate::base::json::{self, Lookup, Strictness};
use crate::base::text;
use crate::guard::is_same;
use crate::guard::protocol::listed;

const LONGEST_NOTE: usize = 2000;
const MOST_OBJECTS: usize = 200;

pub enum Choice {
    Wait,
    /// With its system's name.
    Send(String, Move),
}

/// What starts as a JSON object in a reply, in order. One that is broken runs to the next fence or blank line.
fn candidates(reply: &str) -> Vec<&str> {
    let mut found = Vec::new();
    let mut rest = reply;
    while let Some(open) = rest.find('{').and_then(|start| rest.get(start..)).filter(|_| found.len() < MOST_OBJECTS) {
        let inside = open.get(1..).unwrap_or_default();
        if !inside.trim_start().starts_with(['"', '\'', '\u{201c}', '}']) {
            rest = inside;
            continue;
        }
        let mut values = serde_json::Deserializer::from_str(open).into_iter::<serde::de::IgnoredAny>();
        let end = match values.next() {
            Some(Ok(_)) => values.byte_offset(),
            _ => ["\n```", "\n\n"].iter().filter_map(|mark| open.find(mark)).min().unwrap_or(open.len()),
        };
        let (object, after) = open.split_at(end);
        found.push(object);
        rest = after;
    }
    found
}

/// The reply's one JSON object that names the first of the keys, fenced or not. A move is final, so none is guessed.
fn object(reply: &str, keys: &[&str]) -> Result<Value, String> {
    let all = candidates(reply);
    let wanted = json::value_of(&keys.first()).to_string();
    let naming = Vec::from_iter(all.iter().filter(|object| object.contains(&wanted)));
    let plainly = |object: &str| serde_json::from_str::<Value>(object).unwrap_or_else(|_| object.into());
    if naming.iter().zip(naming.iter().skip(1)).any(|(one, next)| plainly(one) != plainly(next)) {
        return Err(format!("Your reply holds several objects with {wanted}. Give only the one that you mean."));
    }
    let inside = naming.first().copied().or(all.last());
    let parsed = json::parse(inside.ok_or("Your reply holds no JSON object.")?, Strictness::Typed);
    let value = parsed.map_err(|error| format!("Your reply is not one JSON object: {}.", error.cause))?.to_value();
    match value.as_object().into_iter().flatten().find(|(key, _)| !keys.contains(&key.as_str())) {
        Some((key, _)) => {
            Err(format!("Your reply has the key {:?}; its keys are {}.", text::excerpt(key, 40), listed(keys, "and")))
        }
        None => Ok(value),
    }
}

pub fn roles(reply: &str, free: &[(String, Role)]) -> Result<Vec<Role>, String> {
    let value = object(reply, &["roles", "note"])?;
    let mut chosen = Vec::new();
    let wrong = || {
        format!(
            "\"roles\" must list one or more of: {}.",
            Vec::from_iter(free.iter().map(|(name, _)| &**name)).join(", ")
        )
    };
    for typed in value.list_at("/roles") {
        let (_, role) = free
            .iter()
            .find(|(name, _)| typed.as_str().is_some_and(|typed| typed.eq_ignore_ascii_case(name)))
            .ok_or_else(wrong)?;
        if !chosen.contains(role) {
            chosen.push(role.clone());
        }
    }
    if chosen.is_empty() { Err(wrong()) } else { Ok(chosen) }
}

/// The choice, and the note that the agent wants kept.
pub fn decision(
    reply: &str,
    log: &[GuardEntry],
    player: &Player,
    systems: &[GuardedSystem],
    offers: &[Offer<'_>],
) -> Result<(Choice, Option<String>), String> {
    let value = object(reply, &["choice", "payload", "note"])?;
    let note = value.text_at("/note").map(|note| text::excerpt(note, LONGEST_NOTE));
    let payload = match value.at("/payload") {
        Value::Null => serde_json::Map::new(),
        given => given.as_object().cloned().ok_or("\"payload\" must be an object.")?,
    };
    let choice = value.get("choice").ok_or("Your reply has no \"choice\". To send nothing, make it null.")?;
    let number = choice.as_u64().or_else(|| choice.as_str()?.trim().parse().ok());
    let (system, form) = match (choice, number) {
        (Value::Null, _) => return Ok((Choice::Wait, note)),
        (Value::String(name), None) => {
            let named =
                Vec::from_iter(offers.iter().filter(|(_, form)| form.message.eq_ignore_ascii_case(name.trim())));
            let agrees = |(_, form): &&&Offer<'_>| {
                form.known.iter().all(|(key, known)| payload.get(key).is_none_or(|given| is_same(known, given)))
            };
            match (named.as_slice(), Vec::from_iter(named.iter().filter(agrees)).as_slice()) {
                ([only], _) | (_, &[only]) => **only,
                ([], _) => return unoffered(name, payload, log, player, systems, offers).map(|choice| (choice, note)),
                _ => {
                    return Err(format!(
                        "Several of your choices are {}, so give its number.",
                        text::excerpt(name, 80)
                    ));
                }
            }
        }
        _ => *number
            .and_then(|number| offers.get(usize::try_from(number).ok()?.checked_sub(1)?))
            .ok_or_else(|| format!("\"choice\" must be null, or a number from 1 to {}.", offers.len()))?,
    };
    // A value that the agent gives stands, even over a known one: the guard then says what is wrong with it.
    let payload = form.known.clone().into_iter().chain(payload).collect();
    let enactment = form.enactment.clone().or_else(|| next_enactment(system, log));
    let said = Move { role: form.role.clone(), message: form.message.clone(), payload, enactment, ..Move::default() };
    Ok((Choice::Send(system.name.clone(), said), note))
}

/// An agent on mail names its own enactments, perhaps with numbers too.
fn next_enactment(system: &GuardedSystem, log: &[GuardEntry]) -> Option<String> {
    let own = log.iter().filter(|entry| entry.kind == GuardEntryKind::Accepted && entry.system == system.name);
    let used = BTreeSet::from_iter(own.filter_map(|entry| entry.enactment.as_ref()));
    (system.complete + system.incomplete + 1..).map(|number| number.to_string()).find(|id| !used.contains(id))
}

/// A message that is not on offer goes to the guard as it is, which knows best why not.
fn unoffered(
    name: &str,
    payload: serde_json::Map<String, Value>,
    log: &[GuardEntry],
    player: &Player,
    systems: &[GuardedSystem],
    offers: &[Offer<'_>],
) -> Result<Choice, String> {
    let mut opening =
        systems.iter().flat_map(|system| system.opening.iter().filter(|form| player.plays(&system.name, &form.role)));
    match (offers.first(), player.roles.as_slice()) {
        _ if opening.any(|form| form.message == name || form.message.ends_with(&format!("/{name}"))) => {
            Err("This run may open no more enactments.".into())
        }
        (Some((system, form)), [(_, role)]) => {
            let enactment = form.enactment.clone().or_else(|| next_enactment(system, log));
            Ok(Choice::Send(
                system.name.clone(),
                Move { role: role.clone(), message: name.into(), payload, enactment, ..Move::default() },
            ))
        }
        _ => Err(format!("{:?} is not among your choices now.", text::excerpt(name, 80))),
    }
}
