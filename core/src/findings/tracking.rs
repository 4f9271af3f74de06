//! The findings that a review starts with.

use std::collections::BTreeMap;
use std::ops::Not;

use serde::{Deserialize, Serialize};

use super::edits::Edits;
use crate::api::{Finding, Report};

/// What a review takes over from earlier ones of the same change, and from other tools.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Tracking {
    pub follows: Option<Follows>,
    /// The definition digests of other reviews of the change, whose open and dismissed findings it takes over too.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub joins: Vec<String>,
    /// Every finding of the review that it follows, in the order of their ids, and then those of the others.
    pub inherited: Vec<Inherited>,
    /// What [`Inherited::edits`] refers to. Many findings share one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<Edits>,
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

/// A finding as an earlier review left it, at the place that its code has now.
///
/// All but the first two fields belong to the feature `review-rules-3`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Inherited {
    pub finding: Finding,
    /// Whether its line has been edited or removed since.
    pub line_changed: bool,
    /// The findings that it stands for. There are several where reviews that had branched are joined.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub origins: Vec<Origin>,
    /// Which of the review's `edits` were made since a seat last held it. Of a fixed one, the edit that fixed it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edits: Option<usize>,
    /// Whether its code has changed since it was dismissed or withdrawn.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub code_changed: bool,
    /// Whether the change has ceased to touch its file, and its code has moved to no other.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub is_gone: bool,
    /// Whether each tool that reported it has run again, to its end, and suppresses no such result.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub was_scanned_again: bool,
}

/// One finding of one review.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Origin {
    pub definition_digest: String,
    pub id: String,
}

/// One result of another tool, which is the finding's `actor_id`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Imported {
    pub source: String,
    pub finding: Report,
}

impl Tracking {
    /// The definition digests of the reviews that it takes over from.
    pub fn parents(&self) -> Vec<String> {
        let followed = self.follows.iter().map(|follows| &follows.definition_digest);
        followed.chain(&self.joins).cloned().collect()
    }
}
