//! `onrecord find`.

use clap::Args;
use onrecord::{Refusal, api};

use crate::exit::Exit;
use crate::render;
use crate::runner::{Runner, checked};

#[derive(Args)]
pub struct Find {
    /// A commit, or OLDER..NEWER
    revision: String,
}

pub fn run(runner: Runner, given: Find) -> Result<Exit, Refusal> {
    let request = api::FindRequest::default().revision(given.revision);
    runner.answer(&request, checked(render::merge::coverage, |coverage| coverage.ok))
}
