//! A turn and its evidence.

use serde::{Deserialize, Serialize};

/// How much the runtime's records show about the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum ModelBasis {
    /// They carry the name that the server returned.
    Served,
    /// They show only what was asked for.
    Requested,
    /// A separate verifier command says so.
    Attested,
    /// A scripted stand-in answered.
    Fake,
}

impl ModelBasis {
    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Served => "served",
            Self::Requested => "requested",
            Self::Attested => "attested",
            Self::Fake => "fake",
        }
    }
}

/// What an attempt used. Null is unknown, never zero.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Copy, Default)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Usage {
    /// Cached tokens included.
    pub input_tokens: Option<u64>,
    /// Reasoning tokens included.
    pub output_tokens: Option<u64>,
    /// The runtime's own estimate, in millionths of a US dollar.
    pub cost_micro_usd: Option<u64>,
}

impl Usage {
    pub(crate) fn new(input_tokens: Option<u64>, output_tokens: Option<u64>, cost_usd: Option<f64>) -> Self {
        let usage = Self { input_tokens, output_tokens, cost_micro_usd: None };
        // A CLI with no price for a model reports zero.
        let priced = |cost: &f64| *cost > 0.0 || (*cost == 0.0 && usage.tokens() == Some(0));
        Self { cost_micro_usd: cost_usd.filter(priced).map(micro_usd), ..usage }
    }

    /// Input and output together, as far as they are known.
    pub fn tokens(self) -> Option<u64> {
        sum(self.input_tokens, self.output_tokens)
    }

    /// What a running total has gained. One that has fallen was begun afresh.
    pub(crate) fn since(self, earlier: Self) -> Self {
        let gain =
            |now: Option<u64>, then: Option<u64>| now.map(|now| now.checked_sub(then.unwrap_or(0)).unwrap_or(now));
        Self {
            input_tokens: gain(self.input_tokens, earlier.input_tokens),
            output_tokens: gain(self.output_tokens, earlier.output_tokens),
            cost_micro_usd: gain(self.cost_micro_usd, earlier.cost_micro_usd),
        }
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        Self {
            input_tokens: sum(self.input_tokens, other.input_tokens),
            output_tokens: sum(self.output_tokens, other.output_tokens),
            cost_micro_usd: sum(self.cost_micro_usd, other.cost_micro_usd),
        }
    }
}

fn sum(first: Option<u64>, second: Option<u64>) -> Option<u64> {
    first.into_iter().chain(second).reduce(u64::saturating_add)
}

pub(crate) fn micro_usd(usd: f64) -> u64 {
    ((usd * 1e6).round() as u64).max(u64::from(usd > 0.0))
}

/// The digest of a record that evidence was read from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct SourceRecord {
    /// Which record.
    pub name: String,
    /// SHA-256 of what was read from it.
    pub sha256: String,
}

/// A launch that gave no turn.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct FailedAttempt {
    /// Random, and unique to the attempt.
    pub id: String,
    /// The turn that it was for.
    pub round_id: String,
    /// Who ran.
    pub actor_id: String,
    /// The refusal's code, or `interrupted` if its runner died.
    pub code: String,
    /// Milliseconds since the Unix epoch.
    pub started_ms: u64,
    /// How long it ran.
    pub duration_ms: u64,
    /// What it used.
    pub usage: Usage,
}

/// A reviewer's conclusion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// It can go ahead.
    Approve,
    /// It needs changes first.
    Changes,
    /// The reviewer cannot say.
    Abstain,
}

impl Verdict {
    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Approve => "approve",
            Self::Changes => "changes",
            Self::Abstain => "abstain",
        }
    }
}

/// How much a finding matters, worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// It must not ship.
    Critical,
    /// It should be fixed.
    Major,
    /// It could be better.
    Minor,
}

impl Severity {
    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Critical => "critical",
            Self::Major => "major",
            Self::Minor => "minor",
        }
    }
}

/// One report of something that a reviewer found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Report {
    /// The turn that reports it.
    pub round_id: String,
    /// Who reports it.
    pub actor_id: String,
    /// How much it matters.
    pub severity: Severity,
    /// One line.
    pub title: String,
    /// Where it is.
    pub file: Option<String>,
    /// The line in that file.
    pub line: Option<u64>,
    /// More about it.
    pub detail: Option<String>,
    /// The last line, if it is about several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub end_line: Option<u64>,
    /// The code, as the reviewer quoted it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quote: Option<String>,
    /// Whether its place is in the reviewed source; absent if that was not checked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub anchor: Option<Anchor>,
    /// Whether it was made out in a reply that could not be read, and no readable one has it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unread: bool,
    /// The id of the finding that it is a report of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// Its first lines, from the source.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    /// The lines that open the blocks around those, such as their function's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scope: Option<String>,
    /// For a tool's result, the id of its rule or advisory.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    /// Whether it is a tool's result on something that the change does not touch.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub elsewhere: bool,
    /// In a turn's own list, the test that came with it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proof: Option<Box<super::FindingProof>>,
}

impl Report {
    /// With no turn and no place yet.
    pub(crate) fn new(severity: Severity, title: String) -> Self {
        Self {
            round_id: String::new(),
            actor_id: String::new(),
            severity,
            title,
            file: None,
            line: None,
            detail: None,
            end_line: None,
            quote: None,
            anchor: None,
            unread: false,
            id: None,
            code: None,
            scope: None,
            rule: None,
            elsewhere: false,
            proof: None,
        }
    }

    /// Whether it is another tool's result.
    pub fn is_imported(&self) -> bool {
        self.round_id.is_empty()
    }

    /// The same words, at another report's place.
    pub(crate) fn at(self, place: &Self) -> Self {
        let Self { file, line, end_line, anchor, code, scope, .. } = place.clone();
        Self { file, line, end_line, anchor, code, scope, ..self }
    }

    pub(crate) fn by(self, round_id: &str, actor_id: &str) -> Self {
        Self { round_id: round_id.into(), actor_id: actor_id.into(), ..self }
    }
}

choices!(
    /// Whether a finding's place is in the reviewed source.
    Anchor {
        /// Its quote is there, and gave the line.
        Quoted,
        /// Its file is there, and has the line if it names one.
        Line,
        /// There is no such file, line or quote.
        Missing,
        /// It names no file.
        None,
    }
);

/// A committed turn.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Turn {
    /// Its place in the schedule.
    pub round_id: String,
    /// Who ran.
    pub actor_id: String,
    /// Whose turn it was.
    pub scheduled_actor_id: String,
    /// Why a substitute ran.
    pub substitution_reason: Option<String>,
    /// The group within which nobody saw another's answer.
    pub blind_group: Option<String>,
    /// How it was launched.
    pub transport: String,
    /// A label from the CLI's configuration.
    pub provider: String,
    /// The best name that the records give; `model_basis` says how good that is.
    pub model: String,
    /// What the CLI asked for.
    pub requested_model: Option<String>,
    /// What the server said it ran.
    pub served_model: Option<String>,
    /// How much the records show.
    pub model_basis: ModelBasis,
    /// Whether there was a name to hold the turn to.
    pub pinned: bool,
    /// The runtime's own id for the session.
    pub session_id: String,
    /// What the CLI says its version is.
    pub cli_version: Option<String>,
    /// The names of the credential variables that the CLI saw.
    pub credential_variables: Vec<String>,
    /// `runner-launch` or `caller-supplied`.
    pub completed_via: String,
    /// When it was committed, in UTC.
    pub completed_at: String,
    /// Milliseconds since the Unix epoch.
    pub started_ms: Option<u64>,
    /// How long it ran.
    pub duration_ms: Option<u64>,
    /// What it used.
    pub usage: Usage,
    /// Whether it is the second try after a malformed or overlong reply.
    pub repaired: bool,
    /// Whether the caller's own code ran its processes, in place of onrecord.
    pub delegated: bool,
    /// The system's means that held it to its copy, `bubblewrap` or `landlock`; null if none did.
    pub confinement: Option<String>,
    /// Why it was less than fully confined.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unconfined: Option<String>,
    /// Names that answered, and that only the owner's word makes the expected model.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub accepted_models: Vec<String>,
    /// What it was for, if it is not a whole round's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub duty: Option<super::Duty>,
    /// The number of the part of the change that its prompt quoted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub part: Option<usize>,
    /// The files of its copy that the seat opened, where its CLI records that.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub opened: Vec<String>,
    /// Its verdict, if the schedule asks for one.
    pub verdict: Option<Verdict>,
    /// Its findings.
    pub findings: Vec<Report>,
    /// What it says of the findings that it was shown.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier: Vec<super::Account>,
    /// Its commit.
    pub commit: Option<String>,
    /// Its path in the record.
    pub file: String,
    /// What the agent wrote, control characters and all.
    pub text: String,
}

impl Turn {
    /// Whether it gives a verdict, and does not abstain.
    pub fn has_judged(&self) -> bool {
        self.verdict.is_some_and(|verdict| verdict != Verdict::Abstain)
    }
}

/// A turn that was used up with no answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
#[serde(deny_unknown_fields)]
pub struct Absence {
    /// Its place in the schedule.
    pub round_id: String,
    /// The seat.
    pub actor_id: String,
    /// The reason that was given.
    pub reason: String,
    /// When it was recorded, in UTC.
    pub recorded_at: String,
}

/// What a runtime's own records say about a turn. Each of its replies carries this as `data`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
#[serde(tag = "type", rename = "x-onrecord-turn")]
#[cfg_attr(feature = "schema", schemars(rename = "TurnEvidence"))]
pub struct TurnEvidence {
    /// How it was launched.
    pub transport: String,
    /// The best name that the records give; `model_basis` says how good that is.
    pub model: String,
    /// What the CLI asked for.
    pub requested_model: Option<String>,
    /// What the server said it ran.
    pub served_model: Option<String>,
    /// How much the records show.
    pub model_basis: ModelBasis,
    /// The runtime's own id for the session.
    pub session_id: String,
    /// What the CLI says its version is.
    pub cli_version: Option<String>,
    /// What it used.
    pub usage: Usage,
    /// How long it ran.
    pub duration_ms: u64,
    /// The records that this was read from.
    pub sources: Vec<SourceRecord>,
    /// Whether the caller's own code ran its processes.
    pub delegated: bool,
    /// The tool calls that the CLI refused its model, where it says so.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub denied: Vec<String>,
    /// The system's means that held it: `bubblewrap` or `landlock`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confinement: Option<String>,
    /// Why it was less than fully confined.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unconfined: Option<String>,
}
