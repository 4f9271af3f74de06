//! Whether a review is an approval, and whether a change may merge. docs/what-blocks.md gives the rules.

use super::{FailOn, Outcome, Severity};

answer!(
    /// Where a review or a change stands, by today's rules and with every other review of that change. It is never stored.
    Assessment {
        /// Only `clear` is an approval.
        standing: Standing,
        /// The same in a few words, for a person.
        words: String,
        /// Those that block come first.
        obstacles: Vec<Obstacle>,
    }
);

choices!(
    /// Where a review or a change stands.
    Standing {
        /// Each condition is shown to hold.
        Clear,
        /// Something is known to be wrong.
        Blocked,
        /// Something is not known.
        InDoubt,
    }
);

answer!(
    /// A reason why it is no clean approval.
    Obstacle {
        /// What it is.
        kind: ObstacleKind,
        /// What it does here.
        effect: ObstacleEffect,
        /// The same, for a person. It may quote text from an agent.
        message: String,
        /// How to get past it.
        hint: Option<String>,
        /// The review that it lies in.
        review: Option<String>,
        /// Whether that is another review than the one that is assessed.
        is_anothers: bool,
        /// The ids of the findings that it is about, in that review.
        findings: Vec<String>,
        /// Their severity.
        severity: Option<Severity>,
        /// The files that it is about.
        files: Vec<String>,
    }
);

choices!(
    /// What an obstacle does.
    ObstacleEffect {
        /// It makes the standing `blocked`.
        Blocks,
        /// It makes the standing `in-doubt` at best.
        Doubts,
        /// It is only worth knowing.
        Notes,
    }
);

choices!(
    /// What an obstacle is.
    ObstacleKind {
        /// A finding is open, in any review of the change.
        Open,
        /// Seats closed an earlier finding in a review that was made elsewhere, and no allowed key has signed that or a later one.
        Unwitnessed,
        /// The same, and a later review is signed.
        ClosedElsewhere,
        /// A seat asks for changes, and not only over what is dismissed or late.
        AsksForChanges,
        /// A person has decided against the change, and nobody has approved it since.
        Rejected,
        /// No seat saw a file that could hold code, and no signed decision accepts it.
        Unseen,
        /// The change has nothing that a seat could be shown.
        NothingShown,
        /// The record breaks a rule.
        Invalid,
        /// Another record of the change breaks a rule, and no signed decision sets it aside.
        Unreadable,
        /// The clone lacks the earlier commits of a record of the change.
        CutOff,
        /// The dialogue asks for no verdict.
        NoVerdict,
        /// Turns are still to come.
        Unfinished,
        /// A seat missed a turn.
        Absent,
        /// A seat's last word is that it cannot judge.
        Abstained,
        /// A reply that was sent back seems to say more than the one that replaced it.
        ChangedInRepair,
        /// No model gave a verdict. A scripted fake is none.
        NoRealAnswer,
        /// There is a later review of the very same change.
        Followed,
        /// There is a review of a later version of the change.
        Superseded,
        /// The work is no longer what was reviewed.
        MovedOn,
        /// No review is of exactly this change.
        NoReview,
        /// The change cannot be compared exactly with any other.
        Incomparable,
        /// The review has no decision.
        Undecided,
        /// Its approval is not signed.
        Unsigned,
        /// Its approval is signed by no allowed key.
        UntrustedSigner,
        /// Fewer people have signed than `signers` asks for.
        TooFewSigners,
        /// The policy asks for `not_author`, and only an author of the change approves it.
        OwnChange,
        /// The review's question or instructions are not the project's.
        OtherQuestion,
        /// One of the policy's `seats` has not answered.
        MissingSeat,
        /// The policy asks for `distinct_models`, and the review lacks them.
        SameModel,
        /// The policy asks for `served`, and a turn's records do not show the served model.
        WeakEvidence,
        /// The policy asks for `confined`, and a seat was not.
        Unconfined,
    }
);

impl Assessment {
    /// Whether it is an approval.
    pub fn is_clear(&self) -> bool {
        self.standing == Standing::Clear
    }

    /// The same in the words of an outcome. A review that a later one has superseded has none.
    pub fn outcome(&self) -> Option<Outcome> {
        let is_superseded = self.obstacles.iter().any(|obstacle| obstacle.kind == ObstacleKind::Superseded);
        let blocks_itself =
            self.obstacles.iter().any(|obstacle| obstacle.effect == ObstacleEffect::Blocks && !obstacle.is_anothers);
        match self.standing {
            _ if is_superseded && !blocks_itself => None,
            Standing::Clear => Some(Outcome::Approve),
            Standing::Blocked => Some(Outcome::Changes),
            Standing::InDoubt => Some(Outcome::Inconclusive),
        }
    }
}

impl FailOn {
    pub(crate) fn trips_on(self, assessment: &Assessment) -> bool {
        match self {
            Self::Changes => assessment.standing == Standing::Blocked,
            Self::Inconclusive => !assessment.is_clear(),
        }
    }
}
