//! MADP's command line. Its flags are read as Python's argparse reads them, and each becomes the request's field of that name.

use std::ffi::OsString;
use std::io::IsTerminal;

use clap::error::{ContextKind, ErrorKind};
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use onrecord::{Onrecord, RefusalKind};
use serde_json::{Value, json};

use crate::exit::Exit;
use crate::runner::interruptible;
use crate::terminal;

const RECOVERY: &str = "unverified";
/// These change nothing, so a signal may simply end them.
const READ_ONLY: [&str; 4] = ["status", "next", "validate", "report"];

fn option(name: &'static str, value: &'static str, help: &'static str) -> Arg {
    Arg::new(name).long(name).value_name(value).help(help)
}

fn switch(name: &'static str, help: &'static str) -> Arg {
    Arg::new(name).long(name).action(ArgAction::SetTrue).help(help)
}

fn integer(name: &'static str, value: &'static str, help: &'static str) -> Arg {
    option(name, value, help).value_parser(value_parser!(i64)).allow_negative_numbers(true)
}

fn allow_secret() -> Arg {
    let help = "Let a false alarm of the credential scan through";
    option("allow-secrets", "FINGERPRINT", help).long("allow-secret").action(ArgAction::Append).value_delimiter(',')
}

fn verb(name: &'static str, about: &'static str) -> Command {
    Command::new(name)
        .about(about)
        .arg(Arg::new("dialogue").value_name("DIR").required(true).help("The dialogue's folder"))
}

fn turn_verb(name: &'static str, about: &'static str) -> Command {
    // `--a` was a whole prefix before there was an `--allow-secret`.
    verb(name, about).arg(option("actor", "ACTOR", "Who takes the turn").required(true).alias("a"))
}

fn reason() -> Arg {
    option("substitution-reason", "REASON", "Why a substitute takes it")
}

fn program(name: &'static str, verbs: Vec<Command>) -> Command {
    let names: Vec<_> = verbs.iter().map(Command::get_name).collect();
    let command =
        Command::new("madp").bin_name(name).override_usage(format!("{name} [-h] {{{}}} ...", names.join(",")));
    let command = command.arg(switch("json", "Print a refusal as JSON too").global(true).hide(true));
    command
        .subcommand_required(true)
        .disable_help_subcommand(true)
        .infer_long_args(true)
        .args_override_self(true)
        .subcommands(verbs)
}

fn main_commands() -> Command {
    let folder = || option("dialogue", "DIR", "The dialogue's folder").required(true);
    let verbs = vec![
        Command::new("init").about("Freeze a definition and commit it").args([
            option("definition", "FILE", "The definition").required(true),
            folder(),
            allow_secret(),
        ]),
        verb("status", "Print where the dialogue stands"),
        verb("next", "Print the turn that is due"),
        turn_verb("run", "Take the turn that is due, or show what that would start").args([
            reason(),
            switch("dry-run", "Start nothing (the default)").conflicts_with("launch"),
            switch("launch", "Start the worker, and commit its turn"),
            integer("timeout", "SECONDS", "The limit for each process; 0 keeps the actor's own"),
            allow_secret(),
        ]),
        verb("validate", "Check the working files").args([
            switch("require-git", "Also replay the history"),
            switch("require-runner-completion", "Also refuse a turn that was handed in; needs --require-git"),
        ]),
        verb("owner-decide", "Record the owner's decision")
            .args([option("decision", "FILE", "A file with a Decision: line").required(true), allow_secret()]),
        verb("report", "Print each turn's commit, digests and evidence"),
        Command::new("canary").about("Try an adapter on one turn, in a new repository").args([
            option("adapter", "ADAPTER", "The adapter").required(true).value_parser([
                "command",
                "hermes-cli",
                "fable-session",
            ]),
            folder(),
            option("command-name", "PROGRAM", "A real Hermes to try, in place of the scripted one"),
            option("expected-provider", "PROVIDER", "The provider that it must show"),
            option("expected-model", "MODEL", "The model that it must show"),
            switch("no-push", "Has no effect; nothing is ever pushed"),
        ]),
    ];
    program("madp", verbs)
        .about("Bounded dialogues between agents, proven in Git")
        .version(env!("CARGO_PKG_VERSION"))
        .after_help("To take a turn by hand: madp unverified --help")
}

fn recovery_commands() -> Command {
    let verbs = vec![
        turn_verb("claim", "Claim the turn that is due")
            .args([reason(), integer("revision", "N", "Refuse unless the state is at this revision")]),
        turn_verb("prepare", "Write the turn's briefing")
            .args([reason(), option("output", "FILE", "Where to write it").required(true)]),
        turn_verb("complete", "Hand in the claimed turn").args([
            option("turn", "FILE", "The turn").required(true),
            option("runtime-evidence", "FILE", "Its evidence").required(true),
            allow_secret(),
        ]),
        turn_verb("release", "Give up a claim"),
    ];
    let about = "Recovery by hand. A turn handed in here is unverified: its provenance is recorded as caller-supplied for good.";
    program("madp unverified", verbs).about(about)
}

fn request(matches: &ArgMatches) -> Value {
    let value = |name: &str| {
        let texts = matches.try_get_many::<String>(name).ok().flatten().map(|texts| texts.cloned().collect::<Vec<_>>());
        let number = matches.try_get_one::<i64>(name).ok().flatten().map(|number| json!(number));
        let flag = matches.try_get_one::<bool>(name).ok().flatten().map(|flag| json!(flag));
        texts.map(|texts| if name == "allow-secrets" { json!(texts) } else { json!(texts.last()) }).or(number).or(flag)
    };
    let names = matches.ids().map(|id| id.as_str()).filter(|name| !["dry-run", "no-push", "json"].contains(name));
    names.map(|name| (name.replace('-', "_"), value(name).unwrap_or_default())).collect()
}

fn usage_error(command: &mut Command, words: &[OsString], error: &clap::Error) -> String {
    let choices = command.get_subcommands().map(|verb| format!("'{}'", verb.get_name())).collect::<Vec<_>>().join(", ");
    let problem = match (error.kind(), error.get(ContextKind::InvalidSubcommand)) {
        (ErrorKind::InvalidSubcommand, Some(typed)) => {
            format!("argument command: invalid choice: '{typed}' (choose from {choices})")
        }
        (ErrorKind::MissingSubcommand, _) => "the following arguments are required: command".into(),
        _ => {
            let text = error.to_string();
            let problem = text
                .trim_start_matches("error: ")
                .split("\n\n")
                .next()
                .unwrap_or_default()
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" ");
            if error.kind() == ErrorKind::InvalidValue {
                problem.replacen("invalid value", "invalid choice:", 1)
            } else {
                problem
            }
        }
    };
    command.build();
    let mut failed = words.first().and_then(|name| command.find_subcommand(name)).unwrap_or(command).clone();
    let usage = failed.render_usage().to_string().replacen("Usage:", "usage:", 1);
    format!("{usage}\n{}: error: {}\n", failed.get_bin_name().unwrap_or("madp"), terminal::harmless(&problem))
}

pub fn run(onrecord: Onrecord, words: &[OsString]) -> Exit {
    let (mut command, prefix, words) = match words {
        [first, rest @ ..] if first == RECOVERY => (recovery_commands(), "madp-unverified", rest),
        _ => (main_commands(), "madp", words),
    };
    let matches = match command.try_get_matches_from_mut([OsString::from("madp")].iter().chain(words)) {
        Ok(matches) => matches,
        Err(help) if !help.use_stderr() => {
            return Exit::refused_unless(terminal::print(&help.to_string().replacen("Usage:", "usage:", 1)));
        }
        Err(error) => {
            terminal::complain(&usage_error(&mut command, words, &error));
            return Exit::Usage;
        }
    };
    let Some((verb, matches)) = matches.subcommand() else { return Exit::Usage };
    let onrecord = if READ_ONLY.contains(&verb) { onrecord } else { interruptible(onrecord) };
    match onrecord.call_json(&format!("madp.{verb}"), &request(matches).to_string()) {
        Ok(answer) => {
            let answer: Value = serde_json::from_str(&answer).unwrap_or_default();
            Exit::refused_unless(
                terminal::print(&terminal::json(&answer, std::io::stdout().is_terminal()))
                    && answer.get("ok") != Some(&json!(false)),
            )
        }
        Err(refusal) => {
            let hint = refusal.hint.as_ref().map(|hint| format!("{hint}\n")).unwrap_or_default();
            if matches.get_flag("json") {
                terminal::print(&terminal::json(&json!({ "error": refusal }), true));
            } else {
                terminal::complain(&terminal::harmless(&format!("{prefix}: {refusal}\n{hint}")))
            }
            if refusal.kind == RefusalKind::Cancelled { Exit::Interrupted } else { Exit::Refused }
        }
    }
}
