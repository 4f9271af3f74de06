//! What a piece of work came to.

use serde::{Deserialize, Serialize};

/// What a person reports of a work item, with only the members that were given. The A2A client that handed it off gets these once it has landed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct WorkResults {
    /// Its pull request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pr: Option<PullRequest>,
    /// The files that it changed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<ChangedFile>,
    /// The commands that checked it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<CommandRun>,
}

/// A pull request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct PullRequest {
    /// Its page.
    pub url: String,
    /// Its number.
    pub number: u32,
    /// Whether it is merged, if that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub merged: Option<bool>,
}

/// The lines that one file gained and lost.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct ChangedFile {
    /// From the repository's root.
    pub path: String,
    /// Lines added.
    pub insertions: u32,
    /// Lines removed.
    pub deletions: u32,
}

/// A command that was run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct CommandRun {
    /// Its command line.
    pub command: String,
    /// How it exited.
    pub exit_code: i32,
    /// How long it took.
    pub duration_ms: u32,
    /// What it showed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
}
