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
    /// Also push this record, whatever it is a review of
    #[arg(long, value_name = "NAME")]
    review: Vec<String>,
    /// Push every valid record
    #[arg(long)]
    all: bool,
    /// Fetch, and only show what would be pushed and what would stay
    #[arg(long)]
    dry_run: bool,
    /// Also delete the local branch of each review that is decided and pushed
    #[arg(long)]
    prune: bool,
}

pub fn run(runner: Runner, given: Sync) -> Result<Exit, Refusal> {
    let request = api::SyncRequest::default().remote(given.remote).prune(given.prune);
    let request = request.reviews(given.review).all(given.all).dry_run(given.dry_run);
    runner.answer(&request, checked(render::merge::synced, |synced| synced.ok))
}
