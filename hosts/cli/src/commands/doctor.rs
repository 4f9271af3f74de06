//! `onrecord doctor`.

use onrecord::{Refusal, api};

use crate::exit::Exit;
use crate::render;
use crate::runner::{Runner, done};

pub fn run(runner: Runner) -> Result<Exit, Refusal> {
    runner.changing().answer(&api::DoctorRequest::default(), done(render::setup::checkup))
}
