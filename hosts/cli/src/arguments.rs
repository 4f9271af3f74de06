//! The command line of `onrecord`. Its doc comments are its help.

use std::collections::BTreeMap;

use clap::{Args, Parser, Subcommand, ValueEnum};
use onrecord::api::{self, Limits, ReviewRequest, SeatOptions};

pub fn version() -> String {
    format!("{} ({})", env!("CARGO_PKG_VERSION"), onrecord::ENGINE)
}

/// Has your agent CLIs review a change, keeps their evidence in Git, and leaves the decision to you.
#[derive(Parser)]
#[command(name = "onrecord", version = version(), max_term_width = 100)]
#[command(
    after_help = "Start with: onrecord review, on a branch. With no agent CLI: onrecord demo\n\nExit codes: 0 done, 1 refused or invalid, 2 usage, 3 a runtime failed, 4 --fail-on or recheck."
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
    Review(Box<Review>),
    /// Show a dialogue's summary and turns
    Show {
        #[command(flatten)]
        target: Target,
        /// Leave out the turns
        #[arg(long)]
        summary: bool,
    },
    #[command(flatten)]
    AfterReview(crate::after_review::AfterReview),
    /// Record your decision, which closes the dialogue; or add your signature to another's
    #[command(visible_alias = "owner-decide")]
    Decide(Decide),
    /// Replay a dialogue's history and check every rule again
    Validate {
        #[command(flatten)]
        target: Target,
        /// Also refuse a turn whose records do not show the served model
        #[arg(long)]
        require_served: bool,
        /// Also require a decision signed by a key in this OpenSSH allowed-signers file
        #[arg(long, value_name = "FILE")]
        allowed_signers: Option<String>,
        /// Also require that the working tree still holds the files that were reviewed
        #[arg(long)]
        subject: bool,
    },
    /// Write a dialogue for people, for GitHub, as SARIF or as a record file; "-" is stdout
    Export {
        #[command(flatten)]
        target: Target,
        #[command(flatten)]
        forms: Forms,
        /// Name the signer by this OpenSSH allowed-signers file, and require its signature
        #[arg(long, value_name = "FILE")]
        allowed_signers: Option<String>,
    },
    /// Say where a dialogue stands, and what to type next
    Status(Target),
    /// List this repository's dialogues, newest first
    List {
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
    },
    /// Take a dialogue's next turn, or show what that would start
    Run(Run),
    /// Record that a seat gave no answer, and go on without it
    Absent {
        #[command(flatten)]
        target: Target,
        /// The seat [default: every seat that has yet to answer]
        #[arg(long)]
        actor: Option<String>,
        /// Why, for the record
        #[arg(long, value_name = "TEXT")]
        reason: String,
        /// Its later turns too
        #[arg(long)]
        remaining: bool,
    },
    /// Write a definition to start from
    New {
        /// The file to create, TOML or JSON [default: print it]
        file: Option<String>,
        /// The seats [default: claude,codex]
        #[arg(long, value_name = "RUNTIME[:MODEL],...")]
        with: Vec<String>,
        /// design, code or challenge
        #[arg(long)]
        preset: Option<String>,
        /// Follow on from this dialogue's last turn
        #[arg(long = "continue", value_name = "DIALOGUE")]
        continues: Option<String>,
    },
    /// Check a definition, freeze it and commit it
    Init {
        /// The definition, TOML or JSON
        #[arg(long, value_name = "FILE")]
        definition: String,
        /// Keep the dialogue on the branch onrecord/NAME
        #[arg(long, required_unless_present = "dialogue", conflicts_with = "dialogue")]
        name: Option<String>,
        /// Keep the dialogue in this folder of the current branch
        #[arg(long, value_name = "DIR")]
        dialogue: Option<String>,
        #[command(flatten)]
        secrets: Secrets,
    },
    /// Run a whole dialogue on scripted runtimes, with no key or agent CLI
    Demo {
        /// A new folder for its repository [default: a temporary one]
        #[arg(value_name = "DIR")]
        directory: Option<String>,
    },
    /// Check your agent CLIs and write onrecord.toml; or let one of them ask for reviews
    Setup {
        #[command(flatten)]
        agents: AgentSetup,
        /// Write your own configuration, for every repository, in place of the project's
        #[arg(long, conflicts_with = "agents")]
        personal: bool,
    },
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

#[derive(Args)]
pub struct AgentSetup {
    /// Give these the review tools and a skill: claude, codex, gemini or opencode
    #[arg(value_name = "AGENT")]
    agents: Vec<String>,
    /// The reviewers that they get [default: the configuration's, else the other installed CLIs]
    #[arg(long, requires = "agents", value_name = "RUNTIME[:MODEL],...")]
    with: Vec<String>,
    /// Have each plan of Claude Code's reviewed before it is presented
    #[arg(long, requires = "agents", overrides_with = "no_plan_hook")]
    plan_hook: bool,
    /// Take that hook out again
    #[arg(long, requires = "agents", overrides_with = "plan_hook")]
    no_plan_hook: bool,
    /// Take out all that this put in
    #[arg(long, requires = "agents")]
    remove: bool,
    /// Only show what would change
    #[arg(long, requires = "agents")]
    dry_run: bool,
}

impl AgentSetup {
    /// `None` if no agent is named.
    pub fn into_request(self) -> Option<api::InstallRequest> {
        let request = api::InstallRequest::default().with(self.with).remove(self.remove).dry_run(self.dry_run);
        let request = request.plan_hook((self.plan_hook || self.no_plan_hook).then_some(self.plan_hook));
        (!self.agents.is_empty()).then(|| request.agents(self.agents))
    }
}

#[derive(Args)]
pub struct Target {
    /// The dialogue's name or folder; for show, validate and export, also a record file
    pub dialogue: String,
}

#[derive(Args)]
pub struct Secrets {
    /// Let a false alarm of the credential scan through
    #[arg(long, value_name = "FINGERPRINT", value_delimiter = ',')]
    pub allow_secret: Vec<String>,
}

#[derive(Args)]
pub struct Budget {
    /// Launch nothing more once this many tokens are used in all
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..), help_heading = "Limits")]
    max_tokens: Option<u64>,
    /// Launch nothing more once the reported cost reaches this
    #[arg(long, visible_alias = "max-cost", value_name = "USD", value_parser = dollars, help_heading = "Limits")]
    max_cost_usd: Option<f64>,
    /// Stop once agents have run for this long in all
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..), help_heading = "Limits")]
    max_seconds: Option<u64>,
}

impl Budget {
    pub fn limits(&self) -> Limits {
        Limits::default().max_tokens(self.max_tokens).max_cost_usd(self.max_cost_usd).max_seconds(self.max_seconds)
    }
}

#[derive(Args)]
pub struct Decide {
    #[command(flatten)]
    pub target: Target,
    /// APPROVE, REJECT or NEED_MORE_EVIDENCE, unless the definition lists others [default: ask]
    pub value: Option<String>,
    /// Your reasons
    #[arg(long, short, value_name = "TEXT", allow_hyphen_values = true)]
    pub message: Option<String>,
    /// Take the decision from a file with a "Decision:" line
    #[arg(long, visible_alias = "decision", conflicts_with_all = ["value", "message"])]
    pub file: Option<String>,
    /// Sign with this SSH key; a .pub file signs through your agent
    #[arg(long, value_name = "KEYFILE")]
    pub sign: Option<String>,
    #[command(flatten)]
    pub secrets: Secrets,
}

#[derive(Args)]
#[group(required = true, multiple = false)]
pub struct Forms {
    /// One page that works offline
    #[arg(long, value_name = "FILE")]
    pub html: Option<String>,
    /// Markdown for a pull request or a decision log
    #[arg(long, value_name = "FILE")]
    pub markdown: Option<String>,
    /// One file that validate checks with no repository
    #[arg(long, value_name = "FILE")]
    pub record: Option<String>,
    /// The findings, as SARIF 2.1.0
    #[arg(long, value_name = "FILE")]
    pub sarif: Option<String>,
    /// The body of one pull-request review with inline comments, for gh api
    #[arg(long, value_name = "FILE")]
    pub github: Option<String>,
}

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    pub target: Target,
    /// Start the agents. Without this, nothing is started or written
    #[arg(long)]
    pub launch: bool,
    /// Only show what would be started (the default)
    #[arg(long, conflicts_with = "launch")]
    pub dry_run: bool,
    /// Go on until the schedule is used up
    #[arg(long)]
    pub all: bool,
    /// Run this actor: one who is next, or a substitute for one
    #[arg(long)]
    pub actor: Option<String>,
    /// Why a substitute runs; one of the turn's frozen reasons
    #[arg(long, value_name = "REASON")]
    pub substitution_reason: Option<String>,
    /// The deadline for each turn, in place of the seat's own
    #[arg(long, value_name = "SECONDS")]
    pub timeout: Option<u64>,
    /// Exit 4 if the dialogue ends on this outcome
    #[arg(long, value_name = "OUTCOME", ignore_case = true)]
    pub fail_on: Option<FailOn>,
    /// Accept this name as a seat's model. A turn that was held for it is committed, and the record says so
    #[arg(long, value_name = "SEAT=MODEL", value_parser = for_seat)]
    pub model_alias: Vec<(String, String)>,
    #[command(flatten)]
    pub secrets: Secrets,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum FailOn {
    /// A reviewer asks for changes, or a critical finding is open
    Changes,
    /// Anything but every reviewer's approval
    Inconclusive,
}

impl From<FailOn> for api::FailOn {
    fn from(outcome: FailOn) -> Self {
        match outcome {
            FailOn::Changes => Self::Changes,
            FailOn::Inconclusive => Self::Inconclusive,
        }
    }
}

#[derive(Args)]
pub struct Review {
    /// Files or folders, committed or not; "-" is a text on stdin. With --diff, they narrow the change
    #[arg(value_name = "FILE")]
    pub files: Vec<String>,
    /// The reviewers: claude, codex, gemini, hermes or opencode [default: the configuration's, else two that are installed]
    #[arg(long, value_name = "RUNTIME[:MODEL],...")]
    with: Vec<String>,
    /// Review the change since BASE, uncommitted edits included; or BASE...BRANCH [default: the default branch]
    #[arg(long, value_name = "BASE")]
    diff: Option<String>,
    /// Take the files or the change from this branch, without checking it out
    #[arg(long, value_name = "REVISION")]
    branch: Option<String>,
    /// The dialogue's name [default: the next free one for this subject]
    #[arg(long)]
    name: Option<String>,
    /// What the reviewers should answer
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    question: Option<String>,
    /// What you say of the subject; reviewers get it as a claim to check
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    message: Option<String>,
    /// How many times each seat speaks [default: 2]
    #[arg(long, value_name = "N")]
    rounds: Option<u32>,
    /// design, code or challenge [default: code for a change, else design]
    #[arg(long)]
    preset: Option<String>,
    /// Your own protocol, TOML or JSON, in place of --with and a preset. A tracked one is read from BASE
    #[arg(long, value_name = "FILE")]
    definition: Option<String>,
    /// Another tool's results, for the reviewers to confirm or refute
    #[arg(long, value_name = "FILE.sarif")]
    import: Vec<String>,
    /// Skip the later rounds if the first leaves nothing to discuss
    #[arg(long, overrides_with = "no_stop_early")]
    stop_early: bool,
    /// Hold every round, whatever the configuration says
    #[arg(long, overrides_with = "stop_early")]
    no_stop_early: bool,
    /// Ask for a test of each grave finding, and run it, confined
    #[arg(long, overrides_with = "no_prove")]
    prove: bool,
    /// Ask for none, whatever the configuration says
    #[arg(long, overrides_with = "prove")]
    no_prove: bool,
    /// Only show which files would go to which runtimes
    #[arg(long)]
    dry_run: bool,
    /// Exit 4 on this outcome
    #[arg(long, value_name = "OUTCOME", ignore_case = true)]
    fail_on: Option<FailOn>,
    /// Follow on from this review, with its findings and rulings [default: the last one of this change]
    #[arg(long, value_name = "DIALOGUE", conflicts_with = "fresh")]
    after: Option<String>,
    /// Carry no findings forward
    #[arg(long)]
    fresh: bool,
    #[command(flatten)]
    secrets: Secrets,

    /// Extra instructions for a seat; "all" is every seat
    #[arg(long, value_name = "SEAT=TEXT", value_parser = for_seat, help_heading = "Seats")]
    instruct: Vec<(String, String)>,
    /// Reasoning effort, in the runtime's own words
    #[arg(long, value_name = "[SEAT=]LEVEL", value_parser = for_any_seat, help_heading = "Seats")]
    effort: Vec<(String, String)>,
    /// A runtime that may stand in for a seat
    #[arg(long, value_name = "SEAT=RUNTIME[:MODEL]", value_parser = for_seat, help_heading = "Seats")]
    substitute: Vec<(String, String)>,
    /// Another name that the server may give for a seat's model
    #[arg(long, value_name = "SEAT=MODEL", value_parser = for_seat, help_heading = "Seats")]
    model_alias: Vec<(String, String)>,
    /// A variable that a seat must not inherit
    #[arg(long, value_name = "[SEAT=]VARIABLE", value_parser = for_any_seat, help_heading = "Seats")]
    drop_env: Vec<(String, String)>,

    /// Refuse a turn whose records do not show the served model
    #[arg(long, help_heading = "Frozen rules")]
    require_served: bool,
    /// Refuse a turn by a model that another seat has had
    #[arg(long, help_heading = "Frozen rules")]
    require_distinct_models: bool,
    /// Take only a decision signed by this SSH public key
    #[arg(long, value_name = "FILE.pub", help_heading = "Frozen rules")]
    owner_key: Vec<String>,
    #[command(flatten)]
    budget: Budget,
    /// The most words in a turn
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..), help_heading = "Frozen rules")]
    word_limit: Option<u64>,
    /// The deadline for each turn [default: 1200]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..), help_heading = "Frozen rules")]
    timeout: Option<u64>,
}

fn for_seat(typed: &str) -> Result<(String, String), String> {
    typed
        .split_once('=')
        .map(|(seat, value)| (seat.trim().into(), value.into()))
        .ok_or_else(|| "name the seat first, as in claude=...".into())
}

fn for_any_seat(typed: &str) -> Result<(String, String), String> {
    for_seat(typed).or_else(|_| Ok(("all".into(), typed.into())))
}

fn dollars(typed: &str) -> Result<f64, &'static str> {
    typed
        .trim_start_matches('$')
        .parse()
        .ok()
        .filter(|amount: &f64| amount.is_finite() && *amount > 0.0)
        .ok_or("it must be a number above zero")
}

impl Review {
    pub fn into_request(self) -> ReviewRequest {
        let mut seats = BTreeMap::<String, SeatOptions>::new();
        let mut apply = |given: Vec<(String, String)>, set: fn(&mut SeatOptions, String)| {
            for (seat, value) in given {
                set(seats.entry(seat).or_default(), value);
            }
        };
        apply(self.instruct, |seat, text| {
            seat.instructions =
                Some(seat.instructions.take().map_or(text.clone(), |earlier| format!("{earlier}\n{text}")))
        });
        apply(self.effort, |seat, level| seat.effort = Some(level));
        apply(self.substitute, |seat, runtime| seat.substitute = Some(runtime));
        apply(self.model_alias, |seat, name| seat.model_aliases.push(name));
        apply(self.drop_env, |seat, name| seat.drop_env.push(name));
        ReviewRequest::default()
            .files(self.files)
            .with(self.with)
            .diff(self.diff)
            .branch(self.branch)
            .name(self.name)
            .question(self.question)
            .message(self.message)
            .rounds(self.rounds)
            .preset(self.preset)
            .seats(seats)
            .limits(self.budget.limits())
            .word_limit(self.word_limit)
            .timeout_seconds(self.timeout)
            .require_served(self.require_served)
            .require_distinct_models(self.require_distinct_models)
            .owner_keys(self.owner_key)
            .after(self.after)
            .fresh(self.fresh)
            .fail_on(self.fail_on.map(Into::into))
            .definition(self.definition)
            .imports(self.import)
            .stop_early((self.stop_early || self.no_stop_early).then_some(self.stop_early))
            .prove((self.prove || self.no_prove).then_some(self.prove))
            .dry_run(self.dry_run)
            .allow_secrets(self.secrets.allow_secret)
    }
}
