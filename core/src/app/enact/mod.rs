//! `guard enact`: agents take turns to pick from their enabled messages, until none has a move.
//!
//! A run is its stored plan and its log. Nothing else outlives a call, so a restart carries on where it stopped.

mod ask;
mod briefing;
mod cast;
mod offers;
mod order;
mod pick;
mod plan;
mod run;

use self::plan::Plan;
use self::run::{Halt, Run};
use super::mail_store;
use crate::agents;
use crate::api::guard::{
    EnactOutcome, EnactReport, EnactRequest, GuardEntry, GuardEntryKind, GuardedSystem, NotifyRequest,
};
use crate::base::refusal::{Code, Result};
use crate::base::store::Transaction;
use crate::base::text;
use crate::base::text::secrets::Scanner;
use crate::guard::log;
use crate::guard::protocol::listed;
use crate::world::World;

const POLL_MS: u64 = 100;
const LONGEST_EVENT: usize = 64 << 10;

pub fn enact(world: &dyn World, request: &EnactRequest) -> Result<EnactReport> {
    agents::check_outside_turn(world)?;
    let scanner = Scanner::new(world, []);
    let logged = serde_json::json!({ "name": request.name, "goal": request.goal, "roles": request.roles, "drop_env": request.drop_env });
    for (field, value) in logged.as_object().into_iter().flatten() {
        scanner.check_setting(field, &value.to_string())?;
    }
    let mut run = Run::open(world, mail_store::store_path(world, request.store.as_deref())?, request)?;
    let resume = format!("onrecord guard enact --name {}", run.plan.name);
    let mut raising = "";
    let (outcome, detail) = match play(&mut run, request) {
        Ok(stop) => stop,
        Err(Halt::Stop(outcome, detail)) => (outcome, detail),
        Err(Halt::Spent(what, flag)) => {
            raising = flag;
            match standing(&run, &run.systems()?) {
                (EnactOutcome::Complete, detail) => {
                    (EnactOutcome::Complete, format!("{detail}, and the limit on {what} is used up"))
                }
                _ => (EnactOutcome::Limit, format!("the limit on {what} is used up")),
            }
        }
        Err(Halt::Refused(refusal)) => return Err(refusal.and_hint(format_args!("To carry on: {resume}"))),
    };
    let unsupplied = run.systems()?.into_iter().find(|system| {
        !system.inputs.is_empty() && system.opening.is_empty() && system.complete + system.incomplete == 0
    });
    let hint = match (outcome, unsupplied) {
        (EnactOutcome::Complete, _) => None,
        (EnactOutcome::Waiting, _) => Some(format!("To carry on, and wait for it: {resume} --wait 600")),
        (EnactOutcome::Stalled, Some(GuardedSystem { protocol, inputs, .. })) => {
            let values = serde_json::Value::from_iter(inputs.into_iter().map(|name| (name, "...")));
            Some(format!("{protocol} starts from values that you give it: {resume} --supply '{values}'"))
        }
        (EnactOutcome::Stalled, None) => Some(format!(
            "Tell them something new: onrecord guard notify {} TEXT\nThen carry on: {resume}",
            run.plan.name
        )),
        (EnactOutcome::Blocked, _) => Some(format!("To let it try again: {resume}")),
        (EnactOutcome::Limit, _) => Some(format!("To carry on, raise it; it counts the whole run: {resume} {raising}")),
    };
    run.report(outcome, detail, hint)
}

fn play(run: &mut Run<'_>, request: &EnactRequest) -> Result<(EnactOutcome, String), Halt> {
    order::choose_roles(run)?;
    request.supply.iter().try_for_each(|payload| run.supply(payload))?;
    let patience_ms = request.wait_seconds.unwrap_or(0).saturating_mul(1000);
    let mut last = usize::MAX;
    let mut idle_since = None;
    loop {
        // The log is read first, so that a message which lands between the two reads counts as news.
        let is_news = run.refresh()?;
        let systems = run.systems()?;
        if let Some(next) = order::next_player(run, &systems, last) {
            order::take(run, next, systems)?;
            last = next;
            idle_since = None;
            continue;
        }
        let stop = standing(run, &systems);
        let now = run.world.monotonic_ms();
        let since = *idle_since.insert(idle_since.filter(|_| !is_news).unwrap_or(now));
        let expects_more = run.plan.rules.enactments.is_some() && offers::openings(run, &systems).next().is_some();
        if (stop.0 != EnactOutcome::Complete || expects_more) && now - since < patience_ms {
            run.world.sleep(POLL_MS)?;
        } else if !run.refresh()? {
            return Ok(stop);
        }
    }
}

/// Why no agent has a move.
fn standing(run: &Run<'_>, systems: &[GuardedSystem]) -> (EnactOutcome, String) {
    let mut awaited = std::collections::BTreeSet::new();
    for system in systems {
        let open =
            system.enactments.iter().filter(|enactment| !enactment.complete).flat_map(|enactment| &enactment.enabled);
        for form in open.chain(system.opening.iter().filter(|_| system.complete + system.incomplete == 0)) {
            let outsider =
                run.plan.players.iter().find(|player| player.is_outside() && player.plays(&system.name, &form.role));
            awaited
                .extend(outsider.map(|player| format!("{} as {} on channel:{}", player.seat, form.role, system.name)));
        }
    }
    let count = |number: fn(&GuardedSystem) -> u64| systems.iter().map(number).sum::<u64>() as usize;
    match (count(|system| system.complete), count(|system| system.incomplete)) {
        _ if !awaited.is_empty() => {
            (EnactOutcome::Waiting, format!("waiting for {}", listed(&Vec::from_iter(awaited), "and")))
        }
        (0, 0) => (EnactOutcome::Stalled, "no agent has opened an enactment".into()),
        (complete, 0) => (EnactOutcome::Complete, format!("{} complete", text::count(complete, "enactment"))),
        (_, open) => (
            EnactOutcome::Stalled,
            format!("{} unfinished, and no agent has more to send", text::count(open, "enactment")),
        ),
    }
}

pub fn notify(world: &dyn World, NotifyRequest { name, text, role, store }: &NotifyRequest) -> Result<GuardEntry> {
    agents::check_outside_turn(world)?;
    if text.trim().is_empty() || text.len() > LONGEST_EVENT {
        return Err(Code::BadRequest.on("text", "an event is text that is not blank, of at most 64 KiB"));
    }
    let location = mail_store::store_path(world, store.as_deref())?;
    let store = Transaction::begin(world, &location, true)?;
    let plan = Plan::require(&store, name)?;
    let role = role.as_ref().map(|typed| cast::resolve(&plan, typed).map(|_| typed.clone())).transpose()?;
    let text = Scanner::new(world, []).pass_masked(text).text();
    let event = GuardEntry { kind: GuardEntryKind::Event, text: Some(text), role, ..GuardEntry::default() };
    let event = log::note(&store, name, world.wall_ms(), &event)?;
    store.commit().map(|()| event)
}
