//! `doctor`: what is installed, whether it can work, and what evidence it can give. It makes no model call.

use crate::agents::confine;
use crate::agents::survey::{self, Depth};
use crate::api::{Checkup, DoctorRequest};
use crate::base::refusal::{Code, Result};
use crate::base::repository;
use crate::dialogue::history::place::Place;
use crate::dialogue::history::publish;
use crate::review::choice;
use crate::world::World;

pub fn doctor(world: &dyn World, _: &DoctorRequest) -> Result<Checkup> {
    let identity = repository::current(world)
        .and_then(|repository| publish::check_committable(world, &Place::named(repository, "")));
    let runtimes = survey::all(world, Depth::Full)?;
    let mut problems = Vec::from_iter(identity.clone().err());
    if runtimes.iter().all(|runtime| runtime.path.is_none()) {
        problems.push(
            Code::ProgramNotFound.refuse("no agent CLI is on PATH").hint("To try onrecord without one: onrecord demo"),
        );
    } else if choice::seats(&runtimes).is_empty() {
        problems.push(Code::RuntimeFailed.refuse("none of the installed agent CLIs passes its checks"));
    }
    let checkout =
        repository::current(world).map_or_else(|_| "/project".into(), |repository| repository.home().to_owned());
    Ok(Checkup {
        unconfined: confine::check(world, &checkout, &[]).err(),
        ok: problems.is_empty(),
        problems,
        git_identity: identity.ok(),
        runtimes,
    })
}
