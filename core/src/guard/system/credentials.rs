//! The log keeps no credential. Each is masked before it is judged, and equal ones get equal masks.

use std::borrow::Cow;

use crate::api::guard::{BlockReason, Move};
use crate::base::text::secrets::{SHORTEST_VALUE, Scanner};
use crate::guard::protocol::Breach;
use crate::guard::values::Payload;

/// By their shapes alone, so that every process masks the same whatever its environment. Gives whether there was any.
pub fn mask(payload: &mut Payload) -> bool {
    Scanner::default().mask_members(payload)
}

pub fn masked(said: &Move) -> Cow<'_, Move> {
    let is_short = |text: &str| text.len() < SHORTEST_VALUE;
    let is_plain = |(name, value): (&String, &serde_json::Value)| {
        is_short(name) && (value.is_number() || value.as_str().is_some_and(is_short))
    };
    let mut names = [&said.role, &said.message].into_iter().chain(&said.id).chain(&said.enactment);
    if names.all(|name| is_short(name)) && said.payload.iter().all(is_plain) {
        return Cow::Borrowed(said);
    }
    let mut copy = said.clone();
    let names = [&mut copy.role, &mut copy.message].into_iter().chain(&mut copy.id).chain(&mut copy.enactment);
    let in_names = names.fold(false, |any, name| Scanner::default().mask_text(name) | any);
    if mask(&mut copy.payload) | in_names { Cow::Owned(copy) } else { Cow::Borrowed(said) }
}

/// A cause may quote the start of a value, which no scan would know for a credential.
pub fn masked_cause(breach: &Breach, had_one: bool) -> String {
    match (&breach.parameter, had_one && breach.reason == BlockReason::InvalidValue) {
        (Some(parameter), true) => format!("{parameter} does not have the form that it must."),
        _ => Scanner::default().redact(&breach.cause),
    }
}
