//! The findings that a review starts with.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::api::{Finding, Report};

/// What a review takes over from the last one of the same change, and from other tools.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Tracking {
    pub follows: Option<Follows>,
    /// Every finding of that review, in the order of their ids.
    pub inherited: Vec<Inherited>,
    /// Each tool's results stand together.
    pub imported: Vec<Imported>,
}

/// The last review of the same change, and what has changed since.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Follows {
    pub dialogue: String,
    pub definition_digest: String,
    /// The definition digest of the change's first review. With an id, it names one finding among all.
    pub first: String,
    /// Whether anything at all differs.
    pub has_moved_on: bool,
    /// For each file that differs, the first and last line of each part that is new.
    pub changed_lines: BTreeMap<String, Vec<[u64; 2]>>,
    /// The same for the reviewers, as a diff.
    pub diff: String,
}

/// A finding as the last review left it, at the place that its code has now.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Inherited {
    pub finding: Finding,
    /// Whether its line has been edited or removed since.
    pub line_changed: bool,
}

/// One result of another tool, which is the finding's `actor_id`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Imported {
    pub source: String,
    pub finding: Report,
}
