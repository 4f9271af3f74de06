//! Finds the cases: bugs that a fix's own test confirms, and changes that no later fix has touched.

use std::collections::BTreeSet;

use super::blame::{Blamer, Suspect};
use super::history::{Candidate, History, MOST_FILES};
use super::runs::{Failures, Runner};
use super::trees::FixTrees;
use crate::api::{CaseKind, Event, display};
use crate::base::refusal::Result;
use crate::review::proofs::tree::Tree;
use crate::world::World;

/// Each takes two runs of the tests.
const MOST_TRIED: usize = 4;

#[derive(Clone)]
pub struct Bug {
    pub fix: Candidate,
    pub kind: CaseKind,
    pub introduced: String,
}

pub struct Miner<'a, 'r> {
    world: &'a dyn World,
    git: &'a str,
    history: &'a History,
    blamer: Blamer<'a>,
    runner: &'a mut Runner<'r>,
}

/// What the tests say of a fix.
enum Finding {
    BroughtBy(String),
    /// It seems to be a fix, and no old commit could be shown to have brought its bug. This one is blame's guess.
    Unconfirmed(String),
    NoBug,
}

impl<'a, 'r> Miner<'a, 'r> {
    pub fn new(world: &'a dyn World, git: &'a str, history: &'a History, runner: &'a mut Runner<'r>) -> Self {
        Self { world, git, history, blamer: Blamer::new(world, git, history), runner }
    }

    /// Newest fix first. A fix is taken out of today's tree only where the old commits give too few.
    pub fn bugs(&mut self, most: usize) -> Result<Vec<Bug>> {
        let mut fixes = Vec::from_iter(self.history.candidates.iter().filter(|one| one.may_have_a_test()));
        fixes.sort_by_key(|fix| !fix.calls_itself_a_fix);
        let mut bugs = Vec::<Bug>::new();
        let mut unconfirmed = Vec::new();
        for (number, fix) in (1..).zip(&fixes) {
            if bugs.len() == most {
                break;
            }
            self.say(fix, &format!("running its tests ({number} of at most {})", fixes.len()));
            match self.examine(fix)? {
                // One commit with two bugs would be reviewed twice, and count for two.
                Finding::BroughtBy(introduced) if bugs.iter().any(|bug| bug.introduced == introduced) => {}
                Finding::BroughtBy(introduced) => {
                    self.say(fix, &format!("it fixes {}", display::short(&introduced)));
                    bugs.push(Bug { fix: (*fix).clone(), kind: CaseKind::Introduced, introduced });
                }
                Finding::Unconfirmed(guess) => unconfirmed.push((*fix, guess)),
                Finding::NoBug => {}
            }
        }
        for (fix, introduced) in unconfirmed {
            if bugs.len() < most && self.can_be_restored(fix)? {
                self.say(fix, "its test fails once it is taken out of today's tree");
                bugs.push(Bug { fix: fix.clone(), kind: CaseKind::Restored, introduced });
            }
        }
        bugs.sort_by_key(|bug| bug.fix.index);
        Ok(bugs)
    }

    fn say(&self, fix: &Candidate, words: &str) {
        self.world.report(&Event::Trying { message: format!("{}: {words}", display::short(&fix.id)) });
    }

    fn examine(&mut self, fix: &Candidate) -> Result<Finding> {
        let suspects = self.blamer.suspects(fix)?;
        let Some(latest) = suspects.first() else { return Ok(Finding::NoBug) };
        // A new feature's test also fails before it. So without the word, only a regression shows that it is a fix.
        let otherwise =
            if fix.calls_itself_a_fix { Finding::Unconfirmed(latest.revision.id.clone()) } else { Finding::NoBug };
        let trees = FixTrees::read(self.world, self.git, fix)?;
        let tested = trees.with_tests_of(&trees.after, &trees.before)?;
        if tested.differences(&trees.before).next().is_none() {
            return Ok(Finding::NoBug);
        }
        let Some(before) = self.runner.failures(&tested, &fix.tests)? else { return Ok(otherwise) };
        if before.is_empty() {
            return Ok(Finding::NoBug);
        }
        let Some(after) = self.runner.failures(&trees.after, &fix.tests)? else { return Ok(otherwise) };
        let mended = before.mended_in(&after);
        if mended.is_empty() {
            return Ok(otherwise);
        }
        for suspect in suspects.iter().take(if fix.calls_itself_a_fix { MOST_TRIED } else { 1 }) {
            let tree = trees.at(&suspect.revision.id)?;
            let failing = self.failing(&trees, &tree)?.unwrap_or_default().among(&mended);
            if failing.is_empty() {
                break;
            }
            // If some of the fix's lines are older still, the fault may be in those.
            let is_oldest = suspects.last().is_some_and(|oldest| oldest.revision.id == suspect.revision.id);
            let suspect = &Suspect { revision: suspect.revision, wrote_them: suspect.wrote_them && is_oldest };
            if suspect.revision.changes.len() <= MOST_FILES && self.has_brought(&trees, suspect, &tree, &failing)? {
                return Ok(Finding::BroughtBy(suspect.revision.id.clone()));
            }
        }
        Ok(otherwise)
    }

    /// What fails of the fix's tests on another tree.
    fn failing(&mut self, trees: &FixTrees<'_>, tree: &Tree) -> Result<Option<Failures>> {
        self.runner.failures(&trees.with_tests_of(&trees.after, tree)?, &trees.fix.tests)
    }

    /// Whether a test that is `failing` passes on this tree.
    fn passes_on(&mut self, trees: &FixTrees<'_>, tree: Option<Tree>, failing: &Failures) -> Result<bool> {
        let Some(tree) = tree else { return Ok(false) };
        Ok(self.failing(trees, &tree)?.is_some_and(|there| !failing.mended_in(&there).is_empty()))
    }

    /// Either a test passed just before the suspect, or the suspect wrote the faulty code, which the fix mends there and
    /// not earlier. `tree` is the suspect's.
    fn has_brought(
        &mut self,
        trees: &FixTrees<'_>,
        suspect: &Suspect<'_>,
        tree: &Tree,
        failing: &Failures,
    ) -> Result<bool> {
        let Some(parent) = suspect.revision.parents.first() else { return Ok(false) };
        let parent = trees.at(parent)?;
        if self.passes_on(trees, Some(parent.clone()), failing)? {
            return Ok(true);
        }
        Ok(suspect.wrote_them
            && trees.fix.calls_itself_a_fix
            && !trees.had_the_faulty_lines(&parent, suspect.revision)?
            && self.passes_on(trees, trees.mended(tree)?, failing)?
            && !self.passes_on(trees, trees.mended(&parent)?, failing)?)
    }

    fn can_be_restored(&mut self, fix: &Candidate) -> Result<bool> {
        let trees = FixTrees::read(self.world, self.git, fix)?;
        let today = self.runner.bench.tree.clone();
        let Some(faulty) = trees.unmended(&today)? else { return Ok(false) };
        let Some(without) = self.runner.failures(&trees.with_tests_of(&today, &faulty)?, &fix.tests)? else {
            return Ok(false);
        };
        Ok(self.runner.failures(&today, &fix.tests)?.is_some_and(|with| !without.mended_in(&with).is_empty()))
    }

    /// Spread evenly over the history. None is a fix itself, or a suspect of any fix, with a test or without.
    pub fn quiet_changes(&mut self, bugs: &[Bug], most: usize) -> Result<Vec<Candidate>> {
        let is_fix = |one: &Candidate| one.calls_itself_a_fix || bugs.iter().any(|bug| bug.fix.id == one.id);
        let mut touched = BTreeSet::new();
        for fix in self.history.candidates.iter().filter(|one| is_fix(one)).chain(&self.history.wide_fixes) {
            touched.extend(self.blamer.suspects(fix)?.into_iter().map(|suspect| &suspect.revision.id));
        }
        let is_quiet = |one: &&Candidate| {
            let files = one.source.len() + one.tests.len() + one.others.len();
            !is_fix(one) && !touched.contains(&one.id) && files <= MOST_FILES
        };
        let quiet = Vec::from_iter(self.history.candidates.iter().filter(is_quiet));
        let count = most.min(quiet.len());
        Ok((0..count)
            .filter_map(|number| quiet.get((2 * number + 1) * quiet.len() / (2 * count)))
            .copied()
            .cloned()
            .collect())
    }
}
