//! Gives a dialogue's turns their subject: its material, its prompt, its places and its tests.

use std::collections::BTreeMap;

use super::proofs::Prover;
use super::subject::{copy, masking, places};
use crate::base::refusal::Result;
use crate::base::text::secrets::{self, Scanner};
use crate::dialogue::history::journal::KeptTurn;
use crate::dialogue::history::record::Record;
use crate::dialogue::rules::evidence::FoundPlace;
use crate::dialogue::steps::material::Material;
use crate::dialogue::steps::prompt::Context;
use crate::dialogue::steps::seat::Seat;
use crate::dialogue::steps::staging::Staging;

pub struct Reviewing;

impl Staging for Reviewing {
    fn material(&self, record: &Record<'_>, seat: &Seat, scanner: &Scanner) -> Result<Vec<Material>> {
        super::prompt::material::collect(record, seat, scanner)
    }

    fn copy_source(
        &self,
        record: &Record<'_>,
        scanner: &Scanner,
        transports: &[&str],
        directory: &str,
    ) -> Result<Vec<String>> {
        copy::copy_source(record, scanner, transports, directory)
    }

    fn prompt(&self, context: &Context<'_>, left_out: &[String]) -> Result<String> {
        super::prompt::of_turn(context, left_out)
    }

    fn masked(&self, record: &Record<'_>, scanner: &Scanner, reply: &str) -> Result<String> {
        let subject = record.ledger.definition.subject.iter();
        let commits = subject.flat_map(|subject| [&subject.source_commit, &subject.base_commit]);
        let commits = Vec::from_iter(commits.flatten().map(String::as_str));
        let committed = masking::committed(record.world, record.place.git(), &commits, scanner.find(reply))?;
        Ok(secrets::mask(reply, &committed))
    }

    fn places(&self, record: &Record<'_>, seat: &Seat, scanner: &Scanner, reply: &[u8]) -> Result<Vec<FoundPlace>> {
        places::find(record, seat.index, reply, scanner)
    }

    fn refutations(
        &self,
        record: &Record<'_>,
        scanner: &Scanner,
        reply: &[u8],
    ) -> Result<BTreeMap<String, FoundPlace>> {
        places::refutations(record, reply, scanner)
    }

    fn prove(
        &self,
        record: &Record<'_>,
        scanner: &Scanner,
        turns: &[KeptTurn],
        keep: &dyn Fn(KeptTurn) -> Result<()>,
    ) -> Result<()> {
        let mut prover = Prover::new(record, scanner);
        for turn in turns {
            if let Some(proved) = prover.prove(turn)? {
                keep(proved)?;
            }
        }
        Ok(())
    }
}
