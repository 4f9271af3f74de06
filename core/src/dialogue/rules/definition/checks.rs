//! The rules between a definition's fields.
//!
//! Stored definitions are held to what MADP enforced, so that its honest ledgers stay valid.
//! New ones must also pass [`new`].

use std::collections::BTreeSet;

use super::{Definition, FORMAT, Flaw, Slot, keys};
use super::{PROOF_RULES, REVIEW_RULES};
use crate::api::Duty;
use crate::base::json::Node;
use crate::base::refusal::{Code, Result};
use crate::base::text::secrets;
use crate::base::{digest, limits, paths};
use crate::dialogue::rules::keys::public_key;
use crate::dialogue::rules::layout;

#[derive(Default)]
struct Faults(Vec<Flaw>);

impl Faults {
    fn require(&mut self, holds: bool, at: impl Into<String>, problem: impl Into<String>) {
        if !holds {
            self.0.push(Flaw { at: at.into(), problem: problem.into() });
        }
    }

    fn unique(&mut self, at: &str, items: &[String]) {
        let mut seen = BTreeSet::new();
        for item in items {
            self.require(seen.insert(item), at, format!("has the duplicate {item:?}"));
        }
    }
}

/// Refuses a definition from a newer onrecord, before its unknown keys can be mistaken for faults.
pub fn check_format(node: &Node) -> Result<()> {
    let Some(extension) = node.get("onrecord") else { return Ok(()) };
    let refuse = |what: String| {
        Err(Code::UnknownFormat
            .refuse(format!("this dialogue uses {what}, which this onrecord does not know"))
            .hint("Upgrade onrecord."))
    };
    if let Some(format) = extension.get("format").map(Node::canonical).filter(|format| *format != FORMAT.to_string()) {
        return refuse(format!("format {format}"));
    }
    let known = keys::known_features();
    let mut features = extension.get("features").map_or(&[][..], Node::items).iter().filter_map(Node::text);
    features
        .find(|feature| !known.contains(feature))
        .map_or(Ok(()), |unknown| refuse(format!("the feature {unknown:?}")))
}

pub fn stored(definition: &Definition, features: &BTreeSet<&'static str>) -> Vec<Flaw> {
    let mut faults = Faults::default();
    let declared = definition.onrecord.as_ref().map_or(&[][..], |extension| &extension.features);
    for feature in features.iter().copied().chain(definition.features()) {
        faults.require(
            declared.iter().any(|name| name == feature),
            "onrecord.features",
            format!("must name {feature:?}, which is used"),
        );
    }
    let is_known = definition.review_rules.is_none() || definition.has_review_rules();
    faults.require(is_known, "review_rules", format!("must be {REVIEW_RULES}, or left out"));
    for (key, is_used) in [("tracking", definition.tracking.is_some()), ("stop_early", definition.stop_early)] {
        faults.require(!is_used || definition.has_review_rules(), key, "needs turns that give a verdict");
    }
    let may_skip_status = definition.stop_early && !definition.agent_final_statuses.is_empty();
    faults.require(!may_skip_status, "stop_early", "could skip the turn that owes one of agent_final_statuses");
    let is_known = definition.proof_rules.is_none() || definition.has_proof_rules();
    faults.require(is_known, "proof_rules", format!("must be {PROOF_RULES}, or left out"));
    coverage(definition, &mut faults);
    actors(definition, &mut faults);
    schedule(definition, &mut faults);
    endings(definition, &mut faults);
    anchors(definition, &mut faults);
    let changed = definition.subject.iter().flat_map(|subject| subject.changed.keys().chain(subject.edits.keys()));
    for path in definition.subject_files().iter().map(|file| &file.path).chain(changed) {
        faults.require(paths::is_contained(path), "subject", format!("has the path {path:?}, which leaves its folder"));
    }
    for (index, key) in definition.owner_keys.iter().enumerate() {
        faults.require(
            public_key(key).is_some(),
            format!("owner_keys[{index}]"),
            "must be an SSH public key, as in a .pub file",
        );
    }
    faults.0
}

fn coverage(definition: &Definition, faults: &mut Faults) {
    let has_diff = definition.subject_files().iter().any(|file| file.path == layout::CHANGE);
    let is_of_a_change = has_diff && definition.subject.as_ref().is_some_and(|subject| subject.change.is_some());
    let has_coverage = definition.coverage.is_some();
    faults.require(
        !has_coverage || (is_of_a_change && definition.has_review_rules()),
        "coverage",
        "is written by onrecord review, for a change",
    );
    faults.require(has_coverage || !definition.checks, "checks", "needs coverage");
    for (index, slot) in definition.schedule.iter().enumerate() {
        let has_part = definition.part_of(slot).is_some();
        let fits = has_part || (slot.part.is_none() && slot.duty != Some(Duty::Part));
        faults.require(fits, format!("schedule[{index}].part"), "must be the number of one of the coverage's parts");
        faults.require(has_coverage || slot.duty.is_none(), format!("schedule[{index}].duty"), "needs coverage");
    }
}

fn actors(definition: &Definition, faults: &mut Faults) {
    let fewest = if definition.is_madp() { 2 } else { 1 };
    faults.require(
        definition.actors.len() >= fewest,
        "actors",
        if fewest == 2 { "needs at least two actors" } else { "needs an actor" },
    );
    let mut ids = BTreeSet::new();
    for (index, actor) in definition.actors.iter().enumerate() {
        let at = |key| format!("actors[{index}].{key}");
        faults.require(ids.insert(&actor.actor_id), at("actor_id"), format!("duplicate actor id {:?}", actor.actor_id));
        faults.require(actor.actor_id != definition.owner, "owner", "must not be one of the actors");
        faults.unique(&at("required_capabilities"), &actor.required_capabilities);
        if actor.runtime().is_ok_and(|runtime| runtime.agent.is_none()) {
            faults.require(actor.expected_provider.is_some(), at("expected_provider"), "is required");
            faults.require(actor.expected_model.is_some(), at("expected_model"), "is required");
        }
    }
    for [(primary, home), (spare, spare_home)] in definition.hermes_pairs() {
        let problem =
            format!("{} and its substitute {} need different hermes_home values", primary.actor_id, spare.actor_id);
        faults.require(paths::normalize(home) != paths::normalize(spare_home), "actors", problem);
    }
}

fn is_code(text: &str, first: fn(&char) -> bool, punctuation: &str) -> bool {
    text.len() <= 64
        && text.starts_with(|c| first(&c))
        && text.chars().all(|c| first(&c) || c.is_ascii_digit() || punctuation.contains(c))
}

fn schedule(definition: &Definition, faults: &mut Faults) {
    let last = definition.schedule.last().map(|slot| &slot.round_id);
    faults.require(last.is_some(), "schedule", "needs at least one turn");
    if let Some(last) = last {
        faults.require(
            *last == definition.final_round_id,
            "final_round_id",
            format!("must be the last turn's round_id, {last:?}"),
        );
    }
    let mut rounds = BTreeSet::new();
    for (index, slot) in definition.schedule.iter().enumerate() {
        let at = |key| format!("schedule[{index}].{key}");
        faults.require(
            rounds.insert(&slot.round_id),
            at("round_id"),
            format!("duplicate round id {:?}", slot.round_id),
        );
        faults.require(
            definition.actor(&slot.actor_id).is_ok(),
            at("actor_id"),
            format!("unknown actor {:?}", slot.actor_id),
        );
        let contained =
            slot.allowed_actor_ids().all(|actor_id| paths::is_contained(&layout::turn(&slot.round_id, actor_id)));
        faults.require(contained, at("round_id"), "would put the turn's file outside the dialogue");
        substitutes(definition, slot, &at("substitute_actor_ids"), &at("substitution_reasons"), faults);
        if let Some(label) = &slot.blind_group {
            let group = definition.group(index);
            let mut earlier = definition.schedule.iter().take(index).enumerate();
            let apart =
                earlier.clone().any(|(other, turn)| turn.blind_group == slot.blind_group && !group.contains(&other));
            faults.require(!apart, at("blind_group"), format!("the turns of {label:?} must be consecutive"));
            let shares = |turn: &Slot| turn.allowed_actor_ids().any(|id| slot.allowed_actor_ids().any(|own| own == id));
            let is_another_part =
                |turn: &Slot| [turn.duty, slot.duty] == [Some(Duty::Part); 2] && turn.part != slot.part;
            let twice = earlier.any(|(other, turn)| group.contains(&other) && shares(turn) && !is_another_part(turn));
            faults.require(
                !twice,
                at("actor_id"),
                format!("an actor can hold only one turn of the blind group {label:?}"),
            );
            faults.require(definition.seed.is_some(), "seed", "is required with a blind group");
        }
    }
}

fn substitutes(definition: &Definition, slot: &Slot, ids_at: &str, reasons_at: &str, faults: &mut Faults) {
    let role = |actor_id| definition.actor(actor_id).ok().map(|actor| &actor.role);
    faults.unique(ids_at, &slot.substitute_actor_ids);
    for spare in &slot.substitute_actor_ids {
        faults.require(role(spare).is_some(), ids_at, format!("unknown actor {spare:?}"));
        faults.require(*spare != slot.actor_id, ids_at, "must not name the primary actor");
        let same_role = role(spare).zip(role(&slot.actor_id)).is_none_or(|(own, primary)| own == primary);
        faults.require(same_role, ids_at, format!("{spare:?} must have the primary actor's role"));
    }
    faults.unique(reasons_at, &slot.substitution_reasons);
    for reason in &slot.substitution_reasons {
        let problem = format!("{reason:?} must be a lower-case code such as \"provider_outage\", and not \"none\"");
        faults.require(reason != "none" && is_code(reason, char::is_ascii_lowercase, "_-"), reasons_at, problem);
    }
    let paired = slot.substitute_actor_ids.is_empty() == slot.substitution_reasons.is_empty();
    faults.require(paired, reasons_at, "must be given exactly when there are substitute_actor_ids");
}

fn endings(definition: &Definition, faults: &mut Faults) {
    let decisions = &definition.owner_decisions;
    let filled = |list: &[String]| list.iter().all(|item| !item.is_empty());
    faults.require(
        !decisions.is_empty() && filled(decisions),
        "owner_decisions",
        "needs at least one decision, and no empty one",
    );
    faults.require(filled(&definition.owner_proof_argv), "owner_proof_argv", "must hold no empty string");
    faults.require(definition.evidence_versions == [1], "evidence_versions", "must be [1], the only version there is");
    faults.unique("agent_final_statuses", &definition.agent_final_statuses);
    for status in &definition.agent_final_statuses {
        let problem = format!("{status:?} must be an upper-case code such as \"READY\"");
        faults.require(is_code(status, char::is_ascii_uppercase, "_"), "agent_final_statuses", problem);
        faults.require(
            !decisions.contains(status),
            "agent_final_statuses",
            format!("{status:?} is also an owner decision"),
        );
    }
}

fn anchors(definition: &Definition, faults: &mut Faults) {
    let Some(anchor) = &definition.continuation else { return };
    faults.require(definition.continues.is_none(), "continues", "cannot be given together with continuation");
    faults.require(anchor.artifact_path.starts_with('/'), "continuation.artifact_path", "must be absolute");
    faults.require(
        digest::is_hex(&anchor.artifact_sha256, &[64]),
        "continuation.artifact_sha256",
        "must be 64 lower-case hex digits",
    );
    // MADP itself takes only SHA-1 ids.
    let lengths: &[usize] = if definition.is_madp() { &[40] } else { &[40, 64] };
    for (key, id) in
        [("published_commit", &anchor.published_commit), ("original_dialogue_head", &anchor.original_dialogue_head)]
    {
        faults.require(
            digest::is_hex(id, lengths),
            format!("continuation.{key}"),
            "must be a commit id of 40 lower-case hex digits",
        );
    }
    let starts = definition.schedule.first().is_none_or(|first| first.round_id == anchor.start_round);
    faults.require(starts, "continuation.start_round", "must be the first turn's round_id");
}

/// What MADP let through and should not have.
pub fn new(definition: &Definition, allowed_secret: &dyn Fn(&str) -> bool) -> Vec<Flaw> {
    let mut faults = Faults::default();
    let fits_a_trailer = |text: &str| text.trim() == text && !text.contains(char::is_control);
    let names_a_file =
        |id: &str| fits_a_trailer(id) && id.len() <= 100 && !id.contains(['/', '\\']) && !id.starts_with(['.', '-']);
    const TRAILER: &str = "must be one line with no space at either end";
    const FILE: &str = "becomes a file name, so it must be one line of at most 100 bytes, with no slash, no leading '.' or '-', and no space at either end";

    faults.require(fits_a_trailer(&definition.protocol_id), "protocol_id", TRAILER);
    for (index, actor) in definition.actors.iter().enumerate() {
        let at = |key: &str| format!("actors[{index}].{key}");
        faults.require(names_a_file(&actor.actor_id), at("actor_id"), FILE);
        for (key, value) in [("expected_provider", &actor.expected_provider), ("expected_model", &actor.expected_model)]
        {
            faults.require(value.as_deref().is_none_or(fits_a_trailer), at(key), TRAILER);
            faults.require(
                value.as_ref().is_none_or(|name| !name.starts_with('-')),
                at(key),
                "must not start with '-'",
            );
        }
        for (name, value) in actor.settings().variables("env").unwrap_or_default() {
            let print = secrets::fingerprint(&value);
            let problem = format!(
                "would commit a credential; name its variable instead, as env_from = {{ {name} = \"OTHER_NAME\" }}, or add --allow-secret {print}"
            );
            let is_credential = secrets::names_a_credential(&name) || secrets::credential_in(&name, &value).is_some();
            let harmless = !is_credential || value.is_empty() || allowed_secret(&print);
            faults.require(harmless, at(&format!("settings.env.{name}")), problem);
        }
    }
    let mut files = BTreeSet::new();
    for (index, slot) in definition.schedule.iter().enumerate() {
        let at = format!("schedule[{index}].round_id");
        faults.require(names_a_file(&slot.round_id) && slot.round_id != layout::RECEIPTS_NAME, &at, FILE);
        for file in slot.allowed_actor_ids().map(|actor_id| layout::turn(&slot.round_id, actor_id)) {
            faults.require(
                files.insert(file.to_lowercase()),
                &at,
                format!("gives the file {file}, as another turn does"),
            );
        }
    }
    for decision in &definition.owner_decisions {
        let problem = format!("{decision:?} could never be chosen; a decision is one word, such as NEEDS_WORK");
        faults.require(!decision.contains(|c: char| c.is_whitespace() || c.is_control()), "owner_decisions", problem);
    }
    faults.0
}

/// Comes first, since the other rules take time that grows with the square of the turns.
pub fn check_size(node: &Node) -> Result<()> {
    for (key, what) in [("schedule", "turns"), ("actors", "actors")] {
        let count = node.get(key).map_or(0, |list| list.items().len());
        if count > limits::TURNS {
            return Err(Code::TooLarge
                .refuse(format!("the definition has {count} {what}, over the limit of {}", limits::TURNS)));
        }
    }
    Ok(())
}
