//! What both forms of protocol can do.

pub use super::history::Fact;
use super::history::History;
use super::values::Payload;
use crate::api::guard::{BlockReason, EnabledMessage, Move, ProtocolCheck, ProtocolReport};
use crate::base::refusal::{Code, Refusal, Result};
use crate::base::text;

/// A few seconds of search.
const BUDGET: u64 = 500_000_000;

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
    /// Whether a message's payload has the form that it must. That does not depend on any history.
    fn check_payload(&self, _: &Move) -> Result<(), Breach> {
        Ok(())
    }
    /// Whether that check can take long.
    fn has_patterns(&self) -> bool {
        false
    }
    fn admit(&self, history: &History, said: &Move) -> Result<Admission, Breach>;
    /// The [`Fact::index`] of a logged move. It is not checked again.
    fn recall(&self, history: &[Fact], said: &Move) -> Option<usize>;
    /// A fact's exact name, and the roles that it goes to.
    fn describe(&self, fact: &Fact) -> (&str, Vec<String>);
    fn enabled(&self, history: &History, enactment: &str, about: Option<&Payload>) -> Vec<EnabledMessage>;
    /// Whether any message is enabled.
    fn is_active(&self, history: &History, enactment: &str) -> bool {
        !self.enabled(history, enactment, None).is_empty()
    }
    fn opening(&self) -> Vec<EnabledMessage>;
    fn is_complete(&self, history: &History, about: Option<&Payload>) -> bool;
    fn state(&self, history: &[Fact]) -> Option<String>;
    /// Gives a move whatever fresh names it needs and lacks, and tells it apart from earlier ones.
    fn name_afresh(&self, said: &mut Move, number: u64);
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
    if report.is_sound() {
        Ok(())
    } else {
        Err(refusal.hint("For the details: onrecord guard check FILE\nTo use it anyway, add: --unchecked"))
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
