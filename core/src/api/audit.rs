//! Whether each change of a range was approved, by the policy of its own time.

use super::DecisionSignature;

request!(
    /// Holds each change on a range's first-parent line to the policy and the signers of its own base.
    AuditRequest {
        /// `OLDER..NEWER`.
        range: String,
        /// An OpenSSH allowed-signers file, in place of each policy's.
        allowed_signers: Option<String>,
        /// Also write one page for an auditor to this file.
        html: Option<String>,
    }
);

answer!(
    /// What was merged in a range, and on whose approval.
    Audit {
        /// Whether each change was approved.
        ok: bool,
        /// Oldest first. Every commit of the line is in one.
        changes: Vec<AuditedChange>,
    }
);

answer!(
    /// One commit of the first-parent line, or a run of them that one review is of.
    AuditedChange {
        /// Their ids, oldest first.
        commits: Vec<String>,
        /// The first line of the last one's message.
        subject: String,
        /// Whether it was approved, or changes nothing.
        ok: bool,
        /// The reviews that approve it, or else the one that comes nearest.
        reviews: Vec<String>,
        /// Who approved it.
        signers: Vec<DecisionSignature>,
        /// Why it falls short.
        problems: Vec<String>,
    }
);
