//! Holds turns to limits on tokens, cost and time. Failed attempts count.

use crate::api::{Limits, Spent, micro_usd};
use crate::base::refusal::{Code, Result};

#[derive(Clone, Copy)]
pub struct Budget<'a> {
    pub limits: &'a Limits,
    /// Whether nobody can raise them.
    pub is_frozen: bool,
}

/// What is left to spend.
pub struct Allowance {
    pub milliseconds: Option<u64>,
    pub micro_usd: Option<u64>,
}

impl Budget<'_> {
    /// Refuses once any limit is used up, and names it as the refusal's field.
    pub fn allowance(self, spent: &Spent) -> Result<Allowance> {
        let called = if self.is_frozen { "frozen limit" } else { "limit" };
        let left = |field: &str, limit: Option<u64>, used: Option<u64>, show: fn(u64) -> String| {
            let used = used.unwrap_or_default();
            match limit {
                Some(limit) if used >= limit => {
                    let message = format!("the {called} of {} is used up: {} so far", show(limit), show(used));
                    Err(Code::LimitReached.refuse(message).values(field, show(limit), show(used)))
                }
                _ => Ok(limit.map(|limit| limit - used)),
            }
        };
        let most_micro_usd = self.limits.max_cost_usd.map(micro_usd);
        let most_ms = self.limits.max_seconds.map(|seconds| seconds.saturating_mul(1000));
        left("max_tokens", self.limits.max_tokens, spent.usage.tokens(), |tokens| format!("{tokens} tokens"))?;
        let dollars = |micro| format!("${}", micro as f64 / 1e6);
        Ok(Allowance {
            micro_usd: left("max_cost_usd", most_micro_usd, spent.usage.cost_micro_usd, dollars)?,
            milliseconds: left("max_seconds", most_ms, Some(spent.duration_ms), |ms| format!("{} s", ms / 1000))?,
        })
    }
}
