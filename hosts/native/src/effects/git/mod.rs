//! The `git` import, over the `git` command's plumbing.

mod changes;
mod command;
mod patience;
mod read;
mod remotes;
mod shelter;
mod temporary;
mod write;

use std::cell::RefMut;

use onrecord_core::world::{
    Difference, DirtyPath, Effect, Git, NewFile, Object, Reference, Repository, Revision, Signature, Snapshot, Span,
    TreeEntry,
};

use self::command::{Batch, git, run};
use super::Host;

/// What a call keeps running, or has found out, for one repository.
#[derive(Default)]
pub struct Helpers {
    readers: [Option<Batch>; 2],
    blob_writer: Option<Batch>,
    tree_writer: Option<Batch>,
    directory: Option<String>,
    common: Option<String>,
    author: Option<String>,
    /// By whether the commit is for the user's own branch.
    signs: std::collections::BTreeMap<bool, bool>,
    has_signed: bool,
    /// The remote that a partial clone gets its missing objects from.
    promisor: Option<Option<String>>,
    snapshots: Option<temporary::Temporary>,
    indexes: std::collections::BTreeMap<String, temporary::Temporary>,
}

impl Helpers {
    fn objects(&mut self, repository: &str, names: &[String], limit: u64) -> Effect<Vec<Option<Object>>> {
        let overlay = self.overlay();
        read::objects(&mut self.readers, (repository, overlay.as_deref()), names, limit)
    }
}

impl Host {
    /// Removes the snapshots of working trees. They hold uncommitted files unscanned, and a kill would leave them behind.
    pub(super) fn drop_snapshots(&self) {
        for helpers in self.repositories.borrow_mut().values_mut() {
            helpers.indexes.clear();
        }
        for helpers in self.repositories.borrow_mut().values_mut().filter(|helpers| helpers.snapshots.is_some()) {
            (helpers.readers, helpers.snapshots) = Default::default();
        }
    }

    fn common(&self, repository: &str) -> Option<String> {
        let known = self.helpers(repository).common.clone();
        known.or_else(|| Some(self.open(repository).ok()?.common))
    }

    fn helpers(&self, repository: &str) -> RefMut<'_, Helpers> {
        RefMut::map(self.repositories.borrow_mut(), |all| all.entry(repository.into()).or_default())
    }
}

impl Git for Host {
    fn open(&self, path: &str) -> Effect<Repository> {
        let repository = read::open(path)?;
        if let Some(root) = &repository.root {
            self.helpers(root).directory = Some(repository.directory.clone());
        }
        self.helpers(repository.root.as_ref().unwrap_or(&repository.directory)).common =
            Some(repository.common.clone());
        Ok(repository)
    }

    fn create(&self, path: &str, options: &[(String, String)]) -> Effect<()> {
        self.repositories.borrow_mut().remove(path);
        run(&mut git(path, &["init", "--quiet"]))?;
        options
            .iter()
            .try_for_each(|(key, value)| run(&mut git(path, &["config", "--local", "--", key, value])).map(drop))
    }

    fn references(&self, repository: &str, patterns: &[String]) -> Effect<Vec<Reference>> {
        read::references(repository, patterns)
    }

    fn objects(&self, repository: &str, names: &[String], limit: u64) -> Effect<Vec<Option<Object>>> {
        self.helpers(repository).objects(repository, names, limit)
    }

    fn tree(&self, repository: &str, commit: &str) -> Effect<Vec<TreeEntry>> {
        read::tree(repository, commit)
    }

    fn history(&self, repository: &str, tip: &str, paths: &[String]) -> Effect<Vec<Revision>> {
        read::history(repository, tip, paths)
    }

    fn signatures(&self, repository: &str, commits: &[String]) -> Effect<Vec<Signature>> {
        read::signatures(repository, commits)
    }

    fn dirty(&self, repository: &str, paths: &[String]) -> Effect<Vec<DirtyPath>> {
        read::dirty(repository, paths)
    }

    fn config(&self, repository: &str, keys: &[String]) -> Effect<Vec<Option<String>>> {
        read::config(repository, keys)
    }

    fn author(&self, repository: &str, is_users: bool) -> Effect<String> {
        self.helpers(repository).author(repository, is_users)
    }

    fn commit(
        &self,
        repository: &str,
        parent: Option<&str>,
        files: &[NewFile],
        message: &str,
        is_users: bool,
    ) -> Effect<String> {
        let made = self.helpers(repository).commit(repository, parent, files, message, is_users);
        made.map_err(|failure| shelter::blame_pruning(self.common(repository), failure))
    }

    fn advance(&self, repository: &str, reference: &str, expected: Option<&str>, commit: &str) -> Effect<()> {
        let common = self.common(repository);
        let lock = self.lasting_lock()?;
        shelter::around(repository, common.as_deref(), commit, expected, || {
            write::advance(repository, reference, expected, commit, lock)
        })
    }

    fn stage(&self, repository: &str, entries: &[TreeEntry]) -> Effect<()> {
        let known = self.helpers(repository).directory.clone();
        let directory = known.map_or_else(|| self.open(repository).map(|opened| opened.directory), Ok)?;
        write::stage(repository, &directory, entries, || self.lasting_lock())
    }

    fn intend(&self, repository: &str, paths: &[String]) -> Effect<()> {
        run(git(repository, &["add", "--intent-to-add", "--"]).args(paths)).map(drop)
    }

    fn forward(&self, repository: &str, commit: &str) -> Effect<()> {
        let merge =
            ["merge", "--quiet", "--ff-only", "--no-overwrite-ignore", "--no-autostash", "--no-verify-signatures"];
        run(git(repository, &["-c", "maintenance.auto=false"]).args(merge).args(["--no-squash", commit])).map(drop)
    }

    fn between(&self, repository: &str, base: Option<&str>, head: &str) -> Effect<Span> {
        changes::between(repository, base, head)
    }

    fn mentioning(&self, repository: &str, tips: &[String], words: &str) -> Effect<Vec<String>> {
        changes::mentioning(repository, tips, words)
    }

    fn log(&self, repository: &str, tip: &str, most: u32) -> Effect<Vec<Revision>> {
        read::log(repository, tip, most)
    }

    fn fetch(&self, repository: &str, commits: &[String]) -> Effect<()> {
        self.helpers(repository).fetch(repository, commits)
    }

    fn capture(&self, repository: &str, also: &[String]) -> Effect<Snapshot> {
        self.helpers(repository).capture(repository, also)
    }

    fn staged(&self, repository: &str) -> Effect<String> {
        self.helpers(repository).staged(repository)
    }

    fn compare(&self, repository: &str, before: Option<&str>, after: &str) -> Effect<Vec<Difference>> {
        self.helpers(repository).compare(repository, before, after)
    }

    fn attributes(
        &self,
        repository: &str,
        commit: Option<&str>,
        paths: &[String],
        names: &[String],
    ) -> Effect<Vec<Vec<String>>> {
        self.helpers(repository).attributes(repository, commit, paths, names)
    }

    fn download(&self, repository: &str, remote: &str, source: &str, target: &str) -> Effect<Vec<String>> {
        remotes::download(repository, remote, source, target, &|| self.is_cancelled())
    }

    fn upload(&self, repository: &str, remote: &str, updates: &[(String, String)]) -> Effect<Vec<(String, String)>> {
        remotes::upload(repository, remote, updates, &|| self.is_cancelled())
    }

    fn has_fetched(&self, repository: &str, remote: &str, commit: &str) -> Effect<bool> {
        remotes::has_fetched(repository, remote, commit)
    }

    fn discard(&self, repository: &str, references: &[(String, String)]) -> Effect<()> {
        remotes::discard(repository, references)
    }
}
