//! Which findings the turns leave open, and which were withdrawn.

use crate::api::{Finding, Severity, Turn, Verdict};

/// What a dialogue's turns leave of their findings.
#[derive(Default)]
pub struct Tally {
    /// Worst first.
    pub open: Vec<Finding>,
    /// The critical ones that were not repeated.
    pub withdrawn: Vec<Finding>,
}

/// A seat holds what its last turn lists. To abstain takes nothing back.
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
