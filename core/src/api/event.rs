//! Progress.

use serde::{Deserialize, Serialize};

use super::{ModelBasis, ReviewPlan, Usage, Verdict};
use crate::Refusal;
use crate::world::World;

/// Something that happened during a call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
#[serde(tag = "event", rename_all = "kebab-case")]
#[allow(missing_docs, reason = "the fields are those of Turn")]
pub enum Event {
    /// A dialogue was committed.
    Created { dialogue: String, turns: usize },
    /// What a review is about to do, before any seat is paid for.
    Planned { plan: Box<ReviewPlan> },
    /// Something to know of a review's subject, before any seat is paid for. The summary repeats it.
    Warning { message: String },
    /// So many files of a large project are in the workers' copy. This takes none of their time.
    Copying { done: usize, total: usize },
    /// A worker is being launched; `repair` marks the second try after a malformed reply.
    TurnStarted { round_id: String, actor_id: String, number: usize, total: usize, repair: bool },
    /// What a worker is doing, or how many tokens it has used so far, where its CLI says.
    TurnProgress { round_id: String, actor_id: String, doing: Option<String>, tokens: Option<u64> },
    /// A turn passed its checks and is safe on disk.
    TurnAccepted {
        round_id: String,
        actor_id: String,
        model: String,
        model_basis: ModelBasis,
        verdict: Option<Verdict>,
        findings: usize,
        usage: Usage,
        duration_ms: u64,
    },
    /// An attempt gave no turn.
    TurnFailed { round_id: String, actor_id: String, error: Refusal },
    /// A finding's test is about to be run.
    Proving { title: String },
    /// It has been, with this result.
    Proved { title: String, result: super::ProofResult, reason: String },
    /// What `fix` has done about a finding.
    Fixing { id: String, message: String },
    /// How far a trial has come.
    Trying { message: String },
    /// These turns became part of the record.
    Committed { round_ids: Vec<String>, commit: String },
    /// A mail hook failed, with this message.
    HookFailed { hook: String, message: String },
    /// A conformance adapter wrote this to stderr, or when nobody was waiting for a line.
    AdapterLog { text: String },
}

impl dyn World + '_ {
    pub(crate) fn report(&self, event: &Event) {
        if let Ok(json) = serde_json::to_string(event) {
            self.emit(&json);
        }
    }
}
