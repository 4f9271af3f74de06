//! What a dialogue's committed turns add up to.

use serde::{Deserialize, Serialize};

use super::{Finding, NotShown, Progress, UnreadReply};
use super::{Report, Usage, Verdict};

/// What the turns add up to, in the order that it should be read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Summary {
    /// Reasons to trust the result less.
    pub shortfalls: Vec<Shortfall>,
    /// The files of the subject that no reviewer was shown.
    pub not_shown: Vec<NotShown>,
    /// How much of a change the seats have judged; null unless the record says what each was shown.
    pub coverage: Option<super::Shown>,
    /// The replies that could not be read.
    pub unread_replies: Vec<UnreadReply>,
    /// What has become of the findings since the last review of the same change, if there was one.
    pub progress: Option<Progress>,
    /// One for each fault, whatever its status, most important first.
    pub findings: Vec<Finding>,
    /// The reports that hold a finding open, worst first. No vote removes one.
    pub open_findings: Vec<Report>,
    /// Each seat's verdicts.
    pub reviewers: Vec<Reviewer>,
    /// Who ended on which verdict; empty unless they differ.
    pub disagreements: Vec<Position>,
    /// Null if the schedule asks for no verdicts.
    pub outcome: Option<Outcome>,
    /// Whether two or more seats, all present and on distinct models, ended on the outcome.
    pub consensus: bool,
    /// False if one model sat in two seats.
    pub distinct_models: bool,
    /// Turns that `stop_early` left out.
    pub skipped_turns: usize,
    /// What it all took.
    pub spent: Spent,
}

/// What the reviewers concluded. An older record keeps that of its own rules, so go by the `assessment`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// Every seat took every turn and approves or is overruled, no grave finding is open, and all that could hold code was shown.
    Approve,
    /// A seat asks for changes, or a major or critical finding is open.
    Changes,
    /// Neither: a seat is absent, abstains or has yet to finish, a file was not shown, or a repair changed a reply.
    Inconclusive,
}

/// A reason to trust the result less.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Shortfall {
    /// What it is.
    pub kind: ShortfallKind,
    /// The seats concerned.
    pub actor_ids: Vec<String>,
    /// The same, for a person.
    pub message: String,
}

choices!(
    /// What a shortfall is.
    ShortfallKind {
        /// No reviewer was shown some files.
        NotShown,
        /// A reply was sent back, and is kept.
        Unread,
        /// The same, and it seems to say more than the turn that replaced it.
        ChangedInRepair,
        /// A seat asks for changes only over what is dismissed or late.
        Overruled,
        /// No seat said what became of a grave finding.
        Unaccounted,
        /// In an older record, a grave finding was taken for fixed because its line had changed.
        UnconfirmedFix,
        /// Turns are still to come.
        Unfinished,
        /// A seat missed a turn.
        Absent,
        /// Something to know of the subject.
        Subject,
        /// One model sat in two seats.
        SameModel,
        /// A substitute took a turn.
        Substitute,
        /// Only the owner's word makes the model that answered the one that was asked for.
        AcceptedModel,
        /// A turn was handed in, and not launched.
        CallerSupplied,
        /// The caller's own code ran a seat.
        Delegated,
        /// A seat was less than fully confined.
        Unconfined,
        /// The records do not show the served model.
        WeakEvidence,
        /// No model was pinned.
        Unpinned,
    }
);

/// One seat's part.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Reviewer {
    /// The seat.
    pub actor_id: String,
    /// The model of its last turn.
    pub model: Option<String>,
    /// Its verdict before it had heard from another seat. Over several parts, the worst.
    pub first_verdict: Option<Verdict>,
    /// Its verdict as it stands.
    pub final_verdict: Option<Verdict>,
    /// Turns taken.
    pub turns: usize,
    /// How often it has spoken. All its parts count as once.
    pub rounds: usize,
    /// Turns missed.
    pub absences: usize,
}

/// The seats that ended on one verdict.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Position {
    /// The verdict.
    pub verdict: Verdict,
    /// The seats.
    pub actor_ids: Vec<String>,
}

/// Totals over turns and failed attempts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Default)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Spent {
    /// The sum of what is known.
    pub usage: Usage,
    /// Time during which any worker ran.
    pub duration_ms: u64,
    /// Launches that gave no turn.
    pub failed_attempts: usize,
    /// Launches missing from the token counts.
    pub unknown_tokens: usize,
    /// Launches missing from the cost.
    pub unknown_cost: usize,
}

impl Spent {
    /// Counts launches that ran after these.
    pub(crate) fn add_all(&mut self, later: &Self) {
        self.usage = self.usage.plus(later.usage);
        self.duration_ms = self.duration_ms.saturating_add(later.duration_ms);
        self.failed_attempts += later.failed_attempts;
        self.unknown_tokens += later.unknown_tokens;
        self.unknown_cost += later.unknown_cost;
    }

    /// Counts one launch that ran on its own.
    pub(crate) fn add(&mut self, usage: Usage, duration_ms: u64) {
        self.usage = self.usage.plus(usage);
        self.duration_ms = self.duration_ms.saturating_add(duration_ms);
        self.unknown_tokens += usize::from(usage.tokens().is_none());
        self.unknown_cost += usize::from(usage.cost_micro_usd.is_none());
    }
}
