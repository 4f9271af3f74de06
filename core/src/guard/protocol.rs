//! What both forms of protocol can do, and how a file becomes one.

use super::values::Payload;
use super::{bspl, machine};
use crate::api::guard::{BlockReason, EnabledMessage, Move, MoveAction, ProtocolCheck, ProtocolReport, Source};
use crate::base::refusal::{Code, Refusal, Result};
use crate::base::{limits, text};
use crate::world::World;

/// A few seconds of search.
const BUDGET: u64 = 500_000_000;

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

pub enum Admission {
    /// With its [`Fact::index`].
    New(usize),
    /// With the place in the history of what it repeats.
    Repeat(usize),
}

#[derive(Clone)]
pub struct Breach {
    pub reason: BlockReason,
    pub parameter: Option<String>,
    /// It must hold nothing that the role has not seen.
    pub cause: String,
}

impl BlockReason {
    pub(crate) fn because(self, cause: impl Into<String>) -> Breach {
        Breach { reason: self, parameter: None, cause: cause.into() }
    }

    pub(crate) fn on(self, parameter: &str, cause: impl Into<String>) -> Breach {
        Breach { parameter: Some(parameter.into()), ..self.because(cause) }
    }
}

/// Where a question about a history is narrowed by a payload, it is about the keys in that.
pub trait Protocol {
    fn name(&self) -> &str;
    fn roles(&self) -> &[String];
    /// Whether it is only there for another protocol to refer to.
    fn is_part(&self) -> bool;
    /// Equal for two protocols that enforce the same, whatever their comments and layout.
    fn fingerprint(&self) -> String;
    fn check(&self, budget: u64) -> ProtocolReport;
    fn mermaid(&self) -> String;

    /// The enactment whose history decides a move, if the move names one.
    fn enactment(&self, said: &Move) -> Option<String>;
    /// Whether the enactment with no name holds facts that every other one starts from.
    fn has_common_history(&self) -> bool {
        false
    }
    /// The values that have to be supplied from outside.
    fn inputs(&self) -> &[String] {
        &[]
    }
    fn admit(&self, history: &[Fact], said: &Move) -> Result<Admission, Breach>;
    /// The [`Fact::index`] of a logged move. It is not checked again.
    fn recall(&self, history: &[Fact], said: &Move) -> Option<usize>;
    /// A fact's exact name, and the roles that it goes to.
    fn describe(&self, fact: &Fact) -> (&str, Vec<String>);
    fn enabled(&self, history: &[Fact], enactment: &str, about: Option<&Payload>) -> Vec<EnabledMessage>;
    fn opening(&self) -> Vec<EnabledMessage>;
    fn is_complete(&self, history: &[Fact], about: Option<&Payload>) -> bool;
    fn state(&self, history: &[Fact]) -> Option<String>;
    /// Gives a move whatever fresh names it needs and lacks, and tells it apart from earlier ones.
    fn name_afresh(&self, said: &mut Move, number: u64);
}

/// A file's text and its protocols.
pub struct File {
    label: String,
    pub text: String,
    pub protocols: Vec<Box<dyn Protocol>>,
}

impl File {
    /// `None` if the request names no protocol.
    pub fn open(world: &dyn World, source: Source<'_>) -> Result<Option<Self>> {
        match (source.file, source.text) {
            (Some(_), Some(_)) => Err(Code::BadRequest.refuse("give a protocol's file or its text, not both")),
            (Some(path), None) => Self::read(world, path).map(Some),
            (None, Some(text)) if text.len() as u64 > limits::PROTOCOL => {
                Err(limits::too_large("the protocol", limits::PROTOCOL))
            }
            (None, Some(text)) => Self::parse("the protocol", text).map(Some),
            (None, None) => Ok(None),
        }
    }

    pub fn require(world: &dyn World, source: Source<'_>) -> Result<Self> {
        Self::open(world, source)?.ok_or_else(|| Code::BadRequest.refuse("give a protocol's file or its text"))
    }

    pub fn read(world: &dyn World, path: &str) -> Result<Self> {
        let bytes = world.read_input("protocol", path, limits::PROTOCOL, true)?;
        let text = text::decode(&bytes).map_err(|error| invalid("syntax", format!("{path}, {error}")))?;
        // The content decides the form. Where it fits none, the name says whose error to give.
        let name = path.to_lowercase();
        Self::parse(path, &text).map_err(|refusal| match name.ends_with(".toml") || name.ends_with(".json") {
            true => machine::read(path, &text::unix_lines(&text), name.ends_with(".json")).err().unwrap_or(refusal),
            false => refusal,
        })
    }

    pub fn parse(label: &str, text: &str) -> Result<Self> {
        let text = text::unix_lines(text.trim_start_matches('\u{feff}'));
        let is_code = |line: &&str| !line.is_empty() && !line.starts_with('#') && !line.starts_with("//");
        let first = text.lines().map(str::trim).find(is_code).unwrap_or_default();
        let start = first.split(['{', '#', '/']).next().unwrap_or_default();
        let protocols = match first.starts_with('{') {
            false if !start.starts_with('[') && !start.contains('=') => {
                let boxed = |protocol| -> Box<dyn Protocol> { Box::new(protocol) };
                bspl::load(&text).map_err(|error| error.refusal(label, &text))?.into_iter().map(boxed).collect()
            }
            is_json => vec![Box::new(machine::read(label, &text, is_json)?) as Box<dyn Protocol>],
        };
        Ok(Self { label: label.into(), text, protocols })
    }

    /// Keeps the protocol of this name, or else the only one that is no other's part.
    pub fn narrow(mut self, name: Option<&str>) -> Result<(String, Box<dyn Protocol>)> {
        let names = Vec::from_iter(self.protocols.iter().map(|protocol| protocol.name())).join(", ");
        self.protocols.retain(|protocol| name.map_or(!protocol.is_part(), |name| protocol.name() == name));
        let problem = match (self.protocols.pop(), name) {
            (Some(protocol), _) if self.protocols.is_empty() => return Ok((self.text, protocol)),
            (_, Some(name)) => format!("{} has no protocol {name:?}", self.label),
            (_, None) => format!("{} has several protocols", self.label),
        };
        Err(Code::BadRequest.on("protocol", problem).hint(format!("Name one of {names} with: --protocol NAME")))
    }
}

/// `rule` names the kind of load error.
pub fn invalid(rule: &str, message: String) -> Refusal {
    Code::InvalidProtocol.on(rule, message)
}

impl ProtocolReport {
    fn is_sound(&self) -> bool {
        self.safe == Some(true) && self.live == Some(true) && self.flaws.is_empty()
    }
}

pub fn check(protocols: &[Box<dyn Protocol>], budget: Option<u64>, draws: bool) -> ProtocolCheck {
    let share = budget.unwrap_or(BUDGET) / protocols.len().max(1) as u64;
    let reports = protocols
        .iter()
        .map(|protocol| ProtocolReport { mermaid: draws.then(|| protocol.mermaid()), ..protocol.check(share) });
    let protocols = Vec::from_iter(reports);
    ProtocolCheck { ok: protocols.iter().all(ProtocolReport::is_sound), protocols }
}

pub fn require_sound(protocol: &dyn Protocol) -> Result<()> {
    let report = protocol.check(BUDGET);
    let cause = report.flaws.first().map_or("the search ran out of budget", |flaw| &flaw.message);
    let refusal = Code::UnsoundProtocol.refuse(format!("{} does not pass its check: {cause}", report.name));
    match report.is_sound() {
        true => Ok(()),
        false => Err(refusal.hint("For the details: onrecord guard check FILE\nTo use it anyway, add: --unchecked")),
    }
}

/// "a", "a and b", "a, b and c".
pub fn listed<T: AsRef<str>>(words: &[T], conjunction: &str) -> String {
    let words = Vec::from_iter(words.iter().map(T::as_ref));
    match words.split_last() {
        Some((last, [])) => (*last).into(),
        Some((last, rest)) => format!("{} {conjunction} {last}", rest.join(", ")),
        None => String::new(),
    }
}

/// A question about the known word that `typed` is nearest to, or else the first of them all.
pub fn suggestion<'a>(typed: &str, known: impl Iterator<Item = &'a str> + Clone) -> String {
    match text::nearest(&text::excerpt(typed, 100), known.clone().take(1000)) {
        Some(meant) => format!("Did you mean {meant}?"),
        None => format!("The choices are {}.", listed(&Vec::from_iter(known.take(20)), "and")),
    }
}

pub fn unknown<'a>(reason: BlockReason, typed: &str, known: impl Iterator<Item = &'a str> + Clone) -> Breach {
    let what = if reason == BlockReason::UnknownRole { "role" } else { "message" };
    reason.because(format!("The protocol has no {what} {:?}. {}", text::excerpt(typed, 80), suggestion(typed, known)))
}
