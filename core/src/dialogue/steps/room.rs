//! The directory of one run. It has one copy of the source, which the agent CLIs share, and a folder for each attempt.

use super::locked::LockedDialogue;
use super::material;
use super::seat::Seat;
use crate::agents::copy::MATERIAL;
use crate::agents::scratch::Scratch;
use crate::base::paths;
use crate::base::refusal::{Doing, Result};
use crate::turn::seat::{SOURCE, Workdir};

pub struct Room<'w> {
    pub scratch: Scratch<'w>,
    /// A line on each file that the shared copy lacks; `None` until that is made.
    pub left_out: Option<Vec<String>>,
}

impl<'w> LockedDialogue<'w> {
    pub(super) fn open_room(&mut self) -> Result<&mut Room<'w>> {
        let (world, git) = (self.world(), self.record.place.git());
        let room = match self.room.take() {
            Some(room) => room,
            None => Room { scratch: Scratch::new(world, git, &world.random_hex(8))?, left_out: None },
        };
        Ok(self.room.insert(room))
    }

    /// Does the slow work before any seat's clock starts.
    pub(super) fn prepare_room(&mut self, seats: &[Seat]) -> Result<()> {
        let (world, site) = (self.world(), self.record.place.site());
        if seats.iter().all(|seat| seat.in_place(self.definition(), &site).is_some()) {
            return Ok(());
        }
        let is_needed = seats.iter().any(|seat| self.may_share(seat));
        let room = self.open_room()?;
        let copy = paths::join(&room.scratch.path, SOURCE);
        if room.left_out.is_some() {
            return world.delete(&paths::join(&copy, MATERIAL));
        }
        if is_needed {
            world.delete(&copy)?;
            world.make_directory(&copy, false).doing("make the work directory")?;
            let left_out = material::copy_source(&self.record, &self.scanner, None, &copy)?;
            self.open_room()?.left_out = Some(left_out);
        }
        Ok(())
    }

    /// Any other program may write where it runs.
    fn may_share(&self, seat: &Seat) -> bool {
        let definition = self.definition();
        let Some(agent) = seat.actor.runtime().ok().and_then(|runtime| runtime.agent.as_ref()) else { return false };
        let has_twin = definition.actors.iter().filter(|actor| actor.transport == seat.actor.transport).count() > 1;
        definition.has_review_rules() && seat.slot.verdict && !(has_twin && agent.reads_its_sessions)
    }

    /// A repair gets a copy of its own, since its material holds a blind answer.
    pub(super) fn workdir(&self, seat: &Seat, usual: Workdir) -> Workdir {
        match (usual, &self.room) {
            (Workdir::Throwaway { base, .. }, Some(room)) => {
                let sharer = self.may_share(seat).then(|| seat.attempt_id.clone());
                Workdir::InRoom { room: room.scratch.path.clone(), base, sharer }
            }
            (usual, _) => usual,
        }
    }
}
