//! One Git repository: commits that each hold all their files, refs and an index.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use onrecord_core::world::{
    Change, DirtyPath, Effect, FILE_MODE, FaultKind, Git, NewFile, Object, Patch, Reference, Repository, Revision,
    Signature, SignatureState, TreeEntry,
};
use sha2::{Digest, Sha256};

use super::{Machine, Simulation, fault, sha256};

pub const MAIN: &str = "refs/heads/main";

/// Paths and the ids of their blobs.
pub type Tree = BTreeMap<String, String>;

#[derive(Clone, Default)]
pub struct Commit {
    pub parents: Vec<String>,
    pub tree: Tree,
    pub message: String,
    /// Further header lines, each ending in a line feed.
    pub headers: String,
}

#[derive(Clone, Default)]
pub struct Store {
    /// Empty until there is a repository.
    pub root: String,
    pub author: Option<String>,
    pub blobs: BTreeMap<String, Rc<[u8]>>,
    pub commits: BTreeMap<String, Rc<Commit>>,
    pub refs: BTreeMap<String, String>,
    pub index: Tree,
    /// Whether `history` gives only the tip, as a clone of depth 1 would.
    pub shallow: bool,
}

fn inside<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    match folder {
        "" | "." => Some(path),
        _ if folder == path => Some(""),
        _ => path.strip_prefix(folder)?.strip_prefix('/'),
    }
}

fn tree_bytes(tree: &Tree, folder: &str) -> Vec<u8> {
    let mut entries = BTreeMap::<_, (&str, Sha256)>::new();
    for (rest, id) in tree.iter().filter_map(|(path, id)| Some((inside(folder, path)?, id))) {
        let (name, below) = rest.split_once('/').unwrap_or((rest, ""));
        let (_, hasher) =
            entries.entry(name).or_insert((if below.is_empty() { "100644" } else { "40000" }, Sha256::new()));
        hasher.update(format!("{below}\0{id}"));
    }
    let entry = |(name, (mode, hasher)): (&str, (&str, Sha256))| {
        // A file's entry must carry the id that its blob can be asked for by.
        let blob = tree.get(format!("{folder}/{name}").trim_start_matches('/'));
        let id = blob.map_or_else(|| hasher.finalize().to_vec(), |id| unhex(id));
        [format!("{mode} {name}\0").into_bytes(), id].concat()
    };
    entries.into_iter().flat_map(entry).collect()
}

fn unhex(id: &str) -> Vec<u8> {
    id.as_bytes().chunks(2).map(|pair| u8::from_str_radix(str::from_utf8(pair).unwrap(), 16).unwrap()).collect()
}

impl Commit {
    fn bytes(&self) -> Vec<u8> {
        let parents: String = self.parents.iter().map(|parent| format!("parent {parent}\n")).collect();
        format!("tree {}\n{parents}{}\n{}", sha256(tree_bytes(&self.tree, "")), self.headers, self.message).into()
    }
}

impl Store {
    pub fn blob(&mut self, bytes: impl AsRef<[u8]>) -> String {
        let id = sha256(&bytes);
        self.blobs.insert(id.clone(), bytes.as_ref().into());
        id
    }

    pub fn add(&mut self, commit: Commit) -> String {
        let id = sha256(commit.bytes());
        self.commits.insert(id.clone(), commit.into());
        id
    }

    pub fn resolve(&self, revision: &str) -> Option<String> {
        let branch = format!("refs/heads/{}", if revision == "HEAD" { "main" } else { revision });
        let named = self.refs.get(revision).or(self.refs.get(&branch)).map_or(revision, String::as_str);
        self.commits.contains_key(named).then(|| named.into())
    }

    /// The commit and all its ancestors, parents first.
    pub fn ancestry(&self, tip: &str) -> Vec<String> {
        let mut all = Vec::new();
        for id in self.commits[tip].parents.iter().flat_map(|parent| self.ancestry(parent)).chain([tip.into()]) {
            if !all.contains(&id) {
                all.push(id);
            }
        }
        all
    }

    fn object(&self, name: &str) -> Option<(String, &'static str, Vec<u8>)> {
        let blob = |id: &str| Some((id.into(), "blob", self.blobs.get(id)?.to_vec()));
        let Some((revision, path)) = name.split_once(':') else {
            let commit = self.resolve(name.trim_end_matches("^{commit}"));
            return commit.map(|id| (id.clone(), "commit", self.commits[&id].bytes())).or_else(|| blob(name));
        };
        let tree = &self.commits[&self.resolve(revision)?].tree;
        match tree.get(path) {
            Some(id) => blob(id),
            None => Some(tree_bytes(tree, path))
                .filter(|bytes| !bytes.is_empty())
                .map(|bytes| (sha256(&bytes), "tree", bytes)),
        }
    }

    fn changes(&self, parent: Option<&String>, tree: &Tree) -> Vec<Change> {
        let before = parent.map(|parent| self.commits[parent].tree.clone()).unwrap_or_default();
        let paths: BTreeSet<_> =
            before.keys().chain(tree.keys()).filter(|path| before.get(*path) != tree.get(*path)).collect();
        let change = |path: &String| Change {
            path: path.clone(),
            existed: before.contains_key(path),
            mode: tree.get(path).map_or(0, |_| FILE_MODE),
            id: tree.get(path).cloned().unwrap_or_default(),
        };
        paths.into_iter().map(change).collect()
    }
}

impl Machine {
    /// Moves a ref, and for the current branch the index and the working files too.
    pub fn reset(&mut self, reference: &str, commit: &str) {
        let store = &mut self.repository;
        store.refs.insert(reference.into(), commit.into());
        if reference == MAIN {
            for path in store.index.keys() {
                self.disk.files.remove(&format!("{}/{path}", store.root));
            }
            store.index = store.commits[commit].tree.clone();
            for (path, id) in &store.index {
                self.disk.put(&format!("{}/{path}", store.root), &*store.blobs[id]);
            }
        }
    }

    /// What `git status` would list.
    pub fn dirty_paths(&self) -> Vec<DirtyPath> {
        let store = &self.repository;
        let head = store.resolve("HEAD").map(|id| store.commits[&id].tree.clone()).unwrap_or_default();
        let is_ignored = |path: &str| path.split('/').any(|part| [".git", "work", ".dialogue-lock"].contains(&part));
        let working = self.disk.files.iter().filter_map(|(path, bytes)| Some((inside(&store.root, path)?, bytes)));
        let working: Tree =
            working.filter(|(path, _)| !is_ignored(path)).map(|(path, bytes)| (path.into(), sha256(bytes))).collect();
        let paths: BTreeSet<_> = head.keys().chain(store.index.keys()).chain(working.keys()).collect();
        let differs =
            |path: &&String| head.get(*path) != store.index.get(*path) || head.get(*path) != working.get(*path);
        paths
            .into_iter()
            .filter(differs)
            .map(|path| DirtyPath { path: path.clone(), tracked: store.index.contains_key(path) })
            .collect()
    }
}

impl Git for Simulation {
    fn open(&self, path: &str) -> Effect<Repository> {
        self.effect("git.open", |Machine { repository: Store { root, .. }, .. }| {
            if root.is_empty() || inside(root, path).is_none() {
                return fault(FaultKind::NotFound, "not a git repository");
            }
            Ok(Repository {
                root: Some(root.clone()),
                directory: format!("{root}/.git"),
                common: format!("{root}/.git"),
            })
        })
    }

    fn create(&self, path: &str, options: &[(String, String)]) -> Effect<()> {
        self.effect("git.create", |Machine { repository, .. }| {
            let name = options.iter().find(|(key, _)| key == "user.name").map(|(_, name)| name.clone());
            *repository = Store { root: path.into(), author: name.or(repository.author.take()), ..Store::default() };
            Ok(())
        })
    }

    fn references(&self, _: &str, patterns: &[String]) -> Effect<Vec<Reference>> {
        self.effect("git.references", |Machine { repository, .. }| {
            let matches = |name: &str| {
                patterns.iter().any(|pattern| name.starts_with(&pattern.trim_end_matches('*').replace('*', "origin")))
            };
            let reference = |(name, commit): (&String, &String)| Reference {
                name: name.clone(),
                commit: commit.clone(),
                worktree: (name == MAIN).then(|| repository.root.clone()),
            };
            Ok(repository.refs.iter().filter(|(name, _)| matches(name)).map(reference).collect())
        })
    }

    fn objects(&self, _: &str, names: &[String], limit: u64) -> Effect<Vec<Option<Object>>> {
        let object = |(id, kind, bytes): (String, &str, Vec<u8>)| {
            let size = bytes.len() as u64;
            Object { id, kind: kind.into(), size, bytes: if size > limit { Vec::new() } else { bytes } }
        };
        self.effect("git.objects", |machine| {
            Ok(names.iter().map(|name| machine.repository.object(name).map(object)).collect())
        })
    }

    fn tree(&self, _: &str, commit: &str) -> Effect<Vec<TreeEntry>> {
        self.effect("git.tree", |Machine { repository, .. }| {
            let entry = |(path, id): (&String, &String)| TreeEntry {
                path: path.clone(),
                mode: FILE_MODE,
                id: id.clone(),
                size: repository.blobs[id].len() as u64,
            };
            Ok(repository.commits[commit].tree.iter().map(entry).collect())
        })
    }

    fn history(&self, _: &str, tip: &str, paths: &[String]) -> Effect<Vec<Revision>> {
        self.effect("git.history", |Machine { repository, .. }| {
            if repository.shallow {
                let changes = repository.changes(None, &repository.commits[tip].tree);
                return Ok(vec![Revision { id: tip.into(), parents: Vec::new(), changes }]);
            }
            let touches = |change: &Change| paths.iter().any(|path| inside(path, &change.path).is_some());
            let revision = |id: String| {
                let Commit { parents, tree, .. } = &*repository.commits[&id];
                let mut against: Vec<_> = parents.iter().map(|parent| repository.changes(Some(parent), tree)).collect();
                if parents.is_empty() {
                    against.push(repository.changes(None, tree));
                }
                let is_listed = against.iter().flatten().any(touches);
                let changes = if parents.len() > 1 { Vec::new() } else { against.remove(0) };
                is_listed.then(|| Revision { id, parents: parents.clone(), changes })
            };
            Ok(repository.ancestry(tip).into_iter().filter_map(revision).collect())
        })
    }

    fn signatures(&self, _: &str, commits: &[String]) -> Effect<Vec<Signature>> {
        let forged = Signature { state: SignatureState::Bad, signer: "unknown".into() };
        self.effect("git.signatures", |_| Ok(vec![forged; commits.len()]))
    }

    fn dirty(&self, _: &str, paths: &[String]) -> Effect<Vec<DirtyPath>> {
        let is_asked =
            |file: &DirtyPath| paths.is_empty() || paths.iter().any(|path| inside(path, &file.path).is_some());
        self.effect("git.dirty", |machine| Ok(machine.dirty_paths().into_iter().filter(is_asked).collect()))
    }

    fn diff(&self, _: &str, _: &str, _: Option<&str>, _: &[String], _: u64) -> Effect<Patch> {
        self.effect("git.diff", |_| fault(FaultKind::Unsupported, "the simulation has no diff"))
    }

    fn author(&self, _: &str) -> Effect<String> {
        self.effect("git.author", |machine| {
            machine
                .repository
                .author
                .clone()
                .map_or(fault(FaultKind::NotFound, "Git has no identity to commit with"), Ok)
        })
    }

    fn commit(&self, _: &str, parent: Option<&str>, files: &[NewFile], message: &str) -> Effect<String> {
        self.effect("git.commit", |Machine { repository, .. }| {
            let mut tree = parent.map(|parent| repository.commits[parent].tree.clone()).unwrap_or_default();
            tree.extend(files.iter().map(|file| (file.path.clone(), repository.blob(&file.bytes))));
            let parents = Vec::from_iter(parent.map(String::from));
            Ok(repository.add(Commit { parents, tree, message: message.into(), ..Commit::default() }))
        })
    }

    fn advance(&self, _: &str, reference: &str, expected: Option<&str>, commit: &str) -> Effect<()> {
        let reference = if reference == "HEAD" { MAIN } else { reference };
        self.effect("git.advance", |Machine { repository, .. }| {
            if repository.refs.get(reference).map(String::as_str) != expected {
                return fault(FaultKind::Exists, "the ref has moved");
            }
            repository.refs.insert(reference.into(), commit.into());
            Ok(())
        })
    }

    fn stage(&self, _: &str, entries: &[TreeEntry]) -> Effect<()> {
        self.effect("git.stage", |Machine { repository, disk, .. }| {
            assert!(
                disk.files.contains_key(&format!("{}/.git/index.lock", repository.root)),
                "the index is not locked"
            );
            repository.index.extend(entries.iter().map(|entry| (entry.path.clone(), entry.id.clone())));
            Ok(())
        })
    }
}
