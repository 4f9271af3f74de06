//! `onrecord audit`.

use clap::Args;
use onrecord::{Refusal, api};

use crate::exit::Exit;
use crate::render;
use crate::runner::{Runner, checked};

#[derive(Args)]
pub struct Audit {
    /// OLDER..NEWER, as in v1.0..main
    range: String,
    /// Whose signatures count. A tracked file is read from each base [default: each base's policy]
    #[arg(long, value_name = "FILE")]
    allowed_signers: Option<String>,
    /// Also write one page for an auditor
    #[arg(long, value_name = "FILE")]
    html: Option<String>,
}

pub fn run(runner: Runner, given: Audit) -> Result<Exit, Refusal> {
    let request =
        api::AuditRequest::default().range(given.range).allowed_signers(given.allowed_signers).html(given.html);
    runner.answer(&request, checked(render::merge::audit, |audit| audit.ok))
}
