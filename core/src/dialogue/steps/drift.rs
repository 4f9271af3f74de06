//! Whether the working tree still holds what was reviewed.

use crate::api::{SubjectState, WorkingFile};
use crate::base::refusal::{Code, Doing, Result};
use crate::base::{digest, limits, paths, repository};
use crate::dialogue::rules::definition::Definition;
use crate::world::{FaultKind, World};

/// Each file of the subject, or each that a change touches. `near` is a directory of the project.
pub fn compare(world: &dyn World, near: &str, definition: &Definition) -> Result<Vec<WorkingFile>> {
    let reviewed: Vec<_> = match &definition.subject {
        Some(subject) if subject.base_commit.is_some() => subject.changed.clone().into_iter().collect(),
        _ => definition.subject_files().iter().map(|file| (file.path.clone(), Some(file.sha256.clone()))).collect(),
    };
    if reviewed.is_empty() {
        return Err(Code::InvalidSubject.refuse("this dialogue has no subject files to compare"));
    }
    let root = repository::open(world, near).ok().and_then(|repository| repository.root);
    let compare = |(path, expected): (String, Option<String>)| {
        let state = match (
            world.read(&paths::join(root.as_deref().unwrap_or(near), &path), limits::SUBJECT, false),
            expected,
        ) {
            (Err(fault), expected) if fault.kind == FaultKind::NotFound => {
                expected.map_or(SubjectState::Same, |_| SubjectState::Missing)
            }
            (Err(fault), _) if matches!(fault.kind, FaultKind::Irregular | FaultKind::TooLarge) => {
                SubjectState::Changed
            }
            (read, expected) => {
                let found = digest::sha256(read.doing(format_args!("read {path}"))?);
                let is_same = |expected: String| {
                    found == expected || root.as_ref().is_some_and(|root| is_checkout_of(world, root, &path, &expected))
                };
                if expected.is_some_and(is_same) { SubjectState::Same } else { SubjectState::Changed }
            }
        };
        Ok(WorkingFile { path, state })
    };
    reviewed.into_iter().map(compare).collect()
}

/// Whether the file differs from the reviewed bytes only by the line endings that Git gave it on checkout.
fn is_checkout_of(world: &dyn World, root: &str, path: &str, sha256: &str) -> bool {
    let working = world.read(&paths::join(root, path), limits::SUBJECT, false).unwrap_or_default();
    let is_converted = str::from_utf8(&working).is_ok_and(|text| digest::sha256(text.replace("\r\n", "\n")) == sha256);
    is_converted && world.dirty(root, &[path.into()]).is_ok_and(|dirty| dirty.is_empty())
}
