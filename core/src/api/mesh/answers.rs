//! What the mesh answers.

use std::collections::BTreeMap;

use super::Sandbox;
use crate::Refusal;
use crate::api::{TurnEvidence, Usage};

answer!(
    /// The outcome of a relayed command.
    Relayed {
        /// False if every request of an `invoke` failed. A rejection is no failure.
        ok: bool,
        /// The blocks that the command prints for a calling agent.
        text: String,
        /// One for each turn that was asked for, in order.
        results: Vec<ChannelResult>,
        /// What was ignored, repaired or made on the way.
        warnings: Vec<String>,
    }
);

answer!(
    /// What one channel made of one command.
    #[derive(Default)]
    ChannelResult {
        /// The channel.
        channel: String,
        /// The command.
        command: String,
        /// Its reply, less any question for the user.
        reply: Option<String>,
        /// A review's verdict.
        approved: Option<bool>,
        /// The approval that a plan was given, or was executed under.
        approval_id: Option<String>,
        /// Its question for the user, and what became of that.
        escalation: Option<Escalation>,
        /// What the runner recorded of the turn that gave the reply.
        evidence: Option<TurnEvidence>,
        /// Why there is no reply.
        error: Option<Refusal>,
    }
);

answer!(
    /// A channel's question for the user.
    #[derive(Default)]
    Escalation {
        /// Its entry in the log.
        number: u64,
        /// Who asks.
        channel: String,
        /// Whether the channel says that it cannot go on.
        blocking: bool,
        /// The question.
        question: String,
        /// Why it needs the user.
        reason: String,
        /// What can be done meanwhile.
        can_continue_without_answer: Option<String>,
        /// Whether the governor let it through. Null if there is none, or it failed; the question is then open too.
        escalated: Option<bool>,
        /// The governor's reply.
        governor_review: Option<String>,
        /// Why the governor gave none.
        governor_error: Option<String>,
    }
);

answer!(
    /// Where a workspace stands.
    MeshStatus {
        /// The workspace.
        root: String,
        /// The folder of its log, its grants and its locks.
        state: String,
        /// In the config file's order.
        channels: Vec<ChannelStatus>,
        /// The plans that may be executed, oldest first.
        approvals: Vec<PlanApproval>,
        /// The work that no other channel has approved.
        unreviewed: Vec<UnreviewedWork>,
        /// Whether a plan needs a person's approval too.
        needs_person: bool,
        /// The questions that wait for the user.
        escalations: Vec<Escalation>,
        /// What is ignored in the config file.
        warnings: Vec<String>,
    }
);

answer!(
    /// One channel.
    ChannelStatus {
        /// Its name.
        name: String,
        /// Its agent CLI.
        runner: String,
        /// Its model, if it names one.
        model: Option<String>,
        /// Its session.
        session_id: Option<String>,
        /// What the config file says.
        can_mutate: bool,
        /// The widest sandbox that it may get, whatever the config file says.
        ceiling: Sandbox,
        /// Whether it needs an approval to execute.
        gated: bool,
        /// The command of its running turn.
        running: Option<String>,
        /// How many turns it has had, failed ones too.
        turns: u64,
        /// What they used.
        usage: Usage,
    }
);

answer!(
    /// A plan's standing approval.
    PlanApproval {
        /// What an execute command may give in the plan's place.
        approval_id: String,
        /// Who approved.
        channel: String,
        /// When, in UTC.
        at: String,
        /// The plan.
        plan: String,
    }
);

answer!(
    /// An execution, or else a change to the tree since its approval.
    UnreviewedWork {
        /// The execution's entry in the log, or the approval's.
        number: u64,
        /// Who executed; null for a change that no execution made.
        channel: Option<String>,
        /// When, in UTC.
        at: String,
        /// The start of the plan, or what is wrong.
        summary: String,
    }
);

answer!(
    /// A page of the log.
    MeshLog {
        /// Oldest first.
        entries: Vec<MeshEntry>,
    }
);

answer!(
    /// Something that happened in a workspace.
    #[derive(Default)]
    #[serde(default)]
    MeshEntry {
        /// Greater than every earlier one.
        number: u64,
        /// When, in UTC.
        at: String,
        /// What it is.
        kind: MeshEntryKind,
        /// Whom it concerns.
        channel: String,
        /// The command that caused it.
        #[serde(skip_serializing_if = "Option::is_none")]
        command: Option<String>,
        /// A reply, a plan, a question, an answer, a permission or a cause.
        #[serde(skip_serializing_if = "Option::is_none")]
        text: Option<String>,
        /// A turn's sandbox, or a grant's ceiling.
        #[serde(skip_serializing_if = "Option::is_none")]
        sandbox: Option<Sandbox>,
        /// For a grant or an execution, whether the channel needs an approval.
        #[serde(skip_serializing_if = "Option::is_none")]
        gated: Option<bool>,
        /// A verdict. For a ruling, whether the question goes to the user.
        #[serde(skip_serializing_if = "Option::is_none")]
        approved: Option<bool>,
        /// The approval that was given or used.
        #[serde(skip_serializing_if = "Option::is_none")]
        approval_id: Option<String>,
        /// The SHA-256 of the plan, or of the tree.
        #[serde(skip_serializing_if = "Option::is_none")]
        sha256: Option<String>,
        /// The SHA-256 of each file that the plan refers to.
        #[serde(skip_serializing_if = "Option::is_none")]
        references: Option<BTreeMap<String, String>>,
        /// For an execution, that of the notes in `.mad-agent-mesh/refs` before it.
        #[serde(skip_serializing_if = "Option::is_none")]
        notes_sha256: Option<String>,
        /// The entry that this settles. For a verdict, the last one before its review.
        #[serde(skip_serializing_if = "Option::is_none")]
        about: Option<u64>,
        /// The session.
        #[serde(skip_serializing_if = "Option::is_none")]
        session_id: Option<String>,
        /// The question.
        #[serde(skip_serializing_if = "Option::is_none")]
        escalation: Option<Escalation>,
        /// What the runner recorded of this turn alone.
        #[serde(skip_serializing_if = "Option::is_none")]
        evidence: Option<TurnEvidence>,
        /// What a failed turn used.
        #[serde(skip_serializing_if = "Option::is_none")]
        usage: Option<Usage>,
    }
);

choices!(
    /// What a log entry is.
    #[derive(Default)]
    MeshEntryKind {
        /// A runner replied, and its evidence passed.
        #[default]
        Turn,
        /// A runner failed, was stopped or was killed.
        Failure,
        /// A plan was approved or rejected.
        PlanVerdict,
        /// A state of the tree was approved or rejected.
        WorkVerdict,
        /// A channel was let write.
        Execution,
        /// It can write no more.
        ExecutionEnd,
        /// An execution was refused.
        Refusal,
        /// A channel's ceiling or gate was set.
        Grant,
        /// A channel's settings were changed.
        Configure,
        /// A channel got a session.
        Session,
        /// A channel asked the user something.
        Escalation,
        /// The governor ruled on that, or failed to.
        Ruling,
        /// The user answered it.
        Answer,
        /// A turn was told to stop.
        Interrupt,
        /// The config file or the notes beside it changed during an execution.
        Tampering,
        /// A person approved or rejected a plan.
        PlanDecision,
    }
);

answer!(
    /// A skill that was written.
    InstalledSkill {
        /// Its folder.
        directory: String,
        /// Its files, from there.
        files: Vec<String>,
    }
);
