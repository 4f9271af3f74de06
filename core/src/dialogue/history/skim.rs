//! Reads many records from their last commits alone, in a few batches. A replay starts Git once for each record.
//!
//! The files are checked against their digests, and the history is not, so this serves only figures that approve nothing.

use crate::base::limits;
use crate::base::refusal::{Doing, Result};
use crate::dialogue::rules::definition::Frozen;
use crate::dialogue::rules::layout::{DEFINITION, STATE};
use crate::dialogue::rules::ledger::Ledger;
use crate::dialogue::rules::state::{self, RulingRecord, State};
use crate::world::{Object, World};

/// A record with a larger file than this is left to a replay, so that a batch never holds much.
const LARGEST_FILE: u64 = limits::MIB / 8;

/// One for each commit. `None` where only a replay can tell, as when the commits' messages hold failed attempts.
pub fn ledgers(world: &dyn World, git: &str, commits: &[&str]) -> Result<Vec<Option<Ledger>>> {
    let read = |names: Vec<String>| {
        let objects = world.objects(git, &names, LARGEST_FILE).doing("read the records")?;
        let whole = |object: Option<Object>| Some(object.filter(|object| object.size <= LARGEST_FILE)?.bytes);
        Ok::<_, crate::Refusal>(Vec::from_iter(objects.into_iter().map(whole)))
    };
    let heads =
        read(commits.iter().flat_map(|commit| [DEFINITION, STATE].map(|file| format!("{commit}:{file}"))).collect())?;
    let begun = Vec::from_iter(heads.as_chunks().0.iter().map(begin));

    let mut names = Vec::new();
    for (commit, begun) in commits.iter().zip(&begun) {
        for turn in begun.iter().flat_map(|(_, state)| &state.completed_turns) {
            names.extend([&turn.artifact_file, &turn.evidence_file].map(|file| format!("{commit}:{file}")));
        }
    }
    let mut files = read(names)?.into_iter();
    let mut ledgers = Vec::new();
    for begun in begun {
        let count = begun.as_ref().map_or(0, |(_, state)| 2 * state.completed_turns.len());
        let own = Vec::from_iter(files.by_ref().take(count));
        ledgers.push(begun.and_then(|(ledger, state)| finish(ledger, state, &own)));
    }
    Ok(ledgers)
}

fn begin([definition, state]: &[Option<Vec<u8>>; 2]) -> Option<(Ledger, State)> {
    let state: State = state::parse(state.as_ref()?).ok()?;
    let frozen = Frozen::read(definition.as_ref()?).ok()?;
    let is_plain = state.result.as_ref()?.spent.failed_attempts == 0
        && state.absences.is_empty()
        && state.unread_replies.is_empty()
        && state.rulings.iter().all(|ruling| !ruling.after_decision);
    (is_plain && frozen.digest == state.definition_digest)
        .then(|| (Ledger::new(frozen, state.created_at.clone()), state))
}

/// `files` has each turn's text and then its evidence.
fn finish(mut ledger: Ledger, state: State, files: &[Option<Vec<u8>>]) -> Option<Ledger> {
    for (turn, [text, evidence]) in state.completed_turns.into_iter().zip(files.as_chunks().0) {
        let faults = ledger.push_turn(turn, text.as_ref()?, evidence.as_ref()?).ok()?;
        if !faults.is_empty() {
            return None;
        }
    }
    for ruling in state.rulings {
        // Checking a signature takes longer than all the rest, and no figure depends on it.
        ledger.push_ruling(RulingRecord { signature: None, ..ruling }).ok()?;
    }
    Some(ledger)
}
