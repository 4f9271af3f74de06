//! The guard's operations: each finds the store and the system, and runs in one transaction.

pub mod channel;

use crate::guard::system::Which;
use serde::Deserialize;

use super::mail_store;
use crate::api::guard::*;
use crate::base::json::{self, Strictness};
use crate::base::refusal::{Code, Result};
use crate::base::store::{self, Transaction};
use crate::base::text;
use crate::guard::file::File;
use crate::guard::log::{self, Filter};
use crate::guard::protocol::{self};
use crate::guard::system::{self, Batch, Judge, PayloadChecks, System};
use crate::world::World;

const POLL_MS: u64 = 100;

fn location(world: &dyn World, given: Option<&str>) -> Result<String> {
    match given {
        Some(name) if name.starts_with(store::MEMORY) => Ok(name.into()),
        _ => mail_store::store_path(world, given),
    }
}

/// The system that a request's protocol would make, if it names one.
fn proposed(world: &dyn World, source: Source<'_>, name: Option<&str>) -> Result<Option<System>> {
    File::open(world, source)?.map(|file| System::new(name, file, source.protocol)).transpose()
}

pub fn check(world: &dyn World, request: &CheckRequest) -> Result<ProtocolCheck> {
    let file = File::require(world, request.source())?;
    let protocols = match &request.protocol {
        Some(name) => vec![file.narrow(Some(name))?.1],
        None => file.protocols,
    };
    Ok(protocol::check(&protocols, request.budget, request.mermaid))
}

fn judge(
    world: &dyn World,
    source: Source<'_>,
    name: Option<&str>,
    store: Option<&str>,
    batches: &[Batch<'_>],
) -> Result<Judgements> {
    let proposed = proposed(world, source, name)?;
    let location = location(world, store)?;
    let find = |store: &Transaction<'_>| match (&proposed, name) {
        (Some(proposed), _) => proposed.stored(store),
        (None, Some(name)) => System::require(store, name).map(Some),
        (None, None) => Err(Code::BadRequest.refuse("give a protocol's file or its text, or a known system")),
    };
    let moves = batches.iter().flat_map(|batch| batch.as_ref().copied().unwrap_or_default());
    let mut store = Transaction::begin(world, &location, true)?;
    let mut stored = find(&store)?;
    let mut checks = PayloadChecks::default();
    if let Some(slow) = stored.as_ref().or(proposed.as_ref()).filter(|system| system.protocol.has_patterns()) {
        drop(store);
        checks = PayloadChecks::of(&*slow.protocol, moves.clone());
        store = Transaction::begin(world, &location, true)?;
        stored = find(&store)?;
    }
    let system = stored.or_else(|| proposed.inspect(|proposed| proposed.save(&store)));
    let system = system.ok_or_else(|| Code::Internal.refuse("there is no system to judge by"))?;
    if !system.addresses.is_empty() && moves.clone().any(|said| said.action != MoveAction::Supply) {
        let refusal =
            Code::Forbidden.on("system", format!("{} is a mail channel, so its messages go by mail", system.name));
        return Err(refusal.hint(format!("To send one: onrecord mail send channel:{} TEXT --data JSON", system.name)));
    }
    let mut judge = Judge::new(&system, &store);
    judge.checks = checks;
    judge.mark = Some(world.random_hex(8));
    let judgements = judge.judge(batches, world.wall_ms())?;
    drop(judge);
    store.commit()?;
    Ok(Judgements {
        ok: judgements.iter().all(|judged| judged.outcome != Passage::Blocked),
        system: system.name,
        judgements,
    })
}

pub fn submit(world: &dyn World, request: &SubmitRequest) -> Result<Judgements> {
    let size = if request.independent { 1 } else { request.messages.len().max(1) };
    let batches = Vec::from_iter(request.messages.chunks(size).map(Ok));
    judge(world, request.source(), request.system.as_deref(), request.store.as_deref(), &batches)
}

fn read_line(line: &str) -> Result<Vec<Move>, String> {
    let value = json::parse(text::unmarked(line), Strictness::Typed).map_err(|error| error.cause)?.to_value();
    let items = value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice);
    let read = |item: &serde_json::Value| {
        if item.is_object() {
            Move::deserialize(item).map_err(|error| text::excerpt(&error.to_string(), 200))
        } else {
            Err("it is not an object".into())
        }
    };
    if items.is_empty() { Err("it is an empty list".into()) } else { items.iter().map(read).collect() }
}

pub fn watch(world: &dyn World, request: &WatchRequest) -> Result<Judgements> {
    let lines = request.lines.iter().filter(|line| !text::unmarked(line).trim().is_empty());
    let read = Vec::from_iter(lines.map(|line| read_line(line)));
    let unread = Move::default();
    let malformed = |cause: &String| {
        let form = r#"{"role": ROLE, "message": NAME, "payload": {...}}"#;
        (&unread, BlockReason::Malformed.because(format!("It cannot be read: {cause}. A message is {form}.")))
    };
    let batches = Vec::from_iter(read.iter().map(|line| line.as_deref().map_err(malformed)));
    judge(world, request.source(), request.system.as_deref(), request.store.as_deref(), &batches)
}

pub fn status(world: &dyn World, request: &StatusRequest) -> Result<GuardStatus> {
    let location = location(world, request.store.as_deref())?;
    status_for(world, &location, request, mail_store::own_addresses(world, &location, request.principal.as_deref())?)
}

/// `own` is the addresses that the reader speaks for; `None` for one who sees everything.
pub fn status_for(
    world: &dyn World,
    location: &str,
    request: &StatusRequest,
    own: Option<Vec<String>>,
) -> Result<GuardStatus> {
    let proposed = proposed(world, request.source(), request.system.as_deref())?;
    let store = Transaction::begin(world, location, false)?;
    let holds = |system: &System, role: &str| {
        own.as_ref().is_none_or(|own| system.addresses.get(role).is_some_and(|address| own.contains(address)))
    };
    let is_visible = |system: &System| system.protocol.roles().iter().any(|role| holds(system, role));
    let mut systems = match (proposed, &request.system) {
        (Some(proposed), _) => vec![proposed.stored(&store)?.unwrap_or(proposed)],
        (None, wanted) => {
            let is_wanted =
                |name: &String| wanted.as_ref().is_none_or(|wanted| crate::base::paths::under(wanted, name).is_some());
            let names = system::names(&store)?.into_iter().filter(is_wanted);
            names.map(|name| System::require(&store, &name)).collect::<Result<_>>()?
        }
    };
    systems.retain(is_visible);
    match (&*systems, &request.system, &request.role) {
        ([], Some(name), _) => {
            return Err(system::missing(name, &if own.is_none() { system::names(&store)? } else { Vec::new() }));
        }
        ([first, ..], _, Some(role)) if systems.iter().all(|system| system.check_role(role).is_err()) => {
            first.check_role(role)?
        }
        _ => {}
    }
    let describe = |system: &System| {
        let is_shown = |role: &str| holds(system, role) && request.role.as_ref().is_none_or(|wanted| wanted == role);
        let unnamed = if request.all { Which::Active } else { Which::Latest };
        let mut status = system.status(&store, request.enactment.as_deref().map_or(unnamed, Which::One), &is_shown)?;
        status.enactments.retain(|enactment| own.is_none() || enactment.dead_end || !enactment.enabled.is_empty());
        Ok(status)
    };
    Ok(GuardStatus { systems: systems.iter().map(describe).collect::<Result<_>>()? })
}

pub fn log(world: &dyn World, request: &LogRequest) -> Result<GuardLog> {
    let location = location(world, request.store.as_deref())?;
    if mail_store::own_addresses(world, &location, None)?.is_some() {
        return Err(Code::Forbidden.on("from", "only a person may read the guard's log"));
    }
    read_log(world, &location, request)
}

pub fn read_log(world: &dyn World, location: &str, request: &LogRequest) -> Result<GuardLog> {
    let filter =
        Filter { system: request.system.as_deref(), enactment: request.enactment.as_deref(), before: request.before };
    let deadline = world.monotonic_ms().saturating_add(request.wait_seconds.unwrap_or(0).saturating_mul(1000));
    let mut after = request.after;
    if let Some(name) = filter.system.filter(|_| request.wait_seconds.is_none()) {
        let store = Transaction::begin(world, location, false)?;
        let known = system::names(&store)?;
        if !known.iter().any(|known| known == name)
            && log::page(&store, Filter { enactment: None, ..filter }, None, 1)?.entries.is_empty()
        {
            return Err(system::missing(name, &known));
        }
    }
    loop {
        let page =
            log::page(&Transaction::begin(world, location, false)?, filter, after, request.limit.unwrap_or(100))?;
        match deadline.saturating_sub(world.monotonic_ms()) {
            left if left > 0 && page.entries.is_empty() => world.sleep(left.min(POLL_MS))?,
            _ => return Ok(page),
        }
        after = Some(page.cursor);
    }
}
