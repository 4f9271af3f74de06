//! `onrecord sync`.

use clap::Args;
use onrecord::{Refusal, api};

use crate::exit::Exit;
use crate::render;
use crate::runner::{Runner, checked};

#[derive(Args)]
pub struct Sync {
    /// A remote's name [default: origin]
    remote: Option<String>,
    /// Also delete the local branch of each review that is decided and pushed
    #[arg(long)]
    prune: bool,
}

pub fn run(runner: Runner, given: Sync) -> Result<Exit, Refusal> {
    let request = api::SyncRequest::default().remote(given.remote).prune(given.prune);
    runner.answer(&request, checked(render::merge::synced, |synced| synced.ok))
}
