//! Everyday uses of the effects, with faults turned into refusals.

use super::refusal::{Code, Doing, Result};
use super::{digest, paths};
use crate::world::{Effect, FaultKind, FileKind, Object, ProcessEvent, World, WriteMode};

/// An OS lock, which ends when this is dropped.
pub(crate) struct Held<'w>(&'w dyn World, u32);

impl Drop for Held<'_> {
    fn drop(&mut self) {
        self.0.unlock(self.1);
    }
}

impl dyn World + '_ {
    /// `None` if another process has the lock.
    pub(crate) fn hold(&self, path: &str, lasting: bool) -> Result<Option<Held<'_>>> {
        // A worker that is being started elsewhere in this process can hold a copy of it for a moment.
        self.held(path, self.persist(FaultKind::Busy, if lasting { 200 } else { 0 }, || self.lock(path, lasting))?)
    }

    /// As [`Self::hold`], for a caller that does its own waiting.
    pub(crate) fn hold_now(&self, path: &str, lasting: bool) -> Result<Option<Held<'_>>> {
        self.held(path, self.lock(path, lasting))
    }

    fn held(&self, path: &str, outcome: Effect<u32>) -> Result<Option<Held<'_>>> {
        match outcome {
            Err(fault) if fault.kind == FaultKind::Busy => Ok(None),
            outcome => outcome.map(|handle| Some(Held(self, handle))).doing(format_args!("lock {path}")),
        }
    }

    pub(crate) fn variable(&self, name: &str) -> Option<String> {
        self.variables().into_iter().find(|(key, value)| key == name && !value.is_empty()).map(|(_, value)| value)
    }

    /// Where a person keeps their own defaults.
    pub(crate) fn personal_file(&self) -> Option<String> {
        let folder = |name| self.variable(name).filter(|path| path.starts_with('/'));
        let configuration = folder("XDG_CONFIG_HOME").or_else(|| Some(paths::join(&folder("HOME")?, ".config")))?;
        Some(paths::join(&configuration, "onrecord/config.toml"))
    }

    pub(crate) fn random_hex(&self, bytes: u64) -> String {
        digest::hex(&self.random(bytes))
    }

    /// The time in UTC, to the second.
    pub(crate) fn timestamp(&self) -> String {
        let seconds = i64::try_from(self.wall_ms() / 1000).unwrap_or_default();
        jiff::Timestamp::from_second(seconds).unwrap_or_default().to_string()
    }

    pub(crate) fn sleep(&self, milliseconds: u64) -> Result<()> {
        match self.wait(&[], milliseconds).doing("wait")? {
            ProcessEvent::Cancelled => Err(Code::Cancelled.refuse("interrupted")),
            _ => Ok(()),
        }
    }

    /// Repeats an effect while it answers `contended`, for up to `patience_ms`.
    pub(crate) fn persist<T>(
        &self,
        contended: FaultKind,
        patience_ms: u64,
        mut effect: impl FnMut() -> Effect<T>,
    ) -> Result<Effect<T>> {
        let deadline = self.monotonic_ms().saturating_add(patience_ms);
        let mut pause = 2;
        loop {
            match effect() {
                Err(fault) if fault.kind == contended && self.monotonic_ms() < deadline => self.sleep(pause)?,
                outcome => return Ok(outcome),
            }
            pause = (pause * 2).min(50);
        }
    }

    pub(crate) fn absolute(&self, path: &str) -> String {
        paths::join(&self.describe().directory, path)
    }

    /// Resolves the links in as much of an absolute path as exists.
    pub(crate) fn real_path(&self, path: &str) -> Result<String> {
        match (self.resolve(path), paths::split(path)) {
            (Err(fault), Some((parent, name))) if fault.kind == FaultKind::NotFound => {
                Ok(paths::normalize(&paths::join(&self.real_path(parent)?, name)))
            }
            (outcome, _) => outcome.doing(format_args!("resolve {path}")),
        }
    }

    pub(crate) fn kind_of(&self, path: &str) -> Result<Option<FileKind>> {
        Ok(self.inspect(path).doing(format_args!("inspect {path}"))?.map(|info| info.kind))
    }

    pub(crate) fn exists(&self, path: &str) -> Result<bool> {
        Ok(self.kind_of(path)?.is_some())
    }

    /// A regular file's bytes, or `None` if there is no such file.
    pub(crate) fn read_if_present(&self, path: &str, limit: u64) -> Result<Option<Vec<u8>>> {
        match self.read(path, limit, false) {
            Err(fault) if fault.kind == FaultKind::NotFound => Ok(None),
            outcome => outcome.map(Some).doing(format_args!("read {path}")),
        }
    }

    /// Reads a file that the user named; `what` says what it should hold.
    pub(crate) fn read_input(&self, what: &str, path: &str, limit: u64, follow: bool) -> Result<Vec<u8>> {
        self.read(&self.absolute(path), limit, follow).map_err(|fault| match fault.kind {
            FaultKind::NotFound => Code::FileNotFound.refuse(format!("the {what} {path} does not exist")),
            FaultKind::TooLarge => crate::base::limits::too_large(&format!("the {what} {path}"), limit),
            _ => fault.doing(format_args!("read the {what} {path}")),
        })
    }

    pub(crate) fn put(&self, path: &str, bytes: &[u8], mode: WriteMode) -> Result<()> {
        self.write(path, bytes, mode).doing(format_args!("write {path}"))
    }

    pub(crate) fn delete(&self, path: &str) -> Result<()> {
        self.remove(path).doing(format_args!("remove {path}"))
    }

    pub(crate) fn object(&self, repository: &str, name: &str, limit: u64) -> Result<Option<Object>> {
        let found = self.objects(repository, &[name.to_owned()], limit).doing("read from Git")?;
        Ok(found.into_iter().next().flatten())
    }

    /// Spares a partial clone one request for each file of these commits.
    pub(crate) fn prefetch(&self, repository: &str, commits: &[String]) -> Result<()> {
        self.fetch(repository, commits).doing("fetch the files that this partial clone lacks")
    }

    /// The commit that a revision names.
    pub(crate) fn commit_id(&self, repository: &str, revision: &str) -> Result<Option<String>> {
        Ok(self.object(repository, &format!("{revision}^{{commit}}"), 0)?.map(|commit| commit.id))
    }

    /// A committed file's bytes.
    pub(crate) fn blob(&self, repository: &str, commit: &str, path: &str, limit: u64) -> Result<Option<Vec<u8>>> {
        match self.object(repository, &format!("{commit}:{path}"), limit)? {
            Some(object) if object.size > limit => Err(crate::base::limits::too_large(path, limit)),
            found => Ok(found.filter(|object| object.kind == "blob").map(|object| object.bytes)),
        }
    }
}
