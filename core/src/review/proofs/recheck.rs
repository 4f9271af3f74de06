//! Runs the tests that reproduced a finding again: for `recheck`, and before the next review.

use super::bench::Bench;
use super::tree::Tree;
use crate::agents::confine;
use crate::agents::confine::Bounds;
use crate::agents::copy::Copy;
use crate::api::{
    Event, Finding, FindingProof, FindingStatus, ProofEnding, ProofTest, Recheck, RecheckRequest, Rechecked,
};
use crate::base::refusal::{Code, Doing, Result};
use crate::base::text::secrets::Scanner;
use crate::base::{paths, repository, text};
use crate::dialogue::history::archive;
use crate::dialogue::history::record::Record;
use crate::dialogue::rules::definition::Proofs;
use crate::findings::ranked;
use crate::findings::tracking::Inherited;
use crate::review::choice;
use crate::review::defaults::Defaults;
use crate::review::subject;
use crate::review::subject::change::range::Range;
use crate::review::subject::{Gathered, edits};
use crate::world::{PROGRAM_MODE, Repository, World};

/// `[prove]` as the default branch has it. Neither the working tree nor a record may say what a test can read.
pub fn settings(world: &dyn World, repository: &Repository) -> Result<Proofs> {
    let base = choice::base(world, repository, None)?;
    if world.commit_id(repository.home(), &base)?.is_none() {
        return Ok(Proofs::default());
    }
    Ok(Defaults::of_project(world, repository, Some(&Range::of(world, repository, &base, None)?))?.prove)
}

fn findings_of(world: &dyn World, dialogue: &str) -> Result<Vec<Finding>> {
    archive::open(world, dialogue, |source, place| Ok(ranked(Record::read(source, place)?.ledger.findings().findings)))
}

pub fn reproducing_tests(finding: &Finding) -> impl Iterator<Item = (&ProofTest, &FindingProof)> {
    finding.proofs().filter(|proof| proof.is_reproduced()).filter_map(|proof| Some((proof.test.as_ref()?, proof)))
}

pub fn recheck(world: &dyn World, request: &RecheckRequest) -> Result<Recheck> {
    let findings = findings_of(world, &request.dialogue)?;
    let repository = repository::current(world)?;
    let standing = findings.iter().filter(|finding| finding.status != FindingStatus::Dismissed);
    let tests =
        Vec::from_iter(standing.flat_map(|finding| reproducing_tests(finding).map(move |test| (finding, test))));
    let mut results = Vec::new();
    if !tests.is_empty() {
        let root = repository.worktree()?;
        confine::check(world, root, &[])?;
        let bench = Bench::new(world, root, working_tree(world, root)?, &settings(world, &repository)?.bounds)?;
        for (Finding { id, title, .. }, (test, proof)) in tests {
            world.report(&Event::Proving { title: text::excerpt(title, 100) });
            results.push(Rechecked {
                id: id.clone(),
                title: title.clone(),
                run: bench.recheck(&bench.tree, test, proof)?,
            });
        }
    }
    let untested = findings.iter().filter(|finding| finding.is_open() && !finding.is_reproduced());
    let not_run = untested.map(|finding| finding.id.clone()).collect();
    Ok(Recheck { ok: results.iter().all(|result| result.run.ending == ProofEnding::Passed), results, not_run })
}

/// With the untracked files that Git does not ignore, since a fix may bring a new one.
fn working_tree(world: &dyn World, root: &str) -> Result<Tree> {
    let copy = Copy::new(world, None);
    let scanner = Scanner::new(world, []);
    let dirty = world.dirty(root, &[]).doing("list uncommitted files")?;
    let is_installed =
        |path: &str| path.split('/').any(|part| confine::DEPENDENCIES.iter().any(|(_, names)| names.contains(&part)));
    let wanted =
        dirty.into_iter().filter(|file| file.tracked || (copy.admits(&file.path) && !is_installed(&file.path)));
    let mut overlay = edits::of_paths(world, root, wanted.map(|file| file.path).collect())?;
    for file in overlay.values_mut() {
        *file = file.take().map(|bytes| edits::masked(&scanner, bytes));
    }
    let is_program =
        |path: &&String| matches!(world.inspect(&paths::join(root, path)), Ok(Some(info)) if info.executable);
    let programs = Vec::from_iter(overlay.keys().filter(is_program).cloned());
    let mut tree = Tree::of_commit(world, root, world.commit_id(root, "HEAD")?.as_deref(), overlay)?;
    for path in &programs {
        if let Some(file) = tree.0.get_mut(path.as_str()) {
            std::rc::Rc::make_mut(file).mode = PROGRAM_MODE;
        }
    }
    Ok(tree)
}

/// Runs the tests of the findings that a new review takes over as open or fixed, and opens a fixed one unless it passes.
/// Without `bounds`, it only forgets their last runs.
pub fn inherited(
    world: &dyn World,
    git: &str,
    gathered: &mut Gathered,
    findings: &mut [Inherited],
    bounds: Option<&Bounds>,
) -> Result<()> {
    let mut due = Vec::from_iter(findings.iter_mut().map(|inherited| &mut inherited.finding));
    due.retain(|finding| {
        finding.is_reproduced() && matches!(finding.status, FindingStatus::Open | FindingStatus::Fixed)
    });
    for finding in &mut due {
        for proof in finding.proof.iter_mut().chain(&mut finding.further_proofs) {
            proof.recheck = None;
        }
    }
    let Some(bounds) = bounds.filter(|_| !due.is_empty()) else { return Ok(()) };
    match confine::check(world, git, &[]) {
        Err(refusal) if refusal.is(Code::NoConfinement) => {
            gathered
                .subject
                .warnings
                .push("the tests of the reproduced findings were not run again, for want of confinement".into());
            return Ok(());
        }
        outcome => outcome?,
    }
    let contents =
        gathered.subject.files.iter().filter_map(|file| gathered.contents.get(&file.path).cloned()).collect();
    let (overlay, mut lacking) =
        subject::copy::overlay(world, git, &gathered.subject, contents, &Scanner::new(world, []));
    let is_of_a_test = |path: &&String| {
        due.iter().flat_map(|finding| reproducing_tests(finding)).any(|(test, _)| test.files.contains_key(*path))
    };
    lacking
        .extend(gathered.untracked.iter().filter(|path| !is_of_a_test(path)).map(|path| format!("{path}: untracked")));
    let bench = Bench::new(world, git, Tree::of_subject(world, git, &gathered.subject, overlay)?, bounds)?;
    for finding in due {
        world.report(&Event::Proving { title: text::excerpt(&finding.title, 100) });
        for proof in finding.proof.iter_mut().chain(&mut finding.further_proofs) {
            proof.recheck = proof.test.as_ref().map(|test| bench.recheck(&bench.tree, test, proof)).transpose()?;
            if proof.recheck.as_ref().is_some_and(|run| run.ending != ProofEnding::Passed) {
                finding.status = FindingStatus::Open;
                let lacks = text::some_of(&std::mem::take(&mut lacking), 3);
                let warning = format!("the test of {} may fail only because its copy lacks {lacks}", finding.id);
                if !lacks.is_empty() {
                    gathered.subject.warnings.push(warning);
                }
            }
        }
    }
    Ok(())
}
