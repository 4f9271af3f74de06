//! The content of a folder and one digest for it, less what its `.gitignore` files name.
//!
//! Git is not asked: the workspace need not be a repository, and `git status` runs filters that an executor could set.

use std::collections::BTreeMap;

use sha2::{Digest, Sha256};

use super::workspace::FOLDER;
use crate::base::refusal::{Doing, Result};
use crate::base::{digest, ignore, limits, paths};
use crate::world::{FaultKind, FileKind, World};

/// A larger file counts by its size.
const LARGEST_FILE: u64 = 256 * limits::MIB;

/// What stands for each file's content, by its path. A regular file's starts with its digest.
pub type Files = BTreeMap<String, String>;
/// Is given each regular file's path, digest and content.
type Keeper<'k> = &'k mut dyn FnMut(&str, &str, &[u8]) -> Result<()>;

pub fn digest(world: &dyn World, path: &str) -> Result<String> {
    read(world, path, &mut |_, _, _| Ok(())).map(|(digest, _)| digest)
}

pub fn read(world: &dyn World, path: &str, keep: Keeper<'_>) -> Result<(String, Files)> {
    let mut walk = Walk { world, hasher: Sha256::new(), rules: ignore::Rules::default(), files: Files::new(), keep };
    walk.visit(path, "")?;
    Ok((digest::hex(&walk.hasher.finalize()), walk.files))
}

struct Walk<'w> {
    world: &'w dyn World,
    hasher: Sha256,
    rules: ignore::Rules,
    files: Files,
    keep: Keeper<'w>,
}

impl Walk<'_> {
    fn visit(&mut self, path: &str, relative: &str) -> Result<()> {
        let Some(info) = self.world.inspect(path).doing(format_args!("inspect {path}"))? else {
            // Its name is not UTF-8, so that name is all that can be seen of it.
            self.hasher.update(format!("{relative}\0\0"));
            return Ok(());
        };
        let is_folder = info.kind == FileKind::Directory;

        // Rules that hid their own file could be changed unseen.
        if self.rules.name(relative, is_folder) && paths::name(relative) != ignore::FILE {
            return Ok(());
        }
        let content = match info.kind {
            FileKind::Directory => return self.descend(path, relative),
            FileKind::Link => format!("link {}", self.world.resolve(path).unwrap_or_default()),
            _ => match self.world.read(path, LARGEST_FILE, false) {
                Ok(bytes) => {
                    let sha256 = digest::sha256(&bytes);
                    (self.keep)(relative, &sha256, &bytes)?;
                    format!("{sha256} {}", info.executable)
                }
                Err(fault) if fault.kind == FaultKind::NotFound => return Ok(()),
                Err(_) => format!("unread {}", info.size),
            },
        };
        self.hasher.update(format!("{relative}\0{content}\0"));
        self.files.insert(relative.into(), content);
        Ok(())
    }

    fn descend(&mut self, path: &str, relative: &str) -> Result<()> {
        let names = self.world.entries(path).unwrap_or_default();
        if names.iter().any(|name| name == ignore::FILE) {
            let file = self.world.read(&paths::join(path, ignore::FILE), limits::MIB, false);
            self.rules.add(relative, &file.unwrap_or_default());
        }
        for name in names.iter().filter(|name| *name != ".git" && (relative != FOLDER || *name == "refs")) {
            self.visit(&paths::join(path, name), &paths::join(relative, name))?;
        }
        self.rules.forget(relative);
        Ok(())
    }
}
