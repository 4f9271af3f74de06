//! A fix as the two trees around it, and the ways to carry it or its tests to another tree.

use std::collections::{BTreeMap, BTreeSet};

use super::blame::{self, Lines};
use super::history::{self, Candidate};
use crate::base::patch;
use crate::base::refusal::Result;
use crate::review::proofs::tree::{File, Tree};
use crate::world::{FILE_MODE, Revision, World};

/// In Rust, a file's tests are what follows this line.
const INLINE_TESTS: &str = "\n#[cfg(test)]\n";

pub struct FixTrees<'a> {
    world: &'a dyn World,
    git: &'a str,
    pub fix: &'a Candidate,
    pub before: Tree,
    pub after: Tree,
}

/// A Rust file's code, and its tests.
fn split(text: &str) -> (&str, &str) {
    text.split_at(text.find(INLINE_TESTS).map_or(text.len(), |start| start + 1))
}

fn put(tree: &mut Tree, path: &str, text: Option<String>) {
    let mode = tree.0.remove(path).map_or(FILE_MODE, |file| file.mode);
    if let Some(text) = text {
        tree.0.insert(path.into(), File::given(mode, text));
    }
}

fn copy(tree: &mut Tree, from: &Tree, path: &str) {
    tree.0.remove(path);
    if let Some(file) = from.0.get(path) {
        tree.0.insert(path.into(), file.clone());
    }
}

impl<'a> FixTrees<'a> {
    pub fn read(world: &'a dyn World, git: &'a str, fix: &'a Candidate) -> Result<Self> {
        let before = Tree::of_commit(world, git, Some(&fix.parent), BTreeMap::new())?;
        let after = Tree::of_commit(world, git, Some(&fix.id), BTreeMap::new())?;
        Ok(Self { world, git, fix, before, after })
    }

    pub fn at(&self, commit: &str) -> Result<Tree> {
        Tree::of_commit(self.world, self.git, Some(commit), BTreeMap::new())
    }

    fn text(&self, tree: &Tree, path: &str) -> Result<Option<String>> {
        tree.text(self.world, self.git, path)
    }

    /// `tree` with the tests that the fix touched, as `from` has them.
    pub fn with_tests_of(&self, from: &Tree, tree: &Tree) -> Result<Tree> {
        let mut tree = self.with_inline_tests_of(from, tree)?;
        for path in &self.fix.tests {
            copy(&mut tree, from, path);
        }
        Ok(tree)
    }

    fn with_inline_tests_of(&self, from: &Tree, tree: &Tree) -> Result<Tree> {
        let mut tree = tree.clone();
        for path in self.fix.source.iter().filter(|path| path.ends_with(".rs")) {
            let (Some(own), Some(theirs)) = (self.text(&tree, path)?, self.text(from, path)?) else { continue };
            let (code, own_tests) = split(&own);
            let (_, tests) = split(&theirs);
            if tests != own_tests {
                put(&mut tree, path, Some(format!("{code}{tests}")));
            }
        }
        Ok(tree)
    }

    /// Makes the edit between two trees to one file of a third. Gives whether that could be done.
    fn carry(&self, [from, to]: [&Tree; 2], tree: &mut Tree, path: &str) -> Result<bool> {
        if tree.0.get(path) == from.0.get(path) {
            copy(tree, to, path);
            return Ok(true);
        }
        let (Some(base), Some(ours), Some(theirs)) =
            (self.text(from, path)?, self.text(tree, path)?, self.text(to, path)?)
        else {
            return Ok(false);
        };
        let Some(merged) = patch::merge(&base, &ours, &theirs) else { return Ok(false) };
        put(tree, path, Some(merged));
        Ok(true)
    }

    fn carry_source(&self, edit: [&Tree; 2], tree: &Tree) -> Result<Option<Tree>> {
        let mut tree = tree.clone();
        for path in &self.fix.source {
            if !self.carry(edit, &mut tree, path)? {
                return Ok(None);
            }
        }
        Ok(Some(tree))
    }

    /// An older tree with the fix made to it, if it fits.
    pub fn mended(&self, tree: &Tree) -> Result<Option<Tree>> {
        self.carry_source([&self.before, &self.after], tree)
    }

    /// A later tree with the fix taken back out, if it can be.
    pub fn unmended(&self, tree: &Tree) -> Result<Option<Tree>> {
        self.carry_source([&self.after, &self.before], tree)
    }

    /// The two ends of a change that takes the fix out of `today`.
    /// Tests and prose are as they were before the fix, since any later ones may tell of the bug.
    pub fn restoring(&self, today: &Tree) -> Result<Option<[Tree; 2]>> {
        let mut base = today.clone();
        for (path, _) in today.differences(&self.before) {
            let is_new_at_top = !path.contains('/') && !self.before.0.contains_key(path);
            if history::is_prose(path) && is_new_at_top {
                // A build may read a file such as the README.
                put(&mut base, path, Some(String::new()));
            } else if history::is_prose(path) || history::is_test(path) {
                copy(&mut base, &self.before, path);
            }
        }
        for path in self.fix.others.iter().filter(|path| !history::is_prose(path)) {
            if !self.carry([&self.after, &self.before], &mut base, path)? {
                base.0.remove(path.as_str());
            }
        }
        let Some(head) = self.unmended(&base)? else { return Ok(None) };
        Ok(Some([self.with_inline_tests_of(&head, &base)?, head]))
    }

    /// Whether they all stood in the files that `next` then changed, so that it has only moved them.
    pub fn had_the_faulty_lines(&self, tree: &Tree, next: &Revision) -> Result<bool> {
        let mut old_lines = BTreeSet::new();
        for change in &next.changes {
            let text = self.text(tree, &change.path)?.unwrap_or_default();
            old_lines.extend(text.lines().map(|line| line.trim().to_owned()));
        }
        for (path, numbers) in self.faulty_lines(&self.before)? {
            let text = self.text(&self.before, &path)?.unwrap_or_default();
            let mut faulty = text.lines().enumerate().filter(|(number, _)| numbers.contains(number));
            if faulty.any(|(_, line)| !old_lines.contains(line.trim())) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The lines that the fix changed, as `reviewed` has them, by path.
    pub fn faulty_lines(&self, reviewed: &Tree) -> Result<BTreeMap<String, Lines>> {
        let mut by_path = BTreeMap::new();
        for path in &self.fix.source {
            let texts = (self.text(reviewed, path)?, self.text(&self.before, path)?, self.text(&self.after, path)?);
            let (Some(reviewed), Some(before), Some(after)) = texts else { continue };
            let lines = blame::faulty_lines(&patch::hunks(split(&before).0, split(&after).0));
            let (kept, replaced) = blame::trace_back(&patch::hunks(&reviewed, &before), &lines);
            by_path.insert(path.clone(), &kept | &replaced);
        }
        Ok(by_path)
    }
}
