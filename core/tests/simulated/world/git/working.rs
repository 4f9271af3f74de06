//! The working tree, and what a user does in it with Git.

use std::collections::BTreeSet;

use onrecord_core::world::DirtyPath;

use super::store::{Commit, Tree, blob_id, inside};
use crate::world::{EPOCH_MS, Machine};

impl Machine {
    /// Moves a ref, and for the current branch the index and the working files too.
    pub fn reset(&mut self, reference: &str, commit: &str) {
        let store = &mut self.repository;
        store.refs.insert(reference.into(), commit.into());
        if reference != store.head() {
            return;
        }
        for path in store.index.keys() {
            self.disk.files.remove(&format!("{}/{path}", store.root));
            self.disk.programs.remove(&format!("{}/{path}", store.root));
        }
        let commit = &store.commits[commit];
        store.index = commit.tree.clone();
        for (path, id) in &store.index {
            self.disk.put(&format!("{}/{path}", store.root), &*store.blobs[id]);
        }
        self.disk.programs.extend(commit.programs.iter().map(|path| format!("{}/{path}", store.root)));
    }

    /// `git switch`, which makes the branch at `HEAD` if there is none.
    pub fn switch(&mut self, branch: &str) {
        let store = &mut self.repository;
        let tip = store.resolve(branch).or(store.resolve("HEAD")).unwrap();
        store.branch = Some(branch.into());
        self.reset(&format!("refs/heads/{branch}"), &tip);
    }

    /// Writes these files and commits them. One with no content is deleted, and one that starts with `#!` is executable.
    pub fn commit(&mut self, message: &str, files: &[(&str, &[u8])]) -> String {
        let store = &mut self.repository;
        let parent = store.resolve("HEAD").unwrap();
        let mut commit = Commit { parents: vec![parent.clone()], ..(*store.commits[&parent]).clone() };
        for (path, content) in files {
            commit.tree.remove(*path);
            commit.programs.remove(*path);
            if !content.is_empty() {
                commit.tree.insert((*path).into(), store.blob(content));
            }
            if content.starts_with(b"#!") {
                commit.programs.insert((*path).into());
            }
        }
        self.clock_ms += 1000;
        let author = store.author.as_deref().unwrap_or_default();
        let address = format!("{}@example.com", author.to_lowercase());
        commit.headers = format!("author {author} <{address}> {} +0000\n", (EPOCH_MS + self.clock_ms) / 1000);
        commit.message = format!("{message}\n");
        let id = store.add(commit);
        let head = store.head();
        self.reset(&head, &id);
        id
    }

    /// `git rebase` of the current branch. Each file that it changes is taken whole, so the base must not have changed one.
    pub fn rebase(&mut self, onto: &str) {
        let store = &mut self.repository;
        let mut tip = store.resolve(onto).unwrap();
        let upstream = store.ancestry(&tip);
        for id in store.ancestry(&store.resolve("HEAD").unwrap()).iter().filter(|id| !upstream.contains(id)) {
            let original = store.commits[id].clone();
            let mut tree = store.commits[&tip].tree.clone();
            for change in original.changes_since(&store.commits[&original.parents[0]]) {
                tree.remove(&change.path);
                if change.mode != 0 {
                    tree.insert(change.path, change.id);
                }
            }
            tip = store.add(Commit { parents: vec![tip], tree, ..(*original).clone() });
        }
        let head = store.head();
        self.reset(&head, &tip);
    }

    /// The working files, less those that Git ignores.
    fn working_files(&self) -> impl Iterator<Item = (&str, &Vec<u8>)> {
        let is_ignored = |path: &str| path.split('/').any(|part| [".git", "work", ".dialogue-lock"].contains(&part));
        let all =
            self.disk.files.iter().filter_map(|(path, bytes)| Some((inside(&self.repository.root, path)?, bytes)));
        all.filter(move |(path, _)| !is_ignored(path))
    }

    /// What `git status` would list.
    pub fn dirty_paths(&self) -> Vec<DirtyPath> {
        let store = &self.repository;
        let head = store.resolve("HEAD").map(|id| store.commits[&id].tree.clone()).unwrap_or_default();
        let working = Tree::from_iter(self.working_files().map(|(path, bytes)| (path.into(), blob_id(bytes))));
        let mut dirty = Vec::new();
        for path in BTreeSet::from_iter(head.keys().chain(store.index.keys()).chain(working.keys())) {
            if head.get(path) != store.index.get(path) || head.get(path) != working.get(path) {
                dirty.push(DirtyPath { path: path.clone(), tracked: store.index.contains_key(path) });
            }
        }
        dirty
    }

    /// The tracked files and those in `also`, as a commit that no ref leads to.
    pub fn capture(&mut self, also: &[String]) -> Commit {
        let mut snapshot = Commit::default();
        let mut blobs = Vec::new();
        for (path, bytes) in self.working_files() {
            if self.repository.index.contains_key(path) || also.iter().any(|named| named == path) {
                snapshot.tree.insert(path.into(), blob_id(bytes));
                blobs.push((blob_id(bytes), bytes.clone()));
            }
            if self.disk.programs.contains(&format!("{}/{path}", self.repository.root)) {
                snapshot.programs.insert(path.into());
            }
        }
        self.captured.blobs.extend(blobs.into_iter().map(|(id, bytes)| (id, bytes.into())));
        snapshot
    }

    /// An attribute's value for a path, in a commit or else the working tree. A pattern is a name, or `*` and an ending.
    pub fn attribute(&self, commit: Option<&str>, path: &str, name: &str) -> String {
        let store = &self.repository;
        let mut value = "unspecified".to_owned();
        let folders = path.match_indices('/').map(|(slash, _)| path.split_at(slash + 1).0);
        for folder in [""].into_iter().chain(folders) {
            let file = match commit {
                Some(commit) => store.object(&format!("{commit}:{folder}.gitattributes")).map(|(.., bytes)| bytes),
                None => self.disk.files.get(&format!("{}/{folder}.gitattributes", store.root)).cloned(),
            };
            for line in String::from_utf8(file.unwrap_or_default()).unwrap().lines() {
                let (pattern, setting) = line.split_once(' ').unwrap();
                if !path.ends_with(pattern.trim_start_matches('*')) {
                    continue;
                }
                match setting.split_once('=') {
                    Some((key, given)) if key == name => value = given.into(),
                    _ if setting == name => value = "set".into(),
                    _ if setting.strip_prefix('-') == Some(name) => value = "unset".into(),
                    _ => {}
                }
            }
        }
        value
    }
}
