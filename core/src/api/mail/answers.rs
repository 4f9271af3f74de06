//! What the mail operations answer.

use serde::{Deserialize, Serialize};

use super::{Delivery, Message, WorkResults};
use crate::Refusal;
use crate::api::{Limits, Listed, Pending, Spent, TurnEvidence};

/// A message that is safely stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Sent {
    /// The message.
    pub message: Message,
    /// Its deliveries, as they stand.
    pub deliveries: Vec<Delivery>,
    /// Its recipients that this store has never known, as after a typing error.
    pub unknown: Vec<String>,
    /// For a blocking send, why nobody is there to answer it, if that is so. It stays open all the same.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unanswerable: Option<String>,
    /// Whether the sender's quota took away `urgent`.
    pub downgraded: bool,
    /// Whether its idempotency key was known, so that nothing new was stored.
    pub replayed: bool,
    /// Whether a channel's protocol has just accepted it. A role that `guard enact` plays gets it with no delivery.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub guarded: bool,
    /// The ids of the gates that it raised by asking for a wake.
    pub gates: Vec<String>,
    /// For a blocking send: how long its answer usually needs, which is longer if a person has to act.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wait_seconds: Option<u64>,
    /// The work items that it woke.
    pub woken: Vec<Woken>,
}

/// A message as one reader sees it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Entry {
    /// The message.
    pub message: Message,
    /// The reader's delivery of it, if there is one.
    pub delivery: Option<Delivery>,
    /// Whether its sender is outside this host, and so is not to be trusted as a local one.
    pub external: bool,
    /// Whether it is a question or a handoff that has no answer yet.
    pub open: bool,
    /// Whether it is a gate, which only a person may answer.
    pub gate: bool,
}

/// Some messages.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Entries {
    /// Newest first for an inbox; otherwise oldest first.
    pub entries: Vec<Entry>,
    /// The `cursor` for the next page; null on the last.
    pub cursor: Option<u64>,
}

answer!(
    /// Some threads.
    Threads {
        /// The one that was last written to comes first.
        threads: Vec<Thread>,
        /// The `cursor` for the next page; null on the last.
        cursor: Option<u64>,
    }
);

answer!(
    /// A thread in brief.
    Thread {
        /// The message that began it, whose id is the thread's.
        first: Entry,
        /// Its latest message.
        last: Entry,
        /// How many it has.
        messages: u64,
    }
);

/// The result of waiting.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Awaited {
    /// Null if the time ran out with the question still open.
    pub answer: Option<Entry>,
    /// The reason, if `answer` only closes the question.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub closed: Option<String>,
}

/// The channels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Channels {
    /// By name. After `join` or `leave`, only that one.
    pub channels: Vec<Channel>,
    /// Whether a member joined or left.
    pub changed: bool,
}

/// A channel.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Channel {
    /// Without `channel:`.
    pub name: String,
    /// Those who joined it.
    pub members: Vec<String>,
}

/// The registered agents.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Agents {
    /// By address.
    pub agents: Vec<Agent>,
}

/// A registered agent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Agent {
    /// Its address.
    pub address: String,
    /// Whether it may send and read.
    pub status: AgentStatus,
    /// Whether its mail arrives already read.
    pub muted: bool,
    /// The open gate that asks a person to approve it.
    pub gate: Option<String>,
    /// Set when a change has made it anew. It names any other that is spelled nearly alike.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub notice: Option<String>,
    /// The person to whom it should write by default.
    pub owner: String,
}

/// Whether an agent may send and read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum AgentStatus {
    /// Not until a person approves it.
    #[default]
    Pending,
    /// It may.
    Approved,
    /// Not any more.
    Revoked,
}

/// The work items.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Items {
    /// By id.
    pub items: Vec<Item>,
    /// By item, the last message that one of its turns sent. Only the server gives it.
    #[serde(default, skip_serializing_if = "std::collections::BTreeMap::is_empty")]
    pub last_replies: std::collections::BTreeMap<String, Message>,
}

/// Work that outlives its sessions. Its address is `task:ID`.
#[derive(Default, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
#[serde(default)]
pub struct Item {
    /// Its id.
    pub id: String,
    /// The `RUNTIME[:MODEL]` that a wake launches.
    pub runtime: Option<String>,
    /// Added to each turn's briefing.
    pub instructions: Option<String>,
    /// What happens when an agent asks to wake it. A person always may.
    pub policy: Ruling,
    /// Only a `ready` one can be woken.
    pub status: ItemStatus,
    /// Its epic. In the Dispatch profile, that makes it a member of `channel:epic/ID`.
    pub parent: Option<String>,
    /// The deadline for a turn; 1200 by default.
    pub timeout_seconds: Option<u64>,
    /// Whether a turn needs records that show the served model.
    pub require_served: bool,
    /// What all its turns together may spend.
    pub limits: Limits,
    /// What they have spent.
    pub spent: Spent,
    /// Other names that the server may give for its model.
    pub model_aliases: Vec<String>,
    /// Variables that its turns do not inherit.
    pub drop_env: Vec<String>,
    /// Whether a wake has been allowed, and its turn has not finished yet.
    pub waking: bool,
    /// Set when a change has made it anew. It names any other that is spelled nearly alike.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub notice: Option<String>,
    /// What the A2A client that handed it off calls it. This is untrusted text.
    pub title: Option<String>,
    /// What it came to, as a person reported it.
    pub results: Option<WorkResults>,
}

/// What a wake policy says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Ruling {
    /// Wake it.
    Allow,
    /// Raise a gate.
    #[default]
    Ask,
    /// Leave the mail held.
    Deny,
}

/// A work item's stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum ItemStatus {
    /// Proposed, and not approved yet.
    Draft,
    /// Open for work.
    #[default]
    Ready,
    /// Done.
    Landed,
    /// Given up.
    Dropped,
}

/// What came of waking a work item.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Woken {
    /// Its id.
    pub item: String,
    /// The turn's evidence. Null if it failed, had no mail, was deferred, or waits for a turn that is running.
    pub evidence: Option<TurnEvidence>,
    /// The mail that the turn sent.
    pub replies: Vec<Message>,
    /// Why it gave no turn. Its mail is still held.
    pub error: Option<Refusal>,
}

/// A session that has started or ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct SessionReport {
    /// The held mail that it claimed.
    pub deliveries: Vec<Delivery>,
}

/// What recovery took over.
#[derive(Default, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Recovered {
    /// Deliveries that were dispatched again.
    pub retried: usize,
    /// Deliveries that went back to `held`, since their session is gone.
    pub reverted: usize,
    /// Gates whose effect was applied.
    pub replayed: usize,
    /// Answers to gates that were set aside, since no person gave them.
    pub voided: usize,
    /// Answered gates whose effect is still due: it failed, is in other hands, or needs an `on_answered` hook.
    pub unapplied: Vec<String>,
    /// The work items whose turn was still due.
    pub woken: Vec<Woken>,
}

/// What was deleted, or would be.
#[derive(Default, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Pruned {
    /// Whether nothing was deleted.
    pub dry_run: bool,
    /// How many threads.
    pub threads: usize,
    /// How many messages they held.
    pub messages: usize,
    /// Old threads that stay, for an open question, an unapplied gate or mail that is still held.
    pub kept: usize,
    /// With `guard`, how many entries of its log.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub guard_entries: Option<u64>,
}

/// A store's settings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
#[serde(default)]
pub struct MailSettings {
    /// Which ids and system address it uses.
    pub profile: Profile,
    /// Who gets gates and notices, and who acts when no principal is named.
    pub owner: String,
    /// How many urgent messages an agent may send in an hour.
    pub urgent_per_hour: u64,
    /// How many messages agents may put in one thread in an hour.
    pub agent_turns_per_thread_per_hour: u64,
}

impl Default for MailSettings {
    fn default() -> Self {
        Self {
            profile: Profile::Core,
            owner: "human:owner".into(),
            urgent_per_hour: 10,
            agent_turns_per_thread_per_hour: 20,
        }
    }
}

/// One of DMP's profiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Profile {
    /// Any identifier is an id, and the system address is `agent:onrecord`.
    #[default]
    Core,
    /// Appendix C's ids, system address and epic channels.
    Dispatch,
}

/// Whether a send input keeps DMP's rules.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Checked {
    /// Whether it does.
    pub ok: bool,
    /// The first rule that it breaks.
    pub problem: Option<Refusal>,
}

/// All that waits for a person.
#[derive(Default, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Inbox {
    /// All that needs this person to act, in every area. The fields below have the details.
    pub pending: Vec<Pending>,
    /// Dialogues that are ready for a decision, are blocked, or have stopped on a failure.
    pub dialogues: Vec<Listed>,
    /// Open gates, and open questions to this person, oldest first.
    pub questions: Vec<Entry>,
    /// Other unread mail, newest first.
    pub unread: Vec<Entry>,
    /// Work items whose wake was allowed, and whose turn has not finished.
    pub waking: Vec<String>,
    /// Open questions of the mesh's channels, if this is inside a workspace.
    pub escalations: Vec<crate::api::mesh::Escalation>,
    /// Whether there are more questions or unread messages than these.
    pub more: bool,
}
