//! Who takes a turn, and in which directory.

use serde_json::{Map, Value};

use crate::agents::copy::MATERIAL;
use crate::agents::model::Expectation;
use crate::agents::pool::Pool;
use crate::agents::scratch::Scratch;
use crate::agents::{self, Call, Packet, Places, Runtime, Settings};
use crate::base::paths;
use crate::base::refusal::{Code, Doing, Result};
use crate::world::World;

/// The folder that holds a copy of the source, in a room or in an attempt's own directory.
pub const SOURCE: &str = "source";

pub struct Seat<'a> {
    pub runtime: &'static Runtime,
    pub model: Expectation<'a>,
    pub require_served: bool,
    pub settings: &'a Map<String, Value>,
    /// What the worker is told that its turn is called.
    pub round_id: &'a str,
    pub actor_id: &'a str,
    pub workdir: Workdir,
}

pub enum Workdir {
    /// A new directory outside `repository`. Relative paths in the settings start from `base`.
    Throwaway { repository: String, base: String },
    /// As that, inside the `room` of a whole run. The attempt `sharer` reads the room's copy, and has none of its own.
    InRoom { room: String, base: String, sharer: Option<String> },
    /// A directory in a dialogue's `folder`, as under MADP.
    InPlace { folder: String, work: String },
    /// The user's own. A CLI that would obey its files starts in `room` instead.
    Workspace { root: String, room: String },
}

/// The settings that every caller offers.
pub fn settings(timeout_seconds: Option<u64>, drop_env: &[String]) -> Map<String, Value> {
    let mut settings = Map::from_iter([("drop_env".into(), drop_env.into())]);
    settings.extend(timeout_seconds.map(|seconds| ("timeout_seconds".into(), seconds.into())));
    settings
}

/// Refuses a runtime whose records could never meet the demand.
pub fn check_provable(runtime: &Runtime, require_served: bool) -> Result<()> {
    if require_served && !runtime.can_show_served_model() {
        let name = runtime.transport;
        let message = format!("the served model is required, and the records of {name} can never prove it");
        return Err(Code::WeakEvidence.refuse(message).hint("Leave that seat out, or do not require it."));
    }
    Ok(())
}

impl<'a> Seat<'a> {
    /// `RUNTIME[:MODEL]`, read-only in a throwaway directory outside the project.
    pub fn named(
        seat: &'a str,
        aliases: &'a [String],
        settings: &'a Map<String, Value>,
        project: &str,
    ) -> Result<Self> {
        let (runtime, _, pinned) = agents::parse_seat(seat)?;
        let workdir = Workdir::Throwaway { repository: project.into(), base: project.into() };
        let model = runtime.expectation(pinned, aliases);
        Ok(Self { runtime, model, require_served: false, settings, round_id: "", actor_id: "", workdir })
    }

    pub fn check_provable(&self) -> Result<()> {
        check_provable(self.runtime, self.require_served)
    }

    /// A call with no prompt yet. Making it has no lasting effect.
    pub fn call<'c>(&self, world: &'c dyn World, pool: &'c Pool<'c>, id: &'c str) -> Result<Call<'c>>
    where
        'a: 'c,
    {
        let call = Call::new(world, pool, self.runtime, Settings(self.settings), self.places(world, id)?)?;
        Ok(Call { model: self.model.pinned, round_id: self.round_id, actor_id: self.actor_id, id, ..call })
    }

    fn places(&self, world: &dyn World, id: &str) -> Result<Places> {
        let (exchange, work, base, programs) = match &self.workdir {
            Workdir::InPlace { folder, work } => {
                let [exchange, programs, work] = [work; 3].map(String::clone);
                return Ok(Places {
                    exchange,
                    programs,
                    work,
                    dialogue: folder.clone(),
                    base: folder.clone(),
                    room: None,
                });
            }
            Workdir::Throwaway { repository, base } => {
                let scratch = Scratch::path(world, repository, id)?;
                (scratch.clone(), paths::join(&scratch, SOURCE), base, base.clone())
            }
            Workdir::InRoom { room, base, sharer } => {
                let own = paths::join(room, id);
                let holder = if sharer.as_deref() == Some(id) { room } else { &own };
                (own.clone(), paths::join(holder, SOURCE), base, base.clone())
            }
            Workdir::Workspace { root, room } => {
                let obeys = self.runtime.agent.as_ref().is_some_and(|agent| agent.obeys_its_directory);
                let work = if obeys { room } else { root };
                (Scratch::path(world, root, id)?, work.clone(), root, world.describe().directory)
            }
        };
        let room = if let Workdir::InRoom { room, .. } = &self.workdir { Some(room.clone()) } else { None };
        Ok(Places { exchange, room, dialogue: paths::join(&work, MATERIAL), work, base: base.clone(), programs })
    }

    pub(super) fn make_directory<'c>(&self, call: &Call<'c>) -> Result<Option<Scratch<'c>>> {
        let world = call.world;
        let places = &call.places;
        let (scratch, is_there) = match &self.workdir {
            Workdir::Throwaway { repository, .. } => (Some(Scratch::new(world, repository, call.id)?), false),
            Workdir::InRoom { .. } => (Some(Scratch::within(world, &places.exchange)?), call.shares_copy()),
            Workdir::InPlace { .. } => (None, false),
            Workdir::Workspace { root, .. } => (Some(Scratch::new(world, root, call.id)?), places.work == *root),
        };
        if !is_there {
            // What an earlier attempt left must never pass for this one's.
            world.delete(&places.work)?;
            world.make_directory(&places.work, false).doing("make the work directory")?;
        }
        Ok(scratch)
    }
}

/// What a call would run. Refuses if a program of it is not installed.
pub fn runnable(call: &Call<'_>) -> Result<Packet> {
    let packet = (call.runtime.plan)(call)?;
    call.environment()?;
    // A worker may write its own verifier, and tmux is needed only after a failure.
    let later = packet
        .lifecycle
        .first()
        .and_then(|step| step.argv.first())
        .filter(|program| !program.starts_with(&call.places.work));
    packet.argv.first().into_iter().chain(later).try_for_each(|program| call.locate(program).map(drop))?;
    Ok(packet)
}
