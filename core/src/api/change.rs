//! What a review is about, and what of it the reviewers were not shown.

answer!(
    /// A change under review.
    ReviewedChange {
        /// What it was compared with, by the name that was used.
        base_name: String,
        /// The commit that it starts from; null for a repository's first commit.
        base: Option<String>,
        /// Its last commit.
        head: String,
        /// The branch that it was on.
        branch: Option<String>,
        /// Whether it has edits from the working tree on top of `head`.
        uncommitted: bool,
        /// Whether only the edits in the index were taken.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        staged: bool,
        /// Whether its base is a lower branch of a stack, so that its rules are those of the default branch.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        stacked: bool,
        /// Oldest first.
        commits: Vec<ReviewedCommit>,
        /// Every file that it changes, by path. Those of a submodule that is checked out are among them.
        files: Vec<ReviewedFile>,
        /// The paths that it was narrowed to, if that left any changed file out.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        narrowed: Vec<String>,
    }
);

answer!(
    /// One commit of a change.
    ReviewedCommit {
        /// Its id.
        id: String,
        /// What its author claims, with credentials masked. A very long one is cut.
        message: String,
        /// When it was first written, in seconds since the Unix epoch. An amend or a rebase keeps that.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        authored_at: Option<u64>,
    }
);

answer!(
    /// One file of a change.
    ReviewedFile {
        /// From the repository's root.
        path: String,
        /// What the change does to it.
        status: FileStatus,
        /// Where it was, if it was renamed.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        old_path: Option<String>,
        /// Git's mode and object id for it after the change, as in `100644 9c41e07...`; null if it is deleted.
        after: Option<String>,
        /// The same, before the change; null if it is added.
        before: Option<String>,
        /// What kind of file it is. Source is quoted to the reviewers first.
        kind: FileRole,
        /// Whether the reviewers were given all that changed in it.
        shown: bool,
        /// The length of its part of `subject/change.diff`, in which the files follow each other in this order.
        diff_bytes: u64,
        /// A number for the lines that it gains and loses, which a rebase keeps. Records are looked up by it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        edit_print: Option<u32>,
    }
);

choices!(
    /// What a change does to a file.
    FileStatus {
        /// It is new.
        Added,
        /// Its content, its mode or its type differs.
        Modified,
        /// It is gone.
        Deleted,
        /// It has moved, and may differ too.
        Renamed,
    }
);

choices!(
    /// What kind of file it is, by its path and its first lines.
    FileRole {
        /// Written by hand, as far as can be told.
        Source,
        /// A package manager's lock file.
        Lock,
        /// Made by a tool.
        Generated,
        /// Another project's code.
        Vendored,
    }
);

answer!(
    /// A file of the subject that no reviewer was shown.
    NotShown {
        /// From the repository's root.
        path: String,
        /// Why, for a person.
        reason: String,
        /// Whether it is an image, a font, a sound or a video. Any other could hold code, and so rules out `approve`.
        asset: bool,
    }
);

answer!(
    /// A paid reply that could not be read. It is kept as it came, less any credential, and gives no verdict.
    UnreadReply {
        /// The failed attempt that gave it.
        attempt_id: String,
        /// The turn that it was for.
        round_id: String,
        /// Who gave it.
        actor_id: String,
        /// Why it was refused.
        problem: String,
        /// Its path in the record.
        file: String,
        /// That file's digest.
        sha256: String,
    }
);
