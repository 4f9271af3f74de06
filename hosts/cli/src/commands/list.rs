//! `onrecord list`.

use clap::Args;
use onrecord::{Refusal, api};

use crate::exit::Exit;
use crate::render;
use crate::runner::{Runner, done};

#[derive(Args)]
pub struct List {
    /// Only those with this in a name, a question, a commit's message or a path
    #[arg(value_name = "TEXT")]
    text: Option<String>,
    /// open, ready, decided, blocked or diverged; a decision; or an undecided one's outcome
    #[arg(long)]
    state: Option<String>,
    /// Part of the name of whoever began it
    #[arg(long, value_name = "NAME")]
    author: Option<String>,
    /// Only those that changed since this date, or within a span such as 30d
    #[arg(long, value_name = "DATE")]
    since: Option<String>,
}

pub fn run(runner: Runner, given: List) -> Result<Exit, Refusal> {
    let request =
        api::ListRequest::default().text(given.text).state(given.state).author(given.author).since(given.since);
    let is_filtered = request != api::ListRequest::default();
    runner.answer(&request, done(|page, listing| render::dialogue::listing(page, listing, is_filtered)))
}
