//! What a trial keeps under Git's folder, so that it runs no test and pays for no review twice. All of it may be deleted.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::refusal::{Doing, Result};
use crate::base::text::secrets::Scanner;
use crate::base::{json, limits, paths};
use crate::dialogue::history::place::OUT_OF_SIGHT;
use crate::world::{Repository, World, WriteMode};

/// Raise it when what is kept changes its form or its meaning. Earlier files are then passed over.
const VERSION: u32 = 1;

pub struct Kept<'a> {
    pub world: &'a dyn World,
    pub repository: &'a Repository,
}

impl Kept<'_> {
    pub fn path(&self, name: &str) -> String {
        paths::join(&self.repository.common, &format!("onrecord/trial/{name}"))
    }

    fn file(&self, name: &str) -> String {
        self.path(&format!("{name}.{VERSION}.json"))
    }

    pub fn read<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_slice(&self.world.read(&self.file(name), limits::RECORD_FILE, false).ok()?).ok()
    }

    pub fn write(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let passed = Scanner::new(self.world, []).pass_masked(&json::pretty(value));
        self.world.write_passed(&self.file(name), &passed, WriteMode::Replace).doing("keep the trial's results")
    }

    /// Deletes the review of this name, or with an empty name, every review that a trial has begun.
    pub fn forget_reviews(&self, name: &str) -> Result<()> {
        let git = self.repository.home();
        let found = self.world.references(git, &[format!("{OUT_OF_SIGHT}{name}")]).doing("list the trial's reviews")?;
        let references = Vec::from_iter(found.into_iter().map(|reference| (reference.name, reference.commit)));
        if !references.is_empty() {
            self.world.discard(git, &references).doing("delete a review of the trial")?;
        }
        self.world.delete(&paths::tidy(&self.path(&format!("running/{name}"))))
    }

    pub fn forget_all(&self) -> Result<()> {
        self.forget_reviews("")?;
        self.world.delete(&paths::tidy(&self.path("")))
    }
}
