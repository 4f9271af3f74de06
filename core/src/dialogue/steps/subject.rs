//! Gathers what is to be reviewed, from the working tree or a commit, and changes neither.

use std::collections::BTreeMap;

use crate::api::SubjectFile;
use crate::base::refusal::{Code, Doing, Refusal, Result};
use crate::base::{digest, limits, paths};
use crate::dialogue::rules::definition::Subject;
use crate::world::{FILE_MODE, FaultKind, FileKind, PROGRAM_MODE, Repository, World};

/// The subject file that holds a change.
pub const CHANGE: &str = "change.diff";
/// The subject folder that holds a change's uncommitted files.
pub const TREE: &str = "tree";

#[derive(Default)]
pub struct Gathered {
    pub subject: Subject,
    pub contents: BTreeMap<String, Vec<u8>>,
    /// Untracked files that a change leaves out.
    pub untracked: Vec<String>,
}

impl Gathered {
    fn add(&mut self, path: String, bytes: Vec<u8>) -> Result<()> {
        if !self.contents.contains_key(&path) {
            if self.subject.files.iter().map(|file| file.bytes).sum::<u64>() + bytes.len() as u64 > limits::SUBJECT {
                return Err(too_large());
            }
            self.subject.files.push(SubjectFile {
                path: path.clone(),
                sha256: digest::sha256(&bytes),
                bytes: bytes.len() as u64,
            });
            self.contents.insert(path, bytes);
        }
        Ok(())
    }
}

fn too_large() -> Refusal {
    limits::too_large("the subject", limits::SUBJECT)
        .hint("Name fewer files. Reviewers can read the rest of the project anyway.")
}

pub fn resolve(world: &dyn World, repository: &Repository, revision: &str) -> Result<String> {
    let found = if revision.trim().is_empty() { None } else { world.commit_id(repository.home(), revision)? };
    found.ok_or_else(|| {
        Code::UnknownRevision
            .refuse(format!("{revision:?} is not a commit of this repository"))
            .hint("If it is on a remote, fetch it first.")
    })
}

/// A path as the user typed it, from the repository's root. A link is followed only while it stays inside.
fn inside(world: &dyn World, repository: &Repository, from: &str, typed: &str) -> Result<String> {
    let Some(root) = &repository.root else { return Ok(paths::normalize(typed)) };
    let real = world.real_path(&paths::join(from, typed))?;
    let path = paths::under(root, &real).filter(|path| path.is_empty() || paths::is_contained(path));
    path.map(String::from).ok_or_else(|| {
        Code::InvalidSubject
            .refuse(format!("{typed} lies outside this repository's files, or is a link that leads out"))
            .hint("Copy it in; it need not be committed.")
    })
}

/// Files and folders, typed from the directory `from`, as they are on `branch` or else in the working tree.
pub fn files(
    world: &dyn World,
    repository: &Repository,
    from: &str,
    typed: &[String],
    branch: Option<&str>,
) -> Result<Gathered> {
    let mut gathered = Gathered::default();
    gathered.subject.source_commit = match branch {
        Some(branch) => Some(resolve(world, repository, branch)?),
        None => world.commit_id(repository.home(), "HEAD")?,
    };
    for typed in typed {
        let (path, before) = (inside(world, repository, from, typed)?, gathered.contents.len());
        match gathered.subject.source_commit.clone().filter(|_| branch.is_some()) {
            Some(commit) => add_committed(world, repository, &commit, &path, &mut gathered)?,
            None => add_working(world, repository, &path, &mut gathered)?,
        }
        if gathered.contents.len() == before
            && !gathered.contents.keys().any(|known| paths::under(&path, known).is_some())
        {
            let place = branch.map(|branch| format!(" on {branch}")).unwrap_or_default();
            return Err(Code::FileNotFound.refuse(format!("{typed} does not exist{place}, or holds no file to review")));
        }
    }
    Ok(gathered)
}

fn add_committed(
    world: &dyn World,
    repository: &Repository,
    commit: &str,
    path: &str,
    gathered: &mut Gathered,
) -> Result<()> {
    let mut files = world.tree(repository.home(), commit).doing("list the source")?;
    files.retain(|file| {
        paths::under(path, &file.path).is_some()
            && [FILE_MODE, PROGRAM_MODE].contains(&file.mode)
            && paths::is_contained(&file.path)
    });
    if files.iter().map(|file| file.size).sum::<u64>() > limits::SUBJECT {
        return Err(too_large());
    }
    let ids: Vec<_> = files.iter().map(|file| file.id.clone()).collect();
    let blobs = world.objects(repository.home(), &ids, limits::SUBJECT).doing("read the subject")?;
    files
        .into_iter()
        .zip(blobs)
        .filter_map(|(file, blob)| Some((file.path, blob?.bytes)))
        .try_for_each(|(path, bytes)| gathered.add(path, bytes))
}

fn add_working(world: &dyn World, repository: &Repository, path: &str, gathered: &mut Gathered) -> Result<()> {
    let root = repository.worktree()?;
    let mut found = vec![path.to_owned()];
    if world.kind_of(&paths::join(root, path))? == Some(FileKind::Directory) {
        // Git says what a folder holds, so that ignored files stay out.
        let tracked = gathered
            .subject
            .source_commit
            .as_ref()
            .map_or(Ok(Vec::new()), |commit| world.tree(root, commit))
            .doing("list the source")?;
        let dirty = world.dirty(root, &[paths::tidy(path)]).doing("list uncommitted files")?;
        found = tracked.into_iter().map(|file| file.path).chain(dirty.into_iter().map(|file| file.path)).collect();
        found.retain(|file| paths::under(path, file).is_some());
        found.sort();
    }
    for file in found {
        if let Some(bytes) = working_file(world, root, &file)? {
            gathered.add(file, bytes)?;
        }
    }
    Ok(())
}

/// A regular file of the working tree. Anything reached through a link counts as missing.
fn working_file(world: &dyn World, root: &str, path: &str) -> Result<Option<Vec<u8>>> {
    let absolute = paths::join(root, path);
    if !paths::is_contained(path) || world.real_path(&absolute)? != absolute {
        return Ok(None);
    }
    match world.read(&absolute, limits::SUBJECT, false) {
        Err(fault) if matches!(fault.kind, FaultKind::NotFound | FaultKind::Irregular) => Ok(None),
        Err(fault) if fault.kind == FaultKind::TooLarge => Err(too_large()),
        outcome => outcome.map(Some).doing(format_args!("read {path}")),
    }
}

/// The change since `head` left `base`, up to `head` or else the working tree. `typed` narrows it.
pub fn change(
    world: &dyn World,
    repository: &Repository,
    base: &str,
    head: Option<&str>,
    typed: &[String],
) -> Result<Gathered> {
    let (git, from) = (repository.home(), world.describe().directory);
    let narrowed = typed
        .iter()
        .map(|typed| inside(world, repository, &from, typed).map(|path| paths::tidy(&path)))
        .collect::<Result<Vec<_>>>()?;
    let (base_id, source) = (resolve(world, repository, base)?, resolve(world, repository, head.unwrap_or("HEAD"))?);
    let patch =
        world.diff(git, &base_id, head.map(|_| source.as_str()), &narrowed, limits::SUBJECT).map_err(|fault| {
            match fault.kind {
                FaultKind::TooLarge => too_large(),
                FaultKind::NotFound => Code::UnknownRevision
                    .refuse(format!("{base} shares no history with the change"))
                    .hint("In a shallow clone: git fetch --unshallow"),
                _ => fault.doing("work out the change"),
            }
        })?;
    let dirty = if head.is_some() {
        Vec::new()
    } else {
        world.dirty(repository.worktree()?, &narrowed).doing("list uncommitted files")?
    };
    let (tracked, untracked): (Vec<_>, Vec<_>) = dirty.into_iter().partition(|file| file.tracked);
    if patch.bytes.is_empty() {
        let refusal = Code::InvalidSubject.refuse(format!("there is no change since {base} to review"));
        return Err(if untracked.is_empty() {
            refusal
        } else {
            refusal.hint("Untracked files count once Git knows of them: git add -N FILE")
        });
    }
    let changed = committed_changes(world, git, [&patch.base, &source], &narrowed)?;
    let subject = Subject { source_commit: Some(source), base_commit: Some(patch.base), changed, ..Subject::default() };
    let mut gathered =
        Gathered { subject, untracked: untracked.into_iter().map(|file| file.path).collect(), ..Gathered::default() };
    gathered.add(CHANGE.into(), patch.bytes)?;
    for file in tracked {
        let bytes = working_file(world, git, &file.path)?;
        if bytes.is_some() || !world.exists(&paths::join(git, &file.path))? {
            gathered.subject.changed.insert(file.path.clone(), bytes.as_ref().map(digest::sha256));
        }
        match bytes {
            Some(bytes) => gathered.add(format!("{TREE}/{}", file.path), bytes)?,
            None => gathered.subject.deleted.push(file.path),
        }
    }
    Ok(gathered)
}

/// The digests of the regular files that differ between two commits, as the second has them.
fn committed_changes(
    world: &dyn World,
    git: &str,
    commits: [&str; 2],
    narrowed: &[String],
) -> Result<BTreeMap<String, Option<String>>> {
    let files_of = |commit| {
        let files = world.tree(git, commit).doing("list the source")?;
        Ok::<BTreeMap<_, _>, Refusal>(files.into_iter().map(|file| (file.path.clone(), file)).collect())
    };
    let ([before, after], mut changed) = (commits.map(files_of), BTreeMap::new());
    let (before, after) = (before?, after?);
    let is_asked = |path: &&String| {
        paths::is_contained(path)
            && (narrowed.is_empty() || narrowed.iter().any(|part| part == "." || paths::under(part, path).is_some()))
    };
    for path in before.keys().filter(|path| !after.contains_key(*path)).chain(after.keys()).filter(is_asked) {
        let digest = match after.get(path) {
            None if after
                .range(format!("{path}/")..)
                .next()
                .is_some_and(|(other, _)| paths::under(path, other).is_some()) =>
            {
                continue;
            }
            None => None,
            Some(file)
                if before.get(path) == Some(file)
                    || file.size > limits::SUBJECT
                    || ![FILE_MODE, PROGRAM_MODE].contains(&file.mode) =>
            {
                continue;
            }
            Some(file) => world.object(git, &file.id, limits::SUBJECT)?.map(|blob| digest::sha256(blob.bytes)),
        };
        changed.insert(path.clone(), digest);
    }
    Ok(changed)
}
