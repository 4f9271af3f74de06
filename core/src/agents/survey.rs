//! Which agent CLIs are installed, and in what state. It makes no model call.

use serde_json::Map;

use super::pool::{Pool, Task};
use super::{Agent, Call, Places, Runtime, Settings, checks};
use crate::api::InstalledRuntime;
use crate::base::refusal::{Refusal, Result};
use crate::base::repository;
use crate::world::World;

#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    /// Without the versions, which some CLIs take seconds to print.
    Quick,
    Full,
}

pub fn all(world: &dyn World, depth: Depth) -> Result<Vec<InstalledRuntime>> {
    let directory = world.describe().directory;
    let base = repository::current(world).ok().and_then(|repository| repository.root).unwrap_or(directory.clone());
    let places = Places { programs: directory, base, ..Places::default() };
    let pool = Pool::new(world);
    let task = |runtime| Box::pin(examine(world, &pool, runtime, places.clone(), depth)) as Task<'_, _>;
    pool.drive(super::agents().map(task).collect(), || {}).into_iter().collect()
}

/// Why an installed CLI could not take a turn.
pub fn problem(runtime: &InstalledRuntime) -> Option<Refusal> {
    checks::first_failure(&runtime.checks).map(|refusal| refusal.within(format_args!("{} cannot review", runtime.name)))
}

async fn examine(
    world: &dyn World,
    pool: &Pool<'_>,
    (runtime, agent): (&'static Runtime, &Agent),
    places: Places,
    depth: Depth,
) -> Result<InstalledRuntime> {
    let settings = Map::new();
    let id = world.random_hex(8);
    let mut call = Call { id: &id, ..Call::new(world, pool, runtime, Settings(&settings), places)? };
    let path = call.locate(runtime.program).ok();
    let checks = if path.is_some() { checks::run(&mut call, depth == Depth::Full).await? } else { Vec::new() };
    let is_tested = |word: &str| {
        // Copilot ends its line with a full stop.
        let number = word.trim_end_matches('.');
        number == agent.tested_version || agent.also_tested.contains(&number)
    };
    let names_tested = |line: &String| line.split(|c: char| !c.is_ascii_digit() && c != '.').any(is_tested);
    Ok(InstalledRuntime {
        name: agent.name.into(),
        transport: runtime.transport.into(),
        path,
        is_tested_version: call.version.as_ref().is_some_and(names_tested),
        version: call.version.clone(),
        tested_version: agent.tested_version.into(),
        model_basis: agent.evidence.0,
        evidence: agent.evidence.1.into(),
        credential_variables: call.credential_variables()?,
        install: agent.install.into(),
        checks,
    })
}
