//! A dialogue as it is committed: the replayed ledger, and its files.

use super::place::Place;
use super::replay;
use crate::base::limits;
use crate::base::refusal::{Code, Result};
use crate::dialogue::rules::ledger::Ledger;
use crate::world::World;

pub struct Record<'w> {
    pub world: &'w dyn World,
    pub place: Place,
    /// The commit that was replayed.
    pub tip: String,
    pub ledger: Ledger,
}

impl<'w> Record<'w> {
    /// Refuses a history that breaks any rule.
    pub fn read(world: &'w dyn World, place: Place) -> Result<Self> {
        let tip = place.tip(world)?.ok_or_else(|| replay::not_committed(&place))?;
        let ledger = replay::replay(world, &place, &tip)?.valid(&place)?;
        Ok(Self { world, place, tip, ledger })
    }

    pub fn find(world: &'w dyn World, label: &str) -> Result<Self> {
        Self::read(world, Place::find(world, label)?)
    }

    pub fn file(&self, file: &str) -> Result<Vec<u8>> {
        let bytes = self.world.blob(self.place.git(), &self.tip, &self.place.path(file), limits::LEDGER_FILE)?;
        bytes.ok_or_else(|| Code::DigestMismatch.refuse(format!("{file} is missing from commit {}", self.tip)))
    }
}
