//! Holds a dialogue to its frozen limits. Failed attempts count, committed or not.

use super::locked::LockedDialogue;
use crate::api::micro_usd;
use crate::base::refusal::{Code, Result};
use crate::dialogue::rules::summary;

/// What is left to spend.
pub struct Allowance {
    pub milliseconds: Option<u64>,
    pub micro_usd: Option<u64>,
}

/// Refuses once any limit is used up.
pub fn allowance(session: &LockedDialogue<'_>) -> Result<Allowance> {
    let (ledger, limits) = (&session.record.ledger, &session.definition().limits);
    let others: Vec<_> = ledger.failed_attempts.iter().cloned().chain(session.journal().launches()).collect();
    let spent = summary::spent(ledger.taken().map(|taken| &taken.view), &others);
    let left = |field: &str, limit: Option<u64>, used: Option<u64>, show: fn(u64) -> String| match (
        limit,
        used.unwrap_or_default(),
    ) {
        (Some(limit), used) if used >= limit => {
            let message = format!("the frozen limit of {} is used up: {} so far", show(limit), show(used));
            Err(Code::LimitReached.refuse(message).values(field, show(limit), show(used)))
        }
        (limit, used) => Ok(limit.map(|limit| limit - used)),
    };
    left("max_tokens", limits.max_tokens, spent.usage.tokens(), |tokens| format!("{tokens} tokens"))?;
    let most_ms = limits.max_seconds.map(|seconds| seconds.saturating_mul(1000));
    Ok(Allowance {
        micro_usd: left("max_cost_usd", limits.max_cost_usd.map(micro_usd), spent.usage.cost_micro_usd, |micro| {
            format!("${}", micro as f64 / 1e6)
        })?,
        milliseconds: left("max_seconds", most_ms, Some(spent.duration_ms), |milliseconds| {
            format!("{} s", milliseconds / 1000)
        })?,
    })
}

/// Writes down how long the running attempts have taken, so that killing the runner wins no time back.
pub fn note_time(session: &LockedDialogue<'_>) {
    if session.definition().limits.max_seconds.is_some() {
        let now = session.world().wall_ms();
        // The attempt's end is written down too, and fails the turn if it cannot be.
        let _ = session.writer.note(|journal| {
            for attempt in journal.attempts.iter_mut().filter(|attempt| attempt.running) {
                attempt.record.duration_ms = now.saturating_sub(attempt.record.started_ms);
            }
        });
    }
}
