//! A woken work item's turn: its held mail goes to a runtime, and the checked reply comes back as mail.

mod letters;

use serde_json::Map;

use crate::api::mail::{TurnEvidence, Woken};
use crate::api::{Event, ModelBasis};
use crate::dialogue::{place, session};
use crate::mail::turns::Job;
use crate::mail::{Engine, address};
use crate::paths;
use crate::refusal::{Code, Refusal, RefusalKind, Result};
use crate::runtime::model::Expectation;
use crate::runtime::pool::Pool;
use crate::runtime::workspace::{self, MATERIAL, Scratch};
use crate::runtime::{self, Call, Places, Settings, probe};
use crate::text::secrets::Scanner;
use crate::world::{FaultKind, Repository, World, WriteMode};

const ROUND: &str = "wake";

/// Once one is interrupted, the rest stay queued.
pub fn run_all(world: &dyn World, engine: &Engine<'_>, items: Vec<String>, mut defer: bool) -> Vec<Woken> {
    let each = |item| {
        let woken = run(world, engine, item, defer);
        defer |= woken.error.as_ref().is_some_and(|error| error.kind == RefusalKind::Cancelled);
        woken
    };
    items.into_iter().map(each).collect()
}

/// The mail that woke it is stored by now, so a failure is part of the answer.
pub fn run(world: &dyn World, engine: &Engine<'_>, item: String, defer: bool) -> Woken {
    let mut woken = Woken { item, evidence: None, replies: Vec::new(), error: None };
    if !defer && let Err(error) = drain(world, engine, &mut woken) {
        woken.error = Some(error);
    }
    woken
}

/// No turn is cut short: a wake that finds one running stays queued, and that turn's runner takes it next.
/// The runner looks at the queue after it lets go of the lock, so none is missed.
fn drain(world: &dyn World, engine: &Engine<'_>, woken: &mut Woken) -> Result<()> {
    session::check_outside_turn(world)?;
    let path = engine.lock_path(&format!("task-{}", woken.item))?;
    while engine.waking()?.contains(&woken.item) {
        // A worker that is being started elsewhere in this process can hold a copy of the lock for a moment.
        let lock = match world.persist(FaultKind::Busy, 200, || world.lock(&path, true))? {
            Err(fault) if fault.kind == FaultKind::Busy => return Ok(()),
            outcome => outcome.map_err(|fault| fault.doing(format_args!("lock {path}")))?,
        };
        let outcome = engine
            .next_job(&woken.item)
            .and_then(|job| job.map_or(Ok(()), |job| take_turn(world, engine, &job, woken)));
        world.unlock(lock);
        outcome?;
    }
    Ok(())
}

fn take_turn(world: &dyn World, engine: &Engine<'_>, job: &Job, woken: &mut Woken) -> Result<()> {
    let (round_id, actor_id, scanner) = (ROUND.to_owned(), address::task(&job.item.id), Scanner::new(world, []));
    world.report(&Event::TurnStarted {
        round_id: round_id.clone(),
        actor_id: actor_id.clone(),
        number: 1,
        total: 1,
        repair: false,
    });
    let (text, evidence) = match launch(world, &engine.location, job) {
        Ok(finished) => finished,
        Err(refusal) => {
            let error = Refusal { message: scanner.redact(&refusal.message), ..refusal };
            world.report(&Event::TurnFailed { round_id, actor_id, error: error.clone() });
            let error = error
                .and_hint(format_args!("Its mail is still held. To try again: onrecord mail wake {}", job.item.id));
            if error.kind == RefusalKind::Cancelled {
                return Err(error);
            }
            return engine.fail_turn(job, &woken.error.insert(error).message);
        }
    };
    let session = format!("run:r-{}", world.random_hex(6));
    engine.keep_turn(job, &session, &letters::replies(job, &scanner.redact(&text), &evidence))?;
    let TurnEvidence { model, model_basis, usage, duration_ms, .. } = evidence.clone();
    world.report(&Event::TurnAccepted {
        round_id,
        actor_id,
        model,
        model_basis,
        verdict: None,
        findings: 0,
        usage,
        duration_ms,
    });
    woken.evidence = Some(evidence);
    woken.replies.extend(engine.send_kept(Some(&session))?);
    Ok(())
}

/// The repository whose own store this is, from wherever it was named; for any other store, the current one.
fn project(world: &dyn World, store: &str) -> Result<Option<Repository>> {
    let (current, store) = (place::current_repository(world).ok(), world.real_path(store)?);
    let owner = store.strip_suffix(super::mail::STORE).map(paths::tidy);
    let is_elsewhere = |common: &String| current.as_ref().is_none_or(|current| current.common != *common);
    Ok(owner.filter(is_elsewhere).and_then(|common| place::open_repository(world, &common).ok()).or(current))
}

/// Runs the runtime read-only in a throwaway copy of the repository's last commit, if there is one.
fn launch(world: &dyn World, store: &str, job: &Job) -> Result<(String, TurnEvidence)> {
    let (runtime, agent, pinned) = runtime::parse_seat(job.item.runtime.as_deref().unwrap_or_default())?;
    let repository = project(world, store)?;
    let base = repository.as_ref().map_or_else(|| world.describe().directory, |repository| repository.home().into());
    let (id, pool, started) = (world.random_hex(8), Pool::new(world), world.monotonic_ms());
    let scratch = Scratch::new(world, &base, &id)?;
    let work = paths::join(&scratch.path, "source");
    let places = Places {
        exchange: scratch.path.clone(),
        dialogue: paths::join(&work, MATERIAL),
        work,
        programs: base.clone(),
        base,
    };
    let settings = Map::from_iter(job.item.timeout_seconds.map(|seconds| ("timeout_seconds".into(), seconds.into())));
    let call = Call::new(world, &pool, runtime, Settings(&settings), places)?;
    let mut call = Call { model: pinned.as_deref(), round_id: ROUND, actor_id: &job.item.id, id: &id, ..call };
    call.locate(runtime.program)?;

    let mail = letters::mail(job);
    world.put(&paths::join(&call.places.dialogue, letters::FILE), mail.as_bytes(), WriteMode::Scratch)?;
    if let Some(commit) = repository.map(|_| world.commit_id(&call.places.base, "HEAD")).transpose()?.flatten() {
        let files = workspace::source_files(world, &call.places.base, &commit)?;
        workspace::copy_source(world, &call.places.base, &Vec::from_iter(&files), &call.places.work)?;
    }
    let is_quotable =
        mail.len() < runtime.quoted_bytes() && !mail.contains('\0') && !(agent.expands_mentions && mail.contains('@'));
    call.prompt = letters::briefing(job, is_quotable.then_some(&mail));
    call.version = pool.finish(probe::version(&call))?.as_ref().and_then(probe::version_line);
    let reply = pool.finish((runtime.run)(&call))?;

    let (models, text) = (reply.models, String::from_utf8_lossy(&reply.text).into_owned());
    let expectation = Expectation { pinned: call.model, aliases: &[], is_alias: agent.is_alias, exact: false };
    expectation.check(models.requested.as_deref(), models.answered.iter().map(String::as_str))?;
    if job.item.require_served && models.basis != ModelBasis::Served {
        return Err(Code::WeakEvidence.refuse("the served model is required, and the turn's records do not show it"));
    }
    if text.trim().is_empty() {
        return Err(Code::MalformedTurn.refuse("the turn is empty"));
    }
    let requested_model = models.requested.or(pinned.clone());
    let model = models.answered.last().or(requested_model.as_ref()).map_or("unknown", String::as_str).to_owned();
    let evidence = TurnEvidence {
        transport: runtime.transport.into(),
        served_model: (models.basis == ModelBasis::Served).then(|| model.clone()),
        model,
        requested_model,
        model_basis: models.basis,
        session_id: crate::text::excerpt(&reply.session_id, 200),
        cli_version: call.version.clone(),
        usage: call.usage.get(),
        duration_ms: world.monotonic_ms().saturating_sub(started),
        sources: reply.sources,
        delegated: world.describe().delegated,
    };
    Ok((text, evidence))
}
