//! `apply`: puts a reviewer's test and fix into the working tree.

use super::recheck;
use crate::agents::copy::{Copy, LARGEST_FILE};
use crate::api::{Applied, ApplyRequest, ProofEnding, ProofGround, ProofTest, display};
use crate::base::refusal::{Code, Refusal, Result};
use crate::base::{paths, repository, unified};
use crate::dialogue::steps::ruling;
use crate::world::{FileKind, World, WriteMode};

/// Each file's new content; `None` to delete it.
type Writes = Vec<(String, Option<String>)>;

pub fn apply(world: &dyn World, request: &ApplyRequest) -> Result<Applied> {
    let id = ruling::read_ids(std::slice::from_ref(&request.id))?.join(",");
    let finding = recheck::findings_of(world, &request.dialogue)?.into_iter().find(|finding| finding.id == id);
    let finding = finding.ok_or_else(|| Code::BadRequest.refuse(format!("this review has no finding {id}")))?;
    let Some((test, proof)) = finding.proof.and_then(|proof| Some((proof.test.clone()?, proof))) else {
        return Err(Code::NotFound
            .refuse(format!("{id} came with no test"))
            .hint("Reviewers are asked for tests by onrecord review --prove, and may still give none."));
    };
    let mut warnings =
        Vec::from_iter((!proof.is_reproduced()).then(|| format!("{id} is {}: {}", proof.result, proof.reason)));
    warnings.extend(finding.further_proofs.iter().map(|other| {
        format!("a test by {} reproduced it too, which recheck also runs and the export shows", other.by)
    }));
    let tried = proof.runs.iter().find(|run| run.on == ProofGround::Fix);
    let failed = tried.filter(|run| run.ending != ProofEnding::Passed);
    warnings.extend(failed.map(|run| format!("the fix is left out, since {}", display::run(run))));
    if test.fix.is_some() && tried.is_none() {
        warnings.push("the fix has never been run".into());
    }
    let repository = repository::current(world)?;
    let checkout = Checkout { world, root: repository.worktree()? };
    let writes = match checkout.plan(&ProofTest { fix: test.fix.filter(|_| failed.is_none()), ..test }) {
        // To look at a test must always be possible.
        Err(refusal) if request.dry_run => {
            warnings.push(format!("it could not be applied: {refusal}"));
            Writes::new()
        }
        Err(refusal) if !proof.is_reproduced() => return Err(refusal.and_hint(warnings.join("\n"))),
        planned => planned.map_err(|refusal| {
            refusal.and_hint("If the fault is fixed already, --dry-run prints its test for you to keep.")
        })?,
    };
    if !request.dry_run {
        writes.iter().try_for_each(|(path, text)| checkout.write(path, text.as_deref()))?;
    }
    Ok(Applied { dry_run: request.dry_run, proof, files: writes.into_iter().map(|(path, _)| path).collect(), warnings })
}

struct Checkout<'a> {
    world: &'a dyn World,
    root: &'a str,
}

fn conflict(message: String) -> Refusal {
    Code::Conflict.refuse(message).hint("Nothing was written. To see the test and the fix, add: --dry-run")
}

impl Checkout<'_> {
    fn plan(&self, test: &ProofTest) -> Result<Writes> {
        let mut writes = Writes::new();
        for (path, text) in &test.files {
            match self.read(path)? {
                None => writes.push((path.clone(), Some(text.clone()))),
                Some(present) if present == *text => {}
                Some(_) => return Err(conflict(format!("{path} is there already, with other content"))),
            }
        }
        let patches = test
            .fix
            .as_deref()
            .map(|fix| unified::parse_fix(fix, |path| test.files.contains_key(path)))
            .transpose()
            .map_err(|problem| conflict(format!("the fix cannot be read: {problem}")))?;
        for patch in patches.unwrap_or_default() {
            let planned = writes.iter().position(|(path, _)| *path == patch.path).map(|place| writes.remove(place).1);
            let before = planned.map_or_else(|| self.read(&patch.path), Ok)?;
            if patch.is_in(before.as_deref()) {
                continue;
            }
            // What it replaces must be there word for word, so no edit of the user's is lost.
            let after = patch
                .apply(before.as_deref())
                .map_err(|problem| conflict(format!("the fix does not apply: {problem}")))?;
            writes.push((patch.path, after));
        }
        Ok(writes)
    }

    /// Refuses a path that is not plainly one of the project's own.
    fn read(&self, path: &str) -> Result<Option<String>> {
        let world = self.world;
        let absolute = paths::join(self.root, path);
        let is_link = world.kind_of(&absolute)? == Some(FileKind::Link);
        let is_nested = |folder| world.exists(&format!("{}/{folder}/.git", self.root)) != Ok(false);
        if !paths::is_contained(path)
            || is_link
            || world.real_path(&absolute)? != absolute
            || paths::folders(path).any(is_nested)
        {
            return Err(conflict(format!("{path} is a link, is behind one, or lies outside the repository")));
        }
        let is_installed = |part: &str| ["node_modules", ".venv", "venv"].contains(&part);
        if !Copy::new(world, None).admits(path) || path.split('/').any(is_installed) {
            return Err(conflict(format!(
                "{path} is a setting that an agent would obey, or part of an installed dependency"
            )));
        }
        if let Some(folder) = paths::folders(path)
            .find(|folder| world.kind_of(&paths::join(self.root, folder)) == Ok(Some(FileKind::File)))
        {
            return Err(conflict(format!("the file {folder} is in the way of {path}")));
        }
        let bytes = world.read_if_present(&absolute, LARGEST_FILE)?;
        bytes.map(|bytes| String::from_utf8(bytes).map_err(|_| conflict(format!("{path} is not UTF-8")))).transpose()
    }

    fn write(&self, path: &str, text: Option<&str>) -> Result<()> {
        let world = self.world;
        let absolute = paths::join(self.root, path);
        match text {
            Some(text) if text.starts_with("#!") && !world.exists(&absolute)? => {
                world.put(&absolute, text.as_bytes(), WriteMode::Program)
            }
            Some(text) => world.put(&absolute, text.as_bytes(), WriteMode::Replace),
            None => world.delete(&absolute),
        }
    }
}
