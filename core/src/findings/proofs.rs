//! What the runs of a reviewer's test add up to. The result is worked out from the runs each time that a record is read.

use serde::{Deserialize, Serialize};

use crate::api::{Finding, FindingProof, ProofEnding, ProofGround, ProofResult, ProofRun, ProofTest, Turn, display};
use crate::base::refusal::{Code, Result};
use crate::base::{digest, json};

/// How many tests a finding keeps. Every later review runs each again.
const MOST_KEPT: usize = 8;

/// One of `proof.onrecord.tests` in a turn's evidence.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct TestRecord {
    /// Its finding's place in the turn, from 0.
    pub finding: usize,
    pub command: String,
    /// Of its files, its command and its fix, as the turn gives them.
    pub test_sha256: String,
    pub confinement: String,
    pub runs: Vec<ProofRun>,
    pub result: ProofResult,
}

impl TestRecord {
    pub fn new(finding: usize, test: &ProofTest, confinement: &str, runs: Vec<ProofRun>) -> Self {
        let command = test.run.clone();
        let result = judge(&runs).0;
        let test_sha256 = digest::sha256(json::Node::of(test).canonical());
        Self { finding, command, test_sha256, confinement: confinement.into(), runs, result }
    }
}

/// The result, and the reason for it.
pub fn judge(runs: &[ProofRun]) -> (ProofResult, String) {
    use ProofEnding::{Failed, Passed};
    let (unloadable, runs): (Vec<_>, Vec<_>) = runs.iter().partition(|run| run.on == ProofGround::Unloadable);
    if unloadable.iter().any(|run| run.ending == Passed) {
        let reason = "it does not run the changed code: it also passes with those files made unloadable";
        return (ProofResult::Inconclusive, reason.into());
    }
    let (on_change, controls): (Vec<_>, Vec<_>) = runs.into_iter().partition(|run| run.on == ProofGround::Change);
    let trouble = |runs: &[&ProofRun]| {
        runs.iter().find(|run| ![Passed, Failed].contains(&run.ending)).map(|run| display::run(run))
    };
    if let Some(trouble) = trouble(&on_change) {
        return (ProofResult::Inconclusive, trouble);
    }
    let endings = Vec::from_iter(on_change.iter().map(|run| run.ending));
    match (endings.as_slice(), controls.iter().find(|run| run.ending == Passed)) {
        ([Passed], _) => (ProofResult::NotReproduced, "it passes on the change".into()),
        ([Failed, Passed], _) => {
            (ProofResult::Inconclusive, "it is flaky: on the change it failed once, and then passed".into())
        }
        ([Failed, Failed], Some(control)) => {
            (ProofResult::Reproduced, format!("it fails twice on the change, and {}", display::run(control)))
        }
        ([Failed, Failed], None) if controls.is_empty() => {
            (ProofResult::Inconclusive, "it fails, but with no base and no fix there is no control".into())
        }
        ([Failed, Failed], None) => {
            let trouble = trouble(&controls).map(|trouble| format!(" that it ran, and {trouble}"));
            (ProofResult::Inconclusive, format!("it fails everywhere{}", trouble.unwrap_or_default()))
        }
        _ => (ProofResult::Inconclusive, "it was not run".into()),
    }
}

/// Gives a turn's findings what its evidence says of their tests. Refuses a record that is of another test, or misjudged.
pub fn attach(turn: &mut Turn, records: Vec<TestRecord>) -> Result<()> {
    for proof in turn.findings.iter_mut().flat_map(|finding| &mut finding.proof) {
        proof.by.clone_from(&turn.actor_id);
    }
    for record in records {
        let unfit = |problem| {
            Code::InvalidEvidence.refuse(format!("the evidence's test of finding {} {problem}", record.finding + 1))
        };
        let proof = turn.findings.get_mut(record.finding).and_then(|finding| finding.proof.as_mut());
        let proof = proof
            .filter(|proof| proof.runs.is_empty())
            .ok_or_else(|| unfit("is not in the turn, or is given twice"))?;
        let expected = proof
            .test
            .as_ref()
            .map(|test| TestRecord::new(record.finding, test, &record.confinement, record.runs.clone()));
        let agrees = |run: &ProofRun| match run.ending {
            ProofEnding::Passed => run.exit_code == Some(0),
            ProofEnding::Failed => run.exit_code.is_some_and(|code| code != 0),
            _ => true,
        };
        if expected.as_ref() != Some(&record) || !record.runs.iter().all(agrees) {
            return Err(unfit("is not the turn's, or has a result that its runs do not give"));
        }
        proof.result = record.result;
        proof.reason = judge(&record.runs).1;
        proof.runs = record.runs;
        proof.confinement = Some(record.confinement);
    }
    Ok(())
}

/// The one that says most, and of equals the last; then each different test that also reproduced.
pub fn telling(proofs: &[&FindingProof]) -> (Option<FindingProof>, Vec<FindingProof>) {
    let lead = proofs.iter().copied().max_by_key(|proof| proof.result);
    let what_runs = |proof: &FindingProof| proof.test.as_ref().map(|test| (test.files.clone(), test.run.clone()));
    let mut seen = std::collections::BTreeSet::from_iter(lead.map(what_runs));
    let further = proofs.iter().copied().filter(|proof| proof.is_reproduced() && seen.insert(what_runs(proof)));
    (lead.cloned(), further.take(MOST_KEPT - 1).cloned().collect())
}

/// Puts first the test of the claim that a finding leads with, and keeps the tests of its other claims that reproduced nothing.
pub fn lead_with(finding: &mut Finding, proofs: &[&FindingProof]) {
    let is_of_title = |proof: &FindingProof| proof.claim.as_ref() == Some(&finding.title);
    if let Some(lead) = finding.proof.as_mut().filter(|lead| !is_of_title(lead))
        && let Some(own) = finding.further_proofs.iter_mut().find(|proof| is_of_title(proof))
    {
        std::mem::swap(lead, own);
    }
    let mut claims = std::collections::BTreeSet::from_iter(finding.proofs().map(|proof| proof.claim.clone()));
    let others = proofs.iter().rev().filter(|proof| !proof.is_reproduced() && claims.insert(proof.claim.clone()));
    finding.other_proofs = others.take(MOST_KEPT).map(|proof| (*proof).clone()).collect();
}
