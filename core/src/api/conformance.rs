//! DMP's conformance kit: the runner, and this engine's adapter.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

request!(
    /// Runs DMP vectors through an adapter, and judges the claims.
    RunRequest {
        /// A shell command.
        adapter: String,
        /// `envelope`, `core`, `dispatch-profile` or `a2a-binding`; `core` by default.
        claims: Vec<String>,
        /// A folder of vectors. By default, onrecord's own.
        vectors: Option<String>,
        /// The file to write the report to.
        report: Option<String>,
        /// The file to write JUnit to.
        junit: Option<String>,
        /// A file that attests a run of the A2A TCK.
        tck_attest: Option<String>,
        /// A file of declared deviations.
        deviations: Option<String>,
        /// Judge `a2a-binding` without a TCK run.
        vectors_only: bool,
        /// The time for each vector; 10000 by default.
        timeout_ms: Option<u64>,
    }
);

request!(
    /// Answers one line from a conformance runner, by driving the mail engine on a new store.
    AdaptRequest {
        /// The runner's line.
        line: String,
        /// A PostgreSQL URL. Each vector then runs in a schema of its own there, and not on SQLite.
        store: Option<String>,
    }
);

/// An adapter's answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct AdapterLine {
    /// The line to print; null once the runner says goodbye.
    pub line: Option<String>,
}

/// The kit's report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
#[serde(rename_all = "camelCase")]
pub struct ConformanceReport {
    /// The protocol's version.
    pub dmp: String,
    /// The kit's version.
    pub kit: String,
    /// The name and version in the adapter's hello.
    pub implementation: BTreeMap<String, String>,
    /// `pass`, `fail` or `vectors-only` for each claim.
    pub claims: BTreeMap<String, String>,
    /// The counts for each class.
    pub classes: BTreeMap<String, ClassCounts>,
    /// In the order that they ran.
    pub vectors: Vec<VectorResult>,
    /// As the deviations file has them.
    pub declared_deviations: Vec<Value>,
    /// The attested TCK run and its deviations; only with an A2A claim.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub a2a: Option<Value>,
    /// This runner and its version.
    pub runner: String,
    /// When it ran, in UTC.
    pub date: String,
    /// Whose vectors ran.
    pub vector_source: VectorSource,
}

/// Whose vectors ran.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct VectorSource {
    /// The folder that was named; null for onrecord's own, which are not the specification's.
    pub folder: Option<String>,
    /// The same, for a person.
    pub description: String,
    /// A digest of all their files.
    pub sha256: String,
}

/// How a class of vectors did.
#[derive(Default, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
#[serde(rename_all = "camelCase")]
pub struct ClassCounts {
    /// Those that passed.
    pub pass: usize,
    /// Those that failed, adapter errors included.
    pub fail: usize,
    /// Those that were skipped.
    pub skipped: usize,
    /// Those that do not apply.
    pub not_applicable: usize,
    /// The failures at the level SHOULD.
    pub should_failures: usize,
}

/// How one vector did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct VectorResult {
    /// Its id.
    pub id: String,
    /// Its class.
    pub class: String,
    /// `MUST`, `SHOULD` or `MAY`.
    pub level: String,
    /// `core` or `dispatch`.
    pub profile: String,
    /// `pass`, `fail`, `skipped`, `not-applicable` or `adapter-error`.
    pub outcome: String,
    /// Why, unless it passed.
    pub reasons: Vec<String>,
}
