//! Which parts of a record were made in this clone. Whoever can push can write any name in a record, so it cannot say.
//!
//! The notes are digests of content, one a line, so they survive a renamed branch and a rebased folder.

use std::collections::BTreeSet;

use super::place::Place;
use crate::base::refusal::Result;
use crate::base::{limits, paths};
use crate::dialogue::rules::layout;
use crate::dialogue::rules::ledger::Ledger;
use crate::findings::state::Edition;
use crate::world::{World, WriteMode};

/// What Git's reflog says of each update that onrecord made.
const REFLOG_MESSAGE: &str = "\tonrecord";

#[derive(Clone, Default)]
pub struct MadeHere(BTreeSet<String>);

fn path(place: &Place, ledger: &Ledger) -> String {
    paths::join(&place.repository.common, &format!("onrecord/made-here/{}", ledger.digest))
}

/// The definition and each turn.
fn review_digests(ledger: &Ledger) -> impl Iterator<Item = &String> {
    [&ledger.digest].into_iter().chain(ledger.state.completed_turns.iter().map(|turn| &turn.evidence_sha256))
}

fn digests(ledger: &Ledger) -> BTreeSet<&String> {
    review_digests(ledger).chain(ledger.ruled.iter().map(|ruled| &ruled.digest)).collect()
}

/// Notes what `next` has beyond `before`. It comes before the commit, so that no crash leaves a ruling disowned.
pub fn note(world: &dyn World, place: &Place, before: Option<&Ledger>, next: &Ledger) -> Result<()> {
    let known = before.map(digests).unwrap_or_default();
    let new = String::from_iter(digests(next).difference(&known).map(|digest| format!("{digest}\n")));
    if new.is_empty() || !next.definition.has_review_rules() {
        return Ok(());
    }
    let path = path(place, next);
    let mut notes = world.read_if_present(&path, limits::MIB)?.unwrap_or_default();
    notes.extend(new.bytes());
    world.put(&path, &notes, WriteMode::Replace)
}

impl MadeHere {
    pub fn of(world: &dyn World, place: &Place, ledger: &Ledger) -> Result<Self> {
        if place.is_record_file() {
            return Ok(Self::default());
        }
        let notes = world.read_if_present(&path(place, ledger), limits::MIB)?.unwrap_or_default();
        let mut made = Self(String::from_utf8_lossy(&notes).lines().map(String::from).collect());
        if ledger.definition.edition() == Some(Edition::Second) {
            made.add_from_reflog(world, place, ledger);
        }
        Ok(made)
    }

    /// A record of the second edition has no notes. Git's reflog tells the same, for as long as Git keeps it.
    fn add_from_reflog(&mut self, world: &dyn World, place: &Place, ledger: &Ledger) {
        let log = match place.branch() {
            Some(branch) => paths::join(&place.repository.common, &format!("logs/refs/heads/{branch}")),
            None => paths::join(&place.repository.directory, "logs/HEAD"),
        };
        let log = world.read(&log, limits::SUBJECT, false).unwrap_or_default();
        let log = String::from_utf8_lossy(&log);
        let own_lines = log.lines().filter(|line| line.ends_with(REFLOG_MESSAGE));
        let commits = BTreeSet::from_iter(own_lines.filter_map(|line| line.split(' ').nth(1)));
        let is_own = |commit: Option<&String>| commit.is_some_and(|commit| commits.contains(commit.as_str()));
        // The turns of a blind group are one update, which names only the last.
        let last_turn = ledger.taken().next_back().and_then(|taken| taken.view.commit.as_ref());
        if is_own(ledger.init_commit.as_ref()) && is_own(last_turn) {
            self.0.extend(review_digests(ledger).cloned());
        }
        for (file, ruled) in (1..).map(layout::ruling).zip(&ledger.ruled) {
            if is_own(ledger.commits.iter().find(|(_, files)| files.contains(&file)).map(|(commit, _)| commit)) {
                self.0.insert(ruled.digest.clone());
            }
        }
    }

    /// Whether the review was begun here, and each of its turns was taken here.
    pub fn has_review(&self, ledger: &Ledger) -> bool {
        review_digests(ledger).all(|digest| self.0.contains(digest))
    }

    pub fn has_ruling(&self, digest: &str) -> bool {
        self.0.contains(digest)
    }
}
