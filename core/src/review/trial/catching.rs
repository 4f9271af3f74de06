//! What each seat said of one case, and whether that catches its bug.

use std::collections::BTreeMap;

use super::blame::Lines;
use super::trees::FixTrees;
use crate::api::{
    Anchor, Catch, ProofEnding, ProofGround, ProofRun, Report, SeatsWord, Severity, Spent, TrialFinding, Turn, display,
};
use crate::base::refusal::Result;
use crate::base::text;
use crate::dialogue::rules::ledger::Ledger;
use crate::findings::verdicts;
use crate::review::proofs::bench::Bench;
use crate::review::proofs::tree::Tree;

/// Among more grave findings than this, one is on the right line by chance.
const MOST_GRAVE_FINDINGS: usize = 5;
/// A finding on more lines than this points at none of them.
const WIDEST_FINDING: u64 = 20;

/// What a finding is held against.
pub struct Truth<'a> {
    bench: &'a Bench<'a>,
    /// They differ only by the real fix.
    faulty: Tree,
    mended: Tree,
    /// By the paths of the fix's files, as the seats saw those.
    lines: BTreeMap<String, Lines>,
}

impl<'a> Truth<'a> {
    pub fn of(bench: &'a Bench<'a>, trees: &FixTrees<'_>, reviewed: Tree) -> Result<Self> {
        let lines = trees.faulty_lines(&reviewed)?;
        // Where the fix does not fit what was reviewed, a test is run on the commits around the fix.
        let (faulty, mended) = match trees.mended(&reviewed)? {
            Some(mended) => (reviewed, mended),
            None => (trees.before.clone(), trees.mended(&trees.before)?.unwrap_or_default()),
        };
        Ok(Self { bench, faulty, mended, lines })
    }

    /// A test that only reads the source would pass with the fix too, so it must also fail where that cannot be loaded.
    fn is_shown_by_test(&self, report: &Report) -> Result<bool> {
        let Some((proof, test)) = report.proof.as_ref().and_then(|proof| Some((proof, proof.test.as_ref()?))) else {
            return Ok(false);
        };
        let on_change = Vec::from_iter(proof.runs.iter().filter(|run| run.on == ProofGround::Change));
        let has_failed = |run: &&ProofRun| run.ending == ProofEnding::Failed;
        if on_change.is_empty() || !on_change.iter().all(has_failed) {
            return Ok(false);
        }
        let ending = |tree: &Tree| self.bench.recheck(tree, test, proof).map(|run| run.ending);
        if ending(&self.faulty)? != ProofEnding::Failed || ending(&self.mended)? != ProofEnding::Passed {
            return Ok(false);
        }
        let paths = Vec::from_iter(self.lines.keys().cloned());
        let unloadable = self.mended.clone().with_unloadable(self.bench.world, &self.bench.git, &paths)?;
        Ok(ending(&unloadable)? != ProofEnding::Passed)
    }

    fn has_place_of(&self, report: &Report) -> bool {
        let (Some(path), Some(first)) = (&report.file, report.line) else { return false };
        let last = report.end_line.unwrap_or(first).max(first);
        let is_faulty =
            |line: u64| self.lines.get(path).is_some_and(|lines| lines.contains(&(line.saturating_sub(1) as usize)));
        report.anchor != Some(Anchor::Missing) && last - first < WIDEST_FINDING && (first..=last).any(is_faulty)
    }
}

/// `seats` are the names of the ledger's seats, in their order. A quiet change has no `truth`.
pub fn words(ledger: &Ledger, seats: &[String], truth: Option<&Truth<'_>>) -> Result<Vec<SeatsWord>> {
    let mut words = Vec::new();
    for (actor_id, seat) in ledger.definition.seats().into_iter().zip(seats) {
        // What a substitute said is not this seat's.
        let turns = Vec::from_iter(ledger.taken().map(|taken| &taken.view).filter(|turn| turn.actor_id == actor_id));
        let findings = findings(&turns, truth)?;
        let mut spent = Spent::default();
        for turn in &turns {
            spent.add(turn.usage, turn.duration_ms.unwrap_or_default());
        }
        for attempt in ledger.failed_attempts.iter().filter(|attempt| attempt.actor_id == actor_id) {
            spent.add(attempt.usage, attempt.duration_ms);
            spent.failed_attempts += 1;
        }
        words.push(SeatsWord {
            seat: seat.clone(),
            model: turns.last().map(|turn| turn.model.clone()),
            verdict: verdicts::by_actor(&turns).into_values().next(),
            caught: findings.iter().filter_map(|finding| finding.catches).max(),
            unconfined: turns.iter().any(|turn| turn.confinement.is_none() || turn.unconfined.is_some()),
            findings,
            spent,
        });
    }
    Ok(words)
}

fn findings(turns: &[&Turn], truth: Option<&Truth<'_>>) -> Result<Vec<TrialFinding>> {
    let mut reports = Vec::from_iter(turns.iter().flat_map(|turn| &turn.findings));
    reports.sort_by_key(|report| report.severity);
    let is_grave = |report: &Report| report.severity != Severity::Minor;
    let is_choosy = reports.iter().filter(|report| is_grave(report)).count() <= MOST_GRAVE_FINDINGS;
    let mut findings = Vec::new();
    for report in reports {
        let catches = match truth {
            Some(truth) if truth.is_shown_by_test(report)? => Some(Catch::Test),
            Some(truth) if is_choosy && is_grave(report) && truth.has_place_of(report) => Some(Catch::Place),
            _ => None,
        };
        findings.push(TrialFinding {
            severity: report.severity,
            title: report.title.clone(),
            detail: report.detail.as_ref().map(|detail| text::sentences(detail, 2000)),
            place: display::location(report),
            catches,
        });
    }
    Ok(findings)
}
