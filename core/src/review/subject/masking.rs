//! A credential that a commit already holds is masked in the record. Any other is refused.

use crate::agents::copy;
use crate::base::limits;
use crate::base::refusal::{Doing, Result};
use crate::base::text::secrets::{Scanner, Secret};
use crate::base::text::{readable, secrets};
use crate::world::{SUBMODULE_MODE, World};

/// The start of the warning that names the files in which one was masked.
pub const MASKED: &str =
    "what looks like a credential is already committed, and is masked in the record (revoke it if it is real)";

/// Those of `found` that stand in a file of one of these commits.
pub fn committed(world: &dyn World, git: &str, commits: &[&str], mut found: Vec<Secret>) -> Result<Vec<Secret>> {
    let mut committed = Vec::new();
    for commit in commits {
        if found.is_empty() {
            break;
        }
        let mut files = world.tree(git, commit).doing("list the source")?;
        files.retain(|file| file.mode != SUBMODULE_MODE && file.size <= super::LARGEST_FILE);
        copy::read(world, git, &files, |_, bytes| {
            committed.extend(found.extract_if(.., |secret| secret.is_in(bytes)));
            Ok(())
        })?;
    }
    Ok(committed)
}

/// A committed text with its credentials masked; `None` if it has none.
pub fn masked(scanner: &Scanner, text: &str) -> Option<String> {
    let found = scanner.find(text);
    (!found.is_empty()).then(|| secrets::mask(text, &found))
}

/// Judges the files of a working tree by what its commits hold.
pub struct Masker<'a> {
    pub world: &'a dyn World,
    pub scanner: &'a Scanner,
    pub git: &'a str,
    pub commits: Vec<&'a str>,
}

impl Masker<'_> {
    /// What the record may hold in place of these bytes; `None` if it may hold them as they are.
    pub fn working_file(&self, path: &str, bytes: &[u8]) -> Result<Option<Vec<u8>>> {
        let raw = String::from_utf8_lossy(bytes);
        let found = self.scanner.find(&raw);
        if found.is_empty() {
            return Ok(None);
        }
        let earlier = self.in_earlier_versions(path)?;
        let (mut old, others): (Vec<_>, _) =
            found.into_iter().partition(|secret| earlier.iter().any(|known| known.is_same(secret)));
        old.extend(committed(self.world, self.git, &self.commits, others)?);
        let masked = secrets::mask(&raw, &old);
        self.scanner.check(path, masked.as_bytes())?;

        // In another encoding, a mask would spoil the text around it.
        let decoded = readable::of(bytes).filter(|_| str::from_utf8(bytes).is_err());
        let decoded = decoded.and_then(|readable| self::masked(self.scanner, &readable.text));
        Ok(Some(decoded.unwrap_or(masked).into()))
    }

    /// Scanning the file's own versions also finds a credential that is escaped, and spares a search of all the rest.
    fn in_earlier_versions(&self, path: &str) -> Result<Vec<Secret>> {
        let names = Vec::from_iter(self.commits.iter().map(|commit| format!("{commit}:{path}")));
        let versions = self.world.objects(self.git, &names, limits::SUBJECT).doing("read from Git")?;
        let texts = versions.iter().flatten().map(|version| String::from_utf8_lossy(&version.bytes));
        Ok(texts.flat_map(|text| self.scanner.find(&text)).collect())
    }
}
