//! `state.json`. It is a convenience for readers, and is always checked against the history.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::api::UnreadReply;
use crate::api::{Absence, Outcome, Phase, Report, Ruling, Spent};
use crate::base::refusal::{Code, Result};

pub const RUNNER_LAUNCH: &str = "runner-launch";
pub const CALLER_SUPPLIED: &str = "caller-supplied";

/// `state.json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct State<Turn = TurnRecord> {
    pub protocol_id: String,
    pub definition_digest: String,
    /// Rises with each write.
    pub revision: u64,
    pub status: Phase,
    /// Turns and absences so far.
    pub turn_index: usize,
    pub claim: Option<Claim>,
    pub completed_turns: Vec<Turn>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub absences: Vec<Absence>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unread_replies: Vec<UnreadReply>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rulings: Vec<RulingRecord>,
    pub owner_decision: Option<DecisionRecord>,
    /// Other people's signatures of the decision's statement, as `ssh-keygen` prints them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub countersignatures: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub further_decisions: Vec<FurtherDecisionRecord>,
    #[serde(default, rename = "onrecord_result", skip_serializing_if = "Option::is_none")]
    pub result: Option<StoredResult>,
    pub created_at: String,
    pub updated_at: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blocked_reason: Option<String>,
    /// Unknown keys survive a rewrite.
    #[serde(flatten)]
    pub other: BTreeMap<String, Value>,
}

/// What the summary says, noted under `review_rules` so that `list` need not replay the record.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct StoredResult {
    pub outcome: Option<Outcome>,
    pub spent: Spent,
}

/// A state whose turns are not parsed. Each commit repeats all earlier turns, and comparing
/// their text is what keeps a replay fast.
pub type RawState<'a> = State<&'a RawValue>;

pub fn parse<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T> {
    serde_json::from_slice(bytes)
        .map_err(|error| Code::InvalidState.refuse(format!("state.json is malformed: {error}")))
}

impl<Turn> State<Turn> {
    pub fn with_turns<New>(self, completed_turns: Vec<New>) -> State<New> {
        State {
            protocol_id: self.protocol_id,
            definition_digest: self.definition_digest,
            revision: self.revision,
            status: self.status,
            turn_index: self.turn_index,
            claim: self.claim,
            completed_turns,
            absences: self.absences,
            unread_replies: self.unread_replies,
            rulings: self.rulings,
            owner_decision: self.owner_decision,
            countersignatures: self.countersignatures,
            further_decisions: self.further_decisions,
            result: self.result,
            created_at: self.created_at,
            updated_at: self.updated_at,
            blocked_reason: self.blocked_reason,
            other: self.other,
        }
    }

    pub fn touch(&mut self, now: String) {
        self.revision = self.revision.saturating_add(1);
        self.updated_at = now;
    }
}

/// Who takes a turn. Ledgers from before substitutes have only `actor_id`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Selection {
    pub actor_id: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scheduled_actor_id: Option<String>,
    /// `primary` or `substitute`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub actor_selection: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    pub substitution_reason: Option<Option<String>>,
}

/// Tells a null from a missing key.
fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Option<String>>, D::Error> {
    Option::deserialize(deserializer).map(Some)
}

impl Selection {
    pub fn reason(&self) -> Option<&str> {
        self.substitution_reason.as_ref()?.as_deref()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Claim {
    #[serde(flatten)]
    pub selection: Selection,
    pub round_id: String,
    pub nonce: String,
    pub claimed_at: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TurnRecord {
    pub round_id: String,
    #[serde(flatten)]
    pub selection: Selection,
    pub artifact_file: String,
    pub artifact_sha256: String,
    pub evidence_file: String,
    pub evidence_sha256: String,
    pub session_id: String,
    /// `runner-launch` or `caller-supplied`.
    pub completed_via: String,
    pub completed_at: String,
    #[serde(flatten)]
    pub other: BTreeMap<String, Value>,
}

/// `evidence/rulings/NUMBER.json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct RulingRecord {
    pub ids: Vec<String>,
    pub ruling: Ruling,
    /// As `ssh-keygen` prints it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signature: Option<String>,
    /// Whether the review was decided by then.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub after_decision: bool,
}

/// `evidence/decisions/NUMBER.json`: a signed decision on a review that has one already.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct FurtherDecisionRecord {
    pub decision: String,
    pub reason: String,
    pub by: String,
    pub at: String,
    /// The files that it accepts although no seat saw them.
    pub unseen: Vec<String>,
    /// The last commits of the unreadable records that it goes past.
    pub set_aside: Vec<String>,
    /// The digest of the statement of each dismissal that the record held.
    pub vouches: Vec<String>,
    /// As `ssh-keygen` prints it.
    pub signature: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct DecisionRecord {
    pub decision: String,
    pub artifact_file: String,
    pub artifact_sha256: String,
    pub decided_at: String,
    /// The name that Git had for whoever decided. Only a record with `review_rules` has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub decided_by: Option<String>,
    /// `unverified` or `externally-verified`.
    pub caller_identity: String,
    pub owner_proof: Option<OwnerProof>,
    /// Present when the schedule asks for verdicts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub open_findings: Option<Vec<Report>>,
    /// The files that it accepts although no seat saw them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unseen: Vec<String>,
    /// The last commits of the unreadable records that it goes past.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub set_aside: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct OwnerProof {
    pub argv: Vec<String>,
    pub exit_status: i64,
}
