//! What can be asked of the mesh.

use serde_json::Value;

/// Declares a request with the flags that every relayed command takes.
macro_rules! relayed_request {
    ($(#[$meta:meta])* $name:ident { $($fields:tt)* }) => {
        request!($(#[$meta])* $name {
            $($fields)*
            /// The channel; `default` by default.
            mams_channel: Option<String>,
            /// Where the search for the workspace starts, and the workspace itself if none is found.
            workspace: Option<String>,
            /// The model for this call alone.
            model: Option<String>,
            /// The effort for this call alone.
            reasoning_effort: Option<String>,
            /// The limit for each runner process, and for each wait on a busy channel; 3600 by default.
            timeout_s: Option<u64>,
            /// How long a runner may print nothing; 600 by default, and 0 for no limit.
            idle_timeout_s: Option<u64>,
            /// The limit for the whole call.
            deadline_s: Option<u64>,
            /// How many requests of one `invoke` may run at once; 8 by default.
            max_parallel: Option<u64>,
            /// Refuse a turn whose records do not show the served model.
            require_served: bool,
        });
    };
}

relayed_request!(
    /// Any command but `status`, `log`, `grant`, `answer` and `install-skill`, with its input as the CLI reads it.
    RelayRequest {
        /// Its name.
        command: String,
        /// The text of one JSON object.
        stdin: String,
    }
);

relayed_request!(
    /// Discusses something with a channel, which may only read.
    SyncRequest {
        /// What to tell it.
        sync_message: String,
        /// The user's own words, passed on unchanged.
        fresh_user_message: Option<String>,
        /// `plan` (the default) or `execution`.
        stage_context: Option<String>,
    }
);

relayed_request!(
    /// Has a channel approve or reject exactly this plan.
    ReviewPlanRequest {
        /// The plan.
        plan_for_review: String,
        /// What has changed since its last review.
        new_information: Option<String>,
        /// The user's own words, passed on unchanged.
        fresh_user_message: Option<String>,
    }
);

relayed_request!(
    /// Has a channel approve or reject the workspace as it now is.
    ReviewWorkRequest {
        /// What was done.
        work_for_review: String,
        /// What has changed since its last review.
        new_information: Option<String>,
        /// The user's own words, passed on unchanged.
        fresh_user_message: Option<String>,
    }
);

relayed_request!(
    /// Has a channel carry out a plan that another has approved.
    ExecuteRequest {
        /// The plan's exact text, or its approval's id.
        approved_plan: String,
        /// `default` or `full-access`.
        sandbox_mode: Option<String>,
        /// The user's own words, passed on unchanged.
        fresh_user_message: Option<String>,
    }
);

relayed_request!(
    /// Has a channel carry out a part of a plan that another has approved.
    ExecutePartRequest {
        /// The part.
        approved_plan_part: String,
        /// The whole plan's exact text, or its approval's id.
        approved_plan: Option<String>,
        /// `default` or `full-access`.
        sandbox_mode: Option<String>,
        /// The user's own words, passed on unchanged.
        fresh_user_message: Option<String>,
    }
);

relayed_request!(
    /// Runs several commands: at once if none executes, and else in order.
    InvokeRequest {
        /// Each has `command`, `input` and perhaps `mams_channel`.
        requests: Vec<Value>,
    }
);

request!(
    /// Makes or changes channels.
    ConfigureChannelsRequest {
        /// Patches, each with a `name` and the keys to change, as the config file spells them.
        mams_channels: Vec<Value>,
        /// Where the search for the workspace starts, and the workspace itself if none is found.
        workspace: Option<String>,
    }
);

relayed_request!(
    /// Gives a channel another session, and with that another memory.
    NewSessionRequest {
        /// The user's words that allow it.
        user_permission: String,
        /// An existing session. By default a new one is begun.
        target_session_id: Option<String>,
        /// The channel's new description.
        mams_channel_description: Option<String>,
    }
);

request!(
    /// Stops a channel's running turn. Its session is kept.
    InterruptRequest {
        /// The channel; `default` by default.
        mams_channel: Option<String>,
        /// Why.
        reason: Option<String>,
        /// Where the search for the workspace starts.
        workspace: Option<String>,
    }
);

request!(
    /// Lists the channels, the standing approvals, the unreviewed work and the open questions.
    MeshStatusRequest {
        /// Where the search for the workspace starts.
        workspace: Option<String>,
    }
);

request!(
    /// A page of the workspace's log, oldest first.
    MeshLogRequest {
        /// Only this channel's entries.
        mams_channel: Option<String>,
        /// The entries after this number. By default, the latest.
        after: Option<u64>,
        /// The most entries; 100 by default, and at most 1000.
        limit: Option<u64>,
        /// Where the search for the workspace starts.
        workspace: Option<String>,
    }
);

request!(
    /// Sets what a channel may do. It is for a person, and is logged.
    GrantRequest {
        /// The channel; `default` by default.
        mams_channel: Option<String>,
        /// The widest sandbox that it may get.
        ceiling: Option<Sandbox>,
        /// Whether it needs an approval to execute.
        gated: Option<bool>,
        /// For the whole workspace: whether a plan needs a person's approval too, which `answer` gives.
        needs_person: Option<bool>,
        /// Why, for the log.
        reason: Option<String>,
        /// Where the search for the workspace starts.
        workspace: Option<String>,
    }
);

request!(
    /// Answers a channel's question, which it hears at its next turn, or rules on a plan with `approve` or `reject`.
    AnswerRequest {
        /// The question's number.
        escalation: u64,
        /// The user's answer.
        text: String,
        /// Where the search for the workspace starts.
        workspace: Option<String>,
    }
);

request!(
    /// Writes the skill through which a calling agent relays its work.
    InstallSkillRequest {
        /// The caller: `claude` or `codex`.
        agent: String,
        /// The skill's folder. By default `mad-agent-mesh` among that agent's skills for this user.
        directory: Option<String>,
        /// Replace files that onrecord did not write.
        force: bool,
    }
);

choices!(
    /// What a turn may change, from least to most.
    #[derive(Default)]
    Sandbox {
        /// Nothing.
        #[default]
        ReadOnly,
        /// The workspace's files.
        WorkspaceWrite,
        /// All that you can.
        #[serde(alias = "full-access")]
        DangerFullAccess,
    }
);
