//! What can be asked. A `dialogue` is a name or a folder, or a branch for its newest review; left out, it is the current branch.
//! Paths start from the host's directory.

use std::collections::BTreeMap;

request!(
    /// Writes a definition to start from.
    NewRequest {
        /// The file to create. Without one, the text is only returned.
        output: Option<String>,
        /// The seats, each `RUNTIME[:MODEL]`.
        with: Vec<String>,
        /// `design`, `code` or `challenge`.
        preset: Option<String>,
        /// A dialogue whose last turn this one follows on from.
        continues: Option<String>,
    }
);

request!(
    /// Checks a definition, freezes it and commits it.
    InitRequest {
        /// The definition, as a JSON or TOML file.
        definition: String,
        /// Keep the dialogue on the branch `onrecord/NAME`.
        name: Option<String>,
        /// Keep the dialogue in this folder of the current branch.
        dialogue: Option<String>,
        /// Fingerprints of false alarms from the credential scan.
        allow_secrets: Vec<String>,
    }
);

request!(
    /// Where a dialogue stands.
    StatusRequest {
        /// A name or a folder.
        dialogue: String,
    }
);

request!(
    /// The dialogues of this repository.
    ListRequest {
        /// `open`, `ready`, `decided`, `blocked` or `diverged`; a decision; or the outcome of one that has none.
        state: Option<String>,
        /// Part of the name of whoever began it.
        author: Option<String>,
        /// Only those that changed since this date, or within a span such as `30d`.
        since: Option<String>,
        /// Words that all stand in its name, question, commits, paths or findings.
        text: Option<String>,
    }
);

request!(
    /// A dialogue's summary and turns.
    ShowRequest {
        /// A name, a folder or a record file.
        dialogue: String,
        /// Also warn if the work has moved on since the review.
        compare: bool,
        /// Assess it for a hook that sends a plan back. Then only a grave finding blocks.
        plan_hook: bool,
    }
);

request!(
    /// Plans or launches the next turn, or the next blind group.
    RunRequest {
        /// A name or a folder.
        dialogue: String,
        /// Run only this actor. It must be next, or a substitute for one who is.
        actor: Option<String>,
        /// Why a substitute runs; one of the turn's frozen reasons.
        substitution_reason: Option<String>,
        /// Without this, nothing is started or written.
        launch: bool,
        /// Go on until the schedule is used up.
        all: bool,
        /// The deadline for each process, in place of the seat's own.
        timeout_seconds: Option<u64>,
        /// Set `tripped` on this standing.
        fail_on: Option<FailOn>,
        /// For a review: limits for this run, in place of those that it began with.
        limits: Limits,
        /// For an actor, names that answered and that you accept as its model. The record says that you did.
        model_aliases: BTreeMap<String, Vec<String>>,
        /// Fingerprints of false alarms from the credential scan.
        allow_secrets: Vec<String>,
    }
);

request!(
    /// Records that a seat gave no answer, which uses up its turn.
    AbsentRequest {
        /// A name or a folder.
        dialogue: String,
        /// The seat. Without one, every seat that has yet to answer.
        actor: Option<String>,
        /// Why, for the record.
        reason: String,
        /// Its later turns too.
        remaining: bool,
    }
);

request!(
    /// Records the owner's decision and closes the dialogue. A review can take further decisions and signatures.
    DecideRequest {
        /// A name or a folder.
        dialogue: String,
        /// One of the definition's `owner_decisions`, in any letter case.
        value: Option<String>,
        /// The reasons, to go with `value`.
        message: Option<String>,
        /// A file with a `Decision:` line, in place of `value`.
        file: Option<String>,
        /// Sign it with this SSH key: a private key, or a public one whose other half an agent holds.
        sign: Option<String>,
        /// Files that no seat saw, and that the decision accepts all the same.
        unseen: Vec<String>,
        /// Records of the same change that cannot be read, and that the decision goes past.
        set_aside: Vec<String>,
        /// Record nothing, and only say what `verify` would refuse.
        dry_run: bool,
        /// Fingerprints of false alarms from the credential scan.
        allow_secrets: Vec<String>,
    }
);

request!(
    /// Replays a dialogue's history and checks every rule again.
    ValidateRequest {
        /// A name, a folder or a record file.
        dialogue: String,
        /// Also refuse a turn whose records do not show the served model.
        require_served: bool,
        /// Also require a decision signed by a key in this file, which is in OpenSSH's format.
        allowed_signers: Option<String>,
        /// Also require that the working tree still holds the files that were reviewed.
        subject: bool,
    }
);

/// What to export a record as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Default, serde::Serialize, serde::Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum ExportFormat {
    /// For a pull request or a decision log.
    #[default]
    Markdown,
    /// One page that works offline.
    Html,
    /// One file that `validate` checks with no repository.
    Record,
    /// For any reader of SARIF 2.1.0.
    Sarif,
    /// The body of one pull-request review on GitHub, with inline comments.
    Github,
}

request!(
    /// Gives a record in a form to pass on.
    ExportRequest {
        /// A name, a folder or a record file.
        dialogue: String,
        /// Markdown by default.
        format: ExportFormat,
        /// The file to write. Without one, the text is only returned.
        output: Option<String>,
        /// Name the signer by this file, and require a signature from it.
        allowed_signers: Option<String>,
        /// Replace `output` even if it is no earlier export.
        force: bool,
        /// Fingerprints of false alarms from the credential scan.
        allow_secrets: Vec<String>,
    }
);

request!(
    /// What one seat of a review does differently.
    SeatOptions {
        /// Added to this seat's briefings.
        instructions: Option<String>,
        /// Reasoning effort, in the runtime's own words.
        effort: Option<String>,
        /// Other names that the server may give for the seat's model.
        model_aliases: Vec<String>,
        /// Variables that the seat must not inherit.
        drop_env: Vec<String>,
        /// A `RUNTIME[:MODEL]` that may stand in.
        substitute: Option<String>,
    }
);

request!(
    /// What may be spent, failed attempts included.
    Limits {
        /// Input and output tokens together.
        #[serde(skip_serializing_if = "Option::is_none")]
        max_tokens: Option<u64>,
        /// Estimated cost, where the runtime reports one.
        #[serde(skip_serializing_if = "Option::is_none")]
        max_cost_usd: Option<f64>,
        /// Time during which any worker runs.
        #[serde(skip_serializing_if = "Option::is_none")]
        max_seconds: Option<u64>,
    }
);

impl Limits {
    /// These, with `others` for those that are not set.
    pub(crate) fn or(&self, others: &Self) -> Self {
        Self {
            max_tokens: self.max_tokens.or(others.max_tokens),
            max_cost_usd: self.max_cost_usd.or(others.max_cost_usd),
            max_seconds: self.max_seconds.or(others.max_seconds),
        }
    }

    pub(crate) fn left_after(&self, spent: &super::Spent) -> Self {
        let dollars = spent.usage.cost_micro_usd.unwrap_or_default() as f64 / 1e6;
        Self {
            max_tokens: self.max_tokens.map(|most| most.saturating_sub(spent.usage.tokens().unwrap_or_default())),
            max_cost_usd: self.max_cost_usd.map(|most| most - dollars),
            max_seconds: self.max_seconds.map(|most| most.saturating_sub(spent.duration_ms / 1000)),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub(crate) fn are_above_zero(&self) -> bool {
        self.max_tokens != Some(0) && self.max_seconds != Some(0) && self.max_cost_usd.is_none_or(|usd| usd > 0.0)
    }
}

choices!(
        /// The standings that a caller counts as a failure.
    FailOn {
        /// `blocked`.
        Changes,
        /// Any but `clear`.
        Inconclusive,
    }
);

request!(
    /// Starts a review and runs it to its end. What is left out comes from `onrecord.toml`.
    ReviewRequest {
        /// Files or folders to review, committed or not. With `diff`, they narrow the change.
        files: Vec<String>,
        /// Review the change since this revision. With no files either, since the default branch.
        diff: Option<String>,
        /// A text to review, such as a plan. Its first line names the review.
        text: Option<String>,
        /// The agent that asks, if no person does. It is then no seat by default, the caps apply, and `name` only leads the name.
        asked_by: Option<String>,
        /// With `asked_by`: where the server that was asked began. The review must be in a worktree of that repository.
        asked_in: Option<String>,
        /// With `asked_by`: refuse with `already-exists`, and the review's name as `observed`, if exactly this has been reviewed.
        /// Only reviews that ask for changes then count as a row, since it is for a hook that shows its user all others.
        unless_reviewed: bool,
        /// A mesh's workspace. Its last plan, that plan's approval and the review of the work become the author's message.
        mesh: Option<String>,
        /// Take the files or the change from this revision instead of the working tree.
        branch: Option<String>,
        /// Take the change up to the index, and leave out the edits that are not staged.
        staged: bool,
        /// Give a finished review of the same change by the same seats, if there is one, in place of a new one.
        if_changed: bool,
        /// The seats, each `RUNTIME[:MODEL]`. By default the project's, else your own, else two installed CLIs.
        with: Vec<String>,
        /// The dialogue's name. By default, the next free one for this subject.
        name: Option<String>,
        /// What the reviewers should answer.
        question: Option<String>,
        /// What the author says of the subject. Reviewers get it as a claim to check, as they do commit messages.
        message: Option<String>,
        /// Hold this many full rounds. By default a change gets one and a check, and files get two.
        rounds: Option<u32>,
        /// `design`, `code` or `challenge`.
        preset: Option<String>,
        /// Options by seat.
        seats: BTreeMap<String, SeatOptions>,
        /// What the review may spend.
        limits: Limits,
        /// The most words in a turn.
        word_limit: Option<u64>,
        /// The deadline for each turn.
        timeout_seconds: Option<u64>,
        /// Refuse a turn whose records do not show the served model.
        require_served: bool,
        /// Refuse a turn by a model that another seat has had.
        require_distinct_models: bool,
        /// Public keys, or `.pub` files. Only a decision signed by one of them is taken.
        owner_keys: Vec<String>,
        /// Follow on from this review, with its findings and rulings. By default, the last one of the same change.
        after: Option<String>,
        /// Carry no findings forward.
        fresh: bool,
        /// A protocol of your own, as a JSON or TOML file, in place of `with` and a preset.
        definition: Option<String>,
        /// SARIF files whose results the seats are to confirm or refute.
        imports: Vec<String>,
        /// Skip the later rounds if the first leaves nothing to discuss.
        stop_early: Option<bool>,
        /// Ask the reviewers for a test of each grave finding, and run those, confined.
        prove: Option<bool>,
        /// Set `tripped` on this standing.
        fail_on: Option<FailOn>,
        /// Only say what would go where.
        dry_run: bool,
        /// Fingerprints of false alarms from the credential scan.
        allow_secrets: Vec<String>,
    }
);

request!(
    /// Runs a whole dialogue on scripted runtimes, in a new repository.
    DemoRequest {
        /// A new or empty folder. By default, one in the temporary directory.
        directory: Option<String>,
    }
);

request!(
    /// Looks at Git and the installed agent CLIs. It makes no model call.
    DoctorRequest {}
);

request!(
    /// Checks the installed agent CLIs, and writes a configuration that seats them. It makes no model call.
    SetupRequest {
        /// Write your own configuration, for every repository, in place of the project's.
        personal: bool,
    }
);
