//! The log keeps no credential. Each is masked before it is judged, and equal ones get equal masks.

use std::borrow::Cow;

use crate::api::guard::{BlockReason, Move};
use crate::base::text::secrets::{SHORTEST_VALUE, Scanner};
use crate::guard::protocol::Breach;
use crate::guard::values::Payload;

/// By their shapes alone, so that every process masks the same whatever its environment. Gives whether there was any.
pub fn mask(payload: &mut Payload) -> bool {
    payload.values_mut().fold(false, |any, value| Scanner::default().mask_within(value) | any)
}

pub fn masked(said: &Move) -> Cow<'_, Move> {
    if said
        .payload
        .values()
        .all(|value| value.is_number() || value.as_str().is_some_and(|text| text.len() < SHORTEST_VALUE))
    {
        return Cow::Borrowed(said);
    }
    let mut copy = said.clone();
    if mask(&mut copy.payload) { Cow::Owned(copy) } else { Cow::Borrowed(said) }
}

/// A cause may quote the start of a value, which no scan would know for a credential.
pub fn masked_cause(breach: &Breach, had_one: bool) -> String {
    match (&breach.parameter, had_one && breach.reason == BlockReason::InvalidValue) {
        (Some(parameter), true) => format!("{parameter} does not have the form that it must."),
        _ => Scanner::default().redact(&breach.cause),
    }
}
