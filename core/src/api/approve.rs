//! Approving a review in one step.

use std::collections::BTreeMap;

use super::{Obstacle, ObstacleKind, Show};

request!(
    /// Signs an approval, unless something stands in its way that the request does not rule on.
    ApproveRequest {
        /// A review or a branch. By default, the newest review of this branch.
        dialogue: String,
        /// The reasons.
        message: Option<String>,
        /// An SSH key's file. By default, Git's `user.signingkey`.
        sign: Option<String>,
        /// Files that no seat saw, and that the approval accepts all the same.
        unseen: Vec<String>,
        /// Records of the same change that cannot be read, and that the approval goes past.
        set_aside: Vec<String>,
        /// Kinds of obstacle to approve in spite of. Only those that are a matter of judgement can be named.
        despite: Vec<ObstacleKind>,
        /// Record nothing, and only give the obstacles.
        dry_run: bool,
        /// Fingerprints of false alarms from the credential scan.
        allow_secrets: Vec<String>,
    }
);

answer!(
    /// An approval, or what stands in the way of one.
    Approval {
        /// Whether it was signed and recorded.
        approved: bool,
        /// What stands in the way. Empty if it was approved.
        obstacles: Vec<Obstacle>,
        /// If the project has no signers yet: the lines to add to each file and commit on its default branch.
        to_commit: BTreeMap<String, String>,
        /// The review, as it now stands.
        record: Show,
    }
);

impl ObstacleKind {
    /// Whether a person may approve in spite of it. Any other is mended, dismissed or accepted by name.
    pub fn is_a_matter_of_judgement(self) -> bool {
        use ObstacleKind::*;
        matches!(
            self,
            AsksForChanges | Rejected | Absent | Abstained | ChangedInRepair | NothingShown | NoVerdict | NoRealAnswer
        )
    }
}
