//! Putting a review on its pull request.

request!(
    /// Posts a review's summary and inline comments, or brings those that are there up to date.
    PostRequest {
        /// A review or a branch. By default, the newest review of this branch.
        dialogue: String,
        /// The remote whose forge has the pull request; `origin` by default.
        remote: Option<String>,
        /// What kind of forge that is. By default its host says, or else Git's `onrecord.forge`.
        forge: Option<ForgeKind>,
        /// The pull request's number. By default, the open one whose head is the reviewed commit.
        pull: Option<u64>,
    }
);

choices!(
    /// The API that a forge speaks.
    ForgeKind {
        /// GitHub, or GitHub Enterprise Server.
        Github,
        /// GitLab.
        Gitlab,
        /// Gitea or Forgejo.
        Gitea,
    }
);

answer!(
    /// What `post` did.
    #[derive(Default)]
    Posted {
        /// The pull request's number.
        pull: u64,
        /// Its page.
        url: String,
        /// Whether the summary was written or changed.
        summary_changed: bool,
        /// The findings that got an inline comment.
        commented: Vec<String>,
        /// Those whose threads were resolved.
        resolved: Vec<String>,
        /// What the forge refused.
        warnings: Vec<String>,
    }
);
