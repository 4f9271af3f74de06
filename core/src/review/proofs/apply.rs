//! `apply`: puts a reviewer's test and fix into the working tree.

use super::guarded::Guarded;
use crate::agents::copy::{Copy, LARGEST_FILE};
use crate::api::{Applied, ApplyRequest, Finding, FindingProof, ProofEnding, ProofGround, ProofTest, display};
use crate::base::refusal::{Code, Doing, Refusal, Result};
use crate::base::text::secrets::Scanner;
use crate::base::{paths, repository, text, unified};
use crate::dialogue::history::archive;
use crate::dialogue::history::record::Record;
use crate::dialogue::steps::ruling;
use crate::review::subject::source::Source;
use crate::world::{FileKind, Repository, World, WriteMode};

/// Each file's new content; `None` to delete it.
type Writes = Vec<(String, Option<String>)>;

/// One finding's test, with the fix unless that is known to fail.
struct Chosen {
    proof: FindingProof,
    test: ProofTest,
}

pub fn apply(world: &dyn World, request: &ApplyRequest) -> Result<Applied> {
    let ids = ruling::read_ids(std::slice::from_ref(&request.id))?;
    archive::open(world, &request.dialogue, |source, place| {
        let record = Record::read(source, place)?;
        let findings = record.ledger.findings().findings;
        let mut warnings = Vec::new();
        let chosen = ids.iter().map(|id| choose(&findings, id, &mut warnings)).collect::<Result<Vec<_>>>()?;
        let scanner = Scanner::new(world, []);
        let reviewed = Source::of_record(&record, &scanner);
        let repository = repository::current(world)?;
        let guarded = Guarded::of(world, &repository)?;
        let root = repository.worktree()?;
        let checkout = Checkout { world, root, guarded, allowed: &request.allow, reviewed: reviewed.as_ref() };
        let writes = match checkout.plan(&chosen) {
            // To look at a test must always be possible.
            Err(refusal) if request.dry_run => {
                warnings.push(format!("it could not be applied: {refusal}"));
                Writes::new()
            }
            Err(refusal) if refusal.is(Code::Forbidden) => return Err(refusal),
            Err(refusal) if chosen.iter().any(|one| !one.proof.is_reproduced()) => {
                return Err(refusal.and_hint(warnings.join("\n")));
            }
            planned => planned.map_err(|refusal| {
                refusal.and_hint("If the fault is fixed already, --dry-run prints its test for you to keep.")
            })?,
        };
        if !request.dry_run {
            checkout.write_all(&repository, &writes)?;
            warnings.extend(checkout.make_known(&writes).err().map(|refusal| refusal.message));
        }
        let mut proofs = chosen.into_iter().map(|one| one.proof);
        let files = writes.into_iter().map(|(path, _)| path).collect();
        Ok(Applied {
            dry_run: request.dry_run,
            proof: proofs.next().unwrap_or_default(),
            further: proofs.collect(),
            files,
            warnings,
        })
    })
}

fn choose(findings: &[Finding], id: &str, warnings: &mut Vec<String>) -> Result<Chosen> {
    let finding = findings.iter().find(|finding| finding.id == id);
    let finding = finding.ok_or_else(|| Code::BadRequest.refuse(format!("this review has no finding {id}")))?;
    let Some((test, proof)) = finding.proof.clone().and_then(|proof| Some((proof.test.clone()?, proof))) else {
        return Err(Code::NotFound
            .refuse(format!("{id} came with no test"))
            .hint("Reviewers are asked for tests by onrecord review --prove, and may still give none."));
    };
    warnings.extend((!proof.is_reproduced()).then(|| format!("{id} is {}: {}", proof.result, proof.reason)));
    warnings.extend(finding.further_proofs.iter().map(|other| {
        format!("a test by {} reproduced it too, which recheck also runs and the export shows", other.by)
    }));
    let tried = proof.runs.iter().find(|run| run.on == ProofGround::Fix);
    let failed = tried.filter(|run| run.ending != ProofEnding::Passed);
    warnings.extend(failed.map(|run| format!("the fix is left out, since {}", display::run(run))));
    if test.fix.is_some() && tried.is_none() {
        warnings.push("the fix has never been run".into());
    }
    let test = ProofTest { fix: test.fix.filter(|_| failed.is_none()), ..test };
    Ok(Chosen { proof, test })
}

struct Checkout<'a> {
    world: &'a dyn World,
    root: &'a str,
    guarded: Guarded<'a>,
    /// The guarded paths that the user has named.
    allowed: &'a [String],
    /// The files as the fixes were written against them.
    reviewed: Option<&'a Source<'a>>,
}

fn conflict(message: String) -> Refusal {
    Code::Conflict.refuse(message).hint("Nothing was written. To see the test and the fix, add: --dry-run")
}

impl Checkout<'_> {
    fn plan(&self, chosen: &[Chosen]) -> Result<Writes> {
        let mut writes = Writes::new();
        for Chosen { test, .. } in chosen {
            self.add(test, &mut writes)?;
        }
        self.check_guarded(&writes).map(|()| writes)
    }

    /// A file as it will be after `writes`.
    fn planned(&self, writes: &Writes, path: &str) -> Result<Option<String>> {
        writes.iter().find(|(own, _)| own == path).map_or_else(|| self.read(path), |(_, text)| Ok(text.clone()))
    }

    fn add(&self, test: &ProofTest, writes: &mut Writes) -> Result<()> {
        for (path, text) in &test.files {
            match self.planned(writes, path)? {
                None => writes.push((path.clone(), Some(text.clone()))),
                Some(present) if present == *text => {}
                Some(_) => return Err(conflict(format!("{path} is there already, with other content"))),
            }
        }
        let Some(fix) = &test.fix else { return Ok(()) };
        let patches = unified::parse_fix(fix, |path| test.files.contains_key(path));
        for patch in patches.map_err(|problem| conflict(format!("the fix cannot be read: {problem}")))? {
            let before = self.planned(writes, &patch.path)?;
            let original = self.reviewed.and_then(|source| source.reviewed(&patch.path).ok()).flatten();
            // What it replaces must be there word for word, so no edit of the user's is lost.
            let after = patch.apply_since(original.as_deref(), before.as_deref());
            let after = after.map_err(|problem| conflict(format!("the fix does not apply: {problem}")))?;
            if after != before {
                writes.retain(|(path, _)| *path != patch.path);
                writes.push((patch.path, after));
            }
        }
        Ok(())
    }

    /// An untracked test would be left out of the next review, and to commit it later would lose that review's approval.
    fn make_known(&self, writes: &Writes) -> Result<()> {
        let written = Vec::from_iter(writes.iter().map(|(path, _)| path.clone()));
        if written.is_empty() {
            return Ok(());
        }
        let dirty = self.world.dirty(self.root, &written).doing("list uncommitted files")?;
        let new = Vec::from_iter(dirty.into_iter().filter(|file| !file.tracked).map(|file| file.path));
        if new.is_empty() { Ok(()) } else { self.world.intend(self.root, &new).doing("tell Git of the new files") }
    }

    fn check_guarded(&self, writes: &Writes) -> Result<()> {
        let mut objections = Vec::new();
        let mut flags = String::new();
        for (path, _) in writes.iter().filter(|(path, _)| !self.allowed.iter().any(|named| paths::tidy(named) == *path))
        {
            if let Some(objection) = self.guarded.objection(path)? {
                objections.push(format!("{path} {objection}"));
                flags += &format!(" --allow {}", text::shell_word(path));
            }
        }
        if objections.is_empty() {
            return Ok(());
        }
        let hint = format!("Nothing was written. Read it first, with --dry-run. To write it all the same, add:{flags}");
        Err(Code::Forbidden.refuse(objections.join(", and ")).hint(hint))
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

    /// Writes each new file out of sight first, so that a full disk changes nothing, and then moves all into place.
    fn write_all(&self, repository: &Repository, writes: &Writes) -> Result<()> {
        let world = self.world;
        let Some(_lock) = world.hold_now(&paths::join(&repository.directory, "onrecord/apply.lock"), true)? else {
            return Err(Code::Busy.refuse("another apply is writing to this working tree"));
        };
        let outcome = match self.write_through(&paths::join(&repository.directory, "onrecord/apply"), writes) {
            // A linked worktree may be on another file system than its Git folder, and no file moves between two.
            Err(_) if paths::under(self.root, &repository.directory).is_none() => {
                self.write_through(&paths::join(self.root, ".onrecord-apply"), writes)
            }
            outcome => outcome,
        };
        outcome.map_err(|refusal| refusal.and_hint("Nothing was written."))
    }

    fn write_through(&self, stage: &str, writes: &Writes) -> Result<()> {
        let world = self.world;
        world.delete(stage)?;
        let moved =
            self.stage(stage, writes).and_then(|moves| world.move_all(&moves).doing("move the files into place"));
        // What is left there is out of sight, and the next apply removes it.
        let _ = world.remove(stage);
        moved
    }

    /// Gives the moves that put the staged files in place.
    fn stage(&self, stage: &str, writes: &Writes) -> Result<Vec<(String, String)>> {
        let world = self.world;
        world.put(&paths::join(stage, ".gitignore"), b"*\n", WriteMode::Scratch)?;
        let mut moves = Vec::new();
        for (number, (path, text)) in writes.iter().enumerate() {
            let absolute = paths::join(self.root, path);
            if world.exists(&absolute)? {
                moves.push((absolute.clone(), format!("{stage}/{number}.old")));
            }
            let Some(text) = text else { continue };
            let new = format!("{stage}/{number}.new");
            let mode = if text.starts_with("#!") { WriteMode::Program } else { WriteMode::Scratch };
            world.write(&new, text.as_bytes(), mode).doing(format_args!("write {path}"))?;
            moves.push((new, absolute));
        }
        Ok(moves)
    }
}
