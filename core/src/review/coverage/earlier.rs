//! When a review may add to what the last one showed, and what it then has to quote.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::hunks;
use crate::api::{Phase, ReviewedFile};
use crate::base::paths;
use crate::dialogue::rules::definition::coverage::Readers;
use crate::dialogue::rules::definition::{Actor, Subject};
use crate::dialogue::rules::ledger::{self, Ledger};
use crate::dialogue::rules::summary;
use crate::findings::verdicts;

/// The review that a new one follows.
pub struct Basis {
    pub name: String,
    pub ledger: Ledger,
    /// Its `change.diff`.
    pub diff: Vec<u8>,
    /// Whether it was made in this clone, or an allowed key has signed a decision on it.
    pub is_trusted: bool,
    /// The diff from its files to those of the new review.
    pub since: String,
    /// The paths that have changed in a way which that diff does not show.
    pub untold: BTreeSet<String>,
}

/// What the new review asks, and of whom.
pub struct Terms<'a> {
    pub actors: &'a [Actor],
    pub question: &'a str,
    pub purpose: &'a str,
    pub asks_for_proofs: bool,
    /// Whether full rounds were asked for.
    pub has_rounds: bool,
}

/// Whether two seats would judge alike. A deadline has no part in that.
pub fn is_same_seat(one: &Actor, other: &Actor) -> bool {
    let judging = |actor: &Actor| {
        let mut actor = actor.clone();
        actor.settings.remove("timeout_seconds");
        actor
    };
    judging(one) == judging(other)
}

impl Basis {
    /// It completes the sentence "It starts afresh, since ...".
    pub fn why_not_to_add_to(&self, now: &Subject, terms: &Terms<'_>) -> Option<String> {
        let name = &self.name;
        let definition = &self.ledger.definition;
        let Some((then, coverage)) = definition.subject.as_ref().zip(definition.coverage.as_ref()) else {
            return Some(format!("{name} does not record what its seats were shown"));
        };
        let has_same_seats = definition.actors.len() == terms.actors.len()
            && definition.actors.iter().zip(terms.actors).all(|(one, other)| is_same_seat(one, other));
        let asks_the_same = definition.question.as_deref() == Some(terms.question)
            && definition.schedule.first().is_some_and(|slot| slot.purpose == terms.purpose);
        let has_gaps = then.change.as_ref().is_none_or(|change| !coverage.gaps(change).is_empty());
        let is_in_change =
            |path: &String| now.change.iter().flat_map(|change| &change.files).any(|file| file.path == *path);
        let reason = if terms.has_rounds {
            "full rounds were asked for".into()
        } else if !self.is_trusted {
            format!("{name} was made in another clone, and no allowed key has signed it")
        } else if !has_same_seats {
            format!("the seats have changed since {name}")
        } else if !asks_the_same {
            format!("the question has changed since {name}")
        } else if rules_in_common(then, now) != rules_in_common(now, then) {
            format!("the project's rules have changed since {name}")
        } else if terms.asks_for_proofs && !definition.asks_for_proofs() {
            format!("{name} asked for no tests")
        } else if has_gaps || !self.is_complete() {
            format!("not every seat judged all its parts in {name}")
        } else if self.has_loose_ends() {
            format!("a seat of {name} objected to more than its findings say")
        } else if self.since.is_empty() && self.untold.is_empty() {
            format!("no file has changed since {name}")
        } else if !self.untold.iter().all(is_in_change) {
            format!("what has left the change since {name} cannot be shown on its own")
        } else {
            return None;
        };
        Some(reason)
    }

    fn is_complete(&self) -> bool {
        let ledger = &self.ledger;
        let mut of_parts = ledger.taken().map(|taken| &taken.view).filter(|turn| turn.duty.is_some());
        ledger.phase() != Phase::Open
            && ledger.state.absences.is_empty()
            && ledger.unjudged_parts().is_empty()
            && of_parts.all(|turn| turn.has_judged() && turn.actor_id == turn.scheduled_actor_id)
            && ledger.taken().all(|taken| taken.view.accepted_models.is_empty())
    }

    pub fn readers(&self) -> Readers {
        let none_yet = Readers { models: BTreeMap::new(), distinct_models: true, served: true, confined: true };
        let mut readers = self.ledger.definition.earlier_readers().cloned().unwrap_or(none_yet);
        readers.distinct_models &= summary::summarize(&self.ledger).distinct_models;
        for turn in self.ledger.taken().map(|taken| &taken.view) {
            readers.models.entry(turn.actor_id.clone()).or_default().insert(turn.model.clone());
            readers.served &= ledger::check_served(turn).is_ok();
            readers.confined &= turn.confinement.is_some() && turn.unconfined.is_none();
        }
        readers
    }

    /// Only findings are carried on. An objection that is no finding would be lost if its code were not shown again.
    fn has_loose_ends(&self) -> bool {
        let tally = self.ledger.findings();
        let turns = Vec::from_iter(self.ledger.taken().map(|taken| &taken.view));
        let is_groundless =
            |(seat, ids): (&String, &Vec<String>)| ids.is_empty() || verdicts::asks_without_grounds(&turns, seat);
        !tally.softened.is_empty() || tally.asking.iter().any(is_groundless)
    }

    /// What is new in each file's diff, by the file's place. A file that is not among them is new as a whole.
    pub fn news(&self, files: &[(&ReviewedFile, &[u8])]) -> BTreeMap<usize, Vec<Range<usize>>> {
        let subject = self.ledger.definition.subject.iter();
        let shown = subject.flat_map(|subject| subject.diffs(&self.diff)).filter(|(file, _)| file.shown);
        let shown = BTreeMap::from_iter(shown.map(|(file, diff)| (&file.path, diff)));
        let mut news = BTreeMap::new();
        for (number, (file, diff)) in
            files.iter().enumerate().filter(|(_, (file, _))| !self.untold.contains(&file.path))
        {
            if let Some(then) = shown.get(&file.path) {
                news.insert(number, if then == diff { Vec::new() } else { hunks::news(then, diff) });
            }
        }
        news
    }
}

/// The rule files of one subject that apply to a file which the other has too.
fn rules_in_common<'s>(own: &'s Subject, other: &Subject) -> BTreeMap<&'s String, &'s String> {
    let touched = |subject: &Subject| {
        BTreeSet::from_iter(subject.change.iter().flat_map(|change| &change.files).map(|file| file.path.clone()))
    };
    let shared = &touched(own) & &touched(other);
    let folders = BTreeSet::from_iter(shared.iter().flat_map(|path| paths::folders(path)).chain([""]));
    own.rules.iter().filter(|(path, _)| folders.contains(paths::folders(path).last().unwrap_or_default())).collect()
}
