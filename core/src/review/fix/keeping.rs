//! Whether a fix is kept. Tests decide that, and no model's opinion.

use super::edit::Edit;
use crate::api::{Finding, FindingStatus, ProofEnding, ProofRun, display};
use crate::base::refusal::Result;
use crate::base::{paths, text};
use crate::review::coverage::packing::is_test;
use crate::review::proofs::bench::Bench;
use crate::review::proofs::guarded::Guarded;
use crate::review::proofs::recheck::reproducing_tests;
use crate::review::proofs::tally;
use crate::review::proofs::tree::Tree;
use crate::review::subject::filters;
use crate::world::{LINK_MODE, World};

const MOST_FILES: usize = 8;
const MOST_LINES: usize = 200;

pub struct Rules<'a> {
    pub world: &'a dyn World,
    pub root: &'a str,
    pub guarded: &'a Guarded<'a>,
    /// `None` if there is no test to run.
    pub bench: Option<&'a Bench<'a>>,
    /// `[prove] test`.
    pub project_tests: Option<&'a str>,
    /// All of the review's.
    pub findings: &'a [Finding],
}

impl Rules<'_> {
    /// The first of a finding's tests that does not pass on this tree.
    pub fn failing(&self, finding: &Finding, tree: &Tree) -> Result<Option<ProofRun>> {
        for (bench, (test, proof)) in self.bench.into_iter().cycle().zip(reproducing_tests(finding)) {
            let run = bench.recheck(tree, test, proof)?;
            if run.ending != ProofEnding::Passed {
                return Ok(Some(run));
            }
        }
        Ok(None)
    }

    /// Why a fix is not kept. `whole` is the same with the finding's tests, as it would be committed on `tree`.
    pub fn objection(&self, finding: &Finding, tree: &Tree, fix: &Edit, whole: &Edit) -> Result<Option<String>> {
        if let Some(objection) = self.of_its_files(tree, fix, whole)? {
            return Ok(Some(objection));
        }
        let after = whole.applied_to(tree);
        if let Some(run) = self.failing(finding, &after)? {
            return Ok(Some(format!("its test does not pass: {}", last_words(&run))));
        }
        let others =
            self.findings.iter().filter(|other| other.id != finding.id && other.status != FindingStatus::Dismissed);
        for other in others {
            if self.failing(other, &after)?.is_some() && self.failing(other, tree)?.is_none() {
                return Ok(Some(format!("it breaks the test of {}", other.id)));
            }
        }
        self.of_project_tests(tree, &after)
    }

    fn of_its_files(&self, tree: &Tree, fix: &Edit, whole: &Edit) -> Result<Option<String>> {
        let frozen = self.findings.iter().flat_map(reproducing_tests).flat_map(|(test, _)| test.files.keys());
        if let Some(path) = frozen.into_iter().find(|path| fix.0.contains_key(*path)) {
            return Ok(Some(format!("it touches {path}, which is a finding's test")));
        }
        if fix.0.is_empty() {
            return Ok(Some("it changes nothing".into()));
        }
        if fix.0.len() > MOST_FILES || fix.changed_lines() > MOST_LINES {
            let size = [text::count(fix.changed_lines(), "line"), text::count(fix.0.len(), "file")].join(" in ");
            return Ok(Some(format!("it changes {size}, and the limit is {MOST_LINES} in {MOST_FILES}")));
        }
        let paths = Vec::from_iter(whole.0.keys().cloned());
        // A commit stores these bytes as they are, so a file that git-crypt should encrypt would be stored in plain.
        if let Some((path, reason)) = filters::reasons(self.world, self.root, &[None], &paths)?.pop_first() {
            return Ok(Some(format!("it changes {path}, and {reason}")));
        }
        for (path, file) in &whole.0 {
            let is_in_git =
                || Ok::<_, crate::Refusal>(self.world.object(self.root, &format!("HEAD:{path}"), 0)?.is_some());
            let is_nested = paths::folders(path)
                .any(|folder| self.world.exists(&format!("{}/{folder}/.git", self.root)) != Ok(false));
            if file.mode == LINK_MODE || is_nested || (file.before.is_none() && (tree.has(path) || is_in_git()?)) {
                return Ok(Some(format!("{path} is no text file of the project, or another file is in its way")));
            }
            if let Some(objection) = self.guarded.objection(path)? {
                return Ok(Some(format!("{path} {objection}")));
            }
        }
        Ok(None)
    }

    pub fn project_tests_fail(&self, tree: &Tree) -> Result<bool> {
        let Some((bench, command)) = self.bench.zip(self.project_tests) else { return Ok(false) };
        Ok(bench.command(tree, command)?.run.ending != ProofEnding::Passed)
    }

    fn of_project_tests(&self, before: &Tree, after: &Tree) -> Result<Option<String>> {
        let Some((bench, command)) = self.bench.zip(self.project_tests) else { return Ok(None) };
        let then = bench.command(before, command)?;
        let now = bench.command(after, command)?;
        if now.run.ending == ProofEnding::Passed {
            return Ok(None);
        }
        let failing = tally::failures(&now.output);
        let broken = Vec::from_iter(failing.difference(&tally::failures(&then.output)).copied());
        Ok(match (then.run.ending, now.run.ending) {
            _ if !broken.is_empty() => Some(format!("it breaks the project's tests: {}", text::some_of(&broken, 5))),
            (ProofEnding::Passed, _) => Some(format!("it breaks the project's tests: {}", last_words(&now.run))),
            _ if tally::stopped_early(command, &now.output) => Some(format!(
                "the project's tests stop at a failure that was there before, so the rest were not run: {}",
                last_words(&now.run)
            )),
            (ProofEnding::Failed, ProofEnding::Failed) if !failing.is_empty() => None,
            _ => Some(format!(
                "the project's tests pass neither with nor without it, and do not say which fail: {}",
                last_words(&now.run)
            )),
        })
    }
}

/// The project's own tests that a fix changes. They then show less than they seem to.
pub fn changed_tests(fix: &Edit) -> Vec<&String> {
    fix.0.iter().filter(|(path, file)| file.before.is_some() && is_test(path)).map(|(path, _)| path).collect()
}

fn last_words(run: &ProofRun) -> String {
    match run.output.lines().last().filter(|_| run.ending == ProofEnding::Failed) {
        Some(line) => text::excerpt(line, 200),
        None => display::run(run),
    }
}
