//! Which findings the turns leave open, and which were withdrawn.

use std::collections::BTreeMap;

use super::reply::glimpse::Glimpse;
use crate::api::{Finding, Severity, Turn, UnreadReply, Verdict};

/// What a dialogue's turns leave of their findings.
#[derive(Default)]
pub struct Tally {
    /// Worst first.
    pub open: Vec<Finding>,
    /// The critical ones that were not repeated.
    pub withdrawn: Vec<Finding>,
    /// The unread replies that said more than the turn which took their place.
    pub softened: Vec<UnreadReply>,
}

/// A reply that could not be read.
#[derive(Clone)]
pub struct Unread {
    pub reply: UnreadReply,
    pub glimpse: Glimpse,
    /// How many turns and absences the record had before it.
    pub entries_before: usize,
}

/// Under `review_rules`, a finding stays open until a later turn of its own author leaves it out.
///
/// One from an unread reply stays open for good, unless a readable turn of that author has it too.
pub fn by_author(turns: &[&Turn], unread: &[Unread]) -> Tally {
    let mut tally = Tally::default();
    let mut held = BTreeMap::<&str, Vec<Finding>>::new();
    for turn in turns.iter().filter(|turn| turn.verdict.is_some()) {
        let earlier = held.insert(&turn.actor_id, turn.findings.clone()).unwrap_or_default();
        let dropped = not_among(earlier, &turn.findings, &[is_repeated, is_moved]);
        tally.withdrawn = not_among(
            tally.withdrawn,
            &turn.findings,
            &[|one, other| one.actor_id == other.actor_id && is_repeated(one, other)],
        );
        if turn.verdict == Some(Verdict::Abstain) {
            held.entry(&turn.actor_id).or_default().extend(dropped);
        } else {
            tally.withdrawn.extend(dropped.into_iter().filter(|finding| finding.severity == Severity::Critical));
        }
    }
    for turn in turns {
        tally.open.extend(held.remove(turn.actor_id.as_str()).unwrap_or_default());
    }
    for Unread { reply, glimpse, .. } in unread {
        let own = turns.iter().filter(|turn| turn.actor_id == reply.actor_id).flat_map(|turn| turn.findings.clone());
        let known = Vec::from_iter(own.chain(tally.open.iter().filter(|open| open.unread).cloned()));
        let lost = not_among(glimpse.findings.clone(), &known, &[is_kept]);
        if let Some(turn) = turns.iter().find(|turn| turn.round_id == reply.round_id) {
            let has_critical = turn.findings.iter().any(|finding| finding.severity == Severity::Critical);
            let is_milder = turn.verdict != Some(Verdict::Changes)
                && (glimpse.wants_changes || glimpse.says_critical && !has_critical);
            tally.softened.extend((is_milder || !lost.is_empty()).then(|| reply.clone()));
        }
        tally
            .open
            .extend(lost.into_iter().map(|lost| Finding { unread: true, ..lost.by(&reply.round_id, &reply.actor_id) }));
    }
    tally.open.sort_by_key(|finding| finding.severity);
    tally
}

/// The findings that none of `others` stands for. Each of those stands for one at most, by the first test that fits.
fn not_among(mut findings: Vec<Finding>, others: &[Finding], tests: &[fn(&Finding, &Finding) -> bool]) -> Vec<Finding> {
    let mut others = Vec::from_iter(others);
    for test in tests {
        findings.retain(|finding| {
            let found = others.iter().position(|other| test(finding, other));
            found.map(|at| others.remove(at)).is_none()
        });
    }
    findings
}

fn is_repeated(earlier: &Finding, later: &Finding) -> bool {
    is_moved(earlier, later) && earlier.file == later.file && earlier.line == later.line
}

/// The same finding, with its line corrected or its place left out. One that is now less severe was given up.
fn is_moved(earlier: &Finding, later: &Finding) -> bool {
    let same_file = earlier.file.as_ref().zip(later.file.as_ref()).is_none_or(|(one, other)| one == other);
    later.severity <= earlier.severity && same_file && same_title(earlier, later)
}

/// A title from a broken block may be cut short, or run on.
fn is_kept(unread: &Finding, readable: &Finding) -> bool {
    let [one, other] = [unread, readable].map(|finding| finding.title.to_lowercase());
    let is_alike = one.contains(&other) || other.contains(&one) || strsim::sorensen_dice(&one, &other) >= 0.6;
    readable.severity <= unread.severity && is_alike
}

/// Without `review_rules`, a seat holds what its last turn lists. To abstain takes nothing back.
pub fn by_seat(seats: &[&str], turns: &[&Turn]) -> Tally {
    let mut tally = Tally::default();
    for seat in seats {
        let mut earlier = turns.to_vec();
        earlier.retain(|turn| turn.scheduled_actor_id == *seat && turn.verdict.is_some());
        let last_judged = earlier.iter().rposition(|turn| turn.verdict != Some(Verdict::Abstain));
        let held = latest(&earlier.split_off(last_judged.unwrap_or_default()));
        let is_withdrawn = |finding: &Finding| {
            finding.severity == Severity::Critical && !held.iter().any(|open| same_title(finding, open))
        };
        tally.withdrawn.extend(latest(&earlier).into_iter().filter(is_withdrawn));
        tally.open.extend(held);
    }
    tally.open.sort_by_key(|finding| finding.severity);
    tally
}

fn same_title(one: &Finding, other: &Finding) -> bool {
    one.title.to_lowercase() == other.title.to_lowercase()
}

/// The findings of these turns, less those that a later one repeats.
fn latest(turns: &[&Turn]) -> Vec<Finding> {
    let mut findings: Vec<Finding> = Vec::new();
    for turn in turns {
        findings.retain(|earlier| !turn.findings.iter().any(|later| same_title(earlier, later)));
        findings.extend(turn.findings.iter().cloned());
    }
    findings
}
