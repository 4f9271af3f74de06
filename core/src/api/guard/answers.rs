//! What the guard answers.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::MoveAction;
use crate::api::{TurnEvidence, Usage};

answer!(
    /// The check of a file.
    ProtocolCheck {
        /// Whether every protocol is proven safe and live, and has no other flaw.
        ok: bool,
        /// In the file's order.
        protocols: Vec<ProtocolReport>,
    }
);

answer!(
    /// The check of one protocol.
    ProtocolReport {
        /// Its name.
        name: String,
        /// How it is written.
        form: ProtocolForm,
        /// Its roles.
        roles: Vec<String>,
        /// How many messages it has, references expanded.
        messages: usize,
        /// Whether no run gives one thing two values or outcomes. Null if the budget ran out.
        safe: Option<bool>,
        /// Whether every run ends, and ends complete. Null if the budget ran out.
        live: Option<bool>,
        /// What is wrong with it.
        flaws: Vec<Flaw>,
        /// What is allowed, and probably not meant.
        warnings: Vec<String>,
        /// How many states the search visited.
        states: u64,
        /// Its diagram, if that was asked for.
        mermaid: Option<String>,
    }
);

choices!(
    /// How a protocol is written.
    ProtocolForm {
        /// By who knows which information.
        Bspl,
        /// By states and transitions.
        StateMachine,
    }
);

answer!(
    /// Something that is wrong with a protocol.
    Flaw {
        /// Which kind.
        kind: FlawKind,
        /// The parameters or states at fault.
        subjects: Vec<String>,
        /// What is wrong, for a person.
        message: String,
        /// A run that shows it.
        counterexample: Vec<RunStep>,
    }
);

choices!(
    /// A kind of flaw.
    FlawKind {
        /// Two roles can bind one parameter.
        Clash,
        /// A run can end with a public `out` parameter unbound.
        Incomplete,
        /// One message has two transitions from one state.
        Ambiguous,
        /// No run reaches a state.
        Unreachable,
        /// A run can be stuck in a state that is not final.
        DeadEnd,
        /// A run can go round for ever.
        UnboundedLoop,
    }
);

answer!(
    /// One step of a counterexample.
    RunStep {
        /// Who acts.
        role: String,
        /// `send` or `receive`; in a state machine, `exchange`.
        action: MoveAction,
        /// The message.
        message: String,
        /// The state that it leads to.
        state: Option<String>,
    }
);

answer!(
    /// What the guard made of some messages.
    Judgements {
        /// Whether none was blocked.
        ok: bool,
        /// The name that their histories are kept under.
        system: String,
        /// One for each, in order.
        judgements: Vec<Judgement>,
    }
);

answer!(
    /// What the guard made of one message.
    Judgement {
        /// Whether it may go.
        outcome: Passage,
        /// Who sent or received it.
        role: String,
        /// Its name.
        message: String,
        /// Its enactment.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        enactment: Option<String>,
        /// The roles that it goes to, if it was accepted.
        to: Vec<String>,
        /// Whether its enactment is complete.
        complete: bool,
        /// What any role may now send under its keys. After a block, also what opens a new enactment.
        enabled: Vec<EnabledMessage>,
        /// Why it was blocked.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        reason: Option<BlockReason>,
        /// The parameter at fault.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        parameter: Option<String>,
        /// What to tell the model that sent it. It holds nothing that its role has not seen.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        correction: Option<String>,
    }
);

choices!(
    /// Whether a message may go.
    Passage {
        /// It may, and is now part of the history.
        Accepted,
        /// It has gone before, so nothing changed. Do not pass it on.
        Repeat,
        /// It may not.
        Blocked,
    }
);

choices!(
    /// Why a message was blocked.
    BlockReason {
        /// It cannot be read as a message.
        Malformed,
        /// The protocol has no such role.
        UnknownRole,
        /// The protocol has no such message.
        UnknownMessage,
        /// That role does not send it, or does not receive it.
        WrongRole,
        /// A parameter is left out, or is null.
        MissingParameter,
        /// The payload has a parameter that the message has not.
        ExtraParameter,
        /// A value does not fit its schema.
        InvalidValue,
        /// The sender does not know an `in` parameter yet.
        NotKnown,
        /// The sender knows another value for an `in` parameter.
        WrongValue,
        /// The sender knows an `out` parameter already.
        AlreadyBound,
        /// An `out` key's value is in use.
        KeyInUse,
        /// The sender knows a `nil` parameter.
        RuledOut,
        /// Another message has given a parameter, or this id, another value.
        Conflict,
        /// The enactment's state has no such transition.
        OutOfTurn,
        /// The transition has been taken as often as its bound allows.
        TooOften,
        /// The enactment is in a final state.
        Finished,
        /// Another message of its batch was blocked.
        Batch,
    }
);

answer!(
    /// A message that may be sent.
    EnabledMessage {
        /// Who may send it.
        role: String,
        /// Its name.
        message: String,
        /// Its enactment; absent if it opens one.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        enactment: Option<String>,
        /// The values that its payload must repeat.
        known: Map<String, Value>,
        /// The parameters that its sender fills in.
        blanks: Vec<String>,
        /// For a state machine, the JSON Schema of its payload.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        schema: Option<Value>,
    }
);

answer!(
    /// Where systems stand.
    GuardStatus {
        /// By name.
        systems: Vec<GuardedSystem>,
    }
);

answer!(
    /// A protocol in use, with histories of its own.
    GuardedSystem {
        /// Its name.
        name: String,
        /// Its protocol's name.
        protocol: String,
        /// If it is a mail channel, the address that plays each role.
        roles: BTreeMap<String, String>,
        /// How many of its enactments are complete.
        complete: u64,
        /// How many are not.
        incomplete: u64,
        /// The latest 100 in which something may be sent and the latest 100 dead ends, or the one that was asked for.
        enactments: Vec<Enactment>,
        /// The public `in` parameters, which a move with the action `supply` has to give first.
        inputs: Vec<String>,
        /// The messages that open a new one.
        opening: Vec<EnabledMessage>,
    }
);

answer!(
    /// One pass through a protocol.
    Enactment {
        /// The value of the key that all its messages share; empty if the protocol has no such key.
        id: String,
        /// Whether it is complete.
        complete: bool,
        /// Whether it is not, and nobody can send anything more in it.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        dead_end: bool,
        /// A state machine's state.
        state: Option<String>,
        /// What may be sent in it.
        enabled: Vec<EnabledMessage>,
    }
);

answer!(
    /// A page of the log.
    GuardLog {
        /// Oldest first.
        entries: Vec<GuardEntry>,
        /// The `after` for the next page.
        cursor: u64,
    }
);

answer!(
    /// Something that the guard saw.
    #[derive(Default)]
    #[serde(default)]
    GuardEntry {
        /// Greater than every earlier one.
        number: u64,
        /// When, in UTC.
        at: String,
        /// The system; for what is not a message, the run.
        system: String,
        /// What it is.
        kind: GuardEntryKind,
        /// A message's enactment.
        #[serde(skip_serializing_if = "Option::is_none")]
        enactment: Option<String>,
        /// A message's role, a call's agent, or the one role that an event is for.
        #[serde(skip_serializing_if = "Option::is_none")]
        role: Option<String>,
        /// A message's name.
        #[serde(skip_serializing_if = "Option::is_none")]
        message: Option<String>,
        /// Its values.
        #[serde(skip_serializing_if = "Option::is_none")]
        payload: Option<Map<String, Value>>,
        /// What happened to it, unless that is `exchange`.
        #[serde(skip_serializing_if = "Option::is_none")]
        action: Option<MoveAction>,
        /// Its sender's id for it.
        #[serde(skip_serializing_if = "Option::is_none")]
        id: Option<String>,
        /// The roles that it went to.
        #[serde(skip_serializing_if = "Option::is_none")]
        to: Option<Vec<String>>,
        /// The id of the mail that carried it.
        #[serde(skip_serializing_if = "Option::is_none")]
        mail: Option<String>,
        /// Why it was blocked.
        #[serde(skip_serializing_if = "Option::is_none")]
        reason: Option<BlockReason>,
        /// The cause of a block or a failure, an agent's reply or note, or an event's words.
        #[serde(skip_serializing_if = "Option::is_none")]
        text: Option<String>,
        /// For `wait`, the number of the last entry that the agent had been shown.
        #[serde(skip_serializing_if = "Option::is_none")]
        seen: Option<u64>,
        /// What a call's runtime recorded.
        #[serde(skip_serializing_if = "Option::is_none")]
        evidence: Option<TurnEvidence>,
        /// What a failed call used.
        #[serde(skip_serializing_if = "Option::is_none")]
        usage: Option<Usage>,
        /// How long a failed call ran.
        #[serde(skip_serializing_if = "Option::is_none")]
        duration_ms: Option<u64>,
    }
);

choices!(
    /// What a log entry is.
    #[derive(Default)]
    GuardEntryKind {
        /// A message that was accepted.
        #[default]
        Accepted,
        /// One that had gone before.
        Repeat,
        /// One that was blocked.
        Blocked,
        /// A run began, or its rules were changed.
        Plan,
        /// An agent CLI was started.
        Launch,
        /// It replied, and its evidence passed.
        Reply,
        /// It failed, or its evidence did not pass.
        Failure,
        /// An agent chose to send nothing for now.
        Wait,
        /// An agent kept a note for itself.
        Note,
        /// Something happened outside the run.
        Event,
    }
);

answer!(
    /// Where a run stands.
    EnactReport {
        /// Its name.
        name: String,
        /// Why it stopped.
        outcome: EnactOutcome,
        /// The same, for a person.
        detail: String,
        /// What to do next.
        hint: Option<String>,
        /// Who plays each `PROTOCOL/ROLE`.
        cast: BTreeMap<String, String>,
        /// Its protocols in use.
        systems: Vec<GuardedSystem>,
        /// Its messages, accepted and blocked.
        messages: Vec<GuardEntry>,
        /// How many calls it has made.
        calls: u64,
        /// What they used.
        usage: Usage,
    }
);

choices!(
    /// Why a run stopped.
    EnactOutcome {
        /// Every enactment is complete, and no agent has more to send.
        Complete,
        /// The next move is an outside agent's.
        Waiting,
        /// Something is unfinished, and every agent that could move has chosen not to.
        Stalled,
        /// An agent used up its corrections.
        Blocked,
        /// A budget is used up.
        Limit,
    }
);
