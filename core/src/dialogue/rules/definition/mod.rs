//! The frozen definition: who speaks, in what order, and under which rules.

mod checks;
pub mod coverage;
mod draft;
mod keys;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use self::coverage::{Part, Parts};
pub use self::draft::Draft;
use crate::agents::confine::Bounds;
use crate::agents::model::{self, Expectation};
use crate::agents::{self, Runtime, Settings};
use crate::api::{Duty, Limits, Report, StandingRuling, SubjectFile};
use crate::api::{NotShown, ReviewedChange, ReviewedFile};
pub use crate::base::fields::Flaw;
use crate::base::json::{self, Node, Strictness};
use crate::base::refusal::{Code, Refusal, Result};
use crate::base::{digest, text};
use crate::findings::state::Edition;
use crate::findings::tracking::{Follows, Tracking};

/// The version of everything that onrecord adds to MADP's ledger.
pub const FORMAT: u32 = 1;
/// The `review_rules` of a new dialogue.
pub const REVIEW_RULES: u32 = 3;

/// The `proof_rules` of a new review.
pub const PROOF_RULES: u32 = 2;

/// `definition.json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Definition {
    pub protocol_id: String,
    /// The author's own revision number.
    pub version: u64,
    /// The person who decides.
    pub owner: String,
    pub actors: Vec<Actor>,
    pub schedule: Vec<Slot>,
    pub final_round_id: String,
    #[serde(default)]
    pub source_sha: String,
    #[serde(default)]
    pub evidence_roots: Vec<String>,
    #[serde(default = "default_decisions")]
    pub owner_decisions: Vec<String>,
    /// If any, the last turn needs a `Status:` line with one of them.
    #[serde(default)]
    pub agent_final_statuses: Vec<String>,
    /// A command that must pass before a decision is recorded.
    #[serde(default)]
    pub owner_proof_argv: Vec<String>,
    #[serde(default = "default_evidence_versions")]
    pub evidence_versions: Vec<u64>,
    pub continuation: Option<Continuation>,

    /// Present exactly when the definition uses more than MADP has.
    pub onrecord: Option<Extension>,
    pub question: Option<String>,
    pub subject: Option<Subject>,
    pub carried: Option<Carried>,
    pub tracking: Option<Tracking>,
    /// Whether the later rounds are skipped when the first leaves nothing to discuss.
    #[serde(default)]
    pub stop_early: bool,
    /// What the seats are quoted of a change.
    pub coverage: Option<Parts>,
    /// Whether a check, and an answer to it, are added to the schedule for grave findings that only one seat holds.
    #[serde(default)]
    pub checks: bool,
    /// The dismissals that the base's `REVIEW.md` keeps for the subject's files.
    #[serde(default)]
    pub standing_rulings: Vec<StandingRuling>,
    /// The agent that asked for the review, if no person did.
    pub asked_by: Option<String>,
    /// Whether the author may answer findings on the record.
    #[serde(default)]
    pub answers: bool,
    /// Present if reviewers' tests are run, or are among the findings that it takes over.
    pub proofs: Option<Proofs>,
    /// The edition of the rules by which tests are read and judged. Without it they are the first.
    pub proof_rules: Option<u32>,
    pub continues: Option<Continues>,
    /// Decides the order in which a seat sees the others' blind answers.
    pub seed: Option<String>,
    #[serde(default)]
    pub allow_absences: bool,
    #[serde(default)]
    pub limits: Limits,
    #[serde(default)]
    pub require_served: bool,
    #[serde(default)]
    pub require_distinct_models: bool,
    #[serde(default)]
    pub word_count: WordCount,
    /// SSH public keys. If there are any, the decision must be signed by one.
    #[serde(default)]
    pub owner_keys: Vec<String>,
    /// The edition of the rules by which replies are read and findings stay open. Without it they are the first.
    pub review_rules: Option<u32>,
    /// Fingerprints of false alarms from the credential scan.
    #[serde(default)]
    pub allowed_secrets: Vec<String>,
}

pub fn default_decisions() -> Vec<String> {
    ["APPROVE", "REJECT", "NEED_MORE_EVIDENCE"].map(String::from).into()
}

fn default_evidence_versions() -> Vec<u64> {
    vec![1]
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Extension {
    pub format: u32,
    /// A reader refuses a feature that it does not know.
    pub features: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Actor {
    pub actor_id: String,
    pub role: String,
    pub transport: String,
    pub expected_provider: Option<String>,
    pub expected_model: Option<String>,
    #[serde(default)]
    pub settings: Map<String, Value>,
    #[serde(default)]
    pub required_capabilities: Vec<String>,
    #[serde(default)]
    pub model_aliases: Vec<String>,
    pub instructions: Option<String>,
}

pub const USUAL_PURPOSE: &str = "Give your view, and answer what the others have said.";

/// One turn of the schedule.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Slot {
    pub round_id: String,
    pub actor_id: String,
    pub purpose: String,
    pub artifact_kind: String,
    pub word_limit: Option<u64>,
    #[serde(default)]
    pub substitute_actor_ids: Vec<String>,
    #[serde(default)]
    pub substitution_reasons: Vec<String>,
    /// Consecutive turns with one label run at once, and none sees another.
    pub blind_group: Option<String>,
    /// Whether the turn must end with a verdict block.
    #[serde(default)]
    pub verdict: bool,
    pub duty: Option<Duty>,
    /// The number of the part that its prompt quotes.
    pub part: Option<usize>,
    /// The ids of the findings that a check or an answer is about. Such a turn is derived, and never stored.
    #[serde(skip)]
    pub findings: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Default)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum WordCount {
    #[default]
    Madp,
    Unicode,
}

/// What is reviewed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Default)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Subject {
    /// The commit that the seats' throwaway copy starts from.
    pub source_commit: Option<String>,
    /// Present for a change. `change.diff` holds it, and `tree/` its uncommitted files.
    pub base_commit: Option<String>,
    pub files: Vec<SubjectFile>,
    /// Files of `source_commit` that an uncommitted change deletes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub deleted: Vec<String>,
    /// The digest of each regular file as a change leaves it; null for one that it deletes.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub changed: BTreeMap<String, Option<String>>,
    /// This and all below belong to the feature `inventory`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub change: Option<ReviewedChange>,
    /// For a subject that is no change: each file's mode and object id, as Git would store it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub versions: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub not_shown: Vec<NotShown>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// What the author says of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// The project's rules for reviewers: each file's path, and the id of its content.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub rules: BTreeMap<String, String>,
    /// The fingerprints of the verdict blocks that stand in it, none of which can be a reviewer's own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub verdict_blocks: Vec<String>,
    /// The feature `working-tree`: the digest of each other file that differed from `source_commit`; null if it was gone.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub edits: BTreeMap<String, Option<String>>,
    /// The same feature: those of `files` that came from outside the repository, or were given as text.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outside: Vec<String>,
}

impl Subject {
    /// The features that it uses besides `subject`.
    pub fn features(&self) -> impl Iterator<Item = &'static str> + use<> {
        let lists = [
            self.versions.len(),
            self.not_shown.len(),
            self.warnings.len(),
            self.rules.len(),
            self.verdict_blocks.len(),
        ];
        let has_inventory = self.change.is_some() || self.message.is_some() || lists != [0; 5];
        let goes_beyond_commit = !self.edits.is_empty() || !self.outside.is_empty();
        has_inventory.then_some(keys::INVENTORY).into_iter().chain(goes_beyond_commit.then_some(keys::WORKING_TREE))
    }

    /// Each file of the change, with its part of `change.diff`.
    pub fn diffs<'a>(&'a self, mut whole: &'a [u8]) -> impl Iterator<Item = (&'a ReviewedFile, &'a [u8])> {
        let files = self.change.iter().flat_map(|change| &change.files);
        files.map(move |file| (file, whole.split_off(..file.diff_bytes as usize).unwrap_or_default()))
    }
}

/// How reviewers' tests are asked for and run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Proofs {
    /// Whether this review's seats are asked for any.
    pub asked: bool,
    /// What they are told of how the project's tests are run.
    pub hint: Option<String>,
    /// The shell command that runs the project's own tests.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test: Option<String>,
    #[serde(flatten)]
    pub bounds: Bounds,
}

/// What an earlier review of the same subject left open, in a record from before `tracking`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Carried {
    pub dialogue: String,
    pub definition_digest: String,
    pub findings: Vec<Report>,
}

/// MADP's anchor to an earlier dialogue, by absolute path and commit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Continuation {
    pub protocol_id: String,
    pub round_id: String,
    pub artifact_path: String,
    pub artifact_sha256: String,
    pub published_commit: String,
    pub original_dialogue_head: String,
    pub start_round: String,
}

/// An anchor to an earlier dialogue by content, which survives a move or a rebase.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Continues {
    /// `onrecord/NAME`, or a folder from the repository's root.
    pub dialogue: String,
    pub definition_digest: String,
    pub round_id: String,
    pub artifact_sha256: String,
}

/// A definition with the digest that identifies it.
#[derive(Clone)]
pub struct Frozen {
    pub definition: Definition,
    pub digest: String,
}

impl Frozen {
    pub fn read(bytes: &[u8]) -> Result<Self> {
        let unreadable = |cause: &dyn ToString| {
            Code::InvalidDefinition.refuse(format!("definition.json is not valid JSON: {}", cause.to_string()))
        };
        let text = str::from_utf8(bytes).map_err(|error| unreadable(&error))?;
        let mut node = json::parse(text, Strictness::Stored).map_err(|error| unreadable(&error))?;
        let digest = digest::sha256(node.canonical());
        checks::check_format(&node)?;
        let features =
            crate::base::fields::check_stored(&mut node, &keys::DEFINITION).map_err(|faults| invalid(&node, faults))?;
        let definition = typed(&node)?;
        let faults = checks::stored(&definition, &features);
        if faults.is_empty() { Ok(Self { definition, digest }) } else { Err(invalid(&node, faults)) }
    }
}

fn typed(node: &Node) -> Result<Definition> {
    serde_json::from_value(node.to_value())
        .map_err(|error| Code::InvalidDefinition.refuse(format!("invalid protocol definition: {error}")))
}

fn invalid(node: &Node, faults: Vec<Flaw>) -> Refusal {
    crate::base::fields::refusal(Code::InvalidDefinition, "invalid protocol definition", node, faults)
}

impl Definition {
    pub fn actor(&self, actor_id: &str) -> Result<&Actor> {
        self.actors.iter().find(|actor| actor.actor_id == actor_id).ok_or_else(|| {
            let known: Vec<_> = self.actors.iter().map(|actor| actor.actor_id.as_str()).collect();
            Code::WrongActor.refuse(format!("unknown actor '{actor_id}'; the actors are {}", known.join(", ")))
        })
    }

    pub fn slot(&self, index: usize) -> Result<&Slot> {
        self.schedule.get(index).ok_or_else(|| {
            Code::WrongPhase.refuse(format!("the schedule ends with {}; no turn may follow it", self.final_round_id))
        })
    }

    /// The scheduled seats, in the order of their first turns.
    pub fn seats(&self) -> Vec<&str> {
        let mut seen = BTreeSet::new();
        self.schedule.iter().map(|slot| slot.actor_id.as_str()).filter(|seat| seen.insert(*seat)).collect()
    }

    pub fn follows(&self) -> Option<&Follows> {
        self.tracking.as_ref()?.follows.as_ref()
    }

    pub fn part_of(&self, slot: &Slot) -> Option<&Part> {
        self.coverage.as_ref()?.part(slot.part?)
    }

    /// Whether its tests may be given as fenced blocks, and must be shown to run the changed code.
    pub fn has_proof_rules(&self) -> bool {
        self.proof_rules == Some(PROOF_RULES)
    }

    /// How many turns come before any seat has heard from another.
    pub fn first_round(&self) -> usize {
        let mut seen = BTreeSet::new();
        self.schedule.iter().take_while(|slot| seen.insert(&slot.actor_id) || slot.is_of_a_part()).count()
    }

    /// The turns that run together with this one: its blind group, or itself alone.
    pub fn group(&self, index: usize) -> Range<usize> {
        let Some(slot) = self.schedule.get(index) else { return index..index };
        let together = |other: &&Slot| slot.blind_group.is_some() && other.blind_group == slot.blind_group;
        let before = self.schedule.iter().take(index).rev().take_while(together).count();
        index - before..index + 1 + self.schedule.iter().skip(index + 1).take_while(together).count()
    }

    /// Whether MADP can read the ledger, so that its rules apply.
    pub fn is_madp(&self) -> bool {
        self.onrecord.is_none()
    }

    /// `None` for a record that has no `review_rules`, or ones that are unknown.
    pub fn edition(&self) -> Option<Edition> {
        match self.review_rules? {
            2 => Some(Edition::Second),
            REVIEW_RULES => Some(Edition::Third),
            _ => None,
        }
    }

    /// Whether its replies are read by their plain meaning, and those that cannot be are kept.
    pub fn has_review_rules(&self) -> bool {
        self.edition().is_some()
    }

    /// The features that its values use, beyond those that its keys do.
    fn features(&self) -> Vec<&'static str> {
        let mut features = Vec::from_iter(self.subject.iter().flat_map(Subject::features));
        if self.edition() == Some(Edition::Third) {
            features.push(keys::REVIEW_RULES_3);
        }
        features
    }

    pub fn asks_for_verdicts(&self) -> bool {
        self.schedule.iter().any(|slot| slot.verdict)
    }

    pub fn asks_for_proofs(&self) -> bool {
        self.has_review_rules() && self.subject.is_some() && self.proofs.as_ref().is_some_and(|proofs| proofs.asked)
    }

    /// Whether two seats that these answered for had one model.
    pub fn is_one_model(&self, one: &str, other: &str) -> bool {
        if self.has_review_rules() {
            model::is_one_model(one, other)
        } else {
            model::family(one) == model::family(other)
        }
    }

    pub fn count_words(&self, text: &str) -> usize {
        match self.word_count {
            WordCount::Madp => text::words::madp(text),
            WordCount::Unicode => text::words::unicode(text),
        }
    }

    pub fn subject_files(&self) -> &[SubjectFile] {
        self.subject.as_ref().map_or(&[], |subject| &subject.files)
    }

    pub fn expectation<'a>(&self, actor: &'a Actor) -> Result<Expectation<'a>> {
        let expectation = actor.runtime()?.expectation(actor.expected_model.as_deref(), &actor.model_aliases);
        Ok(Expectation { exact: self.is_madp(), ..expectation })
    }

    /// Each Hermes primary with a Hermes substitute of its own. They must not share a home.
    pub fn hermes_pairs(&self) -> impl Iterator<Item = [(&Actor, &str); 2]> {
        let homed = |actor_id: &str| {
            let actor = self.actor(actor_id).ok().filter(|actor| actor.transport == "hermes-cli")?;
            Some((actor, actor.settings.get("hermes_home")?.as_str()?))
        };
        let pairs = self
            .schedule
            .iter()
            .flat_map(|slot| slot.substitute_actor_ids.iter().map(move |spare| (&slot.actor_id, spare)));
        pairs.filter_map(move |(primary, spare)| Some([homed(primary)?, homed(spare)?]))
    }
}

impl Actor {
    pub fn runtime(&self) -> Result<&'static Runtime> {
        agents::by_transport(&self.transport)
            .ok_or_else(|| Code::UnknownFormat.refuse(format!("unknown transport {}", self.transport)))
    }

    pub fn settings(&self) -> Settings<'_> {
        Settings(&self.settings)
    }
}

impl Slot {
    pub fn is_of_a_part(&self) -> bool {
        matches!(self.duty, Some(Duty::Part | Duty::Between))
    }

    pub fn allowed_actor_ids(&self) -> impl Iterator<Item = &String> {
        [&self.actor_id].into_iter().chain(&self.substitute_actor_ids)
    }
}
