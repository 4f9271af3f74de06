//! `setup`: checks the installed agent CLIs, and writes a configuration that seats them.

use serde_json::json;

use super::doctor::doctor;
use crate::api::{DoctorRequest, Setup, SetupRequest};
use crate::base::refusal::{Code, Doing, Result};
use crate::base::{paths, repository};
use crate::review::{choice, defaults};
use crate::world::{FaultKind, World, WriteMode};

const TEMPLATE: &str = include_str!("setup.toml");

pub fn setup(world: &dyn World, request: &SetupRequest) -> Result<Setup> {
    let path = if request.personal { personal_path(world)? } else { project_path(world)? };
    let checkup = doctor(world, &DoctorRequest::default())?;
    let seats = choice::seats(&checkup.runtimes);
    let text = TEMPLATE.replace("SEATS", &json!(seats).to_string().replace(',', ", "));
    let written = !seats.is_empty()
        && match world.write(&path, text.as_bytes(), WriteMode::Create) {
            Err(fault) if fault.kind == FaultKind::Exists => false,
            outcome => outcome.doing(format_args!("write {path}")).map(|()| true)?,
        };
    Ok(Setup { path, written, seats, checkup })
}

fn personal_path(world: &dyn World) -> Result<String> {
    world.personal_file().ok_or_else(|| Code::BadRequest.refuse("neither HOME nor XDG_CONFIG_HOME is set"))
}

fn project_path(world: &dyn World) -> Result<String> {
    let hint = "For a configuration of your own, in every repository: onrecord setup --personal";
    let repository = repository::current(world).map_err(|refusal| refusal.and_hint(hint))?;
    let root =
        repository.root.ok_or_else(|| Code::BadRequest.refuse("this repository has no working tree").hint(hint))?;
    Ok(paths::join(&root, defaults::FILE))
}
