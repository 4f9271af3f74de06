//! The command line of `onrecord guard`. Its doc comments are its help.

use clap::{Args, Subcommand, value_parser};
use serde_json::{Map, Value};

use crate::options::Budget;

#[derive(Args)]
#[command(after_help = "A protocol is BSPL, or a state machine in TOML or JSON.")]
pub struct Guard {
    #[command(subcommand)]
    pub command: Command,
    /// The database: a file or a PostgreSQL URL [default: ONRECORD_STORE, or else this repository's]
    #[arg(long, global = true, value_name = "STORE")]
    pub store: Option<String>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Prove that a file's protocols are safe and cannot deadlock, or show a run that goes wrong
    Check {
        /// The protocol
        file: String,
        /// Only this protocol of the file
        #[arg(long, value_name = "NAME")]
        protocol: Option<String>,
        /// Print a Mermaid diagram, and the verdict on stderr
        #[arg(long)]
        mermaid: bool,
        /// The most steps of search [default: 500000000, a few seconds]
        #[arg(long, value_name = "STEPS")]
        budget: Option<u64>,
    },
    /// Accept or block each message on stdin, and say why on stdout, as JSON lines
    #[command(after_help = r#"A message: {"role": "Seller", "message": "offer", "payload": {"deal": "d1", "ask": 90}}
In BSPL it may have an "action": send, receive, or supply for the public in values; by default it is sent and
delivered at once. In a state machine it may have an "enactment", and an "id" that tells a repeat from new words.
A line with a list of them goes whole or not at all. The exit code is 1 if any was blocked."#)]
    Watch(Watch),
    /// Say what may be sent now
    Status {
        /// A system or a run [default: all]
        system: Option<String>,
        /// Only this enactment [default: the latest 100 in which something may be sent]
        #[arg(long, value_name = "ID")]
        enactment: Option<String>,
        /// Only this role's messages
        #[arg(long)]
        role: Option<String>,
        /// Who asks [default: ONRECORD_AS, or else the store's owner]
        #[arg(long = "as", value_name = "ADDRESS", value_parser = crate::mail::address)]
        principal: Option<String>,
    },
    /// Show the accepted and blocked messages, and the calls of agents
    Log(Log),
    /// Hold a mail channel to a protocol
    Bind {
        /// The channel's name
        channel: String,
        /// The protocol
        file: String,
        /// Who plays a role; one for each
        #[arg(long, value_name = "ROLE=ADDRESS", value_parser = for_role)]
        role: Vec<(String, String)>,
        /// Which protocol, where the file has several
        #[arg(long, value_name = "NAME")]
        protocol: Option<String>,
        /// Bind it even if it does not pass its check
        #[arg(long)]
        unchecked: bool,
    },
    /// Make a bound channel an ordinary one again; its log stays
    Unbind {
        /// The channel's name
        channel: String,
    },
    /// Have agent CLIs play a protocol's roles towards a goal, or carry a run on
    Enact(Box<Enact>),
    /// Tell a run's agents of something that happened outside it
    Notify {
        /// The run
        name: String,
        /// What happened
        text: String,
        /// Only the agent with this role
        #[arg(long)]
        role: Option<String>,
    },
}

#[derive(Args)]
pub struct Watch {
    /// The protocol; a known system needs none
    #[arg(required_unless_present = "system")]
    pub file: Option<String>,
    /// Which protocol, where the file has several
    #[arg(long, value_name = "NAME")]
    pub protocol: Option<String>,
    /// The name that the histories are kept under [default: the protocol's]
    #[arg(long, value_name = "NAME")]
    pub system: Option<String>,
    /// Start afresh, and keep nothing
    #[arg(long, conflicts_with = "store")]
    pub memory: bool,
}

#[derive(Args)]
pub struct Log {
    /// A system or a run [default: all]
    pub system: Option<String>,
    /// Only this enactment
    #[arg(long, value_name = "ID")]
    pub enactment: Option<String>,
    /// Go on showing entries as they come; with --json, one a line
    #[arg(long, short)]
    pub follow: bool,
    /// The entries after this number [default: the latest]
    #[arg(long, value_name = "N")]
    pub after: Option<u64>,
    /// The most entries [default: 100]
    #[arg(long, value_name = "N")]
    pub limit: Option<u64>,
}

#[derive(Args)]
pub struct Enact {
    /// The protocols. Leave them out to carry on the run --name
    #[arg(value_name = "FILE", required_unless_present = "name")]
    pub files: Vec<String>,
    /// What the agents are to achieve, in plain words
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub goal: Option<String>,
    /// Who plays: RUNTIME[:MODEL] or a mail address. ROLE may be PROTOCOL/ROLE, or several for one agent: A,B
    #[arg(long, value_name = "ROLE=SEAT", value_parser = for_role)]
    pub role: Vec<(String, String)>,
    /// Who plays each role that is left over, each as an agent of its own
    #[arg(long, value_name = "SEAT")]
    pub with: Option<String>,
    /// An agent that chooses its own protocols and roles from the goal
    #[arg(long, value_name = "RUNTIME[:MODEL]")]
    pub agent: Option<String>,
    /// Words that only the agent with this role is told
    #[arg(long, value_name = "ROLE=TEXT", value_parser = for_role)]
    pub instruct: Vec<(String, String)>,
    /// The values of a protocol's public in parameters, as an object
    #[arg(long, value_name = "JSON", value_parser = |typed: &str| serde_json::from_str::<Map<String, Value>>(typed))]
    pub supply: Vec<Map<String, Value>>,
    /// Only these of the files' protocols
    #[arg(long, value_name = "NAME")]
    pub protocol: Vec<String>,
    /// The run's name [default: the next free one for its first protocol]
    #[arg(long)]
    pub name: Option<String>,
    /// Wait this long for mail or an event when no agent has a move
    #[arg(long, value_name = "SECONDS")]
    pub wait: Option<u64>,
    /// Another name that the server may give for an agent's model; "*" is every role
    #[arg(long, value_name = "ROLE=MODEL", value_parser = for_role)]
    pub model_alias: Vec<(String, String)>,
    /// A variable that the agents must not inherit
    #[arg(long, value_name = "VARIABLE")]
    pub drop_env: Vec<String>,
    /// Enact a protocol even if it does not pass its check
    #[arg(long)]
    pub unchecked: bool,
    /// The most calls of agent CLIs in the whole run [default: 20]
    #[arg(long, value_name = "N", help_heading = "Limits")]
    pub max_calls: Option<u64>,
    #[command(flatten)]
    pub budget: Budget,
    /// How often an agent may mend a bad pick [default: 2]
    #[arg(long, value_name = "N", help_heading = "Limits")]
    pub corrections: Option<u64>,
    /// The most enactments that agents may open in each protocol [default: they decide]
    #[arg(long, value_name = "N", help_heading = "Limits")]
    pub enactments: Option<u64>,
    /// The deadline for each call [default: 1200]
    #[arg(long, value_name = "SECONDS", value_parser = value_parser!(u64).range(1..), help_heading = "Limits")]
    pub timeout: Option<u64>,
    /// Refuse a call whose records do not show the served model
    #[arg(long, help_heading = "Limits")]
    pub require_served: bool,
}

fn for_role(typed: &str) -> Result<(String, String), &'static str> {
    let (role, value) = typed.split_once('=').ok_or("name the role first, as in Buyer=...")?;
    Ok((role.trim().into(), value.trim().into()))
}
