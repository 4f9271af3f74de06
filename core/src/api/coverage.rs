//! What each seat is shown of a change, and what a turn is for.

answer!(
    /// How much of a change is quoted to the seats.
    Shown {
        /// How many parts it is quoted in. Each is one turn of a seat.
        parts: usize,
        /// The lines that the change adds or removes, in the files that have a diff.
        lines: u64,
        /// Of those, the ones in this review's parts. In a summary, a part counts once its seats have judged it.
        lines_here: u64,
        /// The ones that were quoted in `earlier`, and have not changed since.
        lines_earlier: u64,
        /// The review that this one adds to.
        earlier: Option<String>,
        /// Why it shows everything again, although there is an earlier review.
        afresh: Option<String>,
        /// The size of the scheduled prompts, at four bytes a token. What a seat reads or writes comes on top.
        expected_tokens: u64,
    }
);

choices!(
    /// What a turn of a change's review is for, if it is not a whole round's.
    Duty {
        /// To review one part, or the whole of a change that fits in one.
        Part,
        /// To look for faults between the parts.
        Between,
        /// To confirm or refute grave findings that one other seat holds.
        Check,
        /// To answer the refutation of the seat's own findings.
        Answer,
    }
);
