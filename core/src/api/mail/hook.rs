//! What the engine asks of the program that embeds it.

use serde::{Deserialize, Serialize};

use super::Message;

/// One call of a hook. None is made while a transaction is open, so a hook may call the API.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
#[serde(tag = "hook", rename_all = "snake_case")]
#[allow(missing_docs, reason = "each variant describes its fields")]
#[allow(clippy::large_enum_variant, reason = "one exists at a time")]
pub enum Hook {
    /// Give `text` to a live session before its next turn. If this fails, the mail is held.
    Push { session: String, text: String, message: Message },
    /// Give the one line `text` to a live session. If this fails, the mail is held.
    Notify { session: String, text: String, message: Message },
    /// Tell a person that they have mail. A failure is ignored.
    NotifyHuman { actor: String, message: Message },
    /// A message was stored. A failure is ignored.
    Published { message: Message },
    /// May this message wake the target? Give "allow", "ask" or "deny".
    Decide { target: String, message: Message },
    /// Start the target. A failure's message goes to the sender.
    Wake { target: String, message: Message },
    /// Apply a gate's effect, at least once; `question.id` is its key. Give true to replace a built-in effect.
    OnAnswered { question: Message, answer: Message },
    /// Give the address of the person who decides for the target, or null for the store's owner.
    Owner { target: String },
    /// Give a channel's further members.
    ImplicitMembers { channel: String },
    /// Give "client" or "peer" for an address that a binding reaches, or else null.
    External { address: String },
    /// May this message go to an external recipient? Give "deliver", "skip" or "refuse".
    AdmitExternal { recipient: String, message: Message },
}

impl Hook {
    /// The name of each hook, as its `hook` field has it.
    pub const NAMES: &[&str] = &[
        "push",
        "notify",
        "notify_human",
        "published",
        "decide",
        "wake",
        "on_answered",
        "owner",
        "implicit_members",
        "external",
        "admit_external",
    ];
}
