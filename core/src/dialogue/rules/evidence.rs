//! A turn's evidence file, and the checks that tie it to the turn and the seat.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::definition::{Actor, Definition, FORMAT, Slot};
use super::state::{RUNNER_LAUNCH, Selection, TurnRecord};
use crate::agents::{model, probe};
use crate::api::{Anchor, ModelBasis, Report, SourceRecord, Usage};
use crate::base::json;
use crate::base::json::{Lookup, Strictness};
use crate::base::refusal::{Code, Refusal, Result};
use crate::findings::proofs::TestRecord;

/// `evidence/ROUND-ACTOR.json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Evidence {
    pub evidence_version: u64,
    #[serde(flatten)]
    pub selection: Selection,
    pub round_id: String,
    pub adapter: Value,
    pub transport: String,
    pub provider: String,
    pub model: String,
    pub session_id: String,
    pub outcome: String,
    pub exit_status: Value,
    pub artifact_path: Value,
    pub artifact_sha256: String,
    pub captured_at: String,
    /// `kind`, the transport's own fields, and what onrecord adds under `onrecord`.
    pub proof: Value,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub cli_version: Value,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub capability_manifest: Value,
}

/// `proof.onrecord` of a turn's evidence.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Proof {
    pub format: u32,
    pub requested_model: Option<String>,
    pub served_model: Option<String>,
    pub model_basis: ModelBasis,
    /// The record that the model's name came from.
    pub model_source: String,
    pub usage: Usage,
    pub started_ms: u64,
    pub duration_ms: u64,
    pub sources: Vec<SourceRecord>,
    /// Names only, never values.
    pub credential_variables: Vec<String>,
    pub prompt_sha256: String,
    /// The digest of the part of the change that was found, whole, in the prompt as it was sent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quoted_sha256: Option<String>,
    /// The files of its copy that the seat opened, where its CLI records that.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub opened: Vec<String>,
    /// In a check: where the source has the code that the seat quotes against a finding, by that finding's id.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub refutations: BTreeMap<String, FoundPlace>,
    /// With blind groups: the earlier turns that the seat was given, in that order.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shown: Option<Vec<String>>,
    /// The failed attempt whose reply this one mends.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repairs: Option<String>,
    /// Whether the caller's own code ran the process, in place of onrecord.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub delegated: bool,
    /// Where each finding of the turn was found in the reviewed source, which the record itself does not hold.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub places: Vec<FoundPlace>,
    /// Names that answered, match nothing in the definition, and were accepted by the owner.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub accepted_models: Vec<String>,
    /// What confined the seat, if anything did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confinement: Option<String>,
    /// Why it was less than fully confined.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unconfined: Option<String>,
    /// What came of running the turn's tests.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tests: Vec<TestRecord>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct FoundPlace {
    /// From the repository's root.
    pub file: Option<String>,
    pub line: Option<u64>,
    pub anchor: Option<Anchor>,
    /// The lines themselves, with any credential masked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    /// The lines that open the blocks around them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scope: Option<String>,
}

impl FoundPlace {
    pub fn apply(self, finding: &mut Report) {
        let length = finding.end_line.zip(finding.line).map(|(end, start)| end.saturating_sub(start));
        finding.end_line = self.line.zip(length).map(|(start, length)| start.saturating_add(length));
        finding.file = self.file;
        finding.line = self.line;
        finding.anchor = self.anchor;
        finding.code = self.code;
        finding.scope = self.scope;
    }
}

fn invalid(problem: impl AsRef<str>) -> Refusal {
    Code::InvalidEvidence.refuse(format!("the evidence {}", problem.as_ref()))
}

impl Evidence {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let text = str::from_utf8(bytes).map_err(|_| invalid("is not UTF-8"))?;
        let value = match serde_json::from_str(text) {
            Ok(value) => value,
            // Python also reads NaN and numbers of any size.
            Err(_) => json::parse(text, Strictness::Stored)
                .map_err(|error| invalid(format!("is not JSON: {error}")))?
                .to_value(),
        };
        serde_json::from_value(value).map_err(|error| invalid(format!("is malformed: {error}")))
    }

    /// What onrecord observed. A caller could write anything there, so only a launch has one.
    pub fn observed(&self, record: &TurnRecord) -> Result<Option<Proof>> {
        let proof = self.proof.at("/onrecord");
        if proof.is_null() || record.completed_via != RUNNER_LAUNCH {
            return Ok(None);
        }
        if proof.count_at("/format") != Some(FORMAT.into()) {
            return Err(Code::UnknownFormat
                .refuse(format!("the evidence has the unknown format {}", proof.at("/format")))
                .hint("Upgrade onrecord."));
        }
        Proof::deserialize(proof).map(Some).map_err(|error| invalid(format!("has a malformed proof.onrecord: {error}")))
    }

    /// The basis of a turn that onrecord did not launch.
    pub fn implied_basis(&self, record: &TurnRecord) -> ModelBasis {
        let is_scripted = probe::version_line(&self.cli_version).is_some_and(|line| probe::is_scripted(&line));
        match self.proof.text_at("/kind") {
            _ if is_scripted || self.proof.at("/report/fake") == true => ModelBasis::Fake,
            _ if record.completed_via != RUNNER_LAUNCH => ModelBasis::Requested,
            Some("fable-session") => ModelBasis::Served,
            Some("external-command-verifier") => ModelBasis::Attested,
            _ => ModelBasis::Requested,
        }
    }

    pub fn check(&self, definition: &Definition, slot: &Slot, expected: &Selection, record: &TurnRecord) -> Result<()> {
        let actor = definition.actor(&expected.actor_id)?;
        let code = Code::InvalidEvidence;
        if !definition.evidence_versions.contains(&self.evidence_version) {
            return Err(invalid(format!("has the unsupported evidence_version {}", self.evidence_version)));
        }
        check_selection(code, &self.selection, expected, slot).map_err(|refusal| refusal.within("the evidence"))?;
        code.require("the evidence's round_id", &slot.round_id, &self.round_id)?;
        code.require("the evidence's transport", &actor.transport, &self.transport)?;
        self.check_identity(definition, actor, self.observed(record)?.as_ref())?;
        code.require("the evidence's outcome", "success", &self.outcome)?;
        if self.exit_status.as_f64() != Some(0.0) && self.exit_status != false {
            return Err(invalid(format!("has exit_status {}, expected 0", self.exit_status)));
        }
        code.require("the evidence's artifact_sha256", &record.artifact_sha256, &self.artifact_sha256)?;
        code.require("the evidence's session_id", &record.session_id, &self.session_id)?;
        if self.session_id.trim().is_empty() {
            return Err(invalid("has a blank session_id"));
        }
        let shaped = |(found, shape): (char, char)| if shape == '0' { found.is_ascii_digit() } else { found == shape };
        if self.captured_at.len() != 20 || !self.captured_at.chars().zip("0000-00-00T00:00:00Z".chars()).all(shaped) {
            return Err(invalid(format!("has captured_at {:?}, which is not a UTC timestamp", self.captured_at)));
        }
        self.proof.text_at("/kind").map(drop).ok_or_else(|| invalid("has no proof object with a kind"))
    }

    fn check_identity(&self, definition: &Definition, actor: &Actor, proof: Option<&Proof>) -> Result<()> {
        if let Some(expected) = actor.expected_provider.as_ref().filter(|expected| **expected != self.provider) {
            return Err(model::mismatch("provider", expected, &self.provider));
        }
        let requested = proof.and_then(|proof| proof.requested_model.as_deref());
        let expectation = definition.expectation(actor)?;
        match proof.filter(|proof| definition.has_review_rules() && proof.accepted_models.contains(&self.model)) {
            Some(_) => drop(expectation.doubtful(requested, [self.model.as_str()])?),
            None => expectation.check(requested, [self.model.as_str()])?,
        }
        let Some(proof) = proof else { return Ok(()) };
        let served = (proof.model_basis == ModelBasis::Served).then_some(&self.model);
        Code::InvalidEvidence.require("the evidence's served_model", &served, &proof.served_model.as_ref())?;
        if served.is_some() && !actor.runtime()?.can_show_served_model() {
            return Err(invalid(format!("claims a served model, which {} cannot show", actor.transport)));
        }
        Ok(())
    }
}

/// Selection fields must be right where they are present, and present where there is a choice of actor.
pub fn check_selection(code: Code, found: &Selection, expected: &Selection, slot: &Slot) -> Result<()> {
    code.require("actor_id", &expected.actor_id, &found.actor_id)?;
    let flat = |selection: &Selection| {
        let reason =
            selection.substitution_reason.as_ref().map(|reason| reason.as_deref().unwrap_or("null").to_owned());
        [selection.scheduled_actor_id.clone(), selection.actor_selection.clone(), reason]
    };
    for ((field, found), expected) in
        ["scheduled_actor_id", "actor_selection", "substitution_reason"].iter().zip(flat(found)).zip(flat(expected))
    {
        match found {
            Some(found) => code.require(field, &expected.unwrap_or_default(), &found)?,
            None if slot.substitute_actor_ids.is_empty() => {}
            None => return Err(code.refuse(format!("{field} is missing, and the turn allows substitutes"))),
        }
    }
    Ok(())
}
