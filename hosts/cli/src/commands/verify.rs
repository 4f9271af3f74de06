//! `onrecord verify`.

use clap::Args;
use onrecord::{Refusal, api};

use crate::exit::Exit;
use crate::render;
use crate::runner::{Runner, checked};

#[derive(Args)]
pub struct Verify {
    /// What the change is to be merged into, whose policy counts [default: the default branch]
    #[arg(long, value_name = "BASE")]
    diff: Option<String>,
    /// Take the change from this revision, in place of the working tree
    #[arg(long, value_name = "REVISION")]
    branch: Option<String>,
    /// Whose signatures count. A tracked file is read from BASE [default: the policy's]
    #[arg(long, value_name = "FILE")]
    allowed_signers: Option<String>,
}

pub fn run(runner: Runner, given: Verify) -> Result<Exit, Refusal> {
    let request =
        api::VerifyRequest::default().diff(given.diff).branch(given.branch).allowed_signers(given.allowed_signers);
    runner.answer(&request, checked(render::merge::verification, |verification| verification.ok))
}
