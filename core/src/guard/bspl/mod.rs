//! BSPL, in which the order of messages follows from who knows which information.

mod enabled;
mod knowledge;
mod load;
mod rules;
mod syntax;
mod verify;

pub use self::load::load;
use super::history::History;
use super::mermaid;
use super::protocol::{Admission, Breach, Fact, Protocol};
use super::values::{self, Payload};
use crate::api::guard::{EnabledMessage, Move, MoveAction, ProtocolReport};

/// A protocol with its references expanded.
pub struct Bspl {
    name: String,
    roles: Vec<String>,
    messages: Vec<Message>,
    /// The public `in` parameters, as the `out` ones of a message from outside.
    supply: Message,
    /// The public `out` parameters.
    goals: Vec<String>,
    public_keys: Vec<String>,
    /// A key that every message has. Messages that differ in it have nothing to do with each other.
    root: Option<String>,
    is_part: bool,
    warnings: Vec<String>,
}

#[derive(Debug, Default)]
struct Message {
    /// Unique in the protocol.
    name: String,
    /// As the file has it, without a reference's prefix or a repeat's number.
    written: String,
    sender: String,
    recipients: Vec<String>,
    ins: Vec<String>,
    outs: Vec<String>,
    nils: Vec<String>,
    keys: Vec<String>,
}

impl Message {
    fn carried(&self) -> impl Iterator<Item = &String> + Clone {
        self.ins.iter().chain(&self.outs)
    }

    fn carries(&self, parameter: &str) -> bool {
        self.carried().any(|name| name == parameter)
    }

    fn is_key(&self, parameter: &str) -> bool {
        self.keys.iter().any(|key| key == parameter)
    }

    fn fresh_keys(&self) -> impl Iterator<Item = &String> + Clone {
        self.outs.iter().filter(|name| self.is_key(name))
    }
}

impl Bspl {
    /// The index after the last message's is the supply's.
    fn message(&self, index: usize) -> &Message {
        self.messages.get(index).unwrap_or(&self.supply)
    }

    /// The messages that a name may mean.
    fn named<'s>(&'s self, name: &'s str) -> impl Iterator<Item = (usize, &'s Message)> + Clone {
        self.messages.iter().enumerate().filter(move |(_, message)| message.name == name || message.written == name)
    }
}

impl Protocol for Bspl {
    fn name(&self) -> &str {
        &self.name
    }

    fn roles(&self) -> &[String] {
        &self.roles
    }

    fn is_part(&self) -> bool {
        self.is_part
    }

    fn fingerprint(&self) -> String {
        format!("{:?}", (&self.roles, &self.messages, &self.supply, &self.goals, &self.public_keys))
    }

    fn check(&self, budget: u64) -> ProtocolReport {
        verify::check(self, budget)
    }

    fn mermaid(&self) -> String {
        let id = |role: &str| mermaid::id(&self.roles, role);
        let mut text = "sequenceDiagram\n".to_owned();
        text.extend(
            self.roles.iter().map(|role| format!("    participant {} as {}\n", id(role), mermaid::label(role))),
        );
        for message in &self.messages {
            let adorned = [("in", &message.ins), ("out", &message.outs), ("nil", &message.nils)];
            let parameters = adorned
                .iter()
                .flat_map(|(adornment, names)| names.iter().map(move |name| format!("{adornment} {name}")));
            let label = mermaid::label(&format!("{} ({})", message.name, Vec::from_iter(parameters).join(", ")));
            text.extend(
                message.recipients.iter().map(|to| format!("    {}->>{}: {label}\n", id(&message.sender), id(to))),
            );
        }
        text
    }

    fn enactment(&self, said: &Move) -> Option<String> {
        let is_common = said.action == MoveAction::Supply && self.has_common_history();
        self.root
            .as_ref()
            .filter(|_| !is_common)
            .map_or(Some(String::new()), |root| values::as_id(said.payload.get(root)?))
    }

    fn has_common_history(&self) -> bool {
        !self.supply.outs.is_empty() && self.root.as_ref().is_some_and(|root| !self.supply.is_key(root))
    }

    fn inputs(&self) -> &[String] {
        &self.supply.outs
    }

    fn admit(&self, history: &History, said: &Move) -> Result<Admission, Breach> {
        rules::admit(self, history, said)
    }

    fn recall(&self, _: &[Fact], said: &Move) -> Option<usize> {
        match said.action {
            MoveAction::Supply => Some(self.messages.len()),
            _ => self.messages.iter().position(|message| message.name == said.message),
        }
    }

    fn describe(&self, fact: &Fact) -> (&str, Vec<String>) {
        let message = self.message(fact.index);
        (&message.name, if fact.action == MoveAction::Receive { Vec::new() } else { message.recipients.clone() })
    }

    fn enabled(&self, history: &History, enactment: &str, about: Option<&Payload>) -> Vec<EnabledMessage> {
        enabled::under(self, history, enactment, about, usize::MAX)
    }

    fn is_active(&self, history: &History, enactment: &str) -> bool {
        !enabled::under(self, history, enactment, None, 1).is_empty()
    }

    fn opening(&self) -> Vec<EnabledMessage> {
        let openers = self.messages.iter().filter(|message| message.ins.is_empty());
        openers.map(|message| enabled::form(message, None, Payload::new())).collect()
    }

    fn is_complete(&self, history: &History, about: Option<&Payload>) -> bool {
        enabled::is_complete(self, history, about)
    }

    fn state(&self, _: &[Fact]) -> Option<String> {
        None
    }

    fn name_afresh(&self, said: &mut Move, number: u64) {
        said.enactment = None;
        let own = self.named(&said.message).find(|(_, message)| message.sender == said.role);
        for key in own.into_iter().flat_map(|(_, message)| message.fresh_keys()) {
            if said.payload.get(key).is_none_or(serde_json::Value::is_null) {
                said.payload.insert(key.clone(), format!("{key}-{number}").into());
            }
        }
    }
}
