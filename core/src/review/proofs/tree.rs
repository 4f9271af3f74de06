//! The files that a test runs on. Unlike a seat's copy they keep their modes and links, and leave no settings out.

use std::collections::{BTreeMap, BTreeSet};

use sha2::{Digest, Sha256};

use crate::agents::confine::DEPENDENCIES;
use crate::agents::copy;
use crate::agents::copy::{LARGEST_FILE, Overlay};
use crate::base::refusal::{Doing, Result};
use crate::base::{digest, paths, unified};
use crate::dialogue::rules::definition::Subject;
use crate::world::{FILE_MODE, SUBMODULE_MODE, TreeEntry, World};

#[derive(Clone, PartialEq)]
pub enum Content {
    Committed(TreeEntry),
    Given(Vec<u8>),
}

#[derive(Clone, PartialEq)]
pub struct File {
    pub mode: u32,
    pub content: Content,
}

#[derive(Clone, Default)]
pub struct Tree(pub BTreeMap<String, File>);

impl Tree {
    pub fn of_commit(world: &dyn World, git: &str, commit: Option<&str>, overlay: Overlay) -> Result<Self> {
        commit.iter().try_for_each(|commit| world.prefetch(git, &[(*commit).into()]))?;
        let mut entries = commit.map_or(Ok(Vec::new()), |commit| world.tree(git, commit)).doing("list the source")?;
        entries.retain(|entry| entry.mode != SUBMODULE_MODE && entry.size <= LARGEST_FILE);
        let replaced = entries.iter().filter(|entry| overlay.contains_key(&entry.path));
        let modes = BTreeMap::from_iter(replaced.map(|entry| (entry.path.clone(), entry.mode)));
        copy::drop_covered(&mut entries, &overlay);
        let committed = entries
            .into_iter()
            .map(|entry| (entry.path.clone(), File { mode: entry.mode, content: Content::Committed(entry) }));
        let given = overlay.into_iter().filter_map(|(path, bytes)| {
            let mode = modes.get(&path).copied().unwrap_or(FILE_MODE);
            Some((path, File { mode, content: Content::Given(bytes?) }))
        });
        Ok(Self(committed.chain(given).filter(|(path, _)| paths::is_contained(path)).collect()))
    }

    /// What is reviewed, with the modes that the record gives its uncommitted files.
    pub fn of_subject(world: &dyn World, git: &str, subject: &Subject, overlay: Overlay) -> Result<Self> {
        let mut tree = Self::of_commit(world, git, subject.source_commit.as_deref(), overlay)?;
        let changed = subject
            .change
            .iter()
            .flat_map(|change| &change.files)
            .filter_map(|file| Some((&file.path, file.after.as_ref()?)));
        for (path, version) in changed.chain(&subject.versions) {
            let mode = version.split(' ').next().and_then(|mode| u32::from_str_radix(mode, 8).ok());
            if let Some((file, mode)) = tree.0.get_mut(path).zip(mode) {
                file.mode = mode;
            }
        }
        Ok(tree)
    }

    /// The files at a path, under it, or in place of one of its folders. Letter case is not counted.
    fn in_the_way<'t>(&'t self, path: &str) -> impl Iterator<Item = &'t String> + use<'t> {
        let path = path.to_lowercase();
        self.0.keys().filter(move |other| {
            let other = other.to_lowercase();
            paths::under(&path, &other).or(paths::under(&other, &path)).is_some()
        })
    }

    pub fn has(&self, path: &str) -> bool {
        self.in_the_way(path).next().is_some()
    }

    /// With a test's files, in place of any that are in their way.
    pub fn with_files(mut self, files: &BTreeMap<String, String>) -> Self {
        for (path, text) in files {
            for other in &Vec::from_iter(self.in_the_way(path).cloned()) {
                self.0.remove(other);
            }
            self.0.insert(
                path.clone(),
                File { mode: crate::world::PROGRAM_MODE, content: Content::Given(text.clone().into()) },
            );
        }
        self
    }

    /// With a reviewer's fix, or why that is none. It must change the project, and leave the test alone.
    pub fn with_fix(
        mut self,
        world: &dyn World,
        git: &str,
        fix: &str,
        test_files: &BTreeMap<String, String>,
    ) -> Result<Result<Self, String>> {
        let patches = match unified::parse_fix(fix, |path| test_files.contains_key(path)) {
            Ok(patches) if patches.iter().any(|patch| test_files.contains_key(&patch.path)) => {
                return Ok(Err("the fix changes the test itself".into()));
            }
            Ok(patches) if patches.iter().all(|patch| patch.creates) => {
                return Ok(Err("the fix changes none of the project's files".into()));
            }
            Ok(patches) => patches,
            Err(problem) => return Ok(Err(format!("the fix cannot be read: {problem}"))),
        };
        for patch in patches {
            let file = self.0.remove(&patch.path);
            let before = match file.as_ref().map(|file| &file.content) {
                Some(Content::Committed(entry)) => world.object(git, &entry.id, LARGEST_FILE)?.map(|blob| blob.bytes),
                Some(Content::Given(bytes)) => Some(bytes.clone()),
                None if self.has(&patch.path) => {
                    return Ok(Err(format!("the fix does not apply: another file is in the way of {}", patch.path)));
                }
                None => None,
            };
            let mode = file.map_or(FILE_MODE, |file| file.mode);
            match patch.apply(before.and_then(|bytes| String::from_utf8(bytes).ok()).as_deref()) {
                Ok(after) => {
                    self.0.extend(after.map(|text| (patch.path, File { mode, content: Content::Given(text.into()) })))
                }
                Err(problem) => return Ok(Err(format!("the fix does not apply: {problem}"))),
            }
        }
        Ok(Ok(self))
    }

    /// Where the checkout may have installed what these files need. What is among the files themselves is not installed.
    pub fn dependencies(&self) -> Vec<String> {
        let mut found = BTreeSet::new();
        for (manifest, names) in DEPENDENCIES {
            let folders = self
                .0
                .keys()
                .filter(|path| paths::name(path) == manifest)
                .map(|path| paths::folders(path).last().unwrap_or_default());
            found
                .extend(folders.chain([""]).flat_map(|folder| names.iter().map(move |name| paths::join(folder, name))));
        }
        let is_tracked = |path: &String| {
            self.0.contains_key(path)
                || self.0.range(format!("{path}/")..).next().is_some_and(|(next, _)| paths::under(path, next).is_some())
        };
        found.into_iter().filter(|path| !is_tracked(path)).collect()
    }

    pub fn sha256(&self) -> String {
        let mut hasher = Sha256::new();
        for (path, File { mode, content }) in &self.0 {
            let id = match content {
                Content::Committed(entry) => entry.id.clone(),
                Content::Given(bytes) => digest::sha256(bytes),
            };
            hasher.update(format!("{mode:o} {id} {path}\0"));
        }
        digest::hex(&hasher.finalize())
    }
}
