//! From reviewers' reports to findings: which are one fault, and which of those are open.
//!
//! Records replay through this code, so a change to what it merges or closes needs a new value of `review_rules`.

pub mod first_rules;
mod likeness;
mod merge;
pub mod proofs;
pub mod reply;
mod terms;
mod tracked;
mod tracker;
pub mod tracking;
mod unread;

use std::cmp::Reverse;
use std::collections::BTreeMap;

pub use self::tracked::{UNACCOUNTED, UNCONFIRMED_FIX, WORDINGS, as_report};
pub use self::tracker::Tracker;
pub use self::unread::Unread;
use crate::api::{Anchor, Finding, FindingStatus, Report, Turn, UnreadReply, Verdict};

/// What a dialogue's turns and rulings leave of its findings.
#[derive(Default)]
pub struct Tally {
    /// One for each fault, in the order of their ids.
    pub findings: Vec<Finding>,
    /// The reports that hold one open, worst first.
    pub open: Vec<Report>,
    /// The critical reports that their authors gave up.
    pub withdrawn: Vec<Report>,
    /// The unread replies that said more than the turn which took their place.
    pub softened: Vec<UnreadReply>,
    /// Each seat that asks for changes only over findings that block nothing, with their ids.
    pub overruled: BTreeMap<String, Vec<String>>,
}

impl Tally {
    pub fn of(tracker: &Tracker, turns: &[&Turn], unread: &[Unread]) -> Self {
        let findings = tracker.findings();
        let asking = last_verdicts(turns).into_iter().filter(|(_, verdict)| *verdict == Verdict::Changes);
        let overruled = |(seat, _): (&str, _)| Some((seat.to_owned(), tracker.harmless_grounds(seat, &findings)?));
        let softened = unread.iter().filter(|unread| unread.was_softened(turns));
        Self {
            open: tracker.open_reports(&findings),
            withdrawn: tracker.withdrawn_reports(&findings),
            softened: softened.map(|unread| unread.reply.clone()).collect(),
            overruled: asking.filter_map(overruled).collect(),
            findings,
        }
    }
}

/// Each actor's last verdict, where it did not abstain.
pub fn last_verdicts<'a>(turns: &[&'a Turn]) -> BTreeMap<&'a str, Verdict> {
    let judged = turns.iter().filter(|turn| turn.verdict != Some(Verdict::Abstain));
    judged.filter_map(|turn| Some((turn.actor_id.as_str(), turn.verdict?))).collect()
}

/// Most important first. A tie keeps the order of the ids, which were given by rank.
pub fn ranked(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.sort_by_key(|finding| {
        let agreement = (finding.seats.len() + finding.imported_from.len(), finding.seats.len());
        let is_missing = finding.anchor == Anchor::Missing;
        (
            finding.status != FindingStatus::Open,
            !finding.is_reproduced(),
            finding.severity,
            finding.late,
            is_missing,
            Reverse(agreement),
        )
    });
    findings
}
