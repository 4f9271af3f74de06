//! A subject of files and folders.

use std::collections::{BTreeMap, BTreeSet};

use super::assets;
use super::masking::{MASKED, Masker};
use super::{Gathered, LARGEST_FILE, filters, inside, listing, masking, resolve, rules, too_large};
use crate::base::refusal::{Code, Doing, Result};
use crate::base::text::readable;
use crate::base::text::secrets::Scanner;
use crate::base::{digest, limits, paths, text};
use crate::world::{FILE_MODE, FaultKind, FileKind, LINK_MODE, Repository, SUBMODULE_MODE, Version, World};

/// Files and folders, typed from the directory `from`, as they are on `branch` or else in the working tree.
pub fn gather(
    world: &dyn World,
    repository: &Repository,
    scanner: &Scanner,
    (from, typed): (&str, &[String]),
    branch: Option<&str>,
) -> Result<Gathered> {
    let git = repository.home();
    let commit =
        branch.map_or_else(|| world.commit_id(git, "HEAD"), |branch| resolve(world, repository, branch).map(Some))?;
    commit.iter().try_for_each(|commit| world.prefetch(git, std::slice::from_ref(commit)))?;
    let masker = Masker { world, scanner, git, commits: Vec::from_iter(commit.as_deref()) };
    let source = FileReader { world, repository, commit: commit.as_deref(), is_working: branch.is_none(), masker };

    let mut named = BTreeSet::new();
    let mut files = Vec::new();
    for typed in typed {
        let path = inside(world, repository, from, typed)?;
        let found = source.list(&path)?;
        if found.is_empty() {
            let place = branch.map(|branch| format!(" on {branch}")).unwrap_or_default();
            return Err(Code::FileNotFound.refuse(format!("{typed} does not exist{place}, or holds no file to review")));
        }
        files.extend(found);
        named.insert(path);
    }
    let mut seen = BTreeSet::new();
    files.retain(|path| seen.insert(path.clone()));

    let mut gathered = source.read_all(&files, &named)?;
    if gathered.contents.is_empty() && !files.is_empty() {
        let unseen = Vec::from_iter(gathered.subject.not_shown.iter().map(crate::api::display::not_shown));
        return Err(Code::InvalidSubject
            .refuse(format!("nothing is left to show the reviewers: {}", text::some_of(&unseen, 5))));
    }
    commit.iter().try_for_each(|commit| rules::add(world, git, commit, &files, &mut gathered))?;
    gathered.subject.source_commit = commit.clone();
    Ok(gathered)
}

/// Each of these files of the working tree as Git would store it.
pub fn working_versions(world: &dyn World, git: &str, files: &[String]) -> Result<BTreeMap<String, Version>> {
    let wanted = BTreeSet::from_iter(files);
    let is_plain = |path: &&String| {
        let absolute = paths::join(git, path);
        world.kind_of(&absolute) == Ok(Some(FileKind::File)) && world.real_path(&absolute) == Ok(absolute)
    };
    let also = Vec::from_iter(files.iter().filter(is_plain).cloned());
    let snapshot = world.capture(git, &also).doing("read the working tree")?;
    let all = world.compare(git, None, &snapshot.tree).doing("list the working tree")?;
    let found = all.into_iter().filter(|file| wanted.contains(&file.path));
    Ok(found.filter_map(|file| Some((file.path, file.after?))).collect())
}

struct FileReader<'a> {
    world: &'a dyn World,
    repository: &'a Repository,
    commit: Option<&'a str>,
    is_working: bool,
    masker: Masker<'a>,
}

impl FileReader<'_> {
    fn committed(&self) -> Result<BTreeMap<String, Version>> {
        let files = self.commit.map_or(Ok(Vec::new()), |commit| self.world.tree(self.repository.home(), commit));
        let files = files.doing("list the source")?.into_iter();
        Ok(files.map(|file| (file.path, Version { mode: file.mode, id: file.id })).collect())
    }

    /// The file at a path, or those under it.
    fn list(&self, path: &str) -> Result<Vec<String>> {
        let is_wanted = |file: &String| paths::under(path, file).is_some() && paths::is_contained(file);
        if !self.is_working {
            return Ok(self.committed()?.into_keys().filter(is_wanted).collect());
        }
        let root = self.repository.worktree()?;
        match self.world.kind_of(&paths::join(root, path))? {
            Some(FileKind::File) => return Ok(vec![path.into()]),
            Some(FileKind::Directory) => {}
            _ => return Ok(Vec::new()),
        }
        // Git says what a folder holds, so that ignored files stay out.
        let dirty = self.world.dirty(root, &[paths::tidy(path)]).doing("list uncommitted files")?;
        let dirty = dirty.into_iter().map(|file| file.path.trim_end_matches('/').to_owned());
        let all = BTreeSet::from_iter(self.committed()?.into_keys().chain(dirty).filter(is_wanted));
        Ok(all.into_iter().filter(|file| self.world.exists(&paths::join(root, file)) != Ok(false)).collect())
    }

    /// `named` are those that the user typed, which are taken whatever they hold.
    fn read_all(&self, files: &[String], named: &BTreeSet<String>) -> Result<Gathered> {
        let world = self.world;
        let git = self.repository.home();
        let versions = if self.is_working { working_versions(world, git, files)? } else { self.committed()? };
        let filtered = self.filtered(files)?;
        let mut gathered = Gathered::default();
        let mut total = 0;
        for path in files {
            let version = versions.get(path);
            let is_named = named.contains(path);
            gathered.subject.versions.extend(version.map(|version| (path.clone(), version.label())));
            let content = match filtered.get(path) {
                Some(reason) => Err(reason.as_str()),
                None => self.read(path, version, is_named)?,
            };
            match content {
                Ok(bytes) => total += self.add(path, bytes, &mut gathered)?,
                Err(reason) => {
                    let content = || match version.filter(|_| !self.is_working) {
                        Some(version) => Some(world.object(git, &version.id, assets::LARGEST).ok()??.bytes),
                        None => world.read(&paths::join(git, path), assets::LARGEST, false).ok(),
                    };
                    gathered.withhold(path, version.map_or(FILE_MODE, |version| version.mode), reason, content);
                }
            }
            if total as u64 > limits::SUBJECT {
                return Err(too_large());
            }
        }
        Ok(gathered)
    }

    fn filtered(&self, files: &[String]) -> Result<BTreeMap<String, String>> {
        let world = self.world;
        let git = self.repository.home();
        let sources = Vec::from_iter(self.commit.map(Some).into_iter().chain(self.is_working.then_some(None)));
        let mut reasons = filters::reasons(world, git, &sources, files)?;
        // A file in a submodule has that repository's filters.
        let folders =
            BTreeSet::from_iter(files.iter().filter(|_| self.is_working).flat_map(|path| paths::folders(path)));
        for folder in folders.into_iter().filter(|folder| listing::is_checked_out(world, &paths::join(git, folder))) {
            let inner = Vec::from_iter(files.iter().filter_map(|path| paths::under(folder, path)).map(String::from));
            let found = filters::reasons(world, &paths::join(git, folder), &[None], &inner)?;
            reasons.extend(found.into_iter().map(|(path, reason)| (paths::join(folder, &path), reason)));
        }
        Ok(reasons)
    }

    /// A file's content, or why it is not shown. A link's content is its target.
    fn read(&self, path: &str, version: Option<&Version>, is_named: bool) -> Result<Result<Vec<u8>, &'static str>> {
        let world = self.world;
        let git = self.repository.home();
        let limit = if is_named { limits::SUBJECT } else { LARGEST_FILE };
        let absolute = paths::join(git, path);
        let bytes = match version {
            Some(version) if version.mode == SUBMODULE_MODE => return Ok(Err("a submodule")),
            Some(version) if version.mode == LINK_MODE || !self.is_working => {
                world.object(git, &version.id, limit)?.filter(|blob| blob.size <= limit).map(|blob| blob.bytes)
            }
            _ if world.real_path(&absolute)? != absolute => return Ok(Err("a link, or behind one")),
            _ => match world.read(&absolute, limit, false) {
                Err(fault) if fault.kind == FaultKind::TooLarge => None,
                Err(fault) if fault.kind == FaultKind::Irregular => return Ok(Err("not a regular file")),
                outcome => Some(outcome.doing(format_args!("read {path}"))?),
            },
        };
        Ok(match bytes {
            None if is_named => return Err(too_large().within(path)),
            None => Err("over 8 MiB"),
            Some(bytes) if !is_named && readable::of(&bytes).is_none() => Err("binary"),
            Some(bytes) => Ok(bytes),
        })
    }

    /// Gives the length of what was stored.
    fn add(&self, path: &str, bytes: Vec<u8>, gathered: &mut Gathered) -> Result<usize> {
        let masked = if self.is_working {
            self.masker.working_file(path, &bytes)?
        } else {
            masking::masked(self.masker.scanner, &String::from_utf8_lossy(&bytes)).map(Vec::from)
        };
        if masked.is_some() {
            gathered.remark(MASKED, path);
            gathered.subject.changed.insert(path.into(), Some(digest::sha256(&bytes)));
        }
        let stored = masked.unwrap_or(bytes);
        let length = stored.len();
        if let Some(readable) = &readable::of(&stored) {
            gathered.note_blocks(&readable.text);
        }
        gathered.add(path.into(), stored);
        Ok(length)
    }
}
