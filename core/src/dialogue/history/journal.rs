//! This machine's notes on work that is not committed yet.
//!
//! Every step that a crash could interrupt is written here first, so that the next command
//! can finish it or undo it. The journal is never evidence: a kept turn is checked again
//! before it is committed.

use serde::{Deserialize, Serialize};

use super::place::Place;
use crate::api::{Absence, FailedAttempt};
use crate::base::digest;
use crate::base::json::Lookup;
use crate::base::refusal::{Code, Result};
use crate::dialogue::rules::ledger::{Entry, Ledger};
use crate::dialogue::rules::state::TurnRecord;
use crate::world::{World, WriteMode};

const FILE: &str = "journal.json";
const FORMAT: u64 = 1;
/// The code of an attempt until it ends, and for good if its runner dies.
pub const INTERRUPTED: &str = "interrupted";

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Journal {
    format: u64,
    /// Which dialogue these notes are on; a name or a folder can be used again.
    dialogue: String,
    /// The nonce of the claim that a runner of ours took.
    pub claim: Option<String>,
    /// Attempts under way, and failed ones that no commit records yet.
    pub attempts: Vec<Attempt>,
    pub kept: Vec<Kept>,
    pub publishing: Option<Publishing>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    pub record: FailedAttempt,
    pub running: bool,
    /// Whether a worker of it may be alive.
    pub unclean: bool,
    /// Its reply, if that could not be read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unread: Option<UnreadText>,
}

/// Neither holds a credential.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct UnreadText {
    pub text: String,
    pub problem: String,
}

/// Where this machine keeps an attempt's unread reply, for a person to open.
pub fn unread_path(place: &Place, attempt: &FailedAttempt) -> String {
    place.local(&format!("unread/{}-{}-{}.md", attempt.round_id, attempt.actor_id, attempt.id))
}

/// A turn or an absence that waits for its commit.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kept {
    Turn(Box<KeptTurn>),
    Absent(Absence),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct KeptTurn {
    pub record: TurnRecord,
    pub text: Bytes,
    pub evidence: Bytes,
    /// The digest of what it answers. See [`basis`].
    pub basis: String,
    /// What it took, which counts as a failure if the turn is thrown away.
    pub attempt: Option<FailedAttempt>,
    /// Whether the credential scan stopped it.
    pub held: bool,
    /// The names of models that the owner has to accept before it is committed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unaccepted_models: Vec<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Bytes {
    Text(String),
    Hex(String),
}

/// A ref update that may or may not have happened.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Publishing {
    /// Marks Git's index lock as ours.
    pub nonce: String,
    pub files: Vec<String>,
    /// The update happened if this is the digest of the committed `state.json`.
    pub state_sha256: String,
    /// The nonce of the claim that it uses up.
    pub claim: Option<String>,
    pub intent: Intent,
}

/// Lets a repeated command see that its first run got as far as the commit.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Intent {
    /// With the digest of the definition as it was written.
    Init(String),
    /// With their round ids.
    Entries(Vec<String>),
    Ruling,
    Decision,
    Countersignature,
    FurtherDecision,
}

impl Bytes {
    pub fn new(bytes: Vec<u8>) -> Self {
        String::from_utf8(bytes).map_or_else(|error| Self::Hex(digest::hex(error.as_bytes())), Self::Text)
    }

    pub fn to_vec(&self) -> Vec<u8> {
        match self {
            Self::Text(text) => text.as_bytes().into(),
            Self::Hex(hex) => digest::from_hex(hex).unwrap_or_default(),
        }
    }
}

impl KeptTurn {
    fn is_ready(&self) -> bool {
        !self.held && self.unaccepted_models.is_empty()
    }
}

impl Kept {
    pub fn round_id(&self) -> &str {
        match self {
            Self::Turn(turn) => &turn.record.round_id,
            Self::Absent(absence) => &absence.round_id,
        }
    }

    pub fn turn(&self) -> Option<&KeptTurn> {
        if let Self::Turn(turn) = self { Some(turn) } else { None }
    }
}

/// The digest of the turns before the ones that are due.
pub fn basis(ledger: &Ledger) -> String {
    let earlier = ledger.entries.iter().take(ledger.definition.group(ledger.entries.len()).start);
    let digests: Vec<_> = earlier.filter_map(Entry::taken).map(|taken| taken.record.artifact_sha256.as_str()).collect();
    digest::sha256(digests.concat())
}

impl Journal {
    pub fn load(world: &dyn World, place: &Place) -> Result<Self> {
        let path = place.local(FILE);
        let Some(bytes) = world.read_if_present(&path, u32::MAX.into())? else { return Ok(Self::default()) };
        let damaged = |error| {
            let refusal = Code::InvalidState.refuse(format!("the journal {path} is damaged: {error}"));
            refusal.hint("Deleting it loses only attempts that are not committed.")
        };
        let value: serde_json::Value = serde_json::from_slice(&bytes).map_err(damaged)?;
        if value.count_at("/format").is_some_and(|format| format != FORMAT) {
            return Err(Code::UnknownFormat
                .refuse(format!("{path} is from a newer onrecord"))
                .hint("Upgrade onrecord."));
        }
        serde_json::from_value(value).map_err(damaged)
    }

    pub fn save(&mut self, world: &dyn World, place: &Place) -> Result<()> {
        if self.claim.is_none() && self.attempts.is_empty() && self.kept.is_empty() && self.publishing.is_none() {
            return world.delete(&place.local(FILE));
        }
        self.format = FORMAT;
        world.put(&place.local(FILE), &serde_json::to_vec(self).unwrap_or_default(), WriteMode::Durable)
    }

    /// Drops what the ledger has overtaken.
    pub fn catch_up(&mut self, ledger: &Ledger) {
        let dialogue = format!("{} {}", ledger.digest, ledger.state.created_at);
        if self.dialogue != dialogue {
            *self = Self { dialogue, ..Self::default() };
        }
        let basis = basis(ledger);
        let to_come = ledger.definition.schedule.get(ledger.entries.len()..).unwrap_or_default();
        let is_committed =
            |turn: &KeptTurn| ledger.taken().any(|taken| taken.record.evidence_sha256 == turn.record.evidence_sha256);
        for kept in std::mem::take(&mut self.kept) {
            let is_to_come = to_come.iter().any(|slot| slot.round_id == kept.round_id());
            match kept.turn() {
                turn if is_to_come && turn.is_none_or(|turn| turn.basis == basis) => self.kept.push(kept),
                Some(turn) if !is_committed(turn) => self.write_off(turn, Code::WrongPhase),
                _ => {}
            }
        }
        self.attempts.retain(|attempt| !ledger.failed_attempts.iter().any(|recorded| recorded.id == attempt.record.id));
    }

    /// Whether a runner was at work when this was written.
    pub fn shows_a_run(&self) -> bool {
        self.claim.is_some() || self.publishing.is_some() || self.attempts.iter().any(|attempt| attempt.running)
    }

    /// What is ready to be committed for a round.
    pub fn ready(&self, round_id: &str) -> Option<&Kept> {
        self.kept.iter().find(|kept| kept.round_id() == round_id && kept.turn().is_none_or(KeptTurn::is_ready))
    }

    pub fn keep(&mut self, kept: Kept) {
        self.discard_held(kept.round_id());
        self.kept.push(kept);
    }

    /// Puts a fuller form of a kept turn in its place.
    pub fn amend(&mut self, turn: KeptTurn) {
        self.kept.retain(|kept| kept.round_id() != turn.record.round_id);
        self.kept.push(Kept::Turn(Box::new(turn)));
    }

    /// Throws away a turn that was held back, since another is taking its place.
    pub fn discard_held(&mut self, round_id: &str) {
        let held = self.kept.iter().filter(|kept| kept.round_id() == round_id).find_map(Kept::turn);
        let is_doubtful = held.is_some_and(|turn| !turn.unaccepted_models.is_empty());
        self.discard(round_id, if is_doubtful { Code::ModelMismatch } else { Code::SecretFound });
    }

    /// Throws away what is kept for a round. What it cost still counts.
    pub fn discard(&mut self, round_id: &str, why: Code) {
        let found = self.kept.iter().position(|kept| kept.round_id() == round_id).map(|index| self.kept.remove(index));
        if let Some(Kept::Turn(turn)) = found {
            self.write_off(&turn, why);
        }
    }

    fn write_off(&mut self, turn: &KeptTurn, why: Code) {
        if let Some(attempt) = &turn.attempt {
            let record = FailedAttempt { code: why.name().into(), ..attempt.clone() };
            self.attempts.push(Attempt { record, running: false, unclean: false, unread: None });
        }
    }

    pub fn attempt(&mut self, id: &str) -> Option<&mut Attempt> {
        self.attempts.iter_mut().find(|attempt| attempt.record.id == id)
    }

    pub fn failures(&self) -> Vec<FailedAttempt> {
        self.attempts.iter().map(|attempt| attempt.record.clone()).collect()
    }

    /// Every launch that no commit accounts for yet.
    pub fn launches(&self) -> impl Iterator<Item = FailedAttempt> {
        self.failures().into_iter().chain(self.kept.iter().filter_map(|kept| kept.turn()?.attempt.clone()))
    }
}
