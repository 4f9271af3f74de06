//! What an earlier `state.json` says beyond the record's events.
//!
//! A signature covers the last one alone, and no rule reads these fields. They follow from what is signed, so an edit shows.

use jiff::Timestamp;

use crate::dialogue::rules::ledger::Ledger;
use crate::dialogue::rules::state::RawState;
use crate::dialogue::rules::summary;

/// How long after an event its `state.json` may have been written. A person may take minutes to sign a ruling.
const LATEST_SECONDS: i64 = 600;

/// The fields that do not follow from the events. The ledger has taken this commit's event, and not yet its state.
pub fn misstated(ledger: &Ledger, event: Option<&str>, found: &RawState<'_>) -> Vec<&'static str> {
    if !ledger.definition.has_review_rules() {
        return Vec::new();
    }
    let own = &ledger.state;
    let event_time = match event {
        Some("init") => Some(&own.created_at),
        Some("turn") => own.completed_turns.last().map(|turn| &turn.completed_at),
        Some("ruling") => own.rulings.last().map(|record| &record.ruling.at),
        _ => None,
    };
    let seconds = |time: &str| time.parse::<Timestamp>().ok().map(Timestamp::as_second);
    let is_timely = event_time.and_then(|time| seconds(time)).is_none_or(|happened| {
        seconds(&found.updated_at).is_some_and(|written| (written - happened).abs() <= LATEST_SECONDS)
    });
    let checks = [
        ("result", found.result.is_none() || found.result == summary::stored_result(ledger)),
        ("time", is_timely),
        ("revision", event == Some("init") || found.revision > own.revision),
        ("blocked_reason", found.blocked_reason.is_none()),
    ];
    checks.into_iter().filter(|(_, holds)| !holds).map(|(field, _)| field).collect()
}
