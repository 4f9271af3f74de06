//! `doctor`: what is installed, and what evidence it can give. It makes no model call.

use serde_json::Map;

use crate::agents::pool::{Pool, Task};
use crate::agents::{self, Agent, Call, Places, Runtime, Settings, probe};
use crate::api::{Checkup, DoctorRequest, InstalledRuntime};
use crate::base::refusal::{Code, Result};
use crate::base::repository;
use crate::dialogue::history::place::Place;
use crate::dialogue::history::publish;
use crate::world::World;

pub fn doctor(world: &dyn World, _: &DoctorRequest) -> Result<Checkup> {
    let identity = repository::current(world)
        .and_then(|repository| publish::check_committable(world, &Place::named(repository, "")));
    let pool = Pool::new(world);
    let tasks = agents::agents().map(|(runtime, agent)| Box::pin(examine(world, &pool, runtime, agent)) as Task<'_, _>);
    let runtimes: Vec<InstalledRuntime> = pool.drive(tasks.collect(), || {}).into_iter().collect::<Result<_>>()?;
    let mut problems = Vec::from_iter(identity.clone().err());
    if runtimes.iter().all(|runtime| runtime.path.is_none()) {
        problems.push(
            Code::ProgramNotFound.refuse("no agent CLI is on PATH").hint("To try onrecord without one: onrecord demo"),
        );
    }
    Ok(Checkup { ok: problems.is_empty(), problems, git_identity: identity.ok(), runtimes })
}

async fn examine(
    world: &dyn World,
    pool: &Pool<'_>,
    runtime: &'static Runtime,
    agent: &Agent,
) -> Result<InstalledRuntime> {
    let (settings, id, directory) = (Map::new(), world.random_hex(8), world.describe().directory);
    let places = Places { programs: directory.clone(), base: directory, ..Places::default() };
    let call = Call { id: &id, ..Call::new(world, pool, runtime, Settings(&settings), places)? };
    let path = call.locate(runtime.program).ok();
    let version =
        if path.is_some() { probe::version(&call).await?.as_ref().and_then(probe::version_line) } else { None };
    let names_tested = |line: &String| {
        line.split(|c: char| !c.is_ascii_digit() && c != '.').any(|number| number == agent.tested_version)
    };
    Ok(InstalledRuntime {
        name: agent.name.into(),
        transport: runtime.transport.into(),
        path,
        is_tested_version: version.as_ref().is_some_and(names_tested),
        version,
        tested_version: agent.tested_version.into(),
        model_basis: agent.evidence.0,
        evidence: agent.evidence.1.into(),
        credential_variables: call.credential_variables()?,
        install: agent.install.into(),
    })
}
