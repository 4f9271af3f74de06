//! `onrecord decide`.

use std::io::IsTerminal;

use clap::Args;
use onrecord::api::Phase;
use onrecord::{Refusal, api};

use crate::exit::Exit;
use crate::options::{Secrets, Target};
use crate::render::Page;
use crate::runner::{Runner, done};
use crate::{question, render, terminal};

#[derive(Args)]
pub struct Decide {
    #[command(flatten)]
    target: Target,
    /// APPROVE, REJECT or NEED_MORE_EVIDENCE, unless the definition lists others [default: ask]
    value: Option<String>,
    /// Your reasons
    #[arg(long, short, value_name = "TEXT", allow_hyphen_values = true)]
    message: Option<String>,
    /// Take the decision from a file with a "Decision:" line
    #[arg(long, visible_alias = "decision", conflicts_with_all = ["value", "message"])]
    file: Option<String>,
    /// Sign with this SSH key; a .pub file signs through your agent
    #[arg(long, value_name = "KEYFILE")]
    sign: Option<String>,
    #[command(flatten)]
    secrets: Secrets,
}

pub fn run(runner: Runner, given: Decide) -> Result<Exit, Refusal> {
    let Decide { target, mut value, mut message, file, sign, secrets } = given;
    // If it cannot be shown, or is not ready, deciding gives the reason.
    let show = api::ShowRequest::default().dialogue(&*target.dialogue).compare(true);
    let shown = (!runner.json).then(|| runner.onrecord.call(&show));
    // A second signer sees what the first did.
    let is_ready = |record: &api::Show| {
        record.status.status == Phase::ReadyForOwner
            || (sign.is_some() && value.is_some() && record.status.decision.is_some())
    };
    let ready = shown.and_then(Result::ok).filter(is_ready);
    if let Some(record) = ready {
        let mut page = Page::for_stdout();
        render::dialogue::overview(&mut page, &record);
        terminal::print(&(page.finish() + "\n"));
        if value.is_none() && file.is_none() && std::io::stdin().is_terminal() {
            value = Some(question::choose(&record.status.owner_decisions)?);
            message = message.map_or_else(|| question::ask("Your reasons, if any: "), Ok).map(Some)?;
        }
    }
    let request = api::DecideRequest::default().dialogue(target.dialogue).value(value).message(message).file(file);
    runner.changing().answer(&request.sign(sign).allow_secrets(secrets.allow_secret), done(render::dialogue::decided))
}
