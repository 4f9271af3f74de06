//! Keeps `git gc --prune=now` from deleting new objects between their writing and the move of a ref.
//!
//! A collection spares only what a ref reached when it looked, and any pack that is marked to be kept. A fault of the
//! kind `not-found` tells the core that objects were lost before the ref moved, so that it writes them again.

use std::fs;
use std::path::{Path, PathBuf};

use onrecord_core::world::{Effect, Fault, FaultKind};

use super::command::{self, git, text};

fn is_collecting(common: Option<&str>) -> bool {
    common.is_some_and(|common| Path::new(common).join("gc.pid").exists())
}

fn lost(failure: Fault) -> Fault {
    Fault { kind: FaultKind::NotFound, ..failure }
}

pub fn blame_pruning(common: Option<String>, failure: Fault) -> Fault {
    let signs =
        ["not a valid", "No such file", "missing or damaged", "unable to create temporary", "unable to write file"];
    let is_pruned = signs.iter().any(|sign| failure.message.contains(sign));
    if is_pruned || (is_collecting(common.as_deref()) && !failure.message.contains("sign")) {
        lost(failure)
    } else {
        failure
    }
}

/// A pack that no collection deletes until this is dropped.
struct Kept(PathBuf);

impl Kept {
    fn of(repository: &str, common: &str, revisions: &str) -> Effect<Self> {
        let pack = command::feed(
            &mut git(repository, &["pack-objects", "--revs", "--quiet", "--stdout"]),
            revisions.as_bytes(),
        )?;
        let answer = text(&command::feed(&mut git(repository, &["index-pack", "--stdin", "--keep"]), &pack)?);
        let name = answer.rsplit('\t').next().unwrap_or_default();
        Ok(Self(Path::new(common).join(format!("objects/pack/pack-{name}.keep"))))
    }
}

impl Drop for Kept {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}

/// Runs `advance` only if all that `commit` adds to `known` is there.
pub fn around(
    repository: &str,
    common: Option<&str>,
    commit: &str,
    known: Option<&str>,
    advance: impl FnOnce() -> Effect<()>,
) -> Effect<()> {
    let revisions = format!("{commit}\n{}", known.map(|known| format!("^{known}\n")).unwrap_or_default());
    let keep =
        || common.filter(|_| is_collecting(common)).map(|common| Kept::of(repository, common, &revisions)).transpose();
    let mut kept = keep().map_err(lost)?;
    if kept.is_none() {
        let mut check = git(repository, &["rev-list", "--objects", "--quiet", "--stdin"]);
        command::feed(&mut check, revisions.as_bytes()).map_err(lost)?;
        kept = keep().map_err(lost)?;
    }
    advance()
        .map_err(|failure| if failure.message.contains("nonexistent object") { lost(failure) } else { failure })?;
    // One that has begun in this last moment may have looked at the refs too early.
    if kept.is_none() {
        drop(keep());
    }
    Ok(())
}
