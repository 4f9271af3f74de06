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
    /// Sign with this SSH key, or with "git" for Git's own; a .pub file signs through your agent
    #[arg(long, value_name = "KEYFILE")]
    sign: Option<String>,
    /// Accept this file, although no seat saw it
    #[arg(long, value_name = "PATH", num_args = 1.., requires = "sign")]
    unseen: Vec<String>,
    /// Go past this record of the same change, which cannot be read
    #[arg(long, value_name = "NAME", requires = "sign")]
    set_aside: Vec<String>,
    #[command(flatten)]
    secrets: Secrets,
}

pub fn run(runner: Runner, given: Decide) -> Result<Exit, Refusal> {
    let Decide { target, value, message, file, sign, unseen, set_aside, secrets } = given;
    // `decide REJECT` is of this branch's newest review.
    let is_value = |word: &str| ["APPROVE", "REJECT", "NEED_MORE_EVIDENCE"].contains(&word.to_uppercase().as_str());
    let (dialogue, value) = match (target.dialogue, value) {
        (only, None) if is_value(&only) && file.is_none() => (String::new(), Some(only)),
        both => both,
    };
    let request = api::DecideRequest::default().dialogue(dialogue).value(value).message(message).file(file);
    let mut request = request.sign(sign).unseen(unseen).set_aside(set_aside).allow_secrets(secrets.allow_secret);
    // If it cannot be shown, or is not ready, deciding gives the reason.
    let show = api::ShowRequest::default().dialogue(&*request.dialogue).compare(true);
    let shown = (!runner.json).then(|| runner.onrecord.call(&show));
    // A second signer sees what the first did.
    let is_ready = |record: &api::Show| {
        record.status.status == Phase::ReadyForOwner || (request.sign.is_some() && record.status.decision.is_some())
    };
    if let Some(record) = shown.and_then(Result::ok).filter(is_ready) {
        let mut page = Page::for_stdout();
        render::dialogue::overview(&mut page, &record);
        render::dialogue::forecast(&mut page, &runner.onrecord.call(&request.clone().dry_run(true))?);
        terminal::print(&(page.finish() + "\n"));
        if request.value.is_none() && request.file.is_none() && std::io::stdin().is_terminal() {
            request.value = Some(question::choose(&record.status.owner_decisions)?);
            request.message = Some(request.message.map_or_else(|| question::ask("Your reasons, if any: "), Ok)?);
        }
    }
    runner.changing().answer(&request, done(render::dialogue::decided))
}
