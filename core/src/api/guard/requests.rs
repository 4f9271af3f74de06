//! What can be asked of the guard.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

/// Declares a request that names a protocol.
macro_rules! protocol_request {
    ($(#[$meta:meta])* $name:ident { $($fields:tt)* }) => {
        request!($(#[$meta])* $name {
            /// The protocol's file: BSPL, or a state machine in TOML or JSON.
            file: Option<String>,
            /// The file's text, in its place.
            text: Option<String>,
            /// Which of the file's protocols, where it has several.
            protocol: Option<String>,
            $($fields)*
        });

        impl $name {
            pub(crate) fn source(&self) -> Source<'_> {
                Source { file: self.file.as_deref(), text: self.text.as_deref(), protocol: self.protocol.as_deref() }
            }
        }
    };
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Source<'a> {
    pub file: Option<&'a str>,
    pub text: Option<&'a str>,
    pub protocol: Option<&'a str>,
}

protocol_request!(
    /// Checks that a file's protocols are safe and live.
    CheckRequest {
        /// Also draw each one.
        mermaid: bool,
        /// The most steps of search for the whole file; 500,000,000 by default.
        budget: Option<u64>,
    }
);

request!(
    /// A message, as it is put to the guard.
    Move {
        /// Who sends it; for `receive`, who receives it.
        #[serde(alias = "from")]
        role: String,
        /// Its name in the protocol.
        message: String,
        /// Its values.
        payload: Map<String, Value>,
        /// `exchange` by default.
        #[serde(skip_serializing_if = "MoveAction::is_exchange")]
        action: MoveAction,
        /// A state machine's enactment; "1" by default. In BSPL the keys name it.
        #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "text_or_number")]
        enactment: Option<String>,
        /// In a state machine, tells two messages apart that would otherwise be one and its repeat.
        #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "text_or_number")]
        id: Option<String>,
    }
);

choices!(
    /// What happens to a message.
    #[derive(Default)]
    MoveAction {
        /// It is sent, and every recipient has it at once.
        #[default]
        Exchange,
        /// It is sent, and delivered later.
        Send,
        /// It reaches one recipient.
        Receive,
        /// It is no message, but the protocol's public `in` values, given to every role.
        Supply,
    }
);

fn text_or_number<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Option<String>, D::Error> {
    match serde::Deserialize::deserialize(from)? {
        Value::Null => Ok(None),
        Value::String(text) => Ok(Some(text)),
        Value::Number(number) => Ok(Some(number.to_string())),
        _ => Err(serde::de::Error::custom("an enactment or an id must be text")),
    }
}

impl MoveAction {
    fn is_exchange(&self) -> bool {
        *self == Self::Exchange
    }
}

protocol_request!(
    /// Accepts or blocks messages, each against those before it, and logs them. They go whole or not at all.
    SubmitRequest {
        /// The messages, in order.
        messages: Vec<Move>,
        /// Accept the others even if one is blocked.
        independent: bool,
        /// The name that the histories are kept under; by default the protocol's. A known one needs no file.
        system: Option<String>,
        /// The database file, or `:memory:NAME`. By default `ONRECORD_STORE`, or else the repository's own.
        store: Option<String>,
    }
);

protocol_request!(
    /// As `submit`, for JSON lines. Each line is a message, or a list that goes whole or not at all.
    WatchRequest {
        /// The lines. One that cannot be read is blocked as `malformed`.
        lines: Vec<String>,
        /// The name that the histories are kept under; by default the protocol's. A known one needs no file.
        system: Option<String>,
        /// The database file, or `:memory:NAME`. By default `ONRECORD_STORE`, or else the repository's own.
        store: Option<String>,
    }
);

protocol_request!(
    /// Says what may be sent now. With no file and no system, it covers every system.
    StatusRequest {
        /// The name that the histories are kept under.
        system: Option<String>,
        /// Only this enactment. By default, the latest 100 in which something may be sent.
        enactment: Option<String>,
        /// Every enactment in which something may be sent, however many there are.
        all: bool,
        /// Only this role's messages.
        role: Option<String>,
        /// Who asks. An agent sees only the roles that it holds on a channel.
        principal: Option<String>,
        /// The database file, or `:memory:NAME`. By default `ONRECORD_STORE`, or else the repository's own.
        store: Option<String>,
    }
);

protocol_request!(
    /// Holds a mail channel to a protocol. Only for a person who decides.
    BindRequest {
        /// Its name, which becomes the system's too.
        channel: String,
        /// The address that plays each role.
        roles: BTreeMap<String, String>,
        /// Bind it even if it does not pass `check`.
        unchecked: bool,
        /// Make it an ordinary channel again, with the same members. Its log stays. No protocol or role is needed.
        unbind: bool,
        /// Who acts. By default `ONRECORD_AS`, or else the store's owner.
        principal: Option<String>,
        /// The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's own.
        store: Option<String>,
    }
);

request!(
    /// Has agent CLIs play a protocol's roles, or carries a run on from where it stopped.
    EnactRequest {
        /// The protocols' files. Leave them out to carry on the run `name`.
        files: Vec<String>,
        /// Only these of the files' protocols. By default, all that no other refers to.
        protocols: Vec<String>,
        /// What the agents are to achieve, in plain words.
        goal: Option<String>,
        /// Who plays: `RUNTIME[:MODEL]`, or a mail address. A key is one agent's roles, with commas between them,
        /// each as `ROLE` or `PROTOCOL/ROLE`; `*` stands for each role that is left over.
        roles: BTreeMap<String, String>,
        /// The `RUNTIME[:MODEL]` of an agent that chooses its own protocols and roles from the goal.
        agent: Option<String>,
        /// Words that only the agent with this role is told.
        instructions: BTreeMap<String, String>,
        /// The values of the protocols' public `in` parameters. One that holds a key opens an enactment.
        supply: Vec<Map<String, Value>>,
        /// The run's name. By default the next free one for its first protocol.
        name: Option<String>,
        /// The most calls of agent CLIs in the whole run; 20 at first.
        max_calls: Option<u64>,
        /// Limits on the whole run's tokens, cost and time.
        limits: crate::api::Limits,
        /// By role, or `*` for all: other names that the server may give for that agent's model.
        model_aliases: BTreeMap<String, Vec<String>>,
        /// Variables that the agents must not inherit.
        drop_env: Vec<String>,
        /// How often an agent may mend a bad pick; 2 at first.
        corrections: Option<u64>,
        /// The most enactments that agents may open in each protocol. By default they decide.
        enactments: Option<u64>,
        /// The deadline for each call; 1200 at first.
        timeout_seconds: Option<u64>,
        /// How long to wait for mail or an event when no agent has a move; 0 by default.
        wait_seconds: Option<u64>,
        /// Refuse a call whose records do not show the served model.
        require_served: bool,
        /// Enact a protocol even if it does not pass `check`.
        unchecked: bool,
        /// The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's own.
        store: Option<String>,
    }
);

request!(
    /// Tells a run's agents of something that happened outside it.
    NotifyRequest {
        /// The run.
        name: String,
        /// What happened, up to 64 KiB.
        text: String,
        /// Only the agent with this role.
        role: Option<String>,
        /// The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's own.
        store: Option<String>,
    }
);

request!(
    /// A page of the guard's log, oldest first.
    LogRequest {
        /// Only this system, or this run with its systems.
        system: Option<String>,
        /// Only this enactment.
        enactment: Option<String>,
        /// The entries after this number. By default, the latest.
        after: Option<u64>,
        /// Only the entries before this number.
        before: Option<u64>,
        /// The most entries; 100 by default, and at most 1000.
        limit: Option<u64>,
        /// How long to wait for one, if there is none yet.
        wait_seconds: Option<u64>,
        /// The database file, or `:memory:NAME`. By default `ONRECORD_STORE`, or else the repository's own.
        store: Option<String>,
    }
);

impl crate::api::mail::Acting for BindRequest {
    fn acting(&self) -> (Option<&str>, Option<&str>, bool) {
        (self.store.as_deref(), self.principal.as_deref(), false)
    }
}
