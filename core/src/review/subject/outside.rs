//! A subject that the repository does not hold: a text, or a file from elsewhere. Only its name is recorded, never its path.

use super::Gathered;
use crate::base::refusal::{Code, Result};
use crate::base::text::readable;
use crate::base::text::secrets::Scanner;
use crate::base::{limits, paths, text};
use crate::review::subject;
use crate::world::{FileKind, Repository, World};

/// Whether a path reaches its file without passing through the repository, whose links are not to be trusted.
pub fn is_outside(world: &dyn World, repository: &Repository, typed: &str) -> Result<bool> {
    let Some(root) = &repository.root else { return Ok(false) };
    let absolute = paths::normalize(&world.absolute(typed));
    for part in paths::folders(&absolute).skip(1).chain([&*absolute]) {
        let real = world.real_path(part)?;
        if [root, &repository.common].iter().any(|ours| paths::under(ours, &real).is_some()) {
            return Ok(false);
        }
    }
    Ok(true)
}

pub fn add_file(world: &dyn World, root: &str, scanner: &Scanner, typed: &str, gathered: &mut Gathered) -> Result<()> {
    let absolute = paths::normalize(&world.absolute(typed));
    if world.kind_of(&world.real_path(&absolute)?)? == Some(FileKind::Directory) {
        let refusal = Code::InvalidSubject.refuse(format!("{typed} is a folder outside this repository"));
        return Err(refusal.hint("Name its files."));
    }
    let bytes = world.read_input("file", &absolute, limits::SUBJECT, true)?;
    add(world, root, scanner, paths::name(&absolute), bytes, gathered)
}

/// A text's first line, which its review is named after.
pub fn title(text: &str) -> &str {
    text::unmarked(text).lines().find(|line| line.contains(char::is_alphanumeric)).unwrap_or("text")
}

/// The seats find it at the root of their copy, under a name that no file there has.
pub fn add(
    world: &dyn World,
    root: &str,
    scanner: &Scanner,
    name: &str,
    bytes: Vec<u8>,
    gathered: &mut Gathered,
) -> Result<()> {
    let total = gathered.subject.files.iter().map(|file| file.bytes).sum::<u64>() + bytes.len() as u64;
    if total > limits::SUBJECT {
        return Err(subject::too_large());
    }
    scanner.check(name, &bytes)?;
    let mut name = name.replace(char::is_control, "_");
    while !paths::is_contained(&name)
        || gathered.contents.contains_key(&name)
        || world.exists(&paths::join(root, &name))?
    {
        name.insert_str(0, "outside-");
    }
    if let Some(readable) = &readable::of(&bytes) {
        gathered.note_blocks(&readable.text);
    }
    gathered.subject.outside.push(name.clone());
    gathered.add(name, bytes);
    Ok(())
}
