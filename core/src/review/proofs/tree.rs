//! The files that a test runs on. Unlike a seat's copy they keep their modes and links, and leave no settings out.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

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

impl File {
    pub fn given(mode: u32, bytes: impl Into<Vec<u8>>) -> Rc<Self> {
        Rc::new(Self { mode, content: Content::Given(bytes.into()) })
    }

    pub fn bytes(&self, world: &dyn World, git: &str) -> Result<Vec<u8>> {
        match &self.content {
            Content::Committed(entry) => {
                Ok(world.object(git, &entry.id, LARGEST_FILE)?.map(|blob| blob.bytes).unwrap_or_default())
            }
            Content::Given(bytes) => Ok(bytes.clone()),
        }
    }
}

/// A syntax error in any language. It stands first, since a shell reads no further than it has run.
const UNLOADABLE: &str = "<?php )]} this file was made unloadable\n";

/// Its variants share their files with it, since each run has one.
#[derive(Clone, Default)]
pub struct Tree(pub BTreeMap<Rc<str>, Rc<File>>);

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
        let files = committed.chain(given).filter(|(path, _)| paths::is_contained(path));
        Ok(Self(files.map(|(path, file)| (path.into(), file.into())).collect()))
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
            if let Some((file, mode)) = tree.0.get_mut(path.as_str()).zip(mode) {
                Rc::make_mut(file).mode = mode;
            }
        }
        Ok(tree)
    }

    /// The files at a path, under it, or in place of one of its folders. Letter case is not counted.
    fn in_the_way(&self, path: &str) -> Vec<Rc<str>> {
        let lower = path.to_lowercase();
        let is_in_the_way = |other: &&Rc<str>| {
            // Nearly all differ in their first letters, which is quick to see.
            let mut letters = other.bytes().zip(path.bytes()).take_while(|(one, two)| one.is_ascii() && two.is_ascii());
            letters.all(|(one, two)| one.eq_ignore_ascii_case(&two)) && {
                let other = other.to_lowercase();
                paths::under(&lower, &other).or(paths::under(&other, &lower)).is_some()
            }
        };
        self.0.keys().filter(is_in_the_way).cloned().collect()
    }

    pub fn has(&self, path: &str) -> bool {
        !self.in_the_way(path).is_empty()
    }

    /// Each path at which it differs from `other`, with its own file if it has one.
    pub fn differences<'t>(&'t self, other: &'t Self) -> impl Iterator<Item = (&'t str, Option<&'t File>)> {
        let mut theirs = other.0.iter().peekable();
        let mut found = Vec::new();
        for (path, file) in &self.0 {
            while let Some((gone, _)) =
                theirs.next_if(|(their_path, _)| !Rc::ptr_eq(their_path, path) && *their_path < path)
            {
                found.push((&**gone, None));
            }
            let same_path = theirs.next_if(|(their_path, _)| Rc::ptr_eq(their_path, path) || *their_path == path);
            if same_path.is_none_or(|(_, their_file)| !Rc::ptr_eq(their_file, file) && their_file != file) {
                found.push((&**path, Some(&**file)));
            }
        }
        found.into_iter().chain(theirs.map(|(gone, _)| (&**gone, None)))
    }

    /// `None` if it has no such file, or that is no UTF-8.
    pub fn text(&self, world: &dyn World, git: &str, path: &str) -> Result<Option<String>> {
        let bytes = self.0.get(path).map(|file| file.bytes(world, git)).transpose()?;
        Ok(bytes.and_then(|bytes| String::from_utf8(bytes).ok()))
    }

    /// With a test's files, in place of any that are in their way.
    pub fn with_files(mut self, files: &BTreeMap<String, String>) -> Self {
        for (path, text) in files {
            for other in self.in_the_way(path) {
                self.0.remove(&other);
            }
            self.0.insert(path.as_str().into(), File::given(crate::world::PROGRAM_MODE, text.clone()));
        }
        self
    }

    /// These files keep their text, so a command that only searches or reads them gives the same result.
    pub fn with_unloadable(mut self, world: &dyn World, git: &str, paths: &[String]) -> Result<Self> {
        for path in paths {
            let (mode, bytes) = match self.0.get(path.as_str()) {
                Some(file) => (file.mode, file.bytes(world, git)?),
                None if self.has(path) => continue,
                None => (FILE_MODE, Vec::new()),
            };
            self.0.insert(path.as_str().into(), File::given(mode, [UNLOADABLE.as_bytes(), &bytes].concat()));
        }
        Ok(self)
    }

    /// With a reviewer's fix, or why that is none. It must change the project, and leave the test alone.
    /// `original` gives a file as the fix was written against it, if it may have been edited since.
    pub fn with_fix(
        mut self,
        world: &dyn World,
        git: &str,
        fix: &str,
        test_files: &BTreeMap<String, String>,
        original: &dyn Fn(&str) -> Result<Option<String>>,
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
            let before = self.text(world, git, &patch.path)?;
            let file = self.0.remove(patch.path.as_str());
            if file.is_none() && self.has(&patch.path) {
                return Ok(Err(format!("the fix does not apply: another file is in the way of {}", patch.path)));
            }
            let mode = file.map_or(FILE_MODE, |file| file.mode);
            let after = match original(&patch.path)? {
                Some(original) => patch.apply_since(Some(&original), before.as_deref()),
                None => patch.apply(before.as_deref()),
            };
            match after {
                Ok(after) => self.0.extend(after.map(|text| (patch.path.into(), File::given(mode, text)))),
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
            let mut under = self.0.range(Rc::<str>::from(format!("{path}/"))..);
            self.0.contains_key(path.as_str())
                || under.next().is_some_and(|(next, _)| paths::under(path, next).is_some())
        };
        found.into_iter().filter(|path| !is_tracked(path)).collect()
    }

    pub fn sha256(&self) -> String {
        let mut hasher = Sha256::new();
        for (path, file) in &self.0 {
            hasher.update(file.mode.to_be_bytes());
            match &file.content {
                Content::Committed(entry) => hasher.update(&entry.id),
                Content::Given(bytes) => hasher.update(digest::sha256(bytes)),
            }
            hasher.update(path.as_bytes());
            hasher.update([0]);
        }
        digest::hex(&hasher.finalize())
    }
}
