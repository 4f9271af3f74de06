//! The `git` import, over the `git` command's plumbing.

mod command;
mod read;
mod write;

use std::cell::RefMut;

use onrecord_core::world::{
    DirtyPath, Effect, Git, NewFile, Object, Patch, Reference, Repository, Revision, Signature, TreeEntry,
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
    author: Option<String>,
    signs: Option<bool>,
}

impl Host {
    fn helpers(&self, repository: &str) -> RefMut<'_, Helpers> {
        RefMut::map(self.repositories.borrow_mut(), |all| all.entry(repository.into()).or_default())
    }
}

impl Git for Host {
    fn open(&self, path: &str) -> Effect<Repository> {
        let repository = read::open(path)?;
        repository.root.iter().for_each(|root| self.helpers(root).directory = Some(repository.directory.clone()));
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
        read::objects(&mut self.helpers(repository).readers, repository, names, limit)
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

    fn diff(&self, repository: &str, base: &str, head: Option<&str>, paths: &[String], limit: u64) -> Effect<Patch> {
        read::diff(repository, base, head, paths, limit)
    }

    fn author(&self, repository: &str) -> Effect<String> {
        self.helpers(repository).author(repository)
    }

    fn commit(&self, repository: &str, parent: Option<&str>, files: &[NewFile], message: &str) -> Effect<String> {
        self.helpers(repository).commit(repository, parent, files, message)
    }

    fn advance(&self, repository: &str, reference: &str, expected: Option<&str>, commit: &str) -> Effect<()> {
        write::advance(repository, reference, expected, commit, self.lasting_lock()?)
    }

    fn stage(&self, repository: &str, entries: &[TreeEntry]) -> Effect<()> {
        let known = self.helpers(repository).directory.clone();
        let directory = known.map_or_else(|| self.open(repository).map(|opened| opened.directory), Ok)?;
        write::stage(repository, &directory, entries, || self.lasting_lock())
    }
}
