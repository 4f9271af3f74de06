//! Findings as the owner works with them: one for each fault, through all reviews of a change.

use super::{Anchor, FindingProof, Report, Severity, Spent};

request!(
    /// A review's findings, or those of SARIF files, merged and ranked.
    FindingsRequest {
        /// A name, a folder or a record file.
        dialogue: String,
        /// SARIF files to merge, in place of a review.
        merge: Vec<String>,
    }
);

request!(
    /// Overrules findings. They then block nothing, in this review or a later one of the same change.
    DismissRequest {
        /// A name or a folder.
        dialogue: String,
        /// The findings, as in `F1`.
        ids: Vec<String>,
        /// Why. Later reviewers are told.
        message: String,
        /// Sign it with this SSH key, so that it counts in other clones too.
        sign: Option<String>,
        /// Also write the ruling into `REVIEW.md`, for you to commit. Reviewers of later changes are then given it.
        always: bool,
        /// Fingerprints of false alarms from the credential scan.
        allow_secrets: Vec<String>,
    }
);

request!(
    /// Opens findings again that were dismissed, withdrawn or taken for fixed.
    ReopenRequest {
        /// A name or a folder.
        dialogue: String,
        /// The findings, as in `F1`.
        ids: Vec<String>,
        /// Why. Later reviewers are told.
        message: Option<String>,
        /// Sign it with this SSH key. A review that is decided takes only signed rulings.
        sign: Option<String>,
        /// Fingerprints of false alarms from the credential scan.
        allow_secrets: Vec<String>,
    }
);

request!(
    /// Puts the author's answer to a finding on the record. It changes no status, and the next reviewers are given it.
    AnswerFindingRequest {
        /// A name or a folder.
        dialogue: String,
        /// The finding, as in `F1`.
        id: String,
        /// What was done about it, or why it is no fault.
        message: String,
        /// The agent that answers. By default, the name that Git has for you.
        author: Option<String>,
    }
);

request!(
    /// What each model has found and cost, over this repository's reviews.
    StatsRequest {
        /// Only reviews begun since this date, or within a span such as `30d`.
        since: Option<String>,
    }
);

answer!(
    /// Findings, most important first.
    FindingList {
        /// None is left out, whatever its status.
        findings: Vec<Finding>,
        /// What else to know of them.
        warnings: Vec<String>,
        /// Whether the review is an approval; null for SARIF files.
        assessment: Option<super::Assessment>,
    }
);

answer!(
    /// One fault, with every report of it.
    Finding {
        /// `F1`, `F2` and so on. It is kept through all reviews of one change.
        id: String,
        /// Where it stands.
        status: FindingStatus,
        /// Where it stood when this review began; null if it is new.
        earlier_status: Option<FindingStatus>,
        /// The highest that it is held at.
        severity: Severity,
        /// One line.
        title: String,
        /// More about it.
        detail: Option<String>,
        /// Where it is.
        file: Option<String>,
        /// The line in that file.
        line: Option<u64>,
        /// The last line, if it is about several.
        end_line: Option<u64>,
        /// Whether its place is in the reviewed source. It is also `none` if there was no source to look in.
        anchor: Anchor,
        /// Its first lines, from the source.
        code: Option<String>,
        /// Who holds it, or held it last.
        seats: Vec<String>,
        /// Those of them that only agreed, once they had been shown it.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        agreed: Vec<String>,
        /// Another seat's refutation. It ranks the finding lower, and closes nothing.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        dispute: Option<Dispute>,
        /// The finding that the seat which checked it takes for the same fault. Each is still closed on its own.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        same_as: Option<String>,
        /// The ruling in `REVIEW.md` that it seems to fall under. That is a guess, and closes nothing.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        resembles: Option<StandingRuling>,
        /// The id of each report of it: `REVIEW/ROUND/NUMBER`, or a SARIF result's `properties.id`.
        sources: Vec<String>,
        /// The tools whose results it came from.
        imported_from: Vec<String>,
        /// Whether it is minor, and was first raised on lines that an earlier review had seen. It blocks nothing.
        late: bool,
        /// Whether only tools report it, on something that the change does not touch. It blocks nothing.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        elsewhere: bool,
        /// Why it counts as open although its record closes it, as when its dismissal is only proposed.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        counts_as_open: Option<String>,
        /// Whether it is dismissed, and a seat of this review has raised it nonetheless.
        raised_again: bool,
        /// How it came to its status, where that is not plain.
        why: Option<String>,
        /// The owner's last word on it.
        ruling: Option<Ruling>,
        /// What the author has said of it, oldest first. These are claims, and no rulings.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        answers: Vec<Ruling>,
        /// The most telling test of it; null if no reviewer gave one.
        proof: Option<FindingProof>,
        /// Other tests that reproduced it. It is fixed only when these pass too.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        further_proofs: Vec<FindingProof>,
        /// The tests of its other claims in this review, which reproduced nothing.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        other_proofs: Vec<FindingProof>,
        /// Its reports in their own words, the earliest first. Of earlier reviews, one for each point is kept.
        reports: Vec<Report>,
    }
);

answer!(
    /// A dismissal that the project keeps in `REVIEW.md`.
    StandingRuling {
        /// The title of the finding that was dismissed.
        title: String,
        /// The files that it is about, as patterns. With none, it is about any.
        paths: Vec<String>,
        /// Why that is no fault.
        reason: String,
    }
);

answer!(
    /// A refutation whose quote was found in the reviewed source.
    Dispute {
        /// The seat that refutes the finding.
        by: String,
        /// Its reason.
        why: Option<String>,
        /// Where its quote is.
        file: Option<String>,
        /// The line in that file.
        line: Option<u64>,
        /// Those lines, from the source.
        code: String,
        /// What the finding's holder said to that.
        answer: Option<String>,
    }
);

impl Finding {
    /// Whether it has yet to be dealt with.
    pub fn is_open(&self) -> bool {
        self.status == FindingStatus::Open || self.counts_as_open.is_some()
    }

    pub(crate) fn is_open_and_grave(&self) -> bool {
        self.status == FindingStatus::Open && self.severity != Severity::Minor && !self.elsewhere
    }

    /// Whether a test has shown it.
    pub fn is_reproduced(&self) -> bool {
        self.proof.as_ref().is_some_and(FindingProof::is_reproduced)
    }

    /// All its tests, the most telling first.
    pub fn proofs(&self) -> impl Iterator<Item = &FindingProof> {
        self.proof.iter().chain(&self.further_proofs)
    }
}

choices!(
    /// Where a finding stands.
    FindingStatus {
        /// It has yet to be dealt with.
        Open,
        /// A later version of the change no longer has it.
        Fixed,
        /// Those who held it gave it up.
        Withdrawn,
        /// The owner overruled it.
        Dismissed,
    }
);

answer!(
    /// What a reviewer says of a finding that it was shown.
    Account {
        /// The finding.
        id: String,
        /// `open`, `fixed` or `withdrawn`.
        status: FindingStatus,
        /// Its reason.
        why: Option<String>,
        /// The severity that it gives the finding now, if it names one.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        severity: Option<Severity>,
        /// In a check: the code that it quotes against the finding.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        quote: Option<String>,
        /// The same lines, from the source; absent if the source does not have them.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        code: Option<String>,
        /// In a check: the finding that it takes for the same fault.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        same_as: Option<String>,
        /// Where it says that the fix is, or the quote.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        file: Option<String>,
        /// The line in that file.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        line: Option<u64>,
    }
);

answer!(
    /// A person's word on a finding.
    Ruling {
        /// What was done.
        action: RulingAction,
        /// The decision's value, if it was one.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        decision: Option<String>,
        /// Why.
        reason: String,
        /// The name that Git had for the person.
        by: String,
        /// When, in UTC.
        at: String,
        /// The review that it was made in.
        dialogue: String,
    }
);

choices!(
    /// What a ruling does.
    RulingAction {
        /// It overrules the finding.
        Dismiss,
        /// It opens the finding again.
        Reopen,
        /// It is a decision that left the finding open, and changes nothing.
        Decide,
        /// It is only the author's answer, and changes nothing.
        Answer,
    }
);

answer!(
    /// What has become of the findings since the last review of the same change.
    Progress {
        /// That review.
        since: String,
        /// Open then, and fixed now.
        fixed: usize,
        /// Open then and now.
        still_open: usize,
        /// Open now, and not then.
        new: usize,
        /// Open then, and withdrawn now.
        withdrawn: usize,
        /// Dismissed, then or now.
        dismissed: usize,
    }
);

answer!(
    /// What each model has found and cost.
    Stats {
        /// How many reviews were counted.
        reviews: usize,
        /// By name.
        models: Vec<ModelStats>,
        /// The records that could not be read, and so were left out.
        warnings: Vec<String>,
    }
);

answer!(
    /// One model's part. A finding counts once, for those who raised it before they had seen it from another.
    #[derive(Default)]
    ModelStats {
        /// The name that answered; for a seat that never did, the name that was asked for, or its runtime.
        model: String,
        /// Reviews that it sat in.
        reviews: usize,
        /// Turns that it took.
        turns: usize,
        /// Findings that it raised.
        raised: usize,
        /// Of those, the ones that another seat raised too.
        shared: usize,
        /// The others.
        alone: usize,
        /// Those that are fixed.
        fixed: usize,
        /// Those that are dismissed.
        dismissed: usize,
        /// Those that a test reproduced.
        reproduced: usize,
        /// What dropping it would have lost: the titles of those that it alone raised, and that were fixed or reproduced.
        would_lose: Vec<String>,
        /// Its time, tokens and cost, with its failed attempts.
        spent: Spent,
    }
);
