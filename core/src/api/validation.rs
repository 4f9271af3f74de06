//! What checking a record finds.

use serde::{Deserialize, Serialize};

use super::{Phase, Summary};
use crate::Refusal;

/// A rule that a record breaks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Problem {
    /// The rule, and how it is broken.
    #[serde(flatten)]
    pub error: Refusal,
    /// The commit that breaks it.
    pub commit: Option<String>,
}

/// A commit of the record that carries a Git signature.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct CommitSignature {
    /// The commit.
    pub commit: String,
    /// `trusted`, `untrusted` (good, by a key that Git does not know), `unchecked` or `bad`.
    pub state: String,
    /// The signer or the key's fingerprint.
    pub signer: String,
}

/// The result of replaying a dialogue.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Validation {
    /// Whether every rule holds.
    pub ok: bool,
    /// The name or folder.
    pub dialogue: String,
    /// The commit that was checked.
    pub commit: Option<String>,
    /// Its stage; `BLOCKED` unless `ok`.
    pub status: Phase,
    /// Turns and absences that were replayed.
    pub turns_done: usize,
    /// Turns in the schedule.
    pub turns_total: usize,
    /// What the owner decided; null unless `ok`.
    pub decision: Option<String>,
    /// The broken rules.
    pub errors: Vec<Problem>,
    /// What is allowed but worth knowing.
    pub warnings: Vec<String>,
    /// What a signed record holds that its signature does not cover. Each is among the warnings too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub uncovered: Vec<String>,
    /// The owner's signature, if the decision has one.
    pub decision_signature: Option<DecisionSignature>,
    /// The reviewed files in the working tree; null unless that was asked for.
    pub subject: Option<Vec<WorkingFile>>,
    /// With `subject`: the files that differ from the base of the change, and were no part of it.
    pub outside_subject: Vec<String>,
    /// The signed commits.
    pub signatures: Vec<CommitSignature>,
    /// Whether it is an approval; null unless `ok`.
    pub assessment: Option<super::Assessment>,
    /// What the turns add up to, by the record alone; null unless `ok`.
    pub summary: Option<Summary>,
}

/// The owner's signature on a decision. It has been verified against the record.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct DecisionSignature {
    /// The key's fingerprint, as `ssh-keygen -l` prints it.
    pub fingerprint: String,
    /// The public key, as in a `.pub` file.
    pub key: String,
    /// Who says that the key is the owner's.
    pub trust: Trust,
    /// Whose key the allowed signers say it is.
    pub principals: Option<String>,
}

/// Who says that a key is the owner's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Trust {
    /// A file from outside the record.
    AllowedSigners,
    /// The record's own frozen definition, which a rewrite could replace.
    Definition,
    /// Only the signature itself.
    Record,
}

/// A reviewed file, as the working tree has it now.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct WorkingFile {
    /// From the repository's root.
    pub path: String,
    /// How it compares.
    pub state: SubjectState,
}

/// How a file compares with what was reviewed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum SubjectState {
    /// It is what was reviewed; for a file that the change deletes, it is gone.
    Same,
    /// It differs.
    Changed,
    /// It is gone.
    Missing,
}
