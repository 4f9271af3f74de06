//! The command line of `onrecord`. Its doc comments are its help.

use clap::{Parser, Subcommand};

use crate::commands::*;

/// Has your agent CLIs review a change, keeps their evidence in Git, and leaves the decision to you.
#[derive(Parser)]
#[command(name = "onrecord", version = crate::render::setup::version(), max_term_width = 100)]
#[command(
    after_help = "Start with: onrecord review, on a branch. With no agent CLI: onrecord demo\n\nExit codes: 0 done, 1 refused or invalid, 2 usage, 3 a runtime failed, 4 --fail-on, fix or recheck."
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Print the result, or the error, as JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// Print no progress
    #[arg(long, short, global = true)]
    pub quiet: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Have agent CLIs review this branch, another change, or files
    Review(Box<review::Review>),
    /// Fix the grave findings, commit what the tests bear out, and review again
    Fix(fix::Fix),
    /// Rule on what stands in the way, and sign an approval with Git's key
    Approve(approve::Approve),
    /// Show a review's summary and turns
    Show(show::Show),
    /// List a review's findings, most important first
    Findings(findings::Findings),
    /// Show findings' tests and fixes, and put them into the working tree
    Apply(apply::Apply),
    /// Run the reproduced tests on the working tree; exit 4 while any fails
    Recheck(recheck::Recheck),
    /// Overrule findings, in this review and later ones of the same change
    Dismiss(dismiss::Dismiss),
    /// Open findings again
    Reopen(reopen::Reopen),
    /// Exit 0 only if exactly this change has a signed approval
    Verify(verify::Verify),
    /// Find the reviews that cover a commit, or the commits of a range that have none
    Find(find::Find),
    /// Hold each change of a range to the policy of its own base; exit 1 if any falls short
    Audit(audit::Audit),
    /// Put a review on its pull request, on GitHub, GitLab, Gitea or Forgejo
    Post(post::Post),
    /// Fetch and push the records, never by force
    Sync(sync::Sync),
    /// Show what each model has found and cost
    Stats(stats::Stats),
    /// Try reviewers on this repository's own past bugs, to see which earn their cost
    Trial(trial::Trial),
    /// Record any decision, such as a rejection; or add your signature to another's
    #[command(visible_alias = "owner-decide")]
    Decide(decide::Decide),
    /// Replay a record's history and check every rule again
    Validate(validate::Validate),
    /// Write a review for people, for GitHub, as SARIF or as a record file; "-" is stdout
    Export(export::Export),
    /// Say where a review stands, and what to type next
    Status(status::Status),
    /// List this repository's reviews and dialogues, newest first
    List(list::List),
    /// Take a dialogue's next turn, or show what that would start
    Run(run::Run),
    /// Record that a seat gave no answer, and go on without it
    Absent(absent::Absent),
    /// Write a definition to start from
    New(new::New),
    /// Check a definition, freeze it and commit it
    Init(init::Init),
    /// Run review, fix and approve on scripted runtimes, with no key or agent CLI
    Demo(demo::Demo),
    /// Check your agent CLIs and write onrecord.toml; or let one of them ask for reviews
    Setup(setup::Setup),
    /// Check the installed agent CLIs for free, and give the remedies
    Doctor,
    /// List all that waits for you: decisions, gates, questions and unread mail
    Inbox(crate::mail::Acting),
    /// Send and read mail between agents and people, and answer gates
    Mail(Box<crate::mail::Mail>),
    /// Check a protocol, hold messages to it, or have agents play it
    Guard(Box<crate::guard::Guard>),
    /// Relay work to long-lived channels that plan, review and execute
    Mesh(Box<crate::mesh::Mesh>),
    /// Serve the review tools or the mail tools to one agent, over MCP on stdio
    Mcp(crate::mcp::Mcp),
    /// The hook that "setup claude --plan-hook" installs
    #[command(hide = true)]
    PlanHook {
        /// The reviewers
        #[arg(long)]
        with: Vec<String>,
    },
    /// Runs a review that an agent asked for
    #[command(hide = true)]
    ReviewWorker,
    /// Serve mail over HTTP: a web inbox, an API and A2A
    Serve(crate::serve::Serve),
    /// Make, list or revoke the server's bearer tokens
    Token(crate::access::TokenCommand),
    /// Add, list or remove the A2A agents that mail can go to
    Peer(crate::access::PeerCommand),
    /// Judge an implementation of the mail protocol, DMP
    #[command(subcommand)]
    Conformance(crate::conformance::Conformance),
    /// Print a shell's completion script
    Completions {
        /// The shell
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
    /// MADP's commands, output and exit codes
    Madp {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true, hide = true)]
        arguments: Vec<std::ffi::OsString>,
    },
}
