//! The command line of `onrecord mail`. Its doc comments are its help.

use clap::{Args, Subcommand, ValueEnum};
use onrecord::api::mail::{DeliveryState, ItemStatus, Profile, Ref, Ruling, WorkResults};
use serde::de::DeserializeOwned;
use serde_json::Value;

#[derive(Args)]
#[command(after_help = "Addresses: human:NAME, agent:NAME, task:ID (a work item), run:ID (a session), channel:NAME.")]
pub struct Mail {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub acting: Acting,
}

#[derive(Args)]
pub struct Acting {
    /// Who acts [default: ONRECORD_AS, or else the store's owner]
    #[arg(long = "as", global = true, value_name = "ADDRESS", value_parser = address)]
    pub principal: Option<String>,
    /// The database: a file or a PostgreSQL URL [default: ONRECORD_STORE, or else this repository's]
    #[arg(long, global = true, value_name = "STORE")]
    pub store: Option<String>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Send a message, a question or a handoff
    Send(Send),
    /// Reply to a message's sender; a reply to a question is its answer
    Reply {
        /// The message's id
        id: String,
        /// One of its choices
        #[arg(long)]
        choice: Option<String>,
        #[command(flatten)]
        content: Content,
    },
    /// Answer a gate or a question with one of its choices
    Answer {
        /// Its id
        id: String,
        /// One of its choices, or your words if it offers none [default: ask]
        choice: Option<String>,
        /// Your reasons
        #[arg(long, short, value_name = "TEXT", allow_hyphen_values = true)]
        message: Option<String>,
        /// Leave a turn that this allows to a later wake or recover
        #[arg(long)]
        defer: bool,
    },
    /// Copy the store, with the guard's log, into an empty one
    Copy {
        /// A PostgreSQL URL, or a file
        to: String,
    },
    /// Close a question or a gate with no decision
    Close {
        /// Its id
        id: String,
        /// Why
        #[arg(long, value_name = "TEXT")]
        reason: String,
    },
    /// List a mailbox, newest first
    Inbox {
        /// Whose [default: your own]
        #[arg(value_name = "ADDRESS")]
        recipient: Option<String>,
        /// Read and answered mail too
        #[arg(long, conflicts_with = "state")]
        all: bool,
        /// Only these: held, sending, pushed, notified, read, answered
        #[arg(long, value_delimiter = ',', value_parser = named::<DeliveryState>)]
        state: Vec<DeliveryState>,
        /// Mark what is listed as read
        #[arg(long)]
        mark_read: bool,
        #[command(flatten)]
        page: Paging,
    },
    /// Show a message, and mark it read
    Read {
        /// Its id
        id: String,
    },
    /// Show the thread that a message is in
    Thread {
        /// The id of any of its messages
        id: String,
        #[command(flatten)]
        page: Paging,
    },
    /// List the open gates and blocking questions
    Gates(Paging),
    /// Join a channel, which the first join creates
    Join(Membership),
    /// Leave a channel
    Leave(Membership),
    /// List the channels and their members
    Channels,
    /// List the agents, or change one
    Agents {
        /// What to do
        #[arg(requires = "agent", ignore_case = true)]
        action: Option<AgentAction>,
        /// Its name or address
        agent: Option<String>,
    },
    /// List the work items, or make or change one
    Items(Items),
    /// Run one turn of a work item on its held mail
    Wake {
        /// Its id
        item: String,
    },
    /// Finish what a dead process left, turns that are due included
    Recover,
    /// Delete old threads that are settled
    Prune {
        /// Those with no message in this many days
        #[arg(long, value_name = "DAYS", value_parser = |typed: &str| typed.trim_end_matches('d').parse::<u64>())]
        older_than: u64,
        /// Also the guard's finished enactments and blocked messages
        #[arg(long)]
        guard: bool,
        /// Only count them
        #[arg(long)]
        dry_run: bool,
    },
    /// Show or change the store's settings
    Configure {
        /// Who gets gates, and who acts by default
        #[arg(long, value_name = "NAME")]
        owner: Option<String>,
        /// core or dispatch; only while the store is empty
        #[arg(long, value_parser = named::<Profile>)]
        profile: Option<Profile>,
        /// Urgent messages that an agent may send in an hour
        #[arg(long, value_name = "N")]
        urgent_per_hour: Option<u64>,
        /// Messages that agents may put in one thread in an hour
        #[arg(long, value_name = "N")]
        agent_turns_per_hour: Option<u64>,
    },
}

#[derive(Args)]
pub struct Send {
    /// One address, or several with commas between them
    #[arg(value_name = "TO")]
    pub to: String,
    #[command(flatten)]
    pub content: Content,
    /// message, question, handoff, notice or x-... [default: question with --choice, --blocking or --wait, else message]
    #[arg(long)]
    pub kind: Option<String>,
    /// A choice to offer; may be repeated
    #[arg(long)]
    pub choice: Vec<String>,
    /// Say that you are waiting for the answer
    #[arg(long)]
    pub blocking: bool,
    /// Wait this long for the answer, and print it
    #[arg(long, value_name = "SECONDS")]
    pub wait: Option<u64>,
    /// Push it even through a channel
    #[arg(long)]
    pub urgent: bool,
    /// Put it in this message's thread
    #[arg(long, value_name = "ID")]
    pub reply_to: Option<String>,
}

#[derive(Args)]
pub struct Content {
    /// The text, in Markdown; "-" reads it from stdin
    pub body: Option<String>,
    /// The same as BODY, for text that starts with a dash
    #[arg(long, short, value_name = "TEXT", allow_hyphen_values = true, conflicts_with = "body")]
    pub message: Option<String>,
    /// Something that it points to, such as file:src/a.rs@COMMIT; may be repeated
    #[arg(long = "ref", value_name = "TYPE:ID[@AT]", value_parser = reference)]
    pub refs: Vec<Ref>,
    /// Any JSON to go with it
    #[arg(long, value_name = "JSON", value_parser = |typed: &str| serde_json::from_str::<Value>(typed))]
    pub data: Option<Value>,
    /// Ask to start a work item that is not running
    #[arg(long)]
    pub wake: bool,
    /// Leave the turn that this wakes to a later wake or recover
    #[arg(long)]
    pub defer: bool,
    /// Send it only once, however often this is repeated
    #[arg(long, value_name = "KEY")]
    pub idempotency_key: Option<String>,
}

#[derive(Args)]
pub struct Paging {
    /// The most messages
    #[arg(long, value_name = "N")]
    pub limit: Option<u64>,
    /// Go on from the page before
    #[arg(long, value_name = "N")]
    pub cursor: Option<u64>,
}

#[derive(Args)]
pub struct Membership {
    /// The channel's name
    pub channel: String,
    /// Who [default: you]
    #[arg(value_name = "ADDRESS")]
    pub member: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum AgentAction {
    /// Let it send and read, registering it if need be
    Approve,
    /// Stop it from sending and reading
    Revoke,
    /// Have its mail arrive already read
    Mute,
    /// Undo that
    Unmute,
    /// Register it, and raise the gate that approves it
    Register,
}

#[derive(Args)]
#[group(requires = "item")]
pub struct Items {
    /// Its id, which makes the address task:ID
    pub item: Option<String>,
    /// The agent CLI that a wake launches
    #[arg(long, visible_alias = "with", value_name = "RUNTIME[:MODEL]")]
    pub runtime: Option<String>,
    /// Added to each turn's briefing
    #[arg(long, value_name = "TEXT")]
    pub instructions: Option<String>,
    /// When an agent asks to wake it: ask, allow or deny [at first: ask]
    #[arg(long, value_parser = named::<Ruling>)]
    pub policy: Option<Ruling>,
    /// draft, ready, landed or dropped [at first: ready]
    #[arg(long, value_parser = named::<ItemStatus>)]
    pub status: Option<ItemStatus>,
    /// Its epic
    #[arg(long, value_name = "ID")]
    pub parent: Option<String>,
    /// The deadline for a turn [at first: 1200]
    #[arg(long, value_name = "SECONDS")]
    pub timeout: Option<u64>,
    /// Refuse a turn whose records do not show the served model
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub require_served: Option<bool>,
    /// Another name that the server may give for its model, in place of any earlier ones
    #[arg(long, value_name = "MODEL")]
    pub model_alias: Vec<String>,
    /// A variable that its turns must not inherit, in place of any earlier ones
    #[arg(long, value_name = "VARIABLE")]
    pub drop_env: Vec<String>,
    #[command(flatten)]
    pub budget: crate::options::Budget,
    /// What it came to, for the A2A client that handed it off: pr, files and checks
    #[arg(long, value_name = "JSON", value_parser = |typed: &str| serde_json::from_str::<WorkResults>(typed))]
    pub results: Option<WorkResults>,
}

/// Only a program that embeds the engine may act as the system.
pub fn address(typed: &str) -> Result<String, &'static str> {
    if typed.contains(':') { Ok(typed.into()) } else { Err("an address is needed, such as agent:NAME or human:NAME") }
}

fn named<T: DeserializeOwned>(typed: &str) -> Result<T, serde_json::Error> {
    serde_json::from_value(typed.to_lowercase().into())
}

fn reference(typed: &str) -> Result<Ref, &'static str> {
    let (kind, rest) = typed.split_once(':').ok_or("name its type first, as in file:README.md")?;
    // A path may hold an @ of its own, as a scoped package's does.
    let (id, at) = rest
        .rsplit_once('@')
        .filter(|(_, at)| !at.contains(['/', '.']))
        .map_or((rest, None), |(id, at)| (id, Some(at.into())));
    Ok(Ref { kind: kind.into(), id: id.into(), at })
}
