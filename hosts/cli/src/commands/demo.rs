//! `onrecord demo`.

use clap::Args;
use onrecord::{Refusal, api};

use crate::exit::Exit;
use crate::render;
use crate::runner::{Runner, checked};

#[derive(Args)]
pub struct Demo {
    /// A new folder for its repository [default: a temporary one]
    #[arg(value_name = "DIR")]
    directory: Option<String>,
}

pub fn run(runner: Runner, given: Demo) -> Result<Exit, Refusal> {
    let request = api::DemoRequest::default().directory(given.directory);
    runner.changing().answer(&request, checked(render::setup::demo, |demo| demo.ok))
}
