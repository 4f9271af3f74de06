//! The keys of a definition and the kinds of their values.

use std::collections::BTreeSet;

use crate::agents::{self, probe};
use crate::base::fields::Kind::{self, AnyString, Choice, Count, Flag, List, Object, OrNull, Record, Text};
use crate::base::fields::{Field, Vocabulary};

/// The feature of settings that MADP's credential filter would refuse, such as `api_key_file`.
pub const FREE_SETTINGS: &str = "free-settings";

/// The feature of a subject that says what it is made of, and what of that was not shown.
pub const INVENTORY: &str = "inventory";
/// The feature of a subject that was read among uncommitted edits, or lies outside the repository.
pub const WORKING_TREE: &str = "working-tree";

/// The feature of a review in which no guess closes a finding. Its replies are read as under `review-rules-2`.
pub const REVIEW_RULES_3: &str = "review-rules-3";

pub const DEFINITION: Kind = Record(&[
    Field::required("protocol_id", Text),
    Field::required("version", Count),
    Field::required("owner", Text),
    Field::required("actors", List(&ACTOR)),
    Field::required("schedule", List(&SLOT)),
    Field::required("final_round_id", Text),
    Field::optional("source_sha", AnyString),
    Field::optional("evidence_roots", List(&AnyString)),
    Field::optional("owner_decisions", List(&AnyString)),
    Field::optional("agent_final_statuses", List(&AnyString)),
    Field::optional("owner_proof_argv", List(&AnyString)),
    Field::optional("evidence_versions", List(&Count)),
    Field::optional("continuation", OrNull(&CONTINUATION)),
    Field::optional("onrecord", Record(&[Field::required("format", Count), Field::required("features", List(&Text))])),
    Field::feature("question", Text, "instructions"),
    Field::feature("subject", Object, "subject"),
    Field::feature("carried", Object, "carried-findings"),
    Field::feature("tracking", Object, "tracking"),
    Field::feature("stop_early", Flag, "stop-early"),
    Field::feature("coverage", Object, "coverage"),
    Field::feature("checks", Flag, "checks"),
    Field::feature("standing_rulings", List(&Object), "standing-rulings"),
    Field::feature("proof_rules", Count, "proof-rules-2"),
    Field::feature("asked_by", Text, "asked-by"),
    Field::feature("answers", Flag, "answers"),
    Field::feature("proofs", Object, "proofs"),
    Field::feature("continues", CONTINUES, "continues"),
    Field::feature("seed", Text, "blind-groups"),
    Field::feature("allow_absences", Flag, "absences"),
    Field::feature("limits", Kind::LIMITS, "limits"),
    Field::feature("require_served", Flag, "model-rules"),
    Field::feature("require_distinct_models", Flag, "model-rules"),
    Field::feature("word_count", Choice(&["madp", "unicode"]), "word-count"),
    Field::feature("owner_keys", List(&Text), "signers"),
    Field::feature("review_rules", Count, "review-rules-2"),
    Field::feature("allowed_secrets", List(&Text), "allowed-secrets"),
]);

const TRANSPORTS: Vocabulary = Vocabulary {
    words: || agents::RUNTIMES.iter().map(|runtime| runtime.transport).collect(),
    synonym: |name| Some(agents::by_name(name).ok()?.0.transport),
    feature: |name| agents::agents().map(|(runtime, _)| runtime.transport).find(|transport| *transport == name),
};

const ACTOR: Kind = Record(&[
    Field::required("actor_id", Text),
    Field::required("role", Text),
    Field::required("transport", Kind::Term(&TRANSPORTS)),
    Field::optional("expected_provider", Text),
    Field::optional("expected_model", Text),
    Field::optional("settings", Object),
    Field::optional("required_capabilities", List(&Choice(probe::CAPABILITIES))),
    Field::feature("model_aliases", List(&Text), "model-rules"),
    Field::feature("instructions", Text, "instructions"),
]);

const SLOT: Kind = Record(&[
    Field::required("round_id", Text),
    Field::required("actor_id", Text),
    Field::required("purpose", Text),
    Field::required("artifact_kind", Text),
    Field::optional("word_limit", OrNull(&Count)),
    Field::optional("substitute_actor_ids", List(&Text)),
    Field::optional("substitution_reasons", List(&Text)),
    Field::feature("blind_group", Text, "blind-groups"),
    Field::feature("verdict", Flag, "verdicts"),
    Field::feature("duty", Choice(&["part", "between"]), "coverage"),
    Field::feature("part", Count, "coverage"),
]);

const CONTINUATION: Kind = Record(&[
    Field::required("protocol_id", Text),
    Field::required("round_id", Text),
    Field::required("artifact_path", Text),
    Field::required("artifact_sha256", Text),
    Field::required("published_commit", Text),
    Field::required("original_dialogue_head", Text),
    Field::required("start_round", Text),
]);

const CONTINUES: Kind = Record(&[
    Field::required("dialogue", Text),
    Field::required("definition_digest", Text),
    Field::required("round_id", Text),
    Field::required("artifact_sha256", Text),
]);

pub fn known_features() -> BTreeSet<&'static str> {
    let mut known: BTreeSet<_> = agents::agents()
        .map(|(runtime, _)| runtime.transport)
        .chain([FREE_SETTINGS, INVENTORY, WORKING_TREE, REVIEW_RULES_3])
        .collect();
    DEFINITION.features(&mut known);
    known
}
