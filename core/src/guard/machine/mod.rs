//! State machines. Every role knows the state, so a message is sent and delivered in one step.

mod check;
mod read;
mod schema;

use std::collections::BTreeMap;

use serde_json::Value;

pub use self::read::read;
use super::history::History;
use super::mermaid;
use super::protocol::{Admission, Breach, Fact, Protocol, listed, unknown};
use super::values::{self, Payload, is_same_payload};
use crate::api::guard::BlockReason::*;
use crate::api::guard::{EnabledMessage, Move, MoveAction, ProtocolReport};
use crate::base::json::Lookup;
use crate::base::text;

const FIRST_ENACTMENT: &str = "1";

#[derive(Debug)]
pub struct Machine {
    name: String,
    roles: Vec<String>,
    states: Vec<String>,
    initial: String,
    finals: Vec<String>,
    transitions: Vec<Transition>,
    /// The JSON Schema of each message that has one.
    payloads: BTreeMap<String, Value>,
}

#[derive(Debug)]
struct Transition {
    from: Vec<String>,
    to: String,
    message: String,
    senders: Vec<String>,
    /// Empty for every role but the sender.
    recipients: Vec<String>,
    /// How often one enactment may take it.
    max: Option<u64>,
}

impl Transition {
    fn leaves(&self, state: &str) -> bool {
        self.from.iter().any(|from| from == state)
    }
}

impl Machine {
    fn is_final(&self, state: &str) -> bool {
        self.finals.iter().any(|name| name == state)
    }

    fn current(&self, history: &[Fact]) -> &str {
        history.last().and_then(|fact| self.transitions.get(fact.index)).map_or(&self.initial, |last| &last.to)
    }

    fn leaving<'s>(&'s self, state: &'s str) -> impl Iterator<Item = (usize, &'s Transition)> + Clone {
        self.transitions.iter().enumerate().filter(move |(_, transition)| transition.leaves(state))
    }

    fn has_room(history: &History, index: usize, transition: &Transition) -> bool {
        transition.max.is_none_or(|max| (history.count(index) as u64) < max)
    }

    fn forms(&self, history: &History, enactment: Option<&str>) -> Vec<EnabledMessage> {
        let open = self
            .leaving(self.current(history))
            .filter(|(index, transition)| Self::has_room(history, *index, transition));
        let forms = open.flat_map(|(_, Transition { message, senders, .. })| {
            let schema = self.payloads.get(message);
            let required = schema.map_or(&[][..], |schema| schema.list_at("/required"));
            senders.iter().map(move |role| EnabledMessage {
                role: role.clone(),
                message: message.clone(),
                enactment: enactment.map(Into::into),
                known: Payload::new(),
                blanks: required.iter().filter_map(|name| name.as_str().map(Into::into)).collect(),
                schema: schema.cloned(),
            })
        });
        forms.collect()
    }

    /// The place of the message that this one repeats.
    fn repeated(&self, history: &History, said: &Move) -> Result<Option<usize>, Breach> {
        let is_equal = |fact: &Fact| {
            fact.role == said.role
                && self.describe(fact).0 == said.message
                && is_same_payload(&fact.payload, &said.payload)
        };
        let is_allowed =
            || self.forms(history, None).iter().any(|form| form.role == said.role && form.message == said.message);
        let places = match &said.id {
            Some(id) => history.with_id(id),
            // With no id, the same words at a later turn where they are allowed are said anew.
            None if is_allowed() && !history.last().is_some_and(is_equal) => return Ok(None),
            None => Vec::from_iter(0..history.len()),
        };
        let facts = places.into_iter().filter_map(|place| Some((place, history.get(place)?)));
        let mut namesakes = facts.filter(|(_, fact)| fact.id == said.id && fact.role == said.role);
        match (&said.id, namesakes.clone().find(|(_, fact)| is_equal(fact))) {
            (Some(id), None) if namesakes.next().is_some() => Err(Conflict
                .because(format!("An earlier message has the id {:?}, and other content.", text::excerpt(id, 80)))),
            (_, found) => Ok(found.map(|(place, _)| place)),
        }
    }
}

impl Protocol for Machine {
    fn name(&self) -> &str {
        &self.name
    }

    fn roles(&self) -> &[String] {
        &self.roles
    }

    fn is_part(&self) -> bool {
        false
    }

    fn fingerprint(&self) -> String {
        format!("{self:?}")
    }

    fn check(&self, budget: u64) -> ProtocolReport {
        check::check(self, budget)
    }

    fn mermaid(&self) -> String {
        let id = |state: &str| mermaid::id(&self.states, state);
        let mut text = "stateDiagram-v2\n".to_owned();
        text.extend(
            self.states.iter().map(|state| format!("    state \"{}\" as {}\n", mermaid::label(state), id(state))),
        );
        text += &format!("    [*] --> {}\n", id(&self.initial));
        for Transition { from, to, message, senders, max, .. } in &self.transitions {
            let bound = max.map(|max| format!(", at most {max}")).unwrap_or_default();
            let label = mermaid::label(&format!("{message} ({}{bound})", listed(senders, "or")));
            text.extend(from.iter().map(|from| format!("    {} --> {}: {label}\n", id(from), id(to))));
        }
        text.extend(self.finals.iter().map(|state| format!("    {} --> [*]\n", id(state))));
        text
    }

    fn enactment(&self, said: &Move) -> Option<String> {
        values::as_id(&said.enactment.as_deref().unwrap_or(FIRST_ENACTMENT).into())
    }

    fn check_payload(&self, said: &Move) -> Result<(), Breach> {
        self.payloads.get(&said.message).map_or(Ok(()), |schema| schema::check_payload(schema, &said.payload))
    }

    fn has_patterns(&self) -> bool {
        self.payloads.values().any(schema::has_pattern)
    }

    fn admit(&self, history: &History, said: &Move) -> Result<Admission, Breach> {
        let Move { role, message, .. } = said;
        if self.enactment(said).is_none() {
            return Err(Malformed.because("An enactment's name has 1 to 200 bytes."));
        }
        if said.action != MoveAction::Exchange {
            return Err(
                Malformed.because("In a state machine a message is sent and delivered at once, so it takes no action.")
            );
        }
        if !self.roles.contains(role) {
            return Err(unknown(UnknownRole, role, self.roles.iter().map(String::as_str)));
        }
        if !self.transitions.iter().any(|transition| transition.message == *message) {
            let names =
                std::collections::BTreeSet::from_iter(self.transitions.iter().map(|transition| &*transition.message));
            return Err(unknown(UnknownMessage, message, names.iter().copied()));
        }
        if let Some(place) = self.repeated(history, said)? {
            return Ok(Admission::Repeat(place));
        }
        let state = self.current(history);
        let mut named = self.leaving(state).filter(|(_, transition)| transition.message == *message);
        match (named.clone().find(|(_, transition)| transition.senders.contains(role)), named.next()) {
            _ if self.is_final(state) => {
                Err(Finished.because(format!("This enactment has ended, in the state {state}.")))
            }
            (Some((index, transition)), _) if Self::has_room(history, index, transition) => Ok(Admission::New(index)),
            (Some((_, Transition { max, .. })), _) => {
                let times = text::count(max.unwrap_or_default() as usize, "time");
                Err(TooOften.because(format!("{message} has been sent {times}, which is the most that is allowed.")))
            }
            (None, Some((_, Transition { senders, .. }))) => {
                Err(WrongRole
                    .because(format!("In the state {state}, only {} may send {message}.", listed(senders, "or"))))
            }
            (None, None) => Err(OutOfTurn.because(format!("{message} cannot be sent in the state {state}."))),
        }
    }

    fn recall(&self, history: &[Fact], said: &Move) -> Option<usize> {
        let fits =
            |transition: &Transition| transition.message == said.message && transition.senders.contains(&said.role);
        self.leaving(self.current(history)).find(|(_, transition)| fits(transition)).map(|(index, _)| index)
    }

    fn describe(&self, fact: &Fact) -> (&str, Vec<String>) {
        let others = || self.roles.iter().filter(|role| **role != fact.role).cloned().collect();
        self.transitions.get(fact.index).map_or(("", Vec::new()), |Transition { message, recipients, .. }| {
            (message, if recipients.is_empty() { others() } else { recipients.clone() })
        })
    }

    fn enabled(&self, history: &History, enactment: &str, _: Option<&Payload>) -> Vec<EnabledMessage> {
        if history.is_empty() { Vec::new() } else { self.forms(history, Some(enactment)) }
    }

    fn opening(&self) -> Vec<EnabledMessage> {
        self.forms(&History::default(), None)
    }

    fn is_complete(&self, history: &History, _: Option<&Payload>) -> bool {
        !history.is_empty() && self.is_final(self.current(history))
    }

    fn state(&self, history: &[Fact]) -> Option<String> {
        Some(self.current(history).into())
    }

    fn name_afresh(&self, said: &mut Move, number: u64) {
        said.id = Some(number.to_string());
    }
}
