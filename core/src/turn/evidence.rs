//! Accepts a reply only if the runtime's own records back it.

use serde_json::Value;

use super::{Attempt, OnSecret, Turn};
use crate::agents::{Call, Reply, probe};
use crate::api::{ModelBasis, SourceRecord, TurnEvidence};
use crate::base::refusal::{Code, Result};
use crate::base::{limits, text};

/// A reply of the right model, within the size limit.
pub struct Checked {
    pub text: Vec<u8>,
    pub session_id: String,
    pub provider: String,
    /// The best name that the records give. `basis` says how good that is, and `source` which record it is from.
    pub model: String,
    pub basis: ModelBasis,
    pub source: &'static str,
    pub requested_model: Option<String>,
    /// Names that answered and may or may not be the expected model's. Empty unless the turn `asks_owner`.
    pub doubtful_models: Vec<String>,
    /// The transport's own part of the evidence.
    pub proof: Value,
    pub sources: Vec<SourceRecord>,
    pub denied: Vec<String>,
}

pub(super) fn check(turn: &Turn<'_>, call: &Call<'_>, reply: Reply) -> Result<Checked> {
    let Reply { mut text, session_id, provider, models, proof, sources } = reply;
    if text.len() as u64 > limits::TURN {
        return Err(limits::too_large("the turn", limits::TURN));
    }
    let requested = models.requested.as_deref();
    let answered = models.answered.iter().map(String::as_str);
    let doubtful_models = if turn.asks_owner {
        turn.seat.model.doubtful(requested, answered)?
    } else {
        turn.seat.model.check(requested, answered).map(|()| Vec::new())?
    };
    let requested_model = models.requested.or(call.model.map(String::from));
    let model = models.answered.last().or(requested_model.as_ref()).map_or("unknown", String::as_str).to_owned();
    let is_scripted = call.runtime.agent.is_none() && call.version.as_deref().is_some_and(probe::is_scripted);
    let basis = if is_scripted { ModelBasis::Fake } else { models.basis };
    if turn.seat.require_served {
        check_served(call.actor_id, &model, basis)?;
    }
    let decoded = String::from_utf8_lossy(&text);
    if decoded.trim().is_empty() {
        return Err(Code::MalformedTurn.refuse("the turn is empty"));
    }
    if turn.on_secret == OnSecret::Redact {
        text = turn.scanner.redact(&decoded).into();
    }
    Ok(Checked {
        text,
        session_id,
        provider,
        model,
        basis,
        source: models.source,
        requested_model,
        doubtful_models,
        proof,
        sources,
        denied: call
            .denied
            .borrow()
            .iter()
            .take(20)
            .map(|what| text::excerpt(&turn.scanner.redact(what), 200))
            .collect(),
    })
}

pub fn check_served(actor_id: &str, model: &str, basis: ModelBasis) -> Result<()> {
    if basis == ModelBasis::Served {
        return Ok(());
    }
    let basis = basis.name();
    let message = format!("the served model is required, but {actor_id}'s evidence for {model} is only \"{basis}\"");
    Err(Code::WeakEvidence.refuse(message).values("model_basis", "served", basis))
}

impl Checked {
    pub fn words(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(&self.text)
    }

    pub fn served_model(&self) -> Option<String> {
        (self.basis == ModelBasis::Served).then(|| self.model.clone())
    }

    /// As mail and the logs hold it.
    pub fn evidence(&self, call: &Call<'_>, attempt: &Attempt) -> TurnEvidence {
        TurnEvidence {
            transport: call.runtime.transport.into(),
            model: self.model.clone(),
            requested_model: self.requested_model.clone(),
            served_model: self.served_model(),
            model_basis: self.basis,
            session_id: text::excerpt(&self.session_id, 200),
            cli_version: call.version.clone().or_else(|| call.session?.seen.version.take()),
            usage: attempt.usage,
            duration_ms: attempt.duration_ms,
            sources: self.sources.clone(),
            delegated: call.world.describe().delegated,
            denied: self.denied.clone(),
            confinement: call.hold.means(),
            unconfined: call.hold.shortfall.clone(),
        }
    }
}
