//! A repository's objects and refs. Each commit holds all its files.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use onrecord_core::world::{Change, Difference, FILE_MODE, PROGRAM_MODE, Version};
use sha2::{Digest, Sha256};

use crate::world::sha256;

pub const MAIN: &str = "refs/heads/main";

/// Paths and the ids of their blobs.
pub type Tree = BTreeMap<String, String>;

#[derive(Clone, Default)]
pub struct Commit {
    pub parents: Vec<String>,
    pub tree: Tree,
    /// The paths that are executable.
    pub programs: BTreeSet<String>,
    pub message: String,
    /// Further header lines, each ending in a line feed.
    pub headers: String,
}

#[derive(Clone, Default)]
pub struct Store {
    /// Empty until there is a repository.
    pub root: String,
    pub author: Option<String>,
    pub config: BTreeMap<String, String>,
    pub blobs: BTreeMap<String, Rc<[u8]>>,
    pub commits: BTreeMap<String, Rc<Commit>>,
    pub refs: BTreeMap<String, String>,
    /// The branch that is checked out, if it is not `main`.
    pub branch: Option<String>,
    pub index: Tree,
    /// The commits whose parents a shallow clone lacks.
    pub cut: BTreeSet<String>,
}

pub fn inside<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    match folder {
        "" | "." => Some(path),
        _ if folder == path => Some(""),
        _ => path.strip_prefix(folder)?.strip_prefix('/'),
    }
}

/// The id that Git gives these bytes, in a repository that uses SHA-256.
pub fn blob_id(bytes: &[u8]) -> String {
    sha256([format!("blob {}\0", bytes.len()).as_bytes(), bytes].concat())
}

fn tree_bytes(tree: &Tree, folder: &str) -> Vec<u8> {
    let mut entries = BTreeMap::<_, (&str, Sha256)>::new();
    for (path, id) in tree {
        let Some(rest) = inside(folder, path) else { continue };
        let (name, below) = rest.split_once('/').unwrap_or((rest, ""));
        let mode = if below.is_empty() { "100644" } else { "40000" };
        let (_, hasher) = entries.entry(name).or_insert((mode, Sha256::new()));
        hasher.update(format!("{below}\0{id}"));
    }
    let mut bytes = Vec::new();
    for (name, (mode, hasher)) in entries {
        bytes.extend(format!("{mode} {name}\0").into_bytes());
        // A file's entry must carry the id that its blob can be asked for by.
        match tree.get(format!("{folder}/{name}").trim_start_matches('/')) {
            Some(id) => bytes.extend(base16ct::lower::decode_vec(id).unwrap()),
            None => bytes.extend(hasher.finalize()),
        }
    }
    bytes
}

impl Commit {
    fn bytes(&self) -> Vec<u8> {
        let tree = sha256(format!("{}{:?}", sha256(tree_bytes(&self.tree, "")), self.programs));
        let parents: String = self.parents.iter().map(|parent| format!("parent {parent}\n")).collect();
        format!("tree {tree}\n{parents}{}\n{}", self.headers, self.message).into()
    }

    pub fn version(&self, path: &str) -> Option<Version> {
        let mode = if self.programs.contains(path) { PROGRAM_MODE } else { FILE_MODE };
        Some(Version { mode, id: self.tree.get(path)?.clone() })
    }

    /// Each path that differs from `before`, in order.
    pub fn changes_since(&self, before: &Self) -> Vec<Change> {
        let mut changes = Vec::new();
        for Difference { path, before, after, .. } in self.differences_from(before) {
            let Version { mode, id } = after.unwrap_or(Version { mode: 0, id: String::new() });
            changes.push(Change { path, existed: before.is_some(), mode, id });
        }
        changes
    }

    fn differences_from(&self, earlier: &Self) -> Vec<Difference> {
        let mut differences = Vec::new();
        for path in BTreeSet::from_iter(earlier.tree.keys().chain(self.tree.keys())) {
            let before = earlier.version(path);
            let after = self.version(path);
            if before != after {
                differences.push(Difference { path: path.clone(), old_path: path.clone(), before, after });
            }
        }
        differences
    }

    /// As `git diff-tree` gives them, but that only a file whose content is unchanged counts as renamed.
    pub fn differences_with_renames(&self, earlier: &Self) -> Vec<Difference> {
        let (mut removed, mut others): (Vec<_>, Vec<_>) =
            self.differences_from(earlier).into_iter().partition(|difference| difference.after.is_none());
        for added in others.iter_mut().filter(|difference| difference.before.is_none()) {
            if let Some(position) = removed.iter().position(|gone| gone.before == added.after) {
                let gone = removed.remove(position);
                added.old_path = gone.path;
                added.before = gone.before;
            }
        }
        others.extend(removed);
        others.sort_by(|one, other| one.path.cmp(&other.path));
        others
    }
}

impl Store {
    pub fn blob(&mut self, bytes: impl AsRef<[u8]>) -> String {
        let id = blob_id(bytes.as_ref());
        self.blobs.insert(id.clone(), bytes.as_ref().into());
        id
    }

    pub fn add(&mut self, commit: Commit) -> String {
        let id = sha256(commit.bytes());
        self.commits.insert(id.clone(), commit.into());
        id
    }

    /// The ref that `HEAD` stands for.
    pub fn head(&self) -> String {
        self.branch.as_ref().map_or(MAIN.into(), |branch| format!("refs/heads/{branch}"))
    }

    pub fn resolve(&self, revision: &str) -> Option<String> {
        if self.commits.contains_key(revision) {
            return Some(revision.into());
        }
        if let Some(child) = revision.strip_suffix('^').or(revision.strip_suffix("~1")) {
            return self.parents(&self.resolve(child)?).first().cloned();
        }
        if revision == "HEAD" {
            return self.refs.get(&self.head()).cloned();
        }
        ["", "refs/heads/", "refs/remotes/"]
            .iter()
            .find_map(|folder| self.refs.get(&format!("{folder}{revision}")).cloned())
    }

    /// As far as this clone has them.
    pub fn parents(&self, commit: &str) -> &[String] {
        if self.cut.contains(commit) { &[] } else { &self.commits[commit].parents }
    }

    /// The commit and all its ancestors, parents first.
    pub fn ancestry(&self, tip: &str) -> Vec<String> {
        let mut all = Vec::new();
        self.add_ancestry(tip, &mut all);
        all
    }

    fn add_ancestry(&self, tip: &str, all: &mut Vec<String>) {
        if all.iter().any(|known| known == tip) {
            return;
        }
        for parent in self.parents(tip) {
            self.add_ancestry(parent, all);
        }
        all.push(tip.into());
    }

    /// The common ancestors that are no ancestor of another.
    pub fn merge_bases(&self, one: &str, other: &str) -> Vec<String> {
        let others = self.ancestry(other);
        let mut shared = self.ancestry(one);
        shared.retain(|commit| others.contains(commit));
        let older = BTreeSet::from_iter(shared.iter().flat_map(|commit| self.parents(commit).to_vec()));
        shared.retain(|commit| !older.contains(commit));
        shared
    }

    /// An object's id, kind and content.
    pub fn object(&self, name: &str) -> Option<(String, &'static str, Vec<u8>)> {
        let blob = |id: &str| Some((id.into(), "blob", self.blobs.get(id)?.to_vec()));
        let Some((revision, path)) = name.split_once(':') else {
            return match self.resolve(name.trim_end_matches("^{commit}")) {
                Some(id) => Some((id.clone(), "commit", self.commits[&id].bytes())),
                None => blob(name),
            };
        };
        let tree = &self.commits[&self.resolve(revision)?].tree;
        if let Some(id) = tree.get(path) {
            return blob(id);
        }
        let bytes = tree_bytes(tree, path);
        if bytes.is_empty() { None } else { Some((sha256(&bytes), "tree", bytes)) }
    }

    /// Moves a ref unless that would lose a commit. Gives whether it did.
    pub fn fast_forward(&mut self, name: &str, commit: &str) -> bool {
        if self.refs.get(name).is_some_and(|now| !self.ancestry(commit).contains(now)) {
            return false;
        }
        self.refs.insert(name.into(), commit.into());
        true
    }

    /// Copies a commit from another repository, with its files and as much of its history as `depth` allows.
    pub fn copy_from(&mut self, other: &Self, tip: &str, depth: usize) {
        if self.commits.contains_key(tip) {
            return;
        }
        let commit = &other.commits[tip];
        self.commits.insert(tip.into(), commit.clone());
        for id in commit.tree.values() {
            self.blobs.insert(id.clone(), other.blobs[id].clone());
        }
        let lacks_a_parent = commit.parents.iter().any(|parent| !self.commits.contains_key(parent));
        if lacks_a_parent && (depth == 1 || other.cut.contains(tip)) {
            self.cut.insert(tip.into());
            return;
        }
        for parent in &commit.parents {
            self.copy_from(other, parent, depth.saturating_sub(1));
        }
    }
}
