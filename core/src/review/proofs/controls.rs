//! The runs that make a proof: twice on the change, then on a control, and then on that control with its code made unloadable.

use std::collections::BTreeMap;

use super::bench::{Bench, not_started};
use super::tree::Tree;
use crate::api::{FileRole, ProofEnding, ProofGround, ProofRun, ProofTest};
use crate::base::paths;
use crate::base::refusal::Result;
use crate::dialogue::rules::definition::Subject;

/// A test runner cannot start with one of these unloadable, whatever its test does.
const SETTINGS: [&str; 8] = [".cfg", ".ini", ".json", ".mod", ".toml", ".yaml", ".yml", "conftest.py"];

/// `file` is where the finding is.
pub fn prove(
    bench: &Bench<'_>,
    test: &ProofTest,
    subject: Option<&Subject>,
    file: Option<&str>,
) -> Result<Vec<ProofRun>> {
    if let Some(path) = test.files.keys().find(|path| bench.tree.has(path)) {
        let why = format!("{path} would replace a file of the project; a test brings only new files");
        return Ok(vec![not_started(ProofGround::Change, why)]);
    }
    let change = bench.variant(&bench.tree.clone().with_files(&test.files));
    let mut runs = Vec::new();
    for is_first in [true, false] {
        runs.push(bench.test(ProofGround::Change, &change, test, None, is_first)?);
        if runs.iter().any(|run| run.ending != ProofEnding::Failed) {
            return Ok(runs);
        }
    }
    if let Some(fix) = &test.fix {
        match bench.tree.clone().with_fix(bench.world, &bench.git, fix, &test.files, &|_| Ok(None))? {
            Ok(fixed) => {
                let touched = Vec::from_iter(fixed.differences(&bench.tree).map(|(path, _)| path.to_owned()));
                control(bench, ProofGround::Fix, fixed, test, &touched, &mut runs)?;
            }
            Err(why) => runs.push(not_started(ProofGround::Fix, why)),
        }
    }
    let has_control = runs.iter().any(|run| run.on == ProofGround::Fix && run.ending == ProofEnding::Passed);
    if let Some(subject) = subject.filter(|subject| !has_control && subject.base_commit.is_some()) {
        match why_base_is_no_control(bench, subject) {
            Some(why) => runs.push(not_started(ProofGround::Base, why)),
            None => {
                let base = Tree::of_commit(bench.world, &bench.git, subject.base_commit.as_deref(), BTreeMap::new())?;
                control(bench, ProofGround::Base, base, test, &changed_code(subject, file), &mut runs)?;
            }
        }
    }
    Ok(runs)
}

/// `code` has the files that the test must load, if it is a test of the change.
fn control(
    bench: &Bench<'_>,
    on: ProofGround,
    tree: Tree,
    test: &ProofTest,
    code: &[String],
    runs: &mut Vec<ProofRun>,
) -> Result<()> {
    let tree = tree.with_files(&test.files);
    let run = bench.test(on, &bench.variant(&tree), test, runs.first(), true)?;
    let passes = run.ending == ProofEnding::Passed;
    runs.push(run);
    if passes {
        let unloadable = bench.variant(&tree.with_unloadable(bench.world, &bench.git, code)?);
        runs.push(bench.test(ProofGround::Unloadable, &unloadable, test, None, true)?);
    }
    Ok(())
}

/// A test could fail on the change only because its copy lacks part of that.
fn why_base_is_no_control(bench: &Bench<'_>, subject: &Subject) -> Option<String> {
    let mut changed = subject.change.iter().flat_map(|change| &change.files).filter(|file| file.after.is_some());
    let pointers = bench.pointers.borrow();
    let lacking =
        changed.find(|file| !bench.tree.0.contains_key(file.path.as_str()) || pointers.contains(&file.path))?;
    Some(format!("the test's copy lacks {} of the change, so the base is no control", lacking.path))
}

/// By their paths in the base.
fn changed_code(subject: &Subject, own: Option<&str>) -> Vec<String> {
    let files = Vec::from_iter(subject.change.iter().flat_map(|change| &change.files));
    let is_setting = |path: &str| SETTINGS.iter().any(|end| paths::name(path).ends_with(end));
    let mut code = files.clone();
    code.retain(|file| Some(file.path.as_str()) == own || (file.kind == FileRole::Source && !is_setting(&file.path)));
    let chosen = if code.is_empty() { files } else { code };
    chosen.into_iter().map(|file| file.old_path.clone().unwrap_or_else(|| file.path.clone())).collect()
}
