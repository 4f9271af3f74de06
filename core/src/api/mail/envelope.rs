//! A message, and one recipient's record of it.

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

/// A stored message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
#[serde(rename_all = "camelCase")]
pub struct Message {
    /// Unique, and greater than every earlier one.
    pub id: String,
    /// The id of its thread's first message.
    pub thread: String,
    /// The message that it replies to.
    pub reply_to: Option<String>,
    /// The sender's address.
    pub from: String,
    /// The sender's own label for its session.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    /// The addresses that it was sent to, channels unexpanded.
    pub to: Vec<String>,
    /// `message`, `question`, `answer`, `handoff`, `notice`, or a private kind that starts with `x-`.
    pub kind: String,
    /// Markdown, control characters and all.
    pub body: String,
    /// What it points to.
    pub refs: Vec<Ref>,
    /// Any JSON. With a `type` that does not start with `x-`, it makes the message a gate.
    #[serde(default, deserialize_with = "even_null", skip_serializing_if = "Option::is_none")]
    pub data: Option<Value>,
    /// Whether it is pushed even through a channel.
    pub urgent: bool,
    /// Whether its sender is waiting for the answer.
    pub blocking: bool,
    /// What its answer may choose from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub choices: Option<Vec<String>>,
    /// What an answer chose.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub choice: Option<String>,
    /// Whether it asks to start a work item that is not running.
    pub wake: Wake,
    /// When it was stored, in UTC.
    pub created_at: String,
}

fn even_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}

/// Something that a message points to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Ref {
    /// `task`, `run`, `file`, `commit`, `message` or `doc`.
    #[serde(rename = "type")]
    pub kind: String,
    /// Which one.
    pub id: String,
    /// A file's commit, or a document's section.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<String>,
}

/// Whether a message asks to start its recipient.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Wake {
    /// It waits for the next session.
    #[default]
    None,
    /// It asks; the wake policy decides.
    Request,
}

/// One recipient's record of one message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
#[serde(rename_all = "camelCase")]
pub struct Delivery {
    /// Unique, and greater than every earlier one.
    pub id: String,
    /// The message's id.
    pub message: String,
    /// Whose it is.
    pub recipient: String,
    /// The session that it is bound to.
    pub session: Option<String>,
    /// How it was reached.
    pub via: Route,
    /// How far it has got.
    pub state: DeliveryState,
    /// Its last change, in UTC.
    pub updated_at: String,
}

/// How a recipient was reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Route {
    /// By its own address.
    #[default]
    Direct,
    /// As a member of a channel.
    Channel,
}

/// How far a delivery has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum DeliveryState {
    /// Stored, and waiting.
    #[default]
    Held,
    /// On its way to a live session.
    Sending,
    /// A session has it in full.
    Pushed,
    /// A person or a session has been told of it.
    Notified,
    /// Its recipient has read it.
    Read,
    /// Its question is answered or closed.
    Answered,
}
