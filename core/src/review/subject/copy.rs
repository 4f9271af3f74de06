//! The copy of the source that seats and tests work in: the pinned commit, with the subject laid over it.

use super::{context, edits};
use crate::agents::copy::{Copy, Overlay};
use crate::base::paths;
use crate::base::refusal::Result;
use crate::base::text::secrets::Scanner;
use crate::dialogue::history::record::Record;
use crate::dialogue::rules::definition::Subject;
use crate::dialogue::rules::layout::TREE;
use crate::world::World;

/// Writes the pinned source with the subject laid over it. Gives a line on each file that it lacks.
pub fn copy_source(
    record: &Record<'_>,
    scanner: &Scanner,
    transports: &[&str],
    directory: &str,
) -> Result<Vec<String>> {
    let Some(subject) = &record.ledger.definition.subject else { return Ok(Vec::new()) };
    let (overlay, lacking) = overlay(record.world, record.place.git(), subject, record.subject_contents()?, scanner);
    let copy = Copy::new(record.world, Some(transports));
    let left_out = copy.fill(record.place.git(), subject.source_commit.as_deref(), &overlay, directory)?;
    if let Some(change) = &subject.change {
        context::write(record.world, record.place.git(), change, scanner, directory)?;
    }
    Ok([left_out, lacking].concat())
}

/// How what is reviewed differs from its commit, and a line on each file of that which is no longer to be had.
/// `contents` are those of the subject's files.
pub fn overlay(
    world: &dyn World,
    git: &str,
    subject: &Subject,
    contents: Vec<Vec<u8>>,
    scanner: &Scanner,
) -> (Overlay, Vec<String>) {
    let mut overlay = Overlay::from_iter(subject.deleted.iter().map(|path| (path.clone(), None)));
    let changed = subject.change.iter().flat_map(|change| &change.files);
    let unstored = changed.filter(|file| file.after.is_some() && overlay.contains_key(&file.path));
    let mut lacking = Vec::from_iter(unstored.map(|file| format!("{}: uncommitted, and not kept", file.path)));
    for (path, sha256) in &subject.edits {
        let bytes = sha256.as_ref().and_then(|sha256| edits::read_if(world, git, path, sha256));
        if sha256.is_some() && bytes.is_none() {
            lacking.push(format!("{path}: uncommitted, and changed since the review began"));
        }
        overlay.insert(path.clone(), bytes.map(|bytes| edits::masked(scanner, bytes)));
    }
    let in_source = |path: &str| match subject.base_commit {
        Some(_) => paths::under(TREE, path).map(String::from),
        None => Some(path.into()),
    };
    for (file, bytes) in subject.files.iter().zip(contents) {
        overlay.extend(in_source(&file.path).map(|path| (path, Some(bytes))));
    }
    (overlay, lacking)
}
