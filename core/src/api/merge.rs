//! From a review to a merge: whether a change is approved, which review covers a commit, and sharing records.

use super::{Assessment, DecisionSignature, NotShown, Outcome, Summary};
use crate::Refusal;

request!(
    /// Checks that exactly this change has a valid, approving decision by an allowed key.
    VerifyRequest {
        /// What the change is to be merged into. The policy is read from there. By default, the default branch.
        diff: Option<String>,
        /// Take the change from this revision instead of the working tree.
        branch: Option<String>,
        /// An OpenSSH allowed-signers file, in place of the policy's. One in the repository is read from the base.
        allowed_signers: Option<String>,
    }
);

answer!(
    /// Whether a change may be merged.
    Verification {
        /// Whether its standing is `clear`.
        ok: bool,
        /// Where it stands, with every obstacle.
        assessment: Assessment,
        /// The obstacles that stop it, as refusals.
        errors: Vec<Refusal>,
        /// What else to know.
        warnings: Vec<String>,
        /// The commit that the change starts from; null for a first commit.
        base: Option<String>,
        /// Its last commit.
        head: String,
        /// The review that approves it, or else the one that comes nearest.
        dialogue: Option<String>,
        /// If no one review is of the whole change: those that together approve it, the lowest first.
        stack: Vec<String>,
        /// The files in which the change differs from what that review saw.
        differing: Vec<String>,
        /// The files of the change that no reviewer was shown.
        not_shown: Vec<NotShown>,
        /// The allowed signers who approve it, one for each person.
        signers: Vec<DecisionSignature>,
        /// That review's summary, if it is of this change and is valid.
        summary: Option<Summary>,
    }
);

request!(
    /// Finds the reviews that cover a commit, or each commit of a range.
    FindRequest {
        /// A commit, or `BASE..HEAD`.
        revision: String,
    }
);

answer!(
    /// Which commits were reviewed.
    Coverage {
        /// Whether each of them was.
        ok: bool,
        /// Oldest first.
        commits: Vec<CoveredCommit>,
        /// The records that claim one of them, and are not valid.
        warnings: Vec<String>,
    }
);

answer!(
    /// One commit, and its reviews.
    CoveredCommit {
        /// Its id.
        commit: String,
        /// The first line of its message.
        subject: String,
        /// Whether a review that a seat answered had all of it.
        covered: bool,
        /// The latest first.
        reviews: Vec<CoveringReview>,
    }
);

answer!(
    /// A valid review of a commit.
    CoveringReview {
        /// Its name.
        dialogue: String,
        /// How the commit stands to the change that it saw.
        how: CoveredBy,
        /// Why it does not count, if it does not.
        falls_short: Option<String>,
        /// What its reviewers concluded.
        outcome: Option<Outcome>,
        /// Where it stands today.
        assessment: Assessment,
        /// What was decided.
        decision: Option<String>,
        /// By whom, as the record says.
        decided_by: Option<String>,
        /// The decision's signature. Only `verify` and `validate` say whose key it is.
        signature: Option<DecisionSignature>,
        /// When it began, in UTC.
        created_at: String,
    }
);

choices!(
    /// How a commit stands to a reviewed change.
    CoveredBy {
        /// It is one of its commits. Reviewers saw what those do together.
        Commit,
        /// The same, but they saw it only under uncommitted edits.
        Edited,
        /// It makes that whole change at once, as a squash or a merge does.
        Squash,
        /// It is one of a run of commits that make that change on another base.
        Rebase,
    }
);

request!(
    /// Fetches and pushes the records, never by force.
    SyncRequest {
        /// A remote's name; `origin` by default.
        remote: Option<String>,
        /// Also delete each local branch whose review is decided, and which the remote has.
        prune: bool,
        /// Also push these, whatever they are reviews of.
        reviews: Vec<String>,
        /// Push every valid record.
        all: bool,
        /// Fetch, and only say what would be pushed and what would stay.
        dry_run: bool,
    }
);

answer!(
    /// What `sync` did.
    #[derive(Default)]
    Synced {
        /// Whether there is no error.
        ok: bool,
        /// Whether nothing was pushed, renamed or pruned.
        dry_run: bool,
        /// The remote.
        remote: String,
        /// The records that were new or further on there.
        fetched: Vec<String>,
        /// Those that were new or further on here.
        pushed: Vec<String>,
        /// Those that stay here.
        withheld: Vec<Withheld>,
        /// Each record that shared its name with another's, by its old name, with its new one.
        renamed: std::collections::BTreeMap<String, String>,
        /// Those whose local branches were deleted. They are read from the remote's.
        pruned: Vec<String>,
        /// Why a record was left as it is.
        errors: Vec<Refusal>,
    }
);

answer!(
    /// A branch that `sync` did not push.
    Withheld {
        /// Its name, after `onrecord/`.
        name: String,
        /// Why, for a person.
        reason: String,
        /// Whether `reviews` or `all` would push it.
        may_be_asked_for: bool,
        /// Whether it has a signed decision, which `verify` in another clone may need.
        is_signed: bool,
    }
);
