//! What waits for a person.

choices!(
    /// Why something waits for a person.
    PendingKind {
        /// A dialogue is ready for its owner's decision.
        Decision,
        /// A dialogue has stopped on a failure, is blocked or has diverged.
        Stopped,
        /// Mail: something may not go ahead until a person allows it.
        Gate,
        /// Mail: a question or a handoff has no answer.
        Question,
        /// A mesh channel asks the user.
        MeshQuestion,
        /// A mesh channel has written, and no other has approved the result.
        UnreviewedWork,
        /// A mesh's plan has a channel's approval, and needs a person's too.
        Plan,
    }
);

answer!(
    /// One thing that waits for a person.
    Pending {
        /// What `command` knows it by: a dialogue's name, a message's id or a number in the mesh's log.
        id: String,
        /// What it is.
        kind: PendingKind,
        /// One line. It may quote text from an agent.
        summary: String,
        /// All that there is to judge, where `summary` is only its start.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        detail: Option<String>,
        /// What an answer may choose from; empty if it is free, or there is nothing to choose.
        choices: Vec<String>,
        /// The command that deals with it.
        command: String,
    }
);

answer!(
    /// All that waits for a person.
    PendingList {
        /// Dialogues first, then mail, then the mesh.
        pending: Vec<Pending>,
    }
);
