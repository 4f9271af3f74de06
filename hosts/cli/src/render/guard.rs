//! Protocols for a person: their checks, what may be sent, and what was.

use onrecord::api::display::{count, excerpt, name, shell_word, usage};
use onrecord::api::guard::*;
use serde_json::json;

use super::evidence;
use super::{Page, Tone};

pub fn diagrams(page: &mut Page, check: &ProtocolCheck) {
    for diagram in check.protocols.iter().filter_map(|protocol| protocol.mermaid.as_ref()) {
        page.gap();
        page.command("", diagram.trim_end());
    }
}

pub fn check(page: &mut Page, check: &ProtocolCheck) {
    for protocol in &check.protocols {
        let verdict = |holds: Option<bool>, word: &str, topic: &str| match holds {
            Some(true) => word.into(),
            Some(false) => format!("NOT {word}"),
            None => format!("{topic} undecided"),
        };
        let tone = match (&*protocol.flaws, protocol.safe.and(protocol.live)) {
            ([], Some(_)) => Tone::Good,
            ([], None) => Tone::Wary,
            _ => Tone::Bad,
        };
        let verdicts = [verdict(protocol.safe, "safe", "safety"), verdict(protocol.live, "live", "liveness")];
        let size = [count(protocol.roles.len(), "role"), count(protocol.messages, "message")];
        page.item(&format!("{}: ", protocol.name), tone, &format!("{} ({})", verdicts.join(", "), size.join(", ")));
        for each in &protocol.flaws {
            flaw(page, each);
        }
        for warning in &protocol.warnings {
            page.item("  warning: ", Tone::Wary, warning);
        }
    }
    if check.protocols.iter().any(|protocol| protocol.safe.and(protocol.live).is_none()) {
        page.hints(Some("The search ran out of steps. To allow more: --budget 5000000000"));
    }
}

fn flaw(page: &mut Page, flaw: &Flaw) {
    page.item("  flaw: ", Tone::Bad, &flaw.message);
    for (number, RunStep { role, action, message, state, .. }) in (1..).zip(&flaw.counterexample) {
        let verb = if *action == MoveAction::Receive { "receives" } else { "sends" };
        let state = state.as_ref().map(|state| format!(", which leads to {state}")).unwrap_or_default();
        page.item(&format!("{number:>6}. "), Tone::Faint, &format!("{role} {verb} {message}{state}"));
    }
}

fn enabled(page: &mut Page, forms: &[EnabledMessage]) {
    let row = |form: &EnabledMessage| {
        let known = form.known.iter().map(|(name, value)| format!("{name}={}", excerpt(&value.to_string(), 40)));
        let values = Vec::from_iter(known.chain(form.blanks.iter().map(|name| format!("{name}=?"))));
        [form.role.clone(), form.message.clone(), values.join(" ")]
    };
    page.table("    ", &Vec::from_iter(forms.iter().map(row)));
}

fn system(page: &mut Page, system: &GuardedSystem) {
    let GuardedSystem { name, protocol, complete, incomplete, .. } = system;
    let protocol = if name == protocol { String::new() } else { format!(" ({protocol})") };
    page.heading(&format!("{name}{protocol}: {complete} complete, {incomplete} unfinished"));
    page.table("  ", &Vec::from_iter(system.roles.iter().map(|(role, address)| [role.clone(), address.clone()])));
    for enactment in &system.enactments {
        let state = enactment.state.as_ref().map(|state| format!(", at {state}")).unwrap_or_default();
        let complete = if enactment.complete { ", complete" } else { "" };
        let next = match (enactment.dead_end, enactment.enabled.is_empty()) {
            (true, _) => "a dead end, since it is not complete and nothing may be sent",
            (false, true) => "nothing may be sent",
            (false, false) => "next",
        };
        page.aside(2, &format!("Enactment {}{state}{complete}; {next}", json!(enactment.id)));
        enabled(page, &enactment.enabled);
    }
    if !system.inputs.is_empty() {
        page.aside(2, &format!("From outside, with the action supply: {}", system.inputs.join(", ")));
    }
    if !system.opening.is_empty() {
        page.aside(2, "To open an enactment");
        enabled(page, &system.opening);
    }
}

pub fn status(page: &mut Page, status: &GuardStatus) {
    for each in &status.systems {
        system(page, each);
    }
    if status.systems.is_empty() {
        page.text("No protocol is in use here. One comes into use with guard watch, bind or enact.");
    }
}

pub fn bound(page: &mut Page, bound: &GuardedSystem) {
    system(page, bound);
    page.gap();
    let data = r#"'{"message": "NAME", "payload": {...}}'"#;
    page.command("Send: ", &format!("onrecord mail send channel:{} TEXT --as ADDRESS --data {data}", bound.name));
}

pub fn notified(page: &mut Page, run: &str) {
    page.text("Its agents will be told at their next turn.");
    page.command("If it is not running: ", &format!("onrecord guard enact --name {}", shell_word(run)));
}

/// Values and an agent's words are JSON, so that none can pass for an entry.
fn describe(entry: &GuardEntry) -> (Tone, String) {
    let role = entry.role.as_deref().unwrap_or_default();
    let text = entry.text.as_deref().unwrap_or_default();
    let said = || {
        let to = entry.to.as_ref().map(|to| format!(" -> {}", to.join(", "))).unwrap_or_default();
        let verb = if entry.action == Some(MoveAction::Receive) { " received" } else { ":" };
        let payload = entry.payload.as_ref().filter(|payload| !payload.is_empty());
        let payload = payload.map(|payload| excerpt(&json!(payload).to_string(), 300)).unwrap_or_default();
        let message = entry.message.as_deref().filter(|message| !message.is_empty()).unwrap_or("(unreadable)");
        let who = if role.is_empty() { String::new() } else { format!("{role}{to}{verb} ") };
        format!("{who}{message} {payload}").trim_end().to_owned()
    };
    match (entry.kind, &entry.evidence) {
        (GuardEntryKind::Accepted, _) => (Tone::Good, said()),
        (GuardEntryKind::Repeat, _) => (Tone::Faint, said()),
        (GuardEntryKind::Blocked, _) => {
            (Tone::Bad, format!("{} [{}] {}", said(), name(&entry.reason), excerpt(text, 400)))
        }
        (GuardEntryKind::Launch, _) => (Tone::Faint, format!("{role} on {text}")),
        (GuardEntryKind::Failure, _) => (Tone::Bad, format!("{role}: {}", excerpt(text, 400))),
        (GuardEntryKind::Wait, _) => (Tone::Faint, format!("{role} sends nothing for now")),
        (GuardEntryKind::Plan, _) => (Tone::Faint, excerpt(text, 400)),
        (_, Some(turn)) => (Tone::Faint, format!("{role} by {}", evidence(turn))),
        _ => (Tone::Wary, format!("{role} {}", json!(excerpt(text, 400))).trim_start().into()),
    }
}

fn line(page: &mut Page, lead: &str, entry: &GuardEntry, with_system: bool) {
    let place = Vec::from_iter(with_system.then_some(&*entry.system).into_iter().chain(entry.enactment.as_deref()));
    let place = Some(place.join(" ")).filter(|place| !place.is_empty()).map(|place| format!("[{place}] "));
    let (tone, text) = describe(entry);
    let text = format!("{}{text}", place.unwrap_or_default()).replace('\n', " ");
    page.item(&format!("{lead}{:9}", name(&entry.kind)), tone, &text);
}

pub fn entry(page: &mut Page, entry: &GuardEntry) {
    let time = entry.at.get(5..19).unwrap_or_default().replacen('T', " ", 1);
    line(page, &format!("{:>4} {time} ", entry.number), entry, true);
}

pub fn log(page: &mut Page, log: &GuardLog) {
    for each in &log.entries {
        entry(page, each);
    }
    if log.entries.is_empty() {
        page.text("Nothing here.");
    }
}

pub fn run(page: &mut Page, run: &EnactReport) {
    for entry in &run.messages {
        line(page, "", entry, run.systems.len() > 1);
    }
    page.gap();
    let tone = if run.outcome == EnactOutcome::Complete { Tone::Good } else { Tone::Wary };
    page.item(&format!("{}: ", run.name), tone, &run.detail);
    let spent = Vec::from_iter([count(run.calls as usize, "call")].into_iter().chain(usage(run.usage)));
    page.item("Spent: ", Tone::Faint, &spent.join(", "));
    page.command("Log: ", &format!("onrecord guard log {}", run.name));
    page.hints(run.hint.as_deref());
}
