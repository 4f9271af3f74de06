//! Making reviews available inside an agent CLI.

request!(
    /// Gives agent CLIs the review tools and a skill, in the user's own settings. It can be repeated.
    InstallRequest {
        /// `claude`, `codex`, `gemini` or `opencode`.
        agents: Vec<String>,
        /// The seats of the reviews that they start, each `RUNTIME[:MODEL]`. By default, the configuration's.
        with: Vec<String>,
        /// Whether Claude Code has each plan reviewed before it presents it. By default, that stays as it is.
        plan_hook: Option<bool>,
        /// Take all of it out again.
        remove: bool,
        /// Only say what would change.
        dry_run: bool,
    }
);

answer!(
    /// What was changed in the agents' settings, or would be.
    Installation {
        /// Whether nothing was written.
        dry_run: bool,
        /// Empty if all was as it should be.
        changes: Vec<SettingChange>,
    }
);

answer!(
    /// One change to an agent's settings.
    SettingChange {
        /// Whose they are.
        agent: String,
        /// The file.
        path: String,
        /// What changes in it, for a person.
        change: String,
    }
);
