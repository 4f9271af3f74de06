//! From reviewers' reports to findings: which are one fault, and which of those are open.
//!
//! Records replay through this code, so a change to what it merges or closes needs a new value of `review_rules`.

mod closing;
pub mod code;
pub mod edits;
pub mod first_rules;
mod likeness;
mod merge;
pub mod point;
mod pointer;
pub mod proofs;
pub mod reply;
mod split;
pub mod standing;
pub mod state;
mod terms;
mod tracked;
mod tracker;
pub mod tracking;
mod unread;
pub mod verdicts;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use self::state::FindingState;
pub use self::tracked::as_report;
pub use self::tracker::Tracker;
pub use self::unread::Unread;
use crate::api::{Anchor, Finding, FindingStatus, Report, Ruling, Turn, UnreadReply, Verdict};

/// What a dialogue's turns and rulings leave of its findings.
#[derive(Default)]
pub struct Tally {
    /// One for each fault, in the order of their ids.
    pub findings: Vec<Finding>,
    /// One for each of those.
    pub grounds: Vec<Grounds>,
    /// The reports that hold one open, worst first.
    pub open: Vec<Report>,
    /// The unread replies that said more than the turn which took their place.
    pub softened: Vec<UnreadReply>,
    /// Each actor whose last word asks for changes, with the ids of the findings that it asks over.
    pub asking: BTreeMap<String, Vec<String>>,
}

/// What a finding's status rests on.
#[derive(Clone)]
pub struct Grounds {
    pub state: FindingState,
    /// Each different thing that was said under its id and not taken back, the leading one first.
    pub points: Vec<Report>,
    /// This review's dismissals and reopenings of it, oldest first.
    pub rulings: Vec<Ruling>,
    /// Whether a seat or a tool of this review reports it.
    pub is_raised: bool,
    /// Whether a person has opened it again, in this review or an earlier one.
    pub is_reopened: bool,
    /// Whether a dismissal in an earlier review would cover it, were there no ruling in this one.
    pub is_dismissed_earlier: bool,
    /// The finding that it was listed under, until that one was dismissed.
    pub split_from: Option<String>,
}

impl Tally {
    pub fn of(tracker: &Tracker, turns: &[&Turn], unread: &[Unread]) -> Self {
        let mut tally = Self::default();
        for (fault, (finding, state)) in tracker.tracked().iter().zip(tracker.findings()) {
            tally.grounds.push(Grounds {
                state,
                points: fault.points(),
                rulings: fault.rulings.clone(),
                is_raised: fault.raised().next().is_some(),
                is_reopened: fault.is_reopened(),
                is_dismissed_earlier: fault.is_dismissed_earlier(),
                split_from: fault.split_from.clone(),
            });
            tally.findings.push(finding);
        }
        tally.open = tracker.open_reports(&tally.findings);
        for unread in unread.iter().filter(|unread| unread.was_softened(turns)) {
            tally.softened.push(unread.reply.clone());
        }
        for (seat, verdict) in verdicts::by_actor(turns) {
            if verdict == Verdict::Changes {
                let has_grounds = !verdicts::asks_without_grounds(turns, seat);
                tally.asking.insert(seat.into(), if has_grounds { tracker.grounds(seat) } else { Vec::new() });
            }
        }
        tally
    }

    /// The actors that ask for changes only over findings that are dismissed or late, with the ids of those.
    pub fn overruled(&self) -> BTreeMap<String, Vec<String>> {
        let is_harmless = |id: &String| {
            let found = self.findings.iter().find(|finding| finding.id == *id);
            found.is_some_and(|finding| finding.status == FindingStatus::Dismissed || finding.late)
        };
        let mut overruled = self.asking.clone();
        overruled.retain(|_, ids| !ids.is_empty() && ids.iter().all(is_harmless));
        overruled
    }
}

/// Most important first. A tie keeps the order of the ids, which were given by rank.
pub fn ranked(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.sort_by_key(|finding| {
        let agreement = (finding.seats.len() + finding.imported_from.len(), finding.seats.len());
        let is_missing = finding.anchor == Anchor::Missing;
        (
            !finding.is_open(),
            finding.elsewhere,
            !finding.is_reproduced(),
            finding.severity,
            finding.dispute.is_some(),
            finding.late,
            is_missing,
            Reverse(agreement),
        )
    });
    findings
}
