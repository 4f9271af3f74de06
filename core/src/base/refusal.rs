//! Refusals: why an operation did not happen, as data.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use crate::world::{Effect, Fault, FaultKind, choice};

pub type Result<T, E = Refusal> = std::result::Result<T, E>;

choice!(
    /// The broad cause of a refusal, which decides a command's exit code.
    #[derive(Serialize, Deserialize)]
    #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
    #[serde(rename_all = "kebab-case")]
    RefusalKind {
        /// A rule forbids it, or the record is invalid.
        Refused = "refused",
        /// The request is malformed.
        Usage = "usage",
        /// An agent runtime failed. This is never a verdict.
        Runtime = "runtime",
        /// The caller asked to stop.
        Cancelled = "cancelled",
    }
);

/// Why an operation did not happen, or what is wrong with a record.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(
    feature = "wasmtime",
    derive(wasmtime::component::ComponentType, wasmtime::component::Lift, wasmtime::component::Lower),
    component(record)
)]
pub struct Refusal {
    /// The broad cause.
    pub kind: RefusalKind,
    /// A stable name for the rule or failure.
    pub code: String,
    /// What happened, for a person. It may quote text from an agent.
    pub message: String,
    /// What to do next.
    pub hint: Option<String>,
    /// The field at fault.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    /// What the field should have been.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected: Option<String>,
    /// What it was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed: Option<String>,
}

impl Refusal {
    /// Whether this refusal has that code.
    pub fn is(&self, code: Code) -> bool {
        self.code == code.name()
    }

    /// Says what to do next.
    #[must_use]
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// Adds a line to what to do next.
    pub(crate) fn and_hint(self, hint: impl Display) -> Self {
        let hint = self.hint.as_ref().map_or_else(|| hint.to_string(), |earlier| format!("{earlier}\n{hint}"));
        self.hint(hint)
    }

    pub(crate) fn values(self, field: &str, expected: impl Display, observed: impl Display) -> Self {
        let expected = Some(expected.to_string());
        let observed = Some(observed.to_string());
        Self { field: Some(field.into()), expected, observed, ..self }
    }

    /// Says where it happened.
    pub(crate) fn within(self, place: impl Display) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }
}

impl Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Refusal {}

macro_rules! codes {
    ($($case:ident = $name:literal, $kind:ident, $meaning:literal;)*) => {
        /// Every reason for a refusal.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Code { $(#[doc = $meaning] $case),* }

        impl Code {
            /// Each code's name, kind and meaning.
            pub const ALL: &[(&str, RefusalKind, &str)] = &[$(($name, RefusalKind::$kind, $meaning)),*];

            /// The name that [`Refusal::code`] carries.
            pub fn name(self) -> &'static str {
                match self { $(Self::$case => $name),* }
            }

            fn kind(self) -> RefusalKind {
                match self { $(Self::$case => RefusalKind::$kind),* }
            }
        }
    };
}

codes! {
    BadRequest = "bad-request", Usage, "The arguments are malformed or contradict each other.";
    Cancelled = "cancelled", Cancelled, "The caller asked to stop.";
    Io = "io", Refused, "A file or Git operation failed.";
    Unsupported = "unsupported", Refused, "The host does not offer an effect that this needs.";
    Internal = "internal", Refused, "The component trapped, or gave an answer that the host cannot read.";
    TooLarge = "too-large", Refused, "An input is over its size limit.";
    FileNotFound = "file-not-found", Refused, "A file named in the request does not exist.";
    NoRepository = "no-repository", Refused, "There is no Git repository or working tree here.";
    CannotCommit = "cannot-commit", Refused, "Git has no identity, cannot sign, or is in the middle of a merge.";
    UnknownRevision = "unknown-revision", Refused, "A revision is not in this repository.";
    ProgramNotFound = "program-not-found", Refused, "A seat's program is not installed.";
    NoConfinement = "no-confinement", Refused, "A seat or a reviewer's test would have to run unconfined, so it does not run.";
    InvalidDefinition = "invalid-definition", Refused, "The definition breaks a rule.";
    InvalidSettings = "invalid-settings", Refused, "A seat's settings or the project's defaults break a rule.";
    InvalidSubject = "invalid-subject", Refused, "There is nothing to review, or it lies outside the repository.";
    InvalidName = "invalid-name", Refused, "A dialogue's name cannot be a branch name.";
    UnknownFormat = "unknown-format", Refused, "The record needs a newer onrecord.";
    AlreadyExists = "already-exists", Refused, "The name, folder or file is in use.";
    DialogueNotFound = "dialogue-not-found", Refused, "No dialogue has that name or folder.";
    Busy = "busy", Refused, "Another run holds the dialogue, or another program holds Git's index.";
    Blocked = "blocked", Refused, "The dialogue is blocked until a person looks at it.";
    NoClaim = "no-claim", Refused, "The actor does not hold the claim, or the revision is stale.";
    InsideTurn = "inside-turn", Refused, "An agent's turn tried to launch or decide.";
    WrongActor = "wrong-actor", Refused, "It is not this actor's turn.";
    WrongReason = "wrong-reason", Refused, "A substitution reason is missing, needless or not in the definition.";
    WrongPhase = "wrong-phase", Refused, "The schedule is used up, not finished yet, or already decided.";
    AbsenceForbidden = "absence-forbidden", Refused, "The definition allows no absences.";
    LimitReached = "limit-reached", Refused, "The frozen limit on tokens, cost or time is used up.";
    MissingCapability = "missing-capability", Refused, "A seat's program lacks a required capability.";
    ModelMismatch = "model-mismatch", Refused, "Another model or provider answered.";
    WeakEvidence = "weak-evidence", Refused, "The served model is required and the records do not show it.";
    SameModel = "same-model", Refused, "Distinct models are required and two seats had one.";
    InvalidEvidence = "invalid-evidence", Refused, "The runtime's records do not back the turn.";
    SessionReused = "session-reused", Refused, "An earlier turn has the same session id.";
    MalformedTurn = "malformed-turn", Refused, "The turn is empty, or lacks its verdict or final status.";
    WordLimit = "word-limit", Refused, "The turn is over its word limit.";
    SecretFound = "secret-found", Refused, "Something that looks like a credential would have been committed.";
    InvalidDecision = "invalid-decision", Refused, "The decision is missing, ambiguous or not one of those allowed.";
    OwnerUnproven = "owner-unproven", Refused, "The definition's owner proof command refused the decision.";
    InvalidAnchor = "invalid-anchor", Refused, "A continuation does not match the dialogue that it continues.";
    InvalidState = "invalid-state", Refused, "`state.json` contradicts the definition, the files or the history.";
    DigestMismatch = "digest-mismatch", Refused, "A file of the record is missing or differs from its digest.";
    InvalidHistory = "invalid-history", Refused, "A commit changes the record in a way that the protocol forbids.";
    Diverged = "diverged", Refused, "Two of a dialogue's branches have gone different ways, or a checked-out one is behind.";
    ShallowHistory = "shallow-history", Refused, "The clone lacks the record's earlier commits.";
    BadSignature = "bad-signature", Refused, "A signature on a commit or on the decision does not verify, or is for other content.";
    Unsigned = "unsigned", Refused, "A signed decision is required, and there is none.";
    UntrustedSigner = "untrusted-signer", Refused, "The decision is signed by a key that is not allowed.";
    CannotSign = "cannot-sign", Refused, "`ssh-keygen` could not sign with that key.";
    InvalidSigners = "invalid-signers", Refused, "An allowed-signers file or an owner's key cannot be read.";
    SubjectChanged = "subject-changed", Refused, "The working tree no longer holds a file that was reviewed.";
    InvalidRecordFile = "invalid-record-file", Refused, "The file is not an exported record.";
    Uncommitted = "uncommitted", Refused, "The dialogue's folder differs from what is committed.";
    CallerSupplied = "caller-supplied", Refused, "A turn was handed in, and not launched by the runner.";
    Invalid = "invalid", Refused, "Mail: the input breaks one of the protocol's rules.";
    Forbidden = "forbidden", Refused, "Mail: the principal lacks the right.";
    NotFound = "not-found", Refused, "Mail: it is absent, or hidden from the principal.";
    Conflict = "conflict", Refused, "Mail: the question has its answer already, or the store's state rules it out.";
    Limited = "limited", Refused, "Mail: agents have sent too many messages in the thread this hour.";
    Unavailable = "unavailable", Refused, "Mail: the store stayed locked, or a hook that a send depends on failed.";
    InvalidKit = "invalid-kit", Refused, "A conformance run cannot finish: a vector file or the adapter's hello is malformed.";
    InvalidProtocol = "invalid-protocol", Refused, "Guard: the protocol's file cannot be loaded.";
    UnsoundProtocol = "unsound-protocol", Refused, "Guard: the protocol does not pass its check.";
    ProtocolChanged = "protocol-changed", Refused, "Guard: the system was begun under a different protocol.";
    OutOfProtocol = "out-of-protocol", Refused, "Guard: mail to a bound channel breaks its protocol.";
    InvalidInput = "invalid-input", Refused, "A SARIF file, or a mesh command's input or a reference in it, breaks a rule.";
    NoWorkspace = "no-workspace", Refused, "Mesh: no workspace was found or named.";
    InvalidConfig = "invalid-config", Refused, "Mesh: `mams_channels.json` is damaged.";
    NotApproved = "not-approved", Refused, "No approval that counts stands for exactly this change, or for a mesh's plan.";
    OverCeiling = "over-ceiling", Refused, "Mesh: the channel may not have that sandbox.";
    SessionLost = "session-lost", Refused, "Mesh: the runner did not resume the channel's session.";
    Interrupted = "interrupted", Refused, "Mesh: another call stopped the turn.";
    RuntimeFailed = "runtime-failed", Runtime, "The agent CLI failed: an outage, a quota, a login or a cut reply.";
    RuntimeTimeout = "runtime-timeout", Runtime, "The agent CLI passed its deadline.";
    RuntimeIncompatible = "runtime-incompatible", Runtime, "The agent CLI rejects a flag that onrecord needs.";
    RuntimeBusy = "runtime-busy", Runtime, "The agent CLI's database stayed locked.";
    WorkerAlive = "worker-alive", Runtime, "A worker could not be proven dead.";
}

impl Code {
    /// A refusal with this code.
    pub fn refuse(self, message: impl Into<String>) -> Refusal {
        let kind = self.kind();
        let code = self.name().into();
        let message = message.into();
        Refusal { kind, code, message, hint: None, field: None, expected: None, observed: None }
    }

    /// A refusal that names the input at fault.
    pub(crate) fn on(self, field: impl Display, message: impl Into<String>) -> Refusal {
        Refusal { field: Some(field.to_string()), ..self.refuse(message) }
    }

    /// Refuses unless a field has the expected value.
    pub(crate) fn require<T: PartialEq + fmt::Debug + ?Sized>(
        self,
        field: &str,
        expected: &T,
        observed: &T,
    ) -> Result<()> {
        if expected == observed {
            return Ok(());
        }
        let expected = format!("{expected:?}");
        let observed = format!("{observed:?}");
        let refusal = self.refuse(format!("{field} is {observed}, expected {expected}"));
        Err(refusal.values(field, expected.trim_matches('"'), observed.trim_matches('"')))
    }
}

/// Turns an effect's fault into a refusal that says what was being done.
pub trait Doing<T> {
    fn doing(self, action: impl Display) -> Result<T>;
}

impl<T> Doing<T> for Effect<T> {
    fn doing(self, action: impl Display) -> Result<T> {
        self.map_err(|fault| fault.doing(action))
    }
}

impl Fault {
    pub(crate) fn doing(self, action: impl Display) -> Refusal {
        let code = match self.kind {
            FaultKind::Unsupported => Code::Unsupported,
            FaultKind::TooLarge => Code::TooLarge,
            _ => Code::Io,
        };
        let refusal = code.refuse(format!("cannot {action}: {}", self.message));
        let is_read_only =
            ["ead-only file system", "readonly database"].iter().any(|words| self.message.contains(words))
                || (self.message.contains("unable to open database") && refusal.message.contains(".git/"));
        if !is_read_only {
            return refusal;
        }
        refusal.hint(
            "In an agent's sandbox, such as Codex's, .git is read-only. Run this outside it, \
             or use the MCP server, which runs outside: onrecord mcp --help",
        )
    }
}
