//! Bytes that the scanner has passed. Nothing else makes them, and a commit, a log or an export takes nothing else.

use super::Scanner;
use crate::base::refusal::Result;
use crate::world::{Effect, FILE_MODE, NewFile, World, WriteMode};

#[derive(Clone)]
pub struct Passed(Vec<u8>);

/// One file of a commit. Its path has been scanned too.
#[derive(Clone)]
pub struct PassedFile {
    path: String,
    mode: u32,
    bytes: Passed,
}

impl Passed {
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.0).into()
    }
}

impl PassedFile {
    /// The mode 0 deletes it.
    pub fn with_mode(self, mode: u32) -> Self {
        Self { mode, ..self }
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    pub fn bytes(&self) -> &[u8] {
        self.bytes.bytes()
    }
}

impl Scanner {
    /// Refuses bytes that hold a credential.
    pub fn pass(&self, what: &str, bytes: impl Into<Vec<u8>>) -> Result<Passed> {
        let bytes = bytes.into();
        self.check(what, &bytes).map(|()| Passed(bytes))
    }

    /// The parts of one file, each under a name of its own. They are texts apart, so nothing spans two.
    pub fn pass_parts<'a>(&self, parts: impl Iterator<Item = (String, &'a [u8])>) -> Result<Passed> {
        let mut whole = Vec::new();
        for (what, part) in parts {
            self.check(&what, part)?;
            whole.extend_from_slice(part);
        }
        Ok(Passed(whole))
    }

    pub fn name_file(&self, path: &str, bytes: Passed) -> Result<PassedFile> {
        self.check("a file's name", path.as_bytes()).map(|()| PassedFile { path: path.into(), mode: FILE_MODE, bytes })
    }

    pub fn pass_file(&self, path: &str, bytes: impl Into<Vec<u8>>) -> Result<PassedFile> {
        self.check("a file's name", path.as_bytes())?;
        Ok(PassedFile { path: path.into(), mode: FILE_MODE, bytes: self.pass(path, bytes)? })
    }

    /// For a text that need not be exact: it passes with each credential masked.
    pub fn pass_masked(&self, text: &str) -> Passed {
        Passed(super::mask(text, &self.find(text)).into())
    }

    /// For a log: it passes with each credential taken out, allowed or not.
    pub fn pass_redacted(&self, text: &str) -> Passed {
        Passed(self.redact(text).into())
    }
}

impl dyn World + '_ {
    /// The one place that makes a commit. `place` gives the path in the repository of each file.
    pub(crate) fn commit_passed(
        &self,
        repository: &str,
        parent: Option<&str>,
        files: &[PassedFile],
        place: &dyn Fn(&str) -> String,
        message: &Passed,
        is_users: bool,
    ) -> Effect<String> {
        let placed =
            |file: &PassedFile| NewFile { path: place(&file.path), mode: file.mode, bytes: file.bytes().into() };
        self.commit(repository, parent, &Vec::from_iter(files.iter().map(placed)), &message.text(), is_users)
    }

    pub(crate) fn write_passed(&self, path: &str, passed: &Passed, mode: WriteMode) -> Effect<()> {
        self.write(path, passed.bytes(), mode)
    }
}
