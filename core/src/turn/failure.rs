//! What a person is told of an attempt that failed.

use super::Turn;
use crate::agents::Call;
use crate::base::refusal::{Refusal, RefusalKind};
use crate::world::WriteMode;

/// A CLI's own words may hold the credential that it was refused for.
pub fn explain(turn: &Turn<'_>, refusal: Refusal) -> Refusal {
    let redact = |text: &str| turn.scanner.redact(text);
    Refusal { message: redact(&refusal.message), observed: refusal.observed.as_deref().map(redact), ..refusal }
}

/// Keeps the end of a failed runtime's output, and says where.
pub fn keep_log(turn: &Turn<'_>, call: &Call<'_>, refusal: Refusal) -> Refusal {
    let output = call.log.borrow();
    if refusal.kind != RefusalKind::Runtime || output.is_empty() {
        return refusal;
    }
    match call.world.write_passed(&turn.log, &turn.scanner.pass_redacted(&output), WriteMode::Durable) {
        Ok(()) => refusal.and_hint(format_args!("Its output is in: {}", turn.log)),
        Err(_) => refusal,
    }
}
