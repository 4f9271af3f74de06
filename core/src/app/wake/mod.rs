//! A woken work item's turn: its held mail goes to a runtime, and the checked reply comes back as mail.

mod prompt;

use crate::agents::errand::{self, Errand};
use crate::agents::{self, copy};
use crate::api::mail::{TurnEvidence, Woken};
use crate::base::refusal::{RefusalKind, Result};
use crate::base::text::secrets::Scanner;
use crate::base::{paths, repository};
use crate::mail::turns::Job;
use crate::mail::{Engine, address};
use crate::world::{Repository, World, WriteMode};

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
    agents::check_outside_turn(world)?;
    let path = engine.lock_path(&format!("task-{}", woken.item))?;
    while engine.waking()?.contains(&woken.item) {
        let Some(_lock) = world.hold(&path, true)? else { return Ok(()) };
        let item = woken.item.clone();
        let turn = || engine.next_job(&item)?.map_or(Ok(()), |job| take_turn(world, engine, &job, woken));
        let Some(()) = engine.leasing(&item, turn)? else { return Ok(()) };
    }
    Ok(())
}

fn take_turn(world: &dyn World, engine: &Engine<'_>, job: &Job, woken: &mut Woken) -> Result<()> {
    let (text, evidence) = match launch(world, &engine.location, job) {
        Ok(finished) => finished,
        Err(error) => {
            let error = error
                .and_hint(format_args!("Its mail is still held. To try again: onrecord mail wake {}", job.item.id));
            if error.kind == RefusalKind::Cancelled {
                return Err(error);
            }
            return engine.fail_turn(job, &woken.error.insert(error).message);
        }
    };
    let session = format!("run:r-{}", world.random_hex(6));
    engine.keep_turn(job, &session, &prompt::replies(job, &text, &evidence))?;
    world.report(&errand::ending(ROUND.into(), address::task(&job.item.id), Ok(&evidence)));
    woken.evidence = Some(evidence);
    woken.replies.extend(engine.send_kept(Some(&session))?);
    Ok(())
}

/// The repository whose own store this is, from wherever it was named; for any other store, the current one.
fn project(world: &dyn World, store: &str) -> Result<Option<Repository>> {
    let current = repository::current(world).ok();
    let store =
        if crate::base::store::location::is_postgres(store) { return Ok(current) } else { world.real_path(store)? };
    let owner = store.strip_suffix(super::mail::STORE).map(paths::tidy);
    let is_elsewhere = |common: &String| current.as_ref().is_none_or(|current| current.common != *common);
    Ok(owner.filter(is_elsewhere).and_then(|common| repository::open(world, &common).ok()).or(current))
}

/// Runs the runtime read-only in a throwaway copy of the repository's last commit, if there is one.
fn launch(world: &dyn World, store: &str, job: &Job) -> Result<(String, TurnEvidence)> {
    let (repository, address) = (project(world, store)?, address::task(&job.item.id));
    let base = repository.as_ref().map_or_else(|| world.describe().directory, |repository| repository.home().into());
    let errand = Errand {
        timeout_seconds: job.item.timeout_seconds,
        require_served: job.item.require_served,
        ..Errand::new(job.item.runtime.as_deref().unwrap_or_default(), ROUND, &address, base)
    };
    errand.run(world, &Scanner::new(world, []), |call| {
        let mail = prompt::mail(job);
        world.put(&paths::join(&call.places.dialogue, prompt::FILE), mail.as_bytes(), WriteMode::Scratch)?;
        if let Some(commit) = repository.map(|_| world.commit_id(&call.places.base, "HEAD")).transpose()?.flatten() {
            let files = copy::source_files(world, &call.places.base, &commit)?;
            copy::copy_source(world, &call.places.base, &Vec::from_iter(&files), &call.places.work)?;
        }
        Ok(prompt::briefing(job, errand::is_quotable(call, &mail).then_some(&mail)))
    })
}
