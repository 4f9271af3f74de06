//! A turn outside any dialogue: it is launched, its evidence is checked, and its reply is handed back.

use std::cell::Cell;

use serde_json::Map;

use super::copy::{MATERIAL, Scratch};
use super::model::Expectation;
use super::pool::Pool;
use super::{Call, Places, Settings, parse_seat, probe};
use crate::api::mail::TurnEvidence;
use crate::api::{Event, ModelBasis, Usage};
use crate::base::refusal::{Code, Refusal, Result};
use crate::base::text::secrets::Scanner;
use crate::base::{paths, text};
use crate::world::{World, WriteMode};

/// One read-only turn in a throwaway directory.
pub struct Errand<'a> {
    /// `RUNTIME[:MODEL]`.
    pub seat: &'a str,
    pub round_id: &'a str,
    pub actor_id: &'a str,
    /// The project that the directory must lie outside of.
    pub base: String,
    pub timeout_seconds: Option<u64>,
    pub time_left_ms: Option<u64>,
    pub budget_micro_usd: Option<u64>,
    pub require_served: bool,
    /// The CLI's version, if it has just been asked for it.
    pub version: Option<String>,
    /// For progress: which turn this is, and of how many.
    pub place: (usize, usize),
    pub is_repair: bool,
    /// What it used, also if it failed.
    pub usage: Cell<Usage>,
}

impl<'a> Errand<'a> {
    pub fn new(seat: &'a str, round_id: &'a str, actor_id: &'a str, base: String) -> Self {
        let (timeout_seconds, time_left_ms, budget_micro_usd, require_served, version, is_repair, usage) =
            Default::default();
        Self {
            seat,
            round_id,
            actor_id,
            base,
            timeout_seconds,
            time_left_ms,
            budget_micro_usd,
            require_served,
            version,
            place: (1, 1),
            is_repair,
            usage,
        }
    }

    /// `prepare` fills the directory and gives the prompt. Credentials are taken out of all that comes back.
    pub fn run(
        &self,
        world: &dyn World,
        scanner: &Scanner,
        prepare: impl FnOnce(&Call<'_>) -> Result<String>,
    ) -> Result<(String, TurnEvidence)> {
        let (round_id, actor_id, (number, total)) = (self.round_id.to_owned(), self.actor_id.to_owned(), self.place);
        world.report(&Event::TurnStarted {
            round_id: round_id.clone(),
            actor_id: actor_id.clone(),
            number,
            total,
            repair: self.is_repair,
        });
        let outcome = self
            .launch(world, prepare)
            .map_err(|refusal| Refusal { message: scanner.redact(&refusal.message), ..refusal });
        if let Err(refusal) = &outcome {
            world.report(&ending(round_id, actor_id, Err(refusal)));
        }
        outcome.map(|(reply, evidence)| (scanner.redact(&reply), evidence))
    }

    fn launch(
        &self,
        world: &dyn World,
        prepare: impl FnOnce(&Call<'_>) -> Result<String>,
    ) -> Result<(String, TurnEvidence)> {
        let (runtime, _, pinned) = parse_seat(self.seat)?;
        let (id, pool) = (world.random_hex(8), Pool::new(world));
        let scratch = Scratch::new(world, &self.base, &id)?;
        let (work, base) = (paths::join(&scratch.path, "source"), self.base.clone());
        world.make_directory(&work, false).map_err(|fault| fault.doing(format_args!("make {work}")))?;
        let places = Places {
            exchange: scratch.path.clone(),
            dialogue: paths::join(&work, MATERIAL),
            work,
            programs: base.clone(),
            base,
        };
        let settings = Map::from_iter(self.timeout_seconds.map(|seconds| ("timeout_seconds".into(), seconds.into())));
        let mut call = Call {
            model: pinned.as_deref(),
            round_id: self.round_id,
            actor_id: self.actor_id.strip_prefix("task:").unwrap_or(self.actor_id),
            id: &id,
            deadline: self.time_left_ms.map_or(u64::MAX, |left| world.monotonic_ms().saturating_add(left)),
            budget_micro_usd: self.budget_micro_usd,
            version: self.version.clone(),
            ..Call::new(world, &pool, runtime, Settings(&settings), places)?
        };
        call.locate(runtime.program)?;
        call.prompt = prepare(&call)?;
        if call.version.is_none() {
            call.version = pool.finish(probe::version(&call))?.as_ref().and_then(probe::version_line);
        }
        let outcome = pool.finish(checked(&call, self.require_served));
        self.usage.set(call.usage.get());
        outcome
    }
}

/// An accepted turn is reported by whoever keeps it, once it is kept.
pub fn ending(round_id: String, actor_id: String, outcome: Result<&TurnEvidence, &Refusal>) -> Event {
    match outcome {
        Ok(evidence) => {
            let TurnEvidence { model, model_basis, usage, duration_ms, .. } = evidence.clone();
            Event::TurnAccepted {
                round_id,
                actor_id,
                model,
                model_basis,
                verdict: None,
                findings: 0,
                usage,
                duration_ms,
            }
        }
        Err(error) => Event::TurnFailed { round_id, actor_id, error: error.clone() },
    }
}

/// Refuses a seat that could never give a turn.
pub fn check_seat(world: &dyn World, seat: &str, require_served: bool) -> Result<()> {
    let ((runtime, ..), pool, settings) = (parse_seat(seat)?, Pool::new(world), Map::new());
    if require_served && !runtime.can_show_served_model() {
        return Err(
            Code::WeakEvidence.refuse(format!("the records of {} can never prove the served model", runtime.transport))
        );
    }
    let places = Places { programs: world.describe().directory, ..Places::default() };
    Call::new(world, &pool, runtime, Settings(&settings), places)?.locate(runtime.program).map(drop)
}

/// Whether a text reaches the model unchanged inside a prompt.
pub fn is_quotable(call: &Call<'_>, text: &str) -> bool {
    let expands_mentions = call.runtime.agent.as_ref().is_some_and(|agent| agent.expands_mentions);
    text.len() < call.runtime.quoted_bytes() && !text.contains('\0') && !(expands_mentions && text.contains('@'))
}

/// The briefing itself as the prompt, or else a pointer to it as a file.
pub fn brief(call: &Call<'_>, briefing: &str) -> Result<String> {
    if is_quotable(call, briefing) {
        return Ok(briefing.into());
    }
    call.world.put(&paths::join(&call.places.dialogue, "briefing.md"), briefing.as_bytes(), WriteMode::Scratch)?;
    Ok(format!("Read the file {MATERIAL}/briefing.md, and reply as it says.\n"))
}

/// Runs a call, and accepts its reply only if its records show the right model.
pub async fn checked(call: &Call<'_>, require_served: bool) -> Result<(String, TurnEvidence)> {
    let started = call.world.monotonic_ms();
    let reply = (call.runtime.run)(call).await?;
    let (models, text) = (reply.models, String::from_utf8_lossy(&reply.text).into_owned());
    let is_alias = call.runtime.agent.as_ref().map_or((|_| false) as fn(&str) -> bool, |agent| agent.is_alias);
    let expectation = Expectation { pinned: call.model, aliases: &[], is_alias, exact: false };
    expectation.check(models.requested.as_deref(), models.answered.iter().map(String::as_str))?;
    if require_served && models.basis != ModelBasis::Served {
        return Err(Code::WeakEvidence.refuse("the served model is required, and the turn's records do not show it"));
    }
    if text.trim().is_empty() {
        return Err(Code::MalformedTurn.refuse("the turn is empty"));
    }
    let requested_model = models.requested.or(call.model.map(Into::into));
    let model = models.answered.last().or(requested_model.as_ref()).map_or("unknown", String::as_str).to_owned();
    let evidence = TurnEvidence {
        transport: call.runtime.transport.into(),
        served_model: (models.basis == ModelBasis::Served).then(|| model.clone()),
        model,
        requested_model,
        model_basis: models.basis,
        session_id: text::excerpt(&reply.session_id, 200),
        cli_version: call.version.clone().or_else(|| call.session?.seen.version.take()),
        usage: call.usage.get(),
        duration_ms: call.world.monotonic_ms().saturating_sub(started),
        sources: reply.sources,
        delegated: call.world.describe().delegated,
    };
    Ok((text, evidence))
}
