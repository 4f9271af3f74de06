//! What can be asked of mail.

use serde_json::Value;

use super::{AgentStatus, DeliveryState, ItemStatus, Message, Profile, Ref, Ruling, Wake, WorkResults};

pub(crate) trait Acting {
    /// `store`, `principal` and `cannot_decide`.
    fn acting(&self) -> (Option<&str>, Option<&str>, bool);
}

mail_request!(
    /// Stores a message durably, then delivers it.
    SendRequest {
        /// From 1 to 50 addresses.
        to: Vec<String>,
        /// Markdown, up to 64 KiB.
        body: String,
        /// `message`, `question`, `answer`, `handoff`, `notice` or `x-...`. By default the first, or with `blocking` or
        /// `choices` the second.
        kind: Option<String>,
        /// The id of the message that it replies to.
        reply_to: Option<String>,
        /// What it points to.
        refs: Vec<Ref>,
        /// Any JSON, up to 64 KiB.
        data: Option<Value>,
        /// Push it even through a channel.
        urgent: bool,
        /// Say that the sender is waiting for the answer.
        blocking: bool,
        /// What the answer may choose from.
        choices: Vec<String>,
        /// What an answer chooses.
        choice: Option<String>,
        /// Whether to ask to start a work item that is not running.
        wake: Wake,
        /// The sender's own label for its session.
        session: Option<String>,
        /// A repeat with this key gives the first result, and stores nothing.
        idempotency_key: Option<String>,
        /// Leave a woken work item's turn to a later `wake` or `recover`.
        defer: bool,
    }
);

mail_request!(
    /// Replies to a message's sender. A reply to a question, a handoff or a gate is its one answer.
    ReplyRequest {
        /// The message's id.
        message: String,
        /// Refuse unless the message takes an answer. If it offers no choices, `choice` may hold the answer's text.
        must_answer: bool,
        /// Markdown. It may be empty if there is a choice.
        body: String,
        /// One of the question's choices, in any letter case.
        choice: Option<String>,
        /// What it points to.
        refs: Vec<Ref>,
        /// Any JSON, up to 64 KiB.
        data: Option<Value>,
        /// Whether to ask to start the work item that sent it.
        wake: Wake,
        /// The sender's own label for its session.
        session: Option<String>,
        /// A repeat with this key gives the first result, and stores nothing.
        idempotency_key: Option<String>,
        /// Leave a woken work item's turn to a later `wake` or `recover`.
        defer: bool,
    }
);

mail_request!(
    /// Closes a question, a handoff or a gate with no decision.
    CloseRequest {
        /// Its id.
        message: String,
        /// Why.
        reason: String,
    }
);

mail_request!(
    /// Waits for a question's answer, which stays unread.
    WaitRequest {
        /// The question's id.
        message: String,
        /// How long to wait; 600 by default.
        timeout_seconds: Option<u64>,
    }
);

mail_request!(
    /// One page of a mailbox, newest first.
    MailboxRequest {
        /// Whose. By default the principal's own; only a person who decides may read another's.
        recipient: Option<String>,
        /// By default, all but `read` and `answered`.
        states: Vec<DeliveryState>,
        /// The most entries; 50 by default, and at most 1000.
        limit: Option<u64>,
        /// From the page before.
        cursor: Option<u64>,
        /// Mark them read.
        mark_read: bool,
    }
);

mail_request!(
    /// The thread that a message is in, oldest first.
    ThreadRequest {
        /// The id of any of its messages.
        message: String,
        /// The most entries; 1000 by default and at most.
        limit: Option<u64>,
        /// From the page before.
        cursor: Option<u64>,
    }
);

mail_request!(
    /// Gives a message, and marks the principal's delivery of it read.
    ReadRequest {
        /// Its id.
        message: String,
    }
);

mail_request!(
    /// The open gates and blocking questions, oldest first. Only for a person who decides.
    GatesRequest {
        /// The most entries; 1000 by default and at most.
        limit: Option<u64>,
        /// From the page before.
        cursor: Option<u64>,
    }
);

mail_request!(
    /// Adds a member to a channel, which the first join creates.
    JoinRequest {
        /// Its name.
        channel: String,
        /// By default the principal; only a person who decides may add another.
        member: Option<String>,
    }
);

mail_request!(
    /// Removes a member from a channel.
    LeaveRequest {
        /// Its name.
        channel: String,
        /// By default the principal; only a person who decides may remove another.
        member: Option<String>,
    }
);

mail_request!(
    /// The channels and their members.
    ChannelsRequest {}
);

mail_request!(
    /// The registered agents.
    AgentsRequest {}
);

request!(
    /// Registers an agent that is not known yet, and raises the gate that approves it.
    RegisterRequest {
        /// The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's own.
        store: Option<String>,
        /// Its address, or only its name.
        agent: String,
        /// The program that it runs in.
        client: Option<String>,
    }
);

mail_request!(
    /// Approves, revokes or mutes an agent. Only for a person who decides.
    SetAgentRequest {
        /// Its address, or only its name. Approving one that is not known registers it.
        agent: String,
        /// Its new status.
        status: Option<AgentStatus>,
        /// Whether its mail is to arrive already read.
        muted: Option<bool>,
    }
);

mail_request!(
    /// The work items.
    ItemsRequest {}
);

mail_request!(
    /// Makes or changes a work item. Only for a person who decides; an empty text clears a field.
    SetItemRequest {
        /// Its id.
        item: String,
        /// The `RUNTIME[:MODEL]` that a wake launches.
        runtime: Option<String>,
        /// Added to each turn's briefing.
        instructions: Option<String>,
        /// What happens when an agent asks to wake it; `ask` at first.
        policy: Option<Ruling>,
        /// Its stage; `ready` at first.
        status: Option<ItemStatus>,
        /// Its epic's id.
        parent: Option<String>,
        /// The deadline for a turn.
        timeout_seconds: Option<u64>,
        /// Refuse a turn whose records do not show the served model.
        require_served: Option<bool>,
        /// What all its turns together may spend. A limit that is left out stays as it is.
        limits: crate::api::Limits,
        /// Other names that the server may give for its model, in place of any earlier ones.
        model_aliases: Option<Vec<String>>,
        /// Variables that its turns must not inherit, in place of any earlier ones.
        drop_env: Option<Vec<String>>,
        /// What it came to, in place of any earlier report.
        results: Option<WorkResults>,
    }
);

mail_request!(
    /// Runs one turn of a work item on its held mail. Only for a person who decides.
    WakeRequest {
        /// Its id.
        item: String,
    }
);

mail_request!(
    /// Notes that a session of the caller's own is live, and pushes it its work item's held mail.
    StartSessionRequest {
        /// Its id or `run:` address.
        session: String,
        /// The work item that it stands for, whose last session this ends.
        item: Option<String>,
    }
);

mail_request!(
    /// Notes that a session takes no more input.
    EndSessionRequest {
        /// Its id or `run:` address.
        session: String,
    }
);

request!(
    /// Finishes the work that a dead or expired process left. Call it at start-up, and whenever you like.
    RecoverRequest {
        /// The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's own.
        store: Option<String>,
        /// Launch only these work items' turns. By default, all that are due.
        items: Vec<String>,
        /// Launch no turn that is due.
        defer: bool,
    }
);

mail_request!(
    /// Deletes old threads that are settled. Only for a person who decides.
    PruneRequest {
        /// Delete those with no message in this many days.
        older_than_days: Option<u64>,
        /// Also delete the guard's finished enactments and blocked messages of that age. Their keys can then be used again.
        guard: bool,
        /// Only count them.
        dry_run: bool,
    }
);

mail_request!(
    /// Gives a store's settings, after changing those that are named. Only for a person who decides.
    ConfigureRequest {
        /// It can change only while the store holds no mail.
        profile: Option<Profile>,
        /// A `human:` address.
        owner: Option<String>,
        /// How many urgent messages an agent may send in an hour.
        urgent_per_hour: Option<u64>,
        /// How many messages agents may put in one thread in an hour.
        agent_turns_per_thread_per_hour: Option<u64>,
    }
);

request!(
    /// Checks a send input against DMP's rules. It needs no store.
    CheckRequest {
        /// The input or a whole envelope, with DMP's field names.
        input: Value,
        /// The sender's address. By default the input's `from`, or else a person.
        principal: Option<String>,
        /// The message that it replies to.
        target: Option<Message>,
        /// `core` by default.
        profile: Profile,
    }
);

mail_request!(
    /// Lists all that waits for a person: dialogues, gates, questions and unread mail.
    InboxRequest {}
);
