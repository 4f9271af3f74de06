//! What the operations answer.

use serde::{Deserialize, Serialize};

use super::{Absence, DecisionSignature, FailedAttempt, Limits, ModelBasis, Report, Summary, Turn};
use super::{Assessment, Finding, NotShown, Obstacle, ReviewedChange};
use crate::Refusal;

/// A dialogue's stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Phase {
    /// A turn is due.
    Open,
    /// A turn is under way.
    Claimed,
    /// The schedule is used up.
    ReadyForOwner,
    /// The owner has closed it.
    OwnerDecided,
    /// A person has to look at it.
    Blocked,
}

impl Phase {
    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Open => "OPEN",
            Self::Claimed => "CLAIMED",
            Self::ReadyForOwner => "READY_FOR_OWNER",
            Self::OwnerDecided => "OWNER_DECIDED",
            Self::Blocked => "BLOCKED",
        }
    }
}

/// Who has a dialogue's turn in hand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Activity {
    /// Nobody.
    Idle,
    /// A live onrecord.
    Running,
    /// An onrecord that died. The next `run` takes over.
    Interrupted,
    /// MADP, or a manual claim.
    Claimed,
}

/// Where a dialogue stands.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Status {
    /// The name or folder to give to other commands.
    pub dialogue: String,
    /// Its branch, if it has one of its own.
    pub branch: Option<String>,
    /// The commit that was read.
    pub commit: String,
    /// Its id in the definition.
    pub protocol_id: String,
    /// Its stage.
    pub status: Phase,
    /// Who has its turn in hand.
    pub activity: Activity,
    /// Why it cannot go on here, if a remote's branch of it has gone another way.
    pub divergence: Option<crate::Refusal>,
    /// Why it is blocked.
    pub blocked_reason: Option<String>,
    /// Turns and absences committed.
    pub turns_done: usize,
    /// Turns in the schedule.
    pub turns_total: usize,
    /// The turn that is due, or each turn of the blind group that is.
    pub next: Vec<NextTurn>,
    /// Failed attempts since the last commit.
    pub recent_failures: Vec<FailedAttempt>,
    /// Why the last run on this machine stopped short, if it did.
    pub stopped_by: Option<crate::Refusal>,
    /// What else to know on this machine: where an unread reply is kept, or that the work has moved on since the review.
    pub warnings: Vec<String>,
    /// What the owner may decide.
    pub owner_decisions: Vec<String>,
    /// What the owner decided.
    pub decision: Option<Decision>,
    /// From `decide`: what `verify` will refuse of the change, although this decision approves it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub verify_will_refuse: Vec<Obstacle>,
    /// The command that moves it on.
    pub next_command: Option<String>,
}

/// A turn that is due.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct NextTurn {
    /// Its place in the schedule.
    pub round_id: String,
    /// Whose turn it is.
    pub actor_id: String,
    /// Who may stand in.
    pub substitute_actor_ids: Vec<String>,
    /// The reasons for which they may.
    pub substitution_reasons: Vec<String>,
    /// Whether it is done already, and waits on this machine to be committed.
    pub kept: bool,
    /// If what is kept is the seat's absence, the reason for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub absent: Option<String>,
}

/// The owner's decision.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Decision {
    /// One of the definition's `owner_decisions`.
    pub value: String,
    /// The owner that the definition names.
    pub owner: String,
    /// The name that Git had for whoever decided; null if the record does not say.
    pub decided_by: Option<String>,
    /// The signatures that others have added.
    pub countersignatures: Vec<DecisionSignature>,
    /// When, in UTC.
    pub decided_at: String,
    /// `unverified`, or `externally-verified` if the owner proof command passed.
    pub caller_identity: String,
    /// The findings that were open at the time.
    pub open_findings: Vec<Report>,
    /// Its signature, if it has one.
    pub signature: Option<DecisionSignature>,
    /// The text of `OWNER-DECISION.md`.
    pub text: String,
    /// Its commit.
    pub commit: Option<String>,
    /// The files that it accepts although no seat saw them.
    pub unseen: Vec<String>,
    /// The signed decisions that came after it, oldest first.
    pub further: Vec<FurtherDecision>,
}

answer!(
    /// A signed decision on a review that had one already.
    FurtherDecision {
        /// One of the definition's `owner_decisions`.
        value: String,
        /// Why.
        reason: String,
        /// The name that Git had for whoever decided.
        decided_by: String,
        /// When, in UTC.
        decided_at: String,
        /// The files that it accepts although no seat saw them.
        unseen: Vec<String>,
        /// Only `verify` and `validate` say whose key it is.
        signature: DecisionSignature,
    }
);

/// One file of what is reviewed, kept at `subject/PATH`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
#[serde(deny_unknown_fields)]
pub struct SubjectFile {
    /// Its path under `subject/`.
    pub path: String,
    /// Its digest.
    pub sha256: String,
    /// Its size.
    pub bytes: u64,
}

/// A dialogue in full.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Show {
    /// Where it stands.
    #[serde(flatten)]
    pub status: Status,
    /// What the seats were asked.
    pub question: Option<String>,
    /// What they were given.
    pub subject: Vec<SubjectFile>,
    /// What that is, if it is a change.
    pub change: Option<ReviewedChange>,
    /// What the author says of it, besides any commit messages.
    pub message: Option<String>,
    /// The commit whose files they could read.
    pub source_commit: Option<String>,
    /// What they may spend.
    pub limits: Limits,
    /// Whether it is an approval.
    pub assessment: Assessment,
    /// What the turns add up to.
    pub summary: Summary,
    /// The turns, in order.
    pub turns: Vec<Turn>,
    /// The turns that were missed.
    pub absences: Vec<Absence>,
    /// The committed attempts that gave no turn.
    pub failed_attempts: Vec<FailedAttempt>,
}

/// The dialogues of a repository.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Listing {
    /// Named ones first, then folders.
    pub dialogues: Vec<Listed>,
}

/// What a dialogue says of itself. Nothing here is validated.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Listed {
    /// The name or folder to give to other commands.
    pub dialogue: String,
    /// Its branch, if it has one of its own.
    pub branch: Option<String>,
    /// Whether a remote's branch of it has gone another way.
    pub diverged: bool,
    /// Its stage; `BLOCKED` if it cannot be read.
    pub status: Phase,
    /// Turns and absences committed.
    pub turns_done: usize,
    /// Turns in the schedule.
    pub turns_total: usize,
    /// What the owner may decide.
    pub owner_decisions: Vec<String>,
    /// What the owner decided.
    pub decision: Option<String>,
    /// Its last change, in UTC.
    pub updated_at: Option<String>,
    /// Who began it.
    pub author: String,
    /// What it is about: a change's first commit, its files, or its question.
    pub subject: String,
    /// What its reviewers concluded so far, as the record notes it.
    pub outcome: Option<super::Outcome>,
    /// A later review that took over its findings.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub followed_by: Option<String>,
    /// A later review of the same change, which may have overturned its `outcome`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub later_review: Option<String>,
    /// In the inbox, for the latest reviews: whether it is an approval.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub assessment: Option<Assessment>,
    /// What it has taken; null if that is not known without reading it all.
    pub spent: Option<super::Spent>,
}

/// What `run` did, or would do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct RunReport {
    /// Whether nothing was started.
    pub dry_run: bool,
    /// Whether the dialogue is finished, with a standing that `fail_on` names.
    pub tripped: bool,
    /// What a launch would start.
    pub planned: Vec<PlannedTurn>,
    /// The turns that this call committed.
    pub committed: Vec<String>,
    /// Where the dialogue stands now.
    #[serde(flatten)]
    pub status: Status,
    /// Whether it is an approval.
    pub assessment: Assessment,
    /// What the turns add up to.
    pub summary: Summary,
}

/// A launch that has not happened.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PlannedTurn {
    /// Its place in the schedule.
    pub round_id: String,
    /// Who would run.
    pub actor_id: String,
    /// How.
    pub transport: String,
    /// The command.
    pub argv: Vec<String>,
    /// Its deadline.
    pub timeout_seconds: u64,
}

/// A record in another form.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Export {
    /// Whether the record is valid. An export for people says so itself if it is not.
    pub ok: bool,
    /// The file that was written.
    pub output: Option<String>,
    /// The export, if no file was named.
    pub text: Option<String>,
}

/// A definition to start from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Template {
    /// The file that was written.
    pub output: Option<String>,
    /// The definition, as TOML.
    pub text: String,
}

/// A review, or the plan for one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ReviewReport {
    /// Whether nothing was committed or started.
    pub dry_run: bool,
    /// Whether its standing is one that `fail_on` names.
    pub tripped: bool,
    /// Whether it is an earlier review: one that had stopped and was carried on, or one that `if_changed` found.
    #[serde(default)]
    pub reused: bool,
    /// What goes where.
    pub plan: ReviewPlan,
    /// The finished dialogue; absent in a dry run.
    #[serde(flatten)]
    pub record: Option<Show>,
}

/// What a review sends to whom.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ReviewPlan {
    /// The dialogue's name.
    pub name: String,
    /// The working tree that it is of; null in a bare repository.
    pub root: Option<String>,
    /// What every seat is asked to review.
    pub subject: Vec<SubjectFile>,
    /// What that is, if it is a change.
    pub change: Option<ReviewedChange>,
    /// The files of it that no seat will be shown.
    pub not_shown: Vec<NotShown>,
    /// How much of a change will be quoted, and in how many parts.
    pub coverage: Option<super::Shown>,
    /// What else to know of it.
    pub warnings: Vec<String>,
    /// The files of the project's rules that every seat is given.
    pub rules: Vec<String>,
    /// The commit whose files every seat may read besides.
    pub source_commit: Option<String>,
    /// How many files that is.
    pub source_files: usize,
    /// Their size together.
    pub source_bytes: u64,
    /// Untracked files that a change leaves out.
    pub untracked: Vec<String>,
    /// The seats and their substitutes.
    pub seats: Vec<PlannedSeat>,
    /// Who chose them: `request`, `definition`, `project`, `personal` or `installed`.
    pub seats_from: String,
    /// Turns in the schedule. A check and its answer may come on top.
    pub turns: usize,
    /// What they may spend.
    pub limits: Limits,
    /// The findings that it takes over open.
    pub inherited: Vec<Finding>,
    /// The last review of the same change, whether or not it left any open.
    pub follows: Option<String>,
    /// How many results of other tools the seats are given.
    pub imported: usize,
}

/// A seat of a review.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PlannedSeat {
    /// Its id.
    pub actor_id: String,
    /// How it is launched.
    pub transport: String,
    /// Its pinned model.
    pub model: Option<String>,
    /// The seat that it may stand in for.
    pub substitute_for: Option<String>,
    /// The names of the credential variables that it will see.
    pub credential_variables: Vec<String>,
}

/// What the demo did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Demo {
    /// Its repository, which is left in place.
    pub directory: String,
    /// Its steps, in order.
    pub steps: Vec<DemoStep>,
    /// The finished dialogue.
    pub record: Show,
    /// Whether it validates.
    pub ok: bool,
}

/// One step of the demo.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct DemoStep {
    /// What it shows.
    pub title: String,
    /// The command that does the same.
    pub command: String,
    /// What came of it.
    pub result: String,
    /// The refusal, where one is the point.
    pub refusal: Option<Refusal>,
}

/// What is installed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Checkup {
    /// Whether a review could start here.
    pub ok: bool,
    /// What stands in its way.
    pub problems: Vec<Refusal>,
    /// The name that commits would carry.
    pub git_identity: Option<String>,
    /// Each agent CLI that onrecord can drive.
    pub runtimes: Vec<InstalledRuntime>,
    /// Why reviewers' tests could not run here; null if they can.
    pub unconfined: Option<Refusal>,
}

/// An agent CLI.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct InstalledRuntime {
    /// Its name after `--with`.
    pub name: String,
    /// Its name in a definition.
    pub transport: String,
    /// Where it is; null if it is not installed.
    pub path: Option<String>,
    /// What it says its version is.
    pub version: Option<String>,
    /// The version that onrecord is tested with.
    pub tested_version: String,
    /// Whether those are the same.
    pub is_tested_version: bool,
    /// The strongest evidence that it can give.
    pub model_basis: ModelBasis,
    /// Where that comes from.
    pub evidence: String,
    /// The names of the credential variables that it would see.
    pub credential_variables: Vec<String>,
    /// The command that installs it.
    pub install: String,
    /// What could be checked for free.
    pub checks: Vec<RuntimeCheck>,
}

answer!(
    /// One thing that an agent CLI needs.
    RuntimeCheck {
        /// `login`, `sandbox` or `settings`.
        name: String,
        /// Null if it cannot be known for free.
        ok: Option<bool>,
        /// What was found.
        detail: String,
        /// What to do about it.
        remedy: Option<String>,
    }
);

answer!(
    /// What `setup` found and wrote.
    Setup {
        /// The configuration file.
        path: String,
        /// False if it was already there, or if no CLI could be seated.
        written: bool,
        /// The CLIs that a new file seats.
        seats: Vec<String>,
        /// The checks.
        checkup: Checkup,
    }
);
