//! What a subject adds to a dialogue's turns. A dialogue knows its protocol, and nothing of what is reviewed or how.

use std::collections::BTreeMap;

use super::material::Material;
use super::prompt::Context;
use super::seat::Seat;
use crate::base::refusal::Result;
use crate::base::text::secrets::Scanner;
use crate::dialogue::history::journal::KeptTurn;
use crate::dialogue::history::record::Record;
use crate::dialogue::rules::evidence::FoundPlace;

/// `review` has the one implementation. For a dialogue with no subject, each method does next to nothing.
pub trait Staging {
    /// What a seat is given to read, besides earlier turns.
    fn material(&self, record: &Record<'_>, seat: &Seat, scanner: &Scanner) -> Result<Vec<Material>>;

    /// Writes the source that these transports work in. Gives a line on each file that it lacks.
    fn copy_source(
        &self,
        record: &Record<'_>,
        scanner: &Scanner,
        transports: &[&str],
        directory: &str,
    ) -> Result<Vec<String>>;

    /// `left_out` is what [`Self::copy_source`] gave.
    fn prompt(&self, context: &Context<'_>, left_out: &[String]) -> Result<String>;

    /// A reply, less any credential that it quotes from a commit.
    fn masked(&self, record: &Record<'_>, scanner: &Scanner, reply: &str) -> Result<String>;

    /// Where each report of a reply is in the source.
    fn places(&self, record: &Record<'_>, seat: &Seat, scanner: &Scanner, reply: &[u8]) -> Result<Vec<FoundPlace>>;

    /// Where the source has the code that a check quotes against each finding, by that finding's id.
    fn refutations(&self, record: &Record<'_>, scanner: &Scanner, reply: &[u8])
    -> Result<BTreeMap<String, FoundPlace>>;

    /// Runs the tests in these turns, and hands each turn that has new results to `keep`.
    fn prove(
        &self,
        record: &Record<'_>,
        scanner: &Scanner,
        turns: &[KeptTurn],
        keep: &dyn Fn(KeptTurn) -> Result<()>,
    ) -> Result<()>;
}
