//! Reads a file that a change must not be able to write for itself, such as its definition or its allowed signers.

use super::subject::change::range::Range;
use crate::base::refusal::{Code, Doing, Result};
use crate::base::{limits, paths};
use crate::world::{Repository, World};

/// A file as the user named it. If Git tracks it, or a link on the way to it, it is read from the base.
pub fn read(world: &dyn World, repository: &Repository, range: &Range, what: &str, typed: &str) -> Result<Vec<u8>> {
    let git = repository.home();
    let Some(path) = path_inside(world, repository, typed)? else {
        return world.read_input(what, typed, limits::DEFINITION, true);
    };
    let names = paths::folders(&path)
        .chain([&*path])
        .flat_map(|part| [range.trusted(), &range.head].map(|commit| format!("{commit}:{part}")));
    let found = world.objects(git, &Vec::from_iter(names), 0).doing("read from Git")?;
    let is_staged = repository.root.is_some()
        && world
            .dirty(git, std::slice::from_ref(&path))
            .doing("list uncommitted files")?
            .iter()
            .any(|file| file.tracked);
    if is_staged || found.iter().flatten().any(|object| object.kind != "tree") {
        in_base(world, repository, range, what, &path)
    } else {
        world.read_input(what, typed, limits::DEFINITION, true)
    }
}

/// The path from the repository's root, if the file lies in the working tree.
pub fn path_inside(world: &dyn World, repository: &Repository, typed: &str) -> Result<Option<String>> {
    let absolute = paths::normalize(&world.absolute(typed));
    // Links are resolved from the left, and only until the path is inside: one in there may be the change's own.
    for (end, _) in absolute.match_indices('/').skip(1).chain([(absolute.len(), "")]) {
        let (start, rest) = absolute.split_at(end);
        let real = world.real_path(start)? + rest;
        if let Some(path) = repository.root.as_ref().and_then(|root| paths::under(root, &real)) {
            return Ok(paths::is_contained(path).then(|| path.into()));
        }
    }
    Ok(None)
}

/// `path` is from the repository's root.
pub fn in_base(world: &dyn World, repository: &Repository, range: &Range, what: &str, path: &str) -> Result<Vec<u8>> {
    let found = world.blob(repository.home(), range.trusted(), path, limits::DEFINITION)?;
    found.ok_or_else(|| {
        let message = format!("the {what} {path} is not in {}, and a change cannot bring its own", range.base_name);
        Code::FileNotFound.refuse(message).hint("Merge it first, or name a copy outside the repository.")
    })
}
