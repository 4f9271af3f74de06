//! A dialogue as it is committed: the replayed ledger, and its files.

use super::lookup;
use std::collections::BTreeMap;

use super::place::Place;
use super::replay;
use crate::api::SubjectFile;
use crate::base::refusal::Doing;
use crate::base::refusal::{Code, Result};
use crate::base::{limits, paths};
use crate::dialogue::rules::layout;
use crate::dialogue::rules::ledger::Ledger;
use crate::world::{Repository, World};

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
        Self::read(world, lookup::find(world, label)?)
    }

    pub fn named(world: &'w dyn World, repository: &Repository, name: &str) -> Result<Self> {
        Self::read(world, Place::find_named(world, repository.clone(), name)?)
    }

    /// The content of each file of the subject, in their order.
    pub fn subject_contents(&self) -> Result<Vec<Vec<u8>>> {
        // Git reads a folder anew for each path that is looked up in it.
        let listed = self.world.tree(self.place.git(), &self.tip).doing("list the record")?;
        let ids = BTreeMap::from_iter(listed.into_iter().map(|file| (file.path, file.id)));
        let files = self.ledger.definition.subject_files();
        let id = |file: &SubjectFile| ids.get(&self.place.path(&layout::subject(&file.path))).cloned();
        let blobs =
            self.world.objects(self.place.git(), &Vec::from_iter(files.iter().filter_map(id)), limits::LEDGER_FILE);
        let contents = Vec::from_iter(blobs.doing("read the subject")?.into_iter().flatten().map(|blob| blob.bytes));
        Code::DigestMismatch.require("the number of the subject's files", &files.len(), &contents.len())?;
        Ok(contents)
    }

    /// The content of each of its files.
    pub fn all_contents(&self) -> Result<Vec<Vec<u8>>> {
        let mut files = self.world.tree(self.place.git(), &self.tip).doing("list the record")?;
        files
            .retain(|file| layout::GUARDED.iter().any(|own| paths::under(&self.place.path(own), &file.path).is_some()));
        let ids = Vec::from_iter(files.into_iter().map(|file| file.id));
        let blobs = self.world.objects(self.place.git(), &ids, limits::LEDGER_FILE).doing("read the record")?;
        Ok(blobs.into_iter().flatten().map(|blob| blob.bytes).collect())
    }

    pub fn file(&self, file: &str) -> Result<Vec<u8>> {
        let bytes = self.world.blob(self.place.git(), &self.tip, &self.place.path(file), limits::LEDGER_FILE)?;
        bytes.ok_or_else(|| Code::DigestMismatch.refuse(format!("{file} is missing from commit {}", self.tip)))
    }
}
