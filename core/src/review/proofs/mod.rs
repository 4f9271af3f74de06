//! Runs the tests in a turn, once that turn is safe on disk, and adds what came of them to its evidence.

pub mod apply;
pub mod bench;
mod controls;
pub mod guarded;
mod lacking;
pub mod preflight;
pub mod recheck;
pub mod tally;
pub mod tree;

use serde_json::{Value, json};

use self::bench::{Bench, not_started};
use self::tree::Tree;
use crate::agents::confine::BUBBLEWRAP;
use crate::api::{Event, ProofGround, ProofRun, ProofTest};
use crate::base::json::Lookup;
use crate::base::refusal::Result;
use crate::base::text::secrets::Scanner;
use crate::base::{digest, json, text};
use crate::dialogue::history::journal::{Bytes, KeptTurn};
use crate::dialogue::history::record::Record;
use crate::findings::proofs;
use crate::findings::proofs::TestRecord;
use crate::review::subject;

const MOST_IN_A_TURN: usize = 10;

/// Makes its bench when the first test needs one.
pub struct Prover<'a, 'w> {
    record: &'a Record<'w>,
    scanner: &'a Scanner,
    bench: Option<Bench<'w>>,
    /// Seats often give the same test.
    proved: Vec<(ProofTest, Vec<ProofRun>)>,
}

impl<'a, 'w> Prover<'a, 'w> {
    pub fn new(record: &'a Record<'w>, scanner: &'a Scanner) -> Self {
        Self { record, scanner, bench: None, proved: Vec::new() }
    }

    /// The turn with its results; `None` if it has no test that is still to be run.
    pub fn prove(&mut self, turn: &KeptTurn) -> Result<Option<KeptTurn>> {
        let world = self.record.world;
        let ledger = &self.record.ledger;
        let mut evidence: Value = serde_json::from_slice(&turn.evidence.to_vec()).unwrap_or_default();
        if turn.attempt.is_none() || !evidence.at("/proof/onrecord/tests").is_null() {
            return Ok(None);
        }
        let opinion = ledger.read_opinion(&String::from_utf8_lossy(&turn.text.to_vec()));
        let findings = opinion.map(|opinion| opinion.findings).unwrap_or_default();
        let mut tested = Vec::from_iter(
            findings
                .iter()
                .enumerate()
                .filter_map(|(index, finding)| Some((index, finding, finding.proof.as_ref()?.test.as_ref()?))),
        );
        tested.sort_by_key(|(_, finding, _)| finding.severity);

        let mut records = Vec::new();
        for (index, finding, test) in tested {
            let title = text::excerpt(&finding.title, 100);
            world.report(&Event::Proving { title: title.clone() });
            let runs = match records.len() {
                MOST_IN_A_TURN.. => {
                    vec![not_started(ProofGround::Change, format!("only {MOST_IN_A_TURN} tests of a turn are run"))]
                }
                _ => match self.proved.iter().find(|(known, _)| known == test) {
                    Some((_, runs)) => runs.clone(),
                    None => controls::prove(
                        self.bench()?,
                        test,
                        ledger.definition.subject.as_ref(),
                        finding.file.as_deref(),
                    )?,
                },
            };
            if records.len() < MOST_IN_A_TURN {
                self.proved.push((test.clone(), runs.clone()));
            }
            let (result, reason) = proofs::judge(&runs);
            world.report(&Event::Proved { title, result, reason });
            records.push(TestRecord::new(index, test, BUBBLEWRAP, runs));
        }
        let Some(observed) = evidence.pointer_mut("/proof/onrecord").filter(|_| !records.is_empty()) else {
            return Ok(None);
        };
        json::extend(observed, json!({ "tests": records }));
        let bytes = json::pretty(&evidence).into_bytes();
        let mut proved = turn.clone();
        proved.held = self.scanner.check("the turn's evidence", &bytes).is_err();
        proved.record.evidence_sha256 = digest::sha256(&bytes);
        proved.evidence = Bytes::new(bytes);
        Ok(Some(proved))
    }

    fn bench(&mut self) -> Result<&Bench<'w>> {
        let bench = self.bench.take().map_or_else(|| self.new_bench(), Ok)?;
        Ok(self.bench.insert(bench))
    }

    fn new_bench(&self) -> Result<Bench<'w>> {
        let world = self.record.world;
        let git = self.record.place.git();
        let definition = &self.record.ledger.definition;
        let subject = definition.subject.clone().unwrap_or_default();
        let (overlay, _) = subject::copy::overlay(world, git, &subject, self.record.subject_contents()?, self.scanner);
        Bench::new(
            world,
            git,
            Tree::of_subject(world, git, &subject, overlay)?,
            &definition.proofs.clone().unwrap_or_default().bounds,
        )
    }
}
