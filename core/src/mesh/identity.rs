//! Tells a workspace from another that later has its path, since a grant belongs to a project.

use super::workspace::{FOLDER, Workspace};
use crate::base::paths;
use crate::base::refusal::Result;
use crate::world::{FileKind, WriteMode};

const FILE: &str = "workspace-id";

/// The id that the per-user state was last written for, and the one that the project there now has.
pub struct Identity {
    known: Option<Vec<u8>>,
    found: Option<Vec<u8>>,
    /// In Git's folder if there is one, so that no clone or commit can bring it along.
    marker: String,
}

impl Identity {
    pub fn of(workspace: &Workspace<'_>) -> Result<Self> {
        let world = workspace.world;
        let git = paths::join(&workspace.root, ".git");
        let folder = match world.kind_of(&git)? {
            Some(FileKind::Directory) => Some(git),
            Some(_) => world.open(&workspace.root).ok().map(|repository| repository.directory),
            None => None,
        };
        let marker = match folder {
            Some(folder) => format!("{folder}/onrecord/{FILE}"),
            None => format!("{}/{FOLDER}/{FILE}", workspace.root),
        };
        let known = world.read_if_present(&paths::join(&workspace.state, FILE), 100)?;
        Ok(Self { known, found: world.read(&marker, 100, false).ok(), marker })
    }

    pub fn is_another_project(&self) -> bool {
        self.known.is_some() && self.known != self.found
    }

    /// Puts back a marker that an executor has spoiled. While that still runs, something may be in the way.
    pub fn restore(&self, workspace: &Workspace<'_>) {
        if let Some(known) = self.known.as_ref().filter(|_| self.is_another_project()) {
            let _ = self.mark(workspace, known);
        }
    }

    /// Ties the state to the project that is there now.
    pub fn keep(&self, workspace: &Workspace<'_>) -> Result<()> {
        if self.known.is_some() && self.known == self.found {
            return Ok(());
        }
        let id = workspace.world.random_hex(16);
        self.mark(workspace, id.as_bytes())?;
        workspace.world.put(&paths::join(&workspace.state, FILE), id.as_bytes(), WriteMode::Replace)
    }

    fn mark(&self, workspace: &Workspace<'_>, id: &[u8]) -> Result<()> {
        let is_in_git = paths::under(&paths::join(&workspace.root, FOLDER), &self.marker).is_none();
        let marker = if is_in_git { self.marker.clone() } else { workspace.own(FILE)? };
        workspace.world.put(&marker, id, WriteMode::Replace)
    }
}
