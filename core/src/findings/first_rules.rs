//! The findings of a record that has no `review_rules`. Nothing is merged, and nothing is followed.

use super::Grounds;
use super::state::{FindingState, OpenBecause, WithdrawnBy};
use super::{Tally, tracked};
use crate::api::{Finding, FindingStatus, Report, Severity, Turn, Verdict};

/// A seat holds what its last turn lists. To abstain takes nothing back.
pub fn tally(name: &str, seats: &[&str], turns: &[&Turn]) -> Tally {
    let mut tally = Tally::default();
    let mut withdrawn = Vec::new();
    for seat in seats {
        let mut earlier = turns.to_vec();
        earlier.retain(|turn| turn.scheduled_actor_id == *seat && turn.verdict.is_some());
        let last_judged = earlier.iter().rposition(|turn| turn.verdict != Some(Verdict::Abstain));
        let held = latest(&earlier.split_off(last_judged.unwrap_or_default()));
        let is_withdrawn = |finding: &Report| {
            finding.severity == Severity::Critical && !held.iter().any(|open| same_title(finding, open))
        };
        withdrawn.extend(latest(&earlier).into_iter().filter(is_withdrawn));
        tally.open.extend(held);
    }
    tally.open.sort_by_key(|finding| finding.severity);
    let open = tally.open.iter().map(|report| (FindingStatus::Open, report));
    let all = open.chain(withdrawn.iter().map(|report| (FindingStatus::Withdrawn, report)));
    for (number, (status, report)) in (1..).zip(all) {
        let turn = turns.iter().find(|turn| turn.round_id == report.round_id);
        let position = turn.and_then(|turn| turn.findings.iter().position(|listed| listed == report)).unwrap_or(0);
        let sources = vec![format!("{name}/{}/{}", report.round_id, position + 1)];
        let state = if status == FindingStatus::Open {
            FindingState::Open(OpenBecause::Held)
        } else {
            FindingState::Withdrawn(WithdrawnBy::Silence(format!("{} did not repeat it", report.actor_id)))
        };
        tally.grounds.push(Grounds {
            state,
            points: vec![report.clone()],
            rulings: Vec::new(),
            is_raised: true,
            is_reopened: false,
            is_dismissed_earlier: false,
            split_from: None,
        });
        tally.findings.push(Finding { status, sources, ..tracked::alone(format!("F{number}"), report.clone()) });
    }
    tally
}

fn same_title(one: &Report, other: &Report) -> bool {
    one.title.to_lowercase() == other.title.to_lowercase()
}

/// The findings of these turns, less those that a later one repeats.
fn latest(turns: &[&Turn]) -> Vec<Report> {
    let mut findings: Vec<Report> = Vec::new();
    for turn in turns {
        findings.retain(|earlier| !turn.findings.iter().any(|later| same_title(earlier, later)));
        findings.extend(turn.findings.iter().cloned());
    }
    findings
}
