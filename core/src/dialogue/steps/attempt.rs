//! One seat's try at its turn: furnish a directory, run the worker, and turn its records into evidence.

use serde_json::{Value, json};

use super::locked::{LockedDialogue, Offer};
use super::seat::Seat;
use super::{Dialect, briefing, budget, material};
use crate::agents::copy::Scratch;
use crate::agents::pool::Pool;
use crate::agents::{Call, Reply, probe};
use crate::api::{Event, FailedAttempt, ModelBasis, Usage};
use crate::base::refusal::{Code, Doing, Refusal, RefusalKind, Result};
use crate::base::{digest, json, limits};
use crate::dialogue::history::journal::{Attempt, INTERRUPTED};
use crate::dialogue::rules::definition::FORMAT;
use crate::dialogue::rules::evidence::{self, Evidence, Proof};
use crate::dialogue::rules::layout;
use crate::dialogue::rules::ledger::Taken;
use crate::dialogue::rules::state::RUNNER_LAUNCH;
use crate::turn::Repair;
use crate::world::WriteMode;

/// A seat that has passed its preflight.
pub struct Launch {
    pub seat: Seat,
    pub argv: Vec<String>,
    pub capabilities: Value,
    pub timeout_ms: Option<u64>,
}

/// Tries once, and once more if only the form of the reply was wrong.
pub async fn take_turn(session: &LockedDialogue<'_>, pool: &Pool<'_>, mut launch: Launch) -> Result<()> {
    let mut first = Try::new(session, &launch, None);
    let Err(refusal) = first.run(pool).await else { return Ok(()) };
    if session.dialect == Dialect::Madp || !(refusal.is(Code::MalformedTurn) || refusal.is(Code::WordLimit)) {
        return Err(refusal);
    }
    let repair = Repair { reply: first.reply, attempt_id: first.record.id, problem: refusal.message };
    launch.seat.attempt_id = session.world().random_hex(8);
    Try::new(session, &launch, Some(&repair)).run(pool).await
}

struct Try<'a> {
    session: &'a LockedDialogue<'a>,
    launch: &'a Launch,
    repair: Option<&'a Repair>,
    /// How it is recorded if it fails.
    record: FailedAttempt,
    started: u64,
    reply: Vec<u8>,
}

impl<'a> Try<'a> {
    fn new(session: &'a LockedDialogue<'a>, launch: &'a Launch, repair: Option<&'a Repair>) -> Self {
        let (world, seat) = (session.world(), &launch.seat);
        let record = FailedAttempt {
            id: seat.attempt_id.clone(),
            round_id: seat.slot.round_id.clone(),
            actor_id: seat.actor.actor_id.clone(),
            code: INTERRUPTED.into(),
            started_ms: world.wall_ms(),
            duration_ms: 0,
            usage: Usage::default(),
        };
        Self { session, launch, repair, record, started: world.monotonic_ms(), reply: Vec::new() }
    }

    async fn run(&mut self, pool: &Pool<'_>) -> Result<()> {
        let (session, seat) = (self.session, &self.launch.seat);
        let (world, allowance) = (session.world(), budget::allowance(session)?);
        let mut call = seat.call(world, pool, session.definition(), &session.record.place.site())?;
        call.timeout_ms = self.launch.timeout_ms.unwrap_or(call.timeout_ms);
        call.deadline = self.started.saturating_add(allowance.milliseconds.unwrap_or(u64::MAX));
        call.budget_micro_usd = allowance.micro_usd;
        let attempt = Attempt { record: self.record.clone(), running: true, unclean: call.runtime.clean_up.is_some() };
        session.writer.note(|journal| {
            journal.discard(&seat.slot.round_id, Code::SecretFound);
            journal.attempts.push(attempt);
        })?;
        let (round_id, actor_id) = (self.record.round_id.clone(), self.record.actor_id.clone());
        let (number, total) = (seat.index + 1, session.definition().schedule.len());
        world.report(&Event::TurnStarted {
            round_id: round_id.clone(),
            actor_id: actor_id.clone(),
            number,
            total,
            repair: self.repair.is_some(),
        });
        match self.work(&mut call).await {
            Ok(Taken { view, .. }) => {
                let (model, model_basis, verdict, findings) =
                    (view.model, view.model_basis, view.verdict, view.findings.len());
                let (usage, duration_ms) = (self.record.usage, self.record.duration_ms);
                world.report(&Event::TurnAccepted {
                    round_id,
                    actor_id,
                    model,
                    model_basis,
                    verdict,
                    findings,
                    usage,
                    duration_ms,
                });
                Ok(())
            }
            Err(refusal) => {
                let error = self.fail(&call, refusal);
                world.report(&Event::TurnFailed { round_id, actor_id, error: error.clone() });
                Err(error)
            }
        }
    }

    async fn work(&mut self, call: &mut Call<'_>) -> Result<Taken> {
        let (session, seat) = (self.session, &self.launch.seat);
        let (world, record) = (session.world(), &session.record);
        let in_place = seat.in_place(session.definition(), &record.place.site()).is_some();
        let _scratch = if in_place { None } else { Some(Scratch::new(world, record.place.git(), &seat.attempt_id)?) };
        // What an earlier attempt left must never pass for this one's.
        world.delete(&call.places.work)?;
        world.make_directory(&call.places.work, false).doing("make the work directory")?;
        let material = material::collect(record, seat, self.repair, in_place)?;
        if !in_place {
            material::furnish(record, call, &material)?;
        }
        call.prompt = briefing::deliver(&record.ledger, seat, call, &material, self.repair)?;
        let cli_version = self.version(call).await?;
        call.version = probe::version_line(&cli_version);
        let reply = (call.runtime.run)(call).await?;
        call.left_running.set(false);
        self.measure(call);
        self.reply.clone_from(&reply.text);
        if reply.text.len() as u64 > limits::TURN {
            return Err(limits::too_large("the turn", limits::TURN));
        }
        session.check_working_files()?;
        let (session_id, text) = (reply.session_id.clone(), reply.text.clone());
        let evidence = self.evidence(call, reply, cli_version, in_place)?.into_bytes();
        if evidence.len() as u64 > limits::EVIDENCE {
            return Err(limits::too_large("the turn's evidence", limits::EVIDENCE));
        }
        let offer = Offer {
            text,
            evidence: evidence.clone(),
            session_id,
            completed_via: RUNNER_LAUNCH,
            attempt: Some(self.record.clone()),
        };
        let accepted = session.accept(seat, offer);
        if in_place {
            // For `unverified complete` and for people; the record does not depend on them.
            let _ = world.write(&call.file("turn.md"), &self.reply, WriteMode::Replace);
            let _ = world.write(&call.file("evidence.json"), &evidence, WriteMode::Replace);
        }
        accepted
    }

    async fn version(&self, call: &Call<'_>) -> Result<Value> {
        if let Some(known) = self.session.versions.borrow().get(call.actor_id) {
            return Ok(known.clone());
        }
        let probed = probe::version(call).await?.unwrap_or_default();
        self.session.versions.borrow_mut().insert(call.actor_id.into(), probed.clone());
        Ok(probed)
    }

    fn measure(&mut self, call: &Call<'_>) {
        (self.record.usage, self.record.duration_ms) =
            (call.usage.get(), call.world.monotonic_ms().saturating_sub(self.started));
    }

    fn evidence(&self, call: &Call<'_>, reply: Reply, cli_version: Value, in_place: bool) -> Result<String> {
        let (world, seat, ledger) = (call.world, &self.launch.seat, &self.session.record.ledger);
        let (definition, models) = (&ledger.definition, reply.models);
        definition
            .expectation(&seat.actor)?
            .check(models.requested.as_deref(), models.answered.iter().map(String::as_str))?;
        let model = models
            .answered
            .last()
            .or(models.requested.as_ref())
            .map_or(call.model.unwrap_or("unknown"), String::as_str)
            .to_owned();
        let model_basis = if call.runtime.agent.is_none() && evidence::is_scripted(&cli_version) {
            ModelBasis::Fake
        } else {
            models.basis
        };
        let observed = Proof {
            format: FORMAT,
            requested_model: models.requested.or(call.model.map(String::from)),
            served_model: (model_basis == ModelBasis::Served).then(|| model.clone()),
            model_basis,
            model_source: models.source.into(),
            usage: self.record.usage,
            started_ms: self.record.started_ms,
            duration_ms: self.record.duration_ms,
            sources: reply.sources,
            credential_variables: call.credential_variables()?,
            prompt_sha256: digest::sha256(&call.prompt),
            shown: definition
                .seed
                .is_some()
                .then(|| ledger.shown_to(seat.index).iter().map(|taken| taken.record.round_id.clone()).collect()),
            repairs: self.repair.map(|repair| repair.attempt_id.clone()),
            delegated: world.describe().delegated,
        };
        let mut proof = reply.proof;
        json::extend(&mut proof, json!({ "onrecord": observed }));
        let keeps_paths = in_place && definition.is_madp();
        let scrub = |value| if keeps_paths { value } else { without_paths(value, &private_paths(call)) };
        Ok(json::pretty(&Evidence {
            evidence_version: 1,
            selection: seat.selection.clone(),
            round_id: seat.slot.round_id.clone(),
            adapter: call.runtime.adapter.into(),
            transport: call.runtime.transport.into(),
            provider: reply.provider,
            model,
            session_id: reply.session_id,
            outcome: "success".into(),
            exit_status: 0.into(),
            artifact_path: if keeps_paths { call.file("turn.md") } else { layout::turn(call.round_id, call.actor_id) }
                .into(),
            artifact_sha256: digest::sha256(&reply.text),
            captured_at: world.timestamp(),
            proof: scrub(proof),
            cli_version: scrub(cli_version),
            capability_manifest: scrub(self.launch.capabilities.clone()),
        }))
    }

    /// Notes the failure, and makes its message fit to show.
    fn fail(&mut self, call: &Call<'_>, refusal: Refusal) -> Refusal {
        self.measure(call);
        let session = self.session;
        let record = FailedAttempt { code: refusal.code.clone(), ..self.record.clone() };
        let ended =
            Attempt { record, running: false, unclean: call.left_running.get() || refusal.is(Code::WorkerAlive) };
        // If this cannot be written the attempt stays on file as interrupted, and the first error matters more.
        let _ = session
            .writer
            .note(|journal| journal.attempt(&self.record.id).into_iter().for_each(|attempt| *attempt = ended.clone()));
        let redact = |text: &str| session.scanner.redact(text);
        let refusal =
            Refusal { message: redact(&refusal.message), observed: refusal.observed.as_deref().map(redact), ..refusal };
        let (log, path) =
            (call.log.borrow(), session.record.place.local(&format!("logs/{}-{}.log", call.round_id, call.actor_id)));
        if refusal.kind != RefusalKind::Runtime
            || log.is_empty()
            || call.world.write(&path, redact(&log).as_bytes(), WriteMode::Durable).is_err()
        {
            return refusal;
        }
        refusal.and_hint(format_args!("Its output is in: {path}"))
    }
}

/// This machine's directories, longest first, each with what stands for it in evidence.
fn private_paths(call: &Call<'_>) -> Vec<(String, &'static str)> {
    let home = call.world.variable("HOME").unwrap_or_default();
    let mut paths = vec![(call.places.exchange.clone(), "{work}"), (call.places.base.clone(), "."), (home, "~")];
    paths.retain(|(path, _)| path.len() > 1);
    paths.sort_by_key(|(path, _)| std::cmp::Reverse(path.len()));
    paths
}

fn without_paths(value: Value, paths: &[(String, &str)]) -> Value {
    match value {
        Value::String(text) => paths.iter().fold(text, |text, (path, stand_in)| text.replace(path, stand_in)).into(),
        Value::Array(items) => items.into_iter().map(|item| without_paths(item, paths)).collect(),
        Value::Object(members) => members.into_iter().map(|(key, item)| (key, without_paths(item, paths))).collect(),
        other => other,
    }
}
