//! The directory of one run. It has one copy of the source, which the agent CLIs share, and a folder for each attempt.

use super::seat::Seat;
use super::staging::Staging;
use crate::agents::copy::{BASE, HISTORY, MATERIAL};
use crate::agents::scratch::Scratch;
use crate::base::paths;
use crate::base::refusal::{Doing, Result};
use crate::base::text::secrets::Scanner;
use crate::dialogue::history::record::Record;
use crate::dialogue::rules::definition::Definition;
use crate::turn::seat::{SOURCE, Workdir};

pub struct Room<'w> {
    scratch: Scratch<'w>,
    /// A line on each file that the shared copy lacks; `None` until that is made.
    pub left_out: Option<Vec<String>>,
}

impl<'w> Room<'w> {
    pub fn open(record: &Record<'w>) -> Result<Self> {
        let scratch = Scratch::new(record.world, record.place.git(), &record.world.random_hex(8))?;
        Ok(Self { scratch, left_out: None })
    }

    /// Does the slow work before any seat's clock starts.
    pub fn prepare(
        &mut self,
        staging: &dyn Staging,
        record: &Record<'_>,
        scanner: &Scanner,
        seats: &[Seat],
    ) -> Result<()> {
        let world = record.world;
        let copy = paths::join(&self.scratch.path, SOURCE);
        if self.left_out.is_some() {
            let material = paths::join(&copy, MATERIAL);
            for name in world.entries(&material).unwrap_or_default() {
                if name != BASE && name != HISTORY {
                    world.delete(&paths::join(&material, &name))?;
                }
            }
            return Ok(());
        }
        if seats.iter().any(|seat| may_share(&record.ledger.definition, seat)) {
            world.make_directory(&copy, false).doing("make the work directory")?;
            let transports =
                Vec::from_iter(record.ledger.definition.actors.iter().map(|actor| actor.transport.as_str()));
            self.left_out = Some(staging.copy_source(record, scanner, &transports, &copy)?);
        }
        Ok(())
    }

    /// A repair gets a copy of its own, since its material holds a blind answer.
    pub fn workdir(&self, definition: &Definition, seat: &Seat, usual: Workdir) -> Workdir {
        let Workdir::Throwaway { base, .. } = usual else { return usual };
        let sharer = may_share(definition, seat).then(|| seat.attempt_id.clone());
        Workdir::InRoom { room: self.scratch.path.clone(), base, sharer }
    }
}

/// Only an agent CLI does. Any other program may write where it runs.
fn may_share(definition: &Definition, seat: &Seat) -> bool {
    let Some(agent) = seat.actor.runtime().ok().and_then(|runtime| runtime.agent.as_ref()) else { return false };
    let has_twin = definition.actors.iter().filter(|actor| actor.transport == seat.actor.transport).count() > 1;
    definition.has_review_rules() && seat.slot.verdict && !(has_twin && agent.reads_its_sessions)
}
