//! Reads the command line, hands it to its command, and turns a refusal into output and an exit code.

use std::ffi::OsString;

use clap::{CommandFactory, FromArgMatches};
use onrecord::{Code, Onrecord, Refusal, RefusalKind};
use serde_json::json;

use crate::arguments::{Arguments, Command};
use crate::exit::Exit;
use crate::runner::Runner;
use crate::{
    access, commands, conformance, guard, help, madp, mail, mcp, mesh, render, second_opinion, serve, terminal,
};

pub fn run(onrecord: Onrecord, words: &[OsString]) -> Exit {
    let matches = help::parser().try_get_matches_from([OsString::from("onrecord")].iter().chain(words));
    let (outcome, json) = match matches.and_then(|matches| Arguments::from_arg_matches(&matches)) {
        Ok(Arguments { command, json, quiet }) => (dispatch(Runner { onrecord, json, quiet }, command), json),
        Err(error) if error.use_stderr() && words.iter().any(|word| word == "--json") => {
            let text = error.to_string();
            let message = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
            (Err(Code::BadRequest.refuse(message).hint("For the usage: onrecord --help")), true)
        }
        Err(error) => {
            let _ = error.print();
            return if error.use_stderr() { Exit::Usage } else { Exit::Done };
        }
    };
    outcome.unwrap_or_else(|refusal| {
        if json {
            terminal::print(&terminal::json(&json!({ "error": refusal }), true));
        } else {
            terminal::complain(&render::refusal(&refusal))
        }
        match refusal.kind {
            RefusalKind::Refused => Exit::Refused,
            RefusalKind::Usage => Exit::Usage,
            RefusalKind::Runtime => Exit::RuntimeFailed,
            RefusalKind::Cancelled => Exit::Interrupted,
        }
    })
}

fn dispatch(runner: Runner, command: Command) -> Result<Exit, Refusal> {
    match command {
        Command::Review(given) => commands::review::run(runner, *given),
        Command::Fix(given) => commands::fix::run(runner, given),
        Command::Approve(given) => commands::approve::run(runner, given),
        Command::Show(given) => commands::show::run(runner, given),
        Command::Findings(given) => commands::findings::run(runner, given),
        Command::Apply(given) => commands::apply::run(runner, given),
        Command::Recheck(given) => commands::recheck::run(runner, given),
        Command::Dismiss(given) => commands::dismiss::run(runner, given),
        Command::Reopen(given) => commands::reopen::run(runner, given),
        Command::Verify(given) => commands::verify::run(runner, given),
        Command::Find(given) => commands::find::run(runner, given),
        Command::Audit(given) => commands::audit::run(runner, given),
        Command::Post(given) => commands::post::run(runner, given),
        Command::Sync(given) => commands::sync::run(runner, given),
        Command::Stats(given) => commands::stats::run(runner, given),
        Command::Trial(given) => commands::trial::run(runner, given),
        Command::Decide(given) => commands::decide::run(runner, given),
        Command::Validate(given) => commands::validate::run(runner, given),
        Command::Export(given) => commands::export::run(runner, given),
        Command::Status(given) => commands::status::run(runner, given),
        Command::List(given) => commands::list::run(runner, given),
        Command::Run(given) => commands::run::run(runner, given),
        Command::Absent(given) => commands::absent::run(runner, given),
        Command::New(given) => commands::new::run(runner, given),
        Command::Init(given) => commands::init::run(runner, given),
        Command::Demo(given) => commands::demo::run(runner, given),
        Command::Setup(given) => commands::setup::run(runner, given),
        Command::Doctor => commands::doctor::run(runner),
        Command::PlanHook { with } => Ok(second_opinion::plan_hook::run(&runner.onrecord, with)),
        Command::ReviewWorker => second_opinion::work(runner.onrecord),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "onrecord", &mut script);
            let script = String::from_utf8_lossy(&script).into_owned();
            Ok(Exit::refused_unless(terminal::print(&if runner.json {
                terminal::json(&json!({ "script": script }), true)
            } else {
                script
            })))
        }
        Command::Inbox(acting) => mail::inbox(&runner, acting),
        Command::Mail(command) => mail::run(runner, *command),
        Command::Guard(command) => guard::run(runner, *command),
        Command::Mesh(command) => mesh::run(runner, *command),
        Command::Mcp(arguments) => mcp::serve(runner.onrecord, arguments),
        Command::Serve(arguments) => serve::run(runner, arguments),
        Command::Token(command) => access::token(&runner, command),
        Command::Peer(command) => access::peer(&runner, command),
        Command::Conformance(command) => conformance::run(runner, command),
        Command::Madp { arguments } => Ok(madp::run(runner.onrecord, &arguments)),
    }
}
