//! Fixing a review's findings, with tests to say when to stop.

use super::{Limits, Show, Spent};

request!(
    /// Fixes findings on a confined copy, commits each fix that its tests bear out, and has the commits reviewed.
    FixRequest {
        /// A review or a branch. By default, the newest review of this branch.
        dialogue: String,
        /// The findings, as in `F1`. By default, all that are open and major or critical.
        ids: Vec<String>,
        /// The fixer, as `RUNTIME[:MODEL]`. By default, the review's first seat.
        with: Option<String>,
        /// A protocol of your own for the next reviews. By default they have the seats of the last.
        definition: Option<String>,
        /// What the fixer and the next reviews may spend together.
        limits: Limits,
        /// The deadline for each turn.
        timeout_seconds: Option<u64>,
    }
);

answer!(
    /// What came of `fix`.
    Fixes {
        /// Whether nothing blocks in the last review.
        ok: bool,
        /// Why it ended.
        ending: FixEnding,
        /// Each finding that it worked on.
        findings: Vec<FixedFinding>,
        /// The branch that holds the commits, if they could not go on yours.
        side_branch: Option<String>,
        /// What else to know.
        warnings: Vec<String>,
        /// By the fixer and the next reviews.
        spent: Spent,
        /// The last review.
        record: Show,
    }
);

choices!(
    /// Why `fix` ended.
    FixEnding {
        /// No finding is left for it.
        Done,
        /// A round kept no fix.
        Stalled,
        /// A fix would have undone an earlier one.
        Undone,
        /// It has had its three rounds.
        OutOfRounds,
        /// Its budget is used up.
        OutOfBudget,
    }
);

answer!(
    /// What became of one finding.
    FixedFinding {
        /// As in `F1`.
        id: String,
        /// Its title.
        title: String,
        /// What shows that it is fixed; null if it is not.
        fixed: Option<FixGround>,
        /// The commit of its last fix that was kept.
        commit: Option<String>,
        /// Whether the last review has it open.
        is_open: bool,
        /// Why each fix was not kept, and what to look at in one that was.
        notes: Vec<String>,
    }
);

choices!(
    /// What a fix rests on.
    FixGround {
        /// The test that reproduced the finding passes.
        Test,
        /// It has no test, so there is only a model's word, for the next review to judge.
        ModelsWord,
    }
);
