//! `onrecord mesh`: mad-agent-mesh's commands, flags and exit codes, and a few for a person.

use std::io::IsTerminal;

use clap::{Args, Subcommand, ValueEnum};
use onrecord::api::ReviewRequest;
use onrecord::api::mesh::*;
use onrecord::{Refusal, RefusalKind};

use crate::exit::Exit;
use crate::render::mesh as show;
use crate::runner::{Runner, checked, done};
use crate::terminal;

#[derive(Args)]
#[command(
    after_help = "The commands down to interrupt read one JSON object on stdin, and print blocks for a calling agent."
)]
pub struct Mesh {
    #[command(subcommand)]
    command: Command,
    /// Where the search for the workspace starts; the workspace itself if none is found
    #[arg(long, global = true, value_name = "DIR")]
    cwd: Option<String>,
    /// The channel [default: default]
    #[arg(long, global = true, visible_alias = "channel", value_name = "NAME")]
    mams_channel: Option<String>,
    /// The model for this call alone
    #[arg(long, global = true, help_heading = "Turns")]
    model: Option<String>,
    /// The effort for this call alone
    #[arg(long, global = true, value_name = "EFFORT", help_heading = "Turns")]
    reasoning_effort: Option<String>,
    /// The limit for each runner process, and for each wait on a busy channel [default: 3600]
    #[arg(long, global = true, value_name = "N", help_heading = "Turns")]
    timeout_s: Option<u64>,
    /// How long a runner may print nothing; 0 for no limit [default: 600]
    #[arg(long, global = true, value_name = "N", help_heading = "Turns")]
    idle_timeout_s: Option<u64>,
    /// The limit for the whole call
    #[arg(long, global = true, value_name = "N", help_heading = "Turns")]
    deadline_s: Option<u64>,
    /// How many requests of one invoke may run at once [default: 8]
    #[arg(long, global = true, value_name = "N", help_heading = "Turns")]
    max_parallel: Option<u64>,
    /// Refuse a turn whose records do not show the served model
    #[arg(long, global = true, help_heading = "Turns")]
    require_served: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Discuss with a channel: {"sync_message"}
    Sync,
    /// Have a plan approved or rejected: {"plan_for_review"}
    ReviewThisPlan,
    /// Carry out a plan that another channel approved: {"approved_plan"}, its text or its approval id
    ExecuteThisPlan,
    /// Carry out a part of one: {"approved_plan_part", "approved_plan"}
    ExecuteThisPlanPart,
    /// Have the workspace approved or rejected as it now is: {"work_for_review"}
    ReviewThisWork,
    /// Run several of those: {"requests": [{"command", "mams_channel", "input"}]}
    Invoke,
    /// Make or change channels: {"mams_channels": [{"name", ...}]}
    Configure,
    /// Give a channel another session: {"user_permission"}
    DangerousNewSession,
    /// Stop a channel's running turn: nothing, or {"reason"}
    Interrupt,
    /// List the channels, approvals, unreviewed work and open questions
    Status,
    /// Show the turns, verdicts, grants and questions
    Log {
        /// The entries after this number [default: the latest]
        #[arg(long, value_name = "N")]
        after: Option<u64>,
        /// The most entries [default: 100]
        #[arg(long, value_name = "N")]
        limit: Option<u64>,
    },
    /// Set what a channel may do; for a person, and logged
    Grant {
        /// The widest sandbox that it may get
        #[arg(long, ignore_case = true, required_unless_present_any = ["gate", "needs_person"])]
        ceiling: Option<Ceiling>,
        /// Whether it needs another channel's approval to execute
        #[arg(long, ignore_case = true)]
        gate: Option<Gate>,
        /// For the whole workspace: whether a plan also needs a person's approval
        #[arg(long, ignore_case = true, value_name = "ON|OFF")]
        needs_person: Option<Gate>,
        /// Why, for the log
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
    },
    /// Answer a channel's question, or say approve or reject to a plan that waits for you
    Answer {
        /// Its number
        number: u64,
        /// Your answer
        text: String,
    },
    /// Review the change on the record, with its plan, that plan's approval and the review of the work
    Record {
        /// Review the change since BASE [default: the default branch]
        #[arg(long, value_name = "BASE")]
        diff: Option<String>,
        /// The reviewers [default: the runner of the channel that reviewed the work]
        #[arg(long, value_name = "RUNTIME[:MODEL],...")]
        with: Vec<String>,
        /// The dialogue's name [default: the next free one for this branch]
        #[arg(long)]
        name: Option<String>,
    },
    /// Write the skill through which Claude Code or Codex relays its work
    InstallSkill {
        /// The calling agent: claude or codex
        agent: String,
        /// The skill's folder [default: among that agent's skills for you]
        #[arg(long, value_name = "DIR")]
        directory: Option<String>,
        /// Replace files that onrecord did not write
        #[arg(long)]
        force: bool,
    },
}

#[derive(Clone, Copy, ValueEnum)]
enum Ceiling {
    ReadOnly,
    WorkspaceWrite,
    #[value(alias = "danger-full-access")]
    FullAccess,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Gate {
    On,
    Off,
}

pub fn run(runner: Runner, mesh: Mesh) -> Result<Exit, Refusal> {
    let workspace = mesh.cwd.clone();
    let channel = mesh.mams_channel.clone();
    let name = match mesh.command {
        Command::Sync => "sync",
        Command::ReviewThisPlan => "review-this-plan",
        Command::ExecuteThisPlan => "execute-this-plan",
        Command::ExecuteThisPlanPart => "execute-this-plan-part",
        Command::ReviewThisWork => "review-this-work",
        Command::Invoke => "invoke",
        Command::Configure => "configure",
        Command::DangerousNewSession => "dangerous-new-session",
        Command::Interrupt => "interrupt",
        Command::Status => {
            return runner.answer(&MeshStatusRequest::default().workspace(workspace), done(show::status));
        }
        Command::Log { after, limit } => {
            let request = MeshLogRequest::default().workspace(workspace).mams_channel(channel);
            return runner.answer(&request.after(after).limit(limit), done(show::log));
        }
        Command::Record { diff, with, name } => {
            let request = ReviewRequest::default().mesh(workspace.unwrap_or_else(|| ".".into()));
            return crate::commands::review::launch(runner, &request.diff(diff).with(with).name(name));
        }
        Command::Grant { ceiling, gate, needs_person, reason } => {
            let ceiling = ceiling.map(|ceiling| match ceiling {
                Ceiling::ReadOnly => Sandbox::ReadOnly,
                Ceiling::WorkspaceWrite => Sandbox::WorkspaceWrite,
                Ceiling::FullAccess => Sandbox::DangerFullAccess,
            });
            let request = GrantRequest::default().workspace(workspace).mams_channel(channel).ceiling(ceiling);
            let [gated, needs_person] = [gate, needs_person].map(|gate| gate.map(|gate| gate == Gate::On));
            let request = request.gated(gated).needs_person(needs_person).reason(reason);
            return runner.answer(&request, done(|page, channel| show::granted(page, channel, &request)));
        }
        Command::Answer { number, text } => {
            let request = AnswerRequest::default().workspace(workspace).escalation(number).text(text);
            return runner.answer(&request, done(show::answered));
        }
        Command::InstallSkill { agent, directory, force } => {
            let request = InstallSkillRequest::default().agent(agent).directory(directory).force(force);
            return runner.answer(&request, done(show::installed));
        }
    };
    let request = RelayRequest::default()
        .command(name)
        .stdin(if name == "interrupt" && std::io::stdin().is_terminal() { String::new() } else { stdin()? })
        .workspace(workspace)
        .mams_channel(channel)
        .model(mesh.model)
        .reasoning_effort(mesh.reasoning_effort)
        .timeout_s(mesh.timeout_s)
        .idle_timeout_s(mesh.idle_timeout_s)
        .deadline_s(mesh.deadline_s)
        .max_parallel(mesh.max_parallel)
        .require_served(mesh.require_served);
    // A calling agent reads stderr as an error, and exit code 3 is not among those that it knows.
    let runner = if std::io::stderr().is_terminal() { runner.launching() } else { runner.changing() };
    runner.answer(&request, checked(show::relayed, |relayed| relayed.ok)).map_err(|refusal| match refusal.kind {
        RefusalKind::Runtime => Refusal { kind: RefusalKind::Refused, ..refusal },
        _ => refusal,
    })
}

fn stdin() -> Result<String, Refusal> {
    terminal::read_stdin("the input", 8)
}
