//! An actor about to take a turn, and the call that runs it.

use crate::agents::Call;
use crate::agents::pool::Pool;
use crate::api::FailedAttempt;
use crate::base::paths;
use crate::base::refusal::{Code, Result};
use crate::dialogue::history::place::Site;
use crate::dialogue::rules::definition::{Actor, Definition, Slot};
use crate::dialogue::rules::state::Selection;
use crate::dialogue::rules::{layout, ledger};
use crate::turn::seat::Workdir;
use crate::turn::{self};
use crate::world::World;

#[derive(Clone)]
pub struct Seat {
    /// Its turn's place in the schedule.
    pub index: usize,
    pub slot: Slot,
    pub actor: Actor,
    pub selection: Selection,
    pub attempt_id: String,
}

impl Seat {
    pub fn new(
        world: &dyn World,
        definition: &Definition,
        index: usize,
        actor_id: &str,
        reason: Option<&str>,
    ) -> Result<Self> {
        Self::with_id(definition, index, actor_id, reason, world.random_hex(8))
    }

    fn with_id(
        definition: &Definition,
        index: usize,
        actor_id: &str,
        reason: Option<&str>,
        attempt_id: String,
    ) -> Result<Self> {
        let slot = definition.slot(index)?;
        let selection = ledger::select(definition, slot, actor_id, reason)?;
        Ok(Self { index, slot: slot.clone(), actor: definition.actor(actor_id)?.clone(), selection, attempt_id })
    }

    /// The actor's seat among the turns that are due once `used` slots are used up.
    pub fn due(
        world: &dyn World,
        definition: &Definition,
        used: usize,
        actor_id: &str,
        reason: Option<&str>,
    ) -> Result<Self> {
        let allows =
            |index: &usize| definition.slot(*index).is_ok_and(|slot| slot.allowed_actor_ids().any(|id| id == actor_id));
        Self::new(world, definition, (used..definition.group(used).end).find(allows).unwrap_or(used), actor_id, reason)
    }

    /// The seat as an attempt had it, but for the reason of a substitution.
    pub(super) fn of_attempt(definition: &Definition, attempt: &FailedAttempt) -> Result<Self> {
        let index = definition.schedule.iter().position(|slot| slot.round_id == attempt.round_id).unwrap_or(usize::MAX);
        Self::with_id(
            definition,
            index,
            &attempt.actor_id,
            any_reason(definition.slot(index)?, &attempt.actor_id),
            attempt.id.clone(),
        )
    }

    /// Every actor that the schedule could call on, at its first turn.
    pub fn first_of_each(world: &dyn World, definition: &Definition) -> Result<Vec<Self>> {
        let first = |actor: &Actor| {
            let (index, slot) = definition
                .schedule
                .iter()
                .enumerate()
                .find(|(_, slot)| slot.allowed_actor_ids().any(|id| *id == actor.actor_id))?;
            Some(Self::new(world, definition, index, &actor.actor_id, any_reason(slot, &actor.actor_id)))
        };
        definition.actors.iter().filter_map(first).collect()
    }

    /// The folder whose `work/ROUND` the worker runs in, as under MADP. Otherwise it gets a throwaway copy.
    pub(super) fn in_place<'s>(&self, definition: &Definition, site: &'s Site) -> Option<&'s str> {
        let is_plain = self.actor.runtime().is_ok_and(|runtime| runtime.agent.is_none())
            && definition.subject.is_none()
            && definition.seed.is_none();
        site.folder.as_deref().filter(|_| is_plain)
    }

    pub(super) fn for_turn(&self, definition: &Definition, site: &Site) -> Result<turn::seat::Seat<'_>> {
        let workdir = match self.in_place(definition, site) {
            Some(folder) => {
                let work = paths::join(folder, &layout::work(&self.slot.round_id));
                Workdir::InPlace { folder: folder.into(), work }
            }
            None => {
                let base = site.folder.as_ref().unwrap_or(&site.repository).clone();
                Workdir::Throwaway { repository: site.repository.clone(), base }
            }
        };
        Ok(turn::seat::Seat {
            runtime: self.actor.runtime()?,
            model: definition.expectation(&self.actor)?,
            require_served: definition.require_served,
            settings: &self.actor.settings,
            round_id: &self.slot.round_id,
            actor_id: &self.actor.actor_id,
            workdir,
        })
    }

    /// A call with no prompt yet. Making it has no effects.
    pub fn call<'a>(
        &'a self,
        world: &'a dyn World,
        pool: &'a Pool<'a>,
        definition: &Definition,
        site: &Site,
    ) -> Result<Call<'a>> {
        self.for_turn(definition, site)?.call(world, pool, &self.attempt_id)
    }
}

fn any_reason<'s>(slot: &'s Slot, actor_id: &str) -> Option<&'s str> {
    slot.substitution_reasons.first().filter(|_| slot.actor_id != actor_id).map(String::as_str)
}

/// A Hermes substitute that shares its primary's home, by a link, would not be another identity.
pub fn check_hermes_homes(world: &dyn World, definition: &Definition, base: &str) -> Result<()> {
    for [(primary, home), (spare, spare_home)] in definition.hermes_pairs() {
        if world.real_path(&paths::join(base, home))? == world.real_path(&paths::join(base, spare_home))? {
            let primary = &primary.actor_id;
            let spare = &spare.actor_id;
            return Err(Code::InvalidSettings.refuse(format!(
                "{primary} and its substitute {spare} have hermes_home values that lead to one directory"
            )));
        }
    }
    Ok(())
}
