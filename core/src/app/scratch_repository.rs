//! A new repository for the demo or a canary, and the scripted runtimes that play in it.

use crate::base::refusal::{Code, Doing, Result};
use crate::base::repository;
use crate::world::{FileKind, Repository, World};

pub fn check_empty(world: &dyn World, directory: &str) -> Result<()> {
    match world.kind_of(directory)? {
        None => Ok(()),
        Some(FileKind::Directory) if world.entries(directory).doing(format_args!("list {directory}"))?.is_empty() => {
            Ok(())
        }
        Some(FileKind::Directory) => {
            Err(Code::AlreadyExists.refuse(format!("{directory} is not empty")).hint("Name a new folder."))
        }
        Some(_) => {
            Err(Code::AlreadyExists.refuse(format!("{directory} is not a directory")).hint("Name a new folder."))
        }
    }
}

/// Makes a repository, or sets options in the one that is there.
pub fn create(world: &dyn World, directory: &str, options: &[(&str, &str)]) -> Result<Repository> {
    let options: Vec<_> = options.iter().map(|(key, value)| ((*key).into(), (*value).into())).collect();
    world
        .make_directory(directory, false)
        .and_then(|()| world.create(directory, &options))
        .doing(format_args!("make a repository in {directory}"))?;
    repository::open(world, directory)
}

/// The command that starts one of the CLI's scripted runtimes.
pub fn fake(world: &dyn World, name: &str) -> Result<Vec<String>> {
    let executable = world.describe().executable;
    if executable.is_empty() {
        return Err(Code::Unsupported.refuse(
            "the scripted runtimes are part of the onrecord command, and this host was not told where that is",
        ));
    }
    Ok(executable.into_iter().chain(["fake".into(), name.into()]).collect())
}
