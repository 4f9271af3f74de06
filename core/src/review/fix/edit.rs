//! One proposed fix, as the files that it changes.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::patch;
use crate::base::refusal::Result;
use crate::review::proofs::tree::{File, Tree};
use crate::world::{FILE_MODE, World};

/// `None` stands for no file.
#[derive(Clone, PartialEq)]
pub struct Edited {
    pub before: Option<String>,
    pub after: Option<String>,
    pub mode: u32,
}

#[derive(Clone, Default, PartialEq)]
pub struct Edit(pub BTreeMap<String, Edited>);

impl Edit {
    pub fn between(world: &dyn World, git: &str, before: &Tree, after: &Tree) -> Result<Self> {
        let mut edit = Self::default();
        for (path, _) in after.differences(before) {
            edit.add(world, git, before, path, after.text(world, git, path)?)?;
        }
        Ok(edit)
    }

    /// Gives a file of `tree` a new text, unless it has that already.
    pub fn add(&mut self, world: &dyn World, git: &str, tree: &Tree, path: &str, after: Option<String>) -> Result<()> {
        let before = tree.text(world, git, path)?;
        let mode = tree.0.get(path).map_or(FILE_MODE, |file| file.mode);
        if before != after {
            self.0.insert(path.into(), Edited { before, after, mode });
        }
        Ok(())
    }

    pub fn applied_to(&self, tree: &Tree) -> Tree {
        let mut tree = tree.clone();
        for (path, Edited { after, mode, .. }) in &self.0 {
            match after {
                Some(text) => tree.0.insert(path.as_str().into(), File::given(*mode, text.clone())),
                None => tree.0.remove(path.as_str()),
            };
        }
        tree
    }

    pub fn changed_lines(&self) -> usize {
        let count = |file: &Edited| {
            patch::changed_lines(file.before.as_deref().unwrap_or_default(), file.after.as_deref().unwrap_or_default())
        };
        self.0.values().map(count).sum()
    }

    /// Whether it takes out all that `earlier` put into some file, and puts back all that it took out.
    pub fn undoes(&self, earlier: &Self) -> bool {
        fn lines(text: &Option<String>) -> BTreeSet<&str> {
            text.iter().flat_map(|text| text.lines()).map(str::trim).filter(|line| !line.is_empty()).collect()
        }
        earlier.0.iter().any(|(path, then)| {
            let Some(own) = self.0.get(path) else { return false };
            let [old, fixed, had, now] = [&then.before, &then.after, &own.before, &own.after].map(lines);
            let added = &fixed - &old;
            let removed = &old - &fixed;
            // A fix that only added lines may be rewritten in other words, and that undoes nothing.
            let is_back = if removed.is_empty() { now.is_subset(&had) } else { removed.is_subset(&now) };
            own.after == then.before || (old != fixed && is_back && added.is_disjoint(&now) && added.is_subset(&had))
        })
    }
}
