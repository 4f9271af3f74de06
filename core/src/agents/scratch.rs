//! Throwaway directories. Each has a lock beside it, by which one whose owner has died is known.

use crate::base::effects::Held;
use crate::base::paths;
use crate::base::refusal::{Doing, Result};
use crate::world::{FileKind, World};

const PREFIX: &str = "onrecord-";
const LOCK: &str = ".lock";
const PROBE: &str = "-probe";
const ID_LENGTH: usize = 16;

/// A private directory outside the repository, removed when dropped.
pub struct Scratch<'w> {
    world: &'w dyn World,
    pub path: String,
    _lock: Option<Held<'w>>,
}

impl<'w> Scratch<'w> {
    pub fn new(world: &'w dyn World, repository: &str, id: &str) -> Result<Self> {
        let path = Self::path(world, repository, id)?;
        let lock = world.hold_now(&format!("{path}{LOCK}"), false)?;
        Self { world, path, _lock: lock }.made()
    }

    /// One inside another, whose lock covers it.
    pub fn within(world: &'w dyn World, path: &str) -> Result<Self> {
        Self { world, path: path.into(), _lock: None }.made()
    }

    fn made(self) -> Result<Self> {
        self.world.make_directory(&self.path, true).doing(format_args!("make {}", self.path))?;
        Ok(self)
    }

    pub fn for_probe(world: &'w dyn World, repository: &str, id: &str) -> Result<Self> {
        Self::new(world, repository, &format!("{id}{PROBE}"))
    }

    pub fn path(world: &dyn World, repository: &str, id: &str) -> Result<String> {
        Ok(paths::join(&parent(world, repository)?, &format!("{PREFIX}{id}")))
    }
}

impl Drop for Scratch<'_> {
    fn drop(&mut self) {
        // A leftover is no reason to lose a turn. Its lock's file stays with it, for the next sweep.
        if self.world.remove(&self.path).is_ok() && self._lock.is_some() {
            let _ = self.world.remove(&format!("{}{LOCK}", self.path));
        }
    }
}

/// A copy under the repository would inherit the trust that the user gave a CLI there.
fn parent(world: &dyn World, repository: &str) -> Result<String> {
    let preferred = world.real_path(&world.describe().temporary)?;
    if paths::under(repository, &preferred).is_some() { world.real_path("/tmp") } else { Ok(preferred) }
}

/// Removes the directories that no live process owns. What cannot be removed, as another user's, is left.
pub fn sweep(world: &dyn World, repository: &str) {
    let Ok(parent) = parent(world, repository) else { return };
    for name in world.entries(&parent).unwrap_or_default() {
        let Some(id) = name.strip_prefix(PREFIX).and_then(|rest| rest.strip_suffix(LOCK)) else { continue };
        let lock = paths::join(&parent, &name);
        // A user's own `onrecord-ci` may have a lock beside it too.
        let drawn = id.strip_suffix(PROBE).unwrap_or(id);
        let is_ours = id == PROBE || (drawn.len() == ID_LENGTH && drawn.chars().all(|c| c.is_ascii_alphanumeric()));
        if is_ours
            && world.kind_of(&lock) == Ok(Some(FileKind::File))
            && let Ok(held @ Some(_)) = world.hold_now(&lock, false)
        {
            drop(Scratch { world, path: format!("{parent}/{PREFIX}{id}"), _lock: held });
        }
    }
}
