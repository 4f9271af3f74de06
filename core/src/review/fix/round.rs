//! One round of `fix`: each finding gets the reviewer's own fix, and then the fixer's tries.

use std::collections::BTreeMap;

use super::branch::Branch;
use super::edit::Edit;
use super::fixer::{Fixer, Job, MOST_TRIES, Proposed};
use super::keeping::{self, Rules};
use crate::api::{Event, Finding, FixEnding, FixGround, FixedFinding, ProofEnding, ProofGround, Spent, display};
use crate::base::refusal::{Code, Result};
use crate::base::text;
use crate::review::proofs::recheck::reproducing_tests;
use crate::review::proofs::tree::Tree;
use crate::review::subject::source::Source;
use crate::world::PROGRAM_MODE;

/// What lasts from one round to the next.
#[derive(Default)]
pub struct Progress {
    pub findings: Vec<FixedFinding>,
    pub spent: Spent,
    /// By finding, how often the fixer has been asked.
    tries: BTreeMap<String, usize>,
    /// Each fix that was kept, with its finding's id.
    kept: Vec<(String, Edit)>,
    /// Set when no further fix may be tried.
    pub ending: Option<FixEnding>,
}

impl Progress {
    pub fn fixed_paths(&self) -> impl Iterator<Item = &String> {
        self.kept.iter().flat_map(|(_, fix)| fix.0.keys())
    }
}

pub struct Round<'a, 'b> {
    pub rules: Rules<'a>,
    /// `None` if the review has no seat that is an agent CLI.
    pub fixer: Option<&'a Fixer<'a>>,
    pub review: &'a str,
    pub reviewed: Option<&'a Source<'a>>,
    pub branch: &'a mut Branch<'b>,
    /// The side branch's files.
    pub tree: Tree,
    pub progress: &'a mut Progress,
}

impl Round<'_, '_> {
    /// Gives whether the finding is fixed now.
    pub fn work_on(&mut self, finding: &Finding) -> Result<bool> {
        let earlier = self.progress.findings.iter().position(|known| known.id == finding.id);
        let mut outcome = match earlier {
            Some(place) => self.progress.findings.remove(place),
            None => FixedFinding {
                id: finding.id.clone(),
                title: finding.title.clone(),
                fixed: None,
                commit: None,
                is_open: true,
                notes: Vec::new(),
            },
        };
        if outcome.fixed.take().is_some() {
            outcome.notes.push("a fix was kept, and the next review still has the finding open".into());
        }
        let worked = self.try_all(finding, &mut outcome);
        let is_fixed = outcome.fixed.is_some();
        self.progress.findings.insert(earlier.unwrap_or(self.progress.findings.len()), outcome);
        worked.map(|()| is_fixed)
    }

    fn try_all(&mut self, finding: &Finding, outcome: &mut FixedFinding) -> Result<()> {
        let failing = self.rules.failing(finding, &self.tree)?;
        let earlier = self.branch.earlier_fix(self.review, &finding.id)?;
        // A test that passed at the last review has not closed it, so there is more to do.
        let passed_then =
            finding.proofs().all(|proof| proof.recheck.as_ref().is_some_and(|run| run.ending == ProofEnding::Passed));
        if earlier.is_some() || (finding.is_reproduced() && failing.is_none() && !passed_then) {
            outcome.fixed = Some(ground(finding));
            outcome.commit = earlier;
            self.say(finding, "is fixed already");
            return Ok(());
        }
        for fix in self.reviewers_fixes(finding, outcome)? {
            if self.offer(finding, &fix, "the reviewer", outcome)? {
                return Ok(());
            }
        }
        let Some(fixer) = self.fixer else {
            outcome.notes.push("there is no fixer; name one with --with".into());
            return Ok(());
        };
        let output = failing.map(|run| run.output).unwrap_or_default();
        while self.progress.ending.is_none() {
            let tries = self.progress.tries.entry(finding.id.clone()).or_default();
            if *tries == MOST_TRIES {
                break;
            }
            *tries += 1;
            let number = *tries;
            let tree = self.tests_of(finding)?.applied_to(&self.tree);
            let job = Job { finding, tree: &tree, notes: &outcome.notes, output: &output, number };
            match fixer.ask(&job, &mut self.progress.spent) {
                Err(refusal) if refusal.is(Code::LimitReached) => self.progress.ending = Some(FixEnding::OutOfBudget),
                Err(refusal) if refusal.is(Code::MalformedTurn) => {
                    self.refuse(finding, "the fixer", &refusal.message, outcome)
                }
                Err(refusal) => return Err(refusal.and_hint("The fixes so far are kept. To carry on: onrecord fix")),
                Ok(Proposed { edit: Err(why), model, .. }) => self.refuse(finding, &model, &why, outcome),
                Ok(Proposed { edit: Ok(fix), model, words }) if fix.0.is_empty() => {
                    // Asked the same again, it would only say the same.
                    self.progress.tries.insert(finding.id.clone(), MOST_TRIES);
                    self.refuse(finding, &model, &format!("it changes nothing, and says: {words}"), outcome);
                }
                Ok(Proposed { edit: Ok(fix), model, .. }) => {
                    if self.offer(finding, &fix, &model, outcome)? {
                        break;
                    }
                }
            }
        }
        Ok(())
    }

    /// Those that passed when the review ran them, merged with what has changed since. Each is offered once.
    fn reviewers_fixes(&self, finding: &Finding, outcome: &mut FixedFinding) -> Result<Vec<Edit>> {
        let Rules { world, root, .. } = self.rules;
        let mut fixes = Vec::new();
        for (test, proof) in reproducing_tests(finding).filter(|_| outcome.notes.is_empty()) {
            let has_passed =
                proof.runs.iter().any(|run| run.on == ProofGround::Fix && run.ending == ProofEnding::Passed);
            let Some(fix) = test.fix.as_ref().filter(|_| has_passed) else { continue };
            let original = |path: &str| {
                Ok(self
                    .reviewed
                    .map(|source| source.reviewed(path))
                    .transpose()?
                    .flatten()
                    .map(|text| text.to_string()))
            };
            match self.tree.clone().with_fix(world, root, fix, &test.files, &original)? {
                Ok(fixed) => fixes.push(Ok(Edit::between(world, root, &self.tree, &fixed)?)),
                Err(why) => fixes.push(Err(why)),
            }
        }
        for why in fixes.iter().filter_map(|fix| fix.as_ref().err()) {
            self.refuse(finding, "the reviewer", why, outcome);
        }
        Ok(fixes.into_iter().flatten().collect())
    }

    /// The files of its tests that the branch lacks. A test never replaces a file.
    fn tests_of(&self, finding: &Finding) -> Result<Edit> {
        let mut tests = Edit::default();
        for (path, text) in reproducing_tests(finding).flat_map(|(test, _)| &test.files) {
            if !self.tree.has(path) && !tests.0.contains_key(path) {
                tests.add(self.rules.world, self.rules.root, &self.tree, path, Some(text.clone()))?;
            }
            if let Some(file) = tests.0.get_mut(path).filter(|_| text.starts_with("#!")) {
                file.mode = PROGRAM_MODE;
            }
        }
        Ok(tests)
    }

    /// Commits a fix if the rules let it be kept.
    fn offer(&mut self, finding: &Finding, fix: &Edit, by: &str, outcome: &mut FixedFinding) -> Result<bool> {
        if let Some((id, _)) = self.progress.kept.iter().find(|(_, earlier)| fix.undoes(earlier)) {
            self.refuse(finding, by, &format!("it undoes the fix of {id}"), outcome);
            self.progress.ending = Some(FixEnding::Undone);
            return Ok(false);
        }
        let mut whole = self.tests_of(finding)?;
        whole.0.extend(fix.0.clone());
        if let Some(objection) = self.rules.objection(finding, &self.tree, fix, &whole)? {
            self.refuse(finding, by, &objection, outcome);
            return Ok(false);
        }
        let evidence = match ground(finding) {
            FixGround::Test => "The test that reproduced the fault passes with it.",
            FixGround::ModelsWord => "It has no test, and rests on that model's word.",
        };
        let body = format!("The fix is by {}.\n{evidence}", text::one_line(by));
        let commit = match self.branch.commit(&whole, &finding.title, &body, (self.review, &finding.id)) {
            Err(refusal) if refusal.is(Code::SecretFound) => {
                self.refuse(finding, by, &refusal.message, outcome);
                return Ok(false);
            }
            commit => commit?,
        };
        self.say(finding, &format!("is fixed by {by} in {}", display::short(&commit)));
        let tests = keeping::changed_tests(fix);
        if !tests.is_empty() {
            outcome
                .notes
                .push(format!("its fix changes a test of the project's, so read that: {}", text::some_of(&tests, 8)));
        }
        self.tree = whole.applied_to(&self.tree);
        for (path, text) in reproducing_tests(finding).flat_map(|(test, _)| &test.files) {
            if self.tree.text(self.rules.world, self.rules.root, path)?.as_ref() != Some(text) {
                outcome.notes.push(format!("its test is not in the commit, since another file is named {path}"));
            }
        }
        if self.rules.project_tests_fail(&self.tree)? {
            outcome.notes.push("the project's tests fail with it as they did without it, so they show less".into());
        }
        outcome.fixed = Some(ground(finding));
        outcome.commit = Some(commit);
        self.progress.kept.push((finding.id.clone(), fix.clone()));
        Ok(true)
    }

    fn refuse(&self, finding: &Finding, by: &str, why: &str, outcome: &mut FixedFinding) {
        let note = format!("a fix by {by} was not kept: {why}");
        self.say(finding, &note);
        outcome.notes.push(note);
    }

    fn say(&self, finding: &Finding, message: &str) {
        self.rules.world.report(&Event::Fixing { id: finding.id.clone(), message: message.into() });
    }
}

fn ground(finding: &Finding) -> FixGround {
    if finding.is_reproduced() { FixGround::Test } else { FixGround::ModelsWord }
}
