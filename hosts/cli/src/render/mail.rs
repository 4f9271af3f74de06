//! Mail for a person.

use onrecord::api::PendingKind;
use onrecord::api::display::{count, excerpt, name};
use onrecord::api::mail::*;

use super::{Page, Tone, evidence};

/// "2026-01-31 09:30 UTC".
fn time(message: &Message) -> String {
    format!("{} UTC", message.created_at.get(..16).unwrap_or_default().replacen('T', " ", 1))
}

fn headline(Entry { message, external, gate, .. }: &Entry) -> String {
    let gate = message.data.as_ref().and_then(|data| data.get("type")?.as_str()).filter(|_| *gate);
    let kind = gate.map_or_else(|| message.kind.clone(), |gate| format!("{gate} gate"));
    format!(
        "{}{kind} from {}{}",
        if message.urgent { "urgent " } else { "" },
        message.from,
        if *external { " (external)" } else { "" }
    )
}

/// With no choice, so that pasting it asks, and runs nothing that the sender wrote.
fn answer_command(id: &str) -> String {
    format!("onrecord mail answer {id}")
}

pub fn message(page: &mut Page, entry: &Entry) {
    let message = &entry.message;
    page.heading(&headline(entry));
    page.aside(2, &format!("{}, {}, to {}", message.id, time(message), message.to.join(", ")));
    if !message.body.trim().is_empty() {
        page.quote(&message.body);
    }
    let reference = |Ref { kind, id, at }: &Ref| {
        format!("{kind}:{id}{}", at.as_ref().map(|at| format!("@{at}")).unwrap_or_default())
    };
    let turn = message
        .data
        .clone()
        .filter(|_| message.from.starts_with("run:"))
        .and_then(|data| serde_json::from_value(data).ok());
    let facts = [
        ("  Choices: ", message.choices.as_ref().map(|choices| choices.join(", "))),
        ("  Choice: ", message.choice.clone()),
        (
            "  Refs: ",
            Some(Vec::from_iter(message.refs.iter().map(reference)).join(", ")).filter(|refs| !refs.is_empty()),
        ),
        ("  Data: ", message.data.as_ref().filter(|_| turn.is_none()).map(ToString::to_string)),
        ("  Model: ", turn.as_ref().map(evidence)),
    ];
    for (label, value) in &facts {
        if let Some(value) = value {
            page.item(label, Tone::Faint, value);
        }
    }
}

pub fn entry(page: &mut Page, entry: &Entry) {
    message(page, entry);
    if entry.open {
        page.command("  Answer: ", &answer_command(&entry.message.id));
    }
}

fn end_page(page: &mut Page, Entries { entries, cursor, .. }: &Entries) {
    if entries.is_empty() {
        page.text("Nothing here.");
    }
    if let Some(cursor) = cursor {
        page.gap();
        page.text(&format!("There is more; add: --cursor {cursor}"));
    }
}

pub fn in_full(page: &mut Page, all: &Entries) {
    for each in &all.entries {
        entry(page, each);
    }
    end_page(page, all);
}

fn brief(page: &mut Page, entry: &Entry) {
    let state = entry.delivery.as_ref().map(|delivery| format!(", {}", name(&delivery.state))).unwrap_or_default();
    page.item(&format!("{}  ", entry.message.id), Tone::Faint, &format!("{}{state}", headline(entry)));
    let choice = entry.message.choice.as_ref().map(|choice| format!("[{choice}] ")).unwrap_or_default();
    page.quote(&excerpt(&format!("{choice}{}", entry.message.body), page.width - 5));
}

pub fn mailbox(page: &mut Page, all: &Entries) {
    for entry in &all.entries {
        brief(page, entry);
    }
    end_page(page, all);
}

pub fn sent(page: &mut Page, sent: &Sent) {
    let message = &sent.message;
    let chose = message.choice.as_ref().map(|choice| format!(": {choice}")).unwrap_or_default();
    page.item(
        if sent.replayed { "Sent before: " } else { "Sent " },
        Tone::Good,
        &format!("{} {}{chose}", message.kind, message.id),
    );
    page.table(
        "  ",
        &Vec::from_iter(sent.deliveries.iter().map(|delivery| [delivery.recipient.clone(), name(&delivery.state)])),
    );
    if sent.guarded {
        page.text("The channel's protocol accepted it.");
    } else if sent.deliveries.is_empty() && message.kind != "answer" && !sent.replayed {
        page.item("warning: ", Tone::Wary, "it reached nobody, since a sender gets no copy of its own mail");
    }
    for address in &sent.unknown {
        page.item("warning: ", Tone::Wary, &format!("{address} is not known here; its mail is kept for it"));
    }
    if let Some(why) = &sent.unanswerable {
        page.item("warning: ", Tone::Wary, &format!("nobody is there to answer: {why}"));
    }
    if sent.downgraded {
        page.item("warning: ", Tone::Wary, "it is not urgent, since its sender's quota for this hour is used up");
    }
    for gate in &sent.gates {
        page.command("A person must allow the wake: ", &answer_command(gate));
    }
    if message.wake == Wake::Request && !sent.replayed && sent.gates.is_empty() && sent.woken.is_empty() {
        page.item("warning: ", Tone::Wary, "it woke nothing");
        page.command("To see what can be woken: ", "onrecord mail items");
    }
    for each in &sent.woken {
        woken(page, each);
    }
}

pub fn woken(page: &mut Page, Woken { item, evidence: turn, replies, error, .. }: &Woken) {
    for reply in replies {
        page.heading(&format!("{} from task:{item}", reply.kind));
        page.aside(2, &format!("{}, to {}", reply.id, reply.to.join(", ")));
        page.quote(&reply.body);
    }
    match (error, turn) {
        (Some(error), _) => {
            page.item("warning: ", Tone::Wary, &format!("task:{item} gave no turn: {}", error.message));
            page.hints(error.hint.as_deref());
        }
        (None, Some(turn)) => page.item("  Model: ", Tone::Faint, &evidence(turn)),
        (None, None) => {
            page.text(&format!("task:{item} took no turn now: it has no held mail, is in a turn, or was deferred."))
        }
    }
}

pub fn channels(page: &mut Page, all: &Channels) {
    let members = |channel: &Channel| {
        Some(channel.members.join(", ")).filter(|list| !list.is_empty()).unwrap_or_else(|| "no members".into())
    };
    page.table(
        "",
        &Vec::from_iter(all.channels.iter().map(|channel| [format!("channel:{}", channel.name), members(channel)])),
    );
    if all.channels.is_empty() {
        page.command("No channels. To make one: ", "onrecord mail join NAME");
    }
}

pub fn agents(page: &mut Page, agents: &[Agent]) {
    page.table(
        "",
        &Vec::from_iter(
            agents
                .iter()
                .map(|agent| [agent.address.clone(), name(&agent.status) + if agent.muted { ", muted" } else { "" }]),
        ),
    );
    for agent in agents.iter().filter(|agent| agent.status == AgentStatus::Pending) {
        page.command("Approve: ", &format!("onrecord mail agents approve {}", agent.address));
    }
    for notice in agents.iter().flat_map(|agent| &agent.notice) {
        page.item("note: ", Tone::Wary, notice);
    }
    if agents.is_empty() {
        page.command("No agents. One registers when it starts: ", "onrecord mcp --agent NAME");
    }
}

pub fn items(page: &mut Page, items: &[Item]) {
    let row = |item: &Item| {
        let state = format!(
            "{}, policy {}{}",
            name(&item.status),
            name(&item.policy),
            if item.waking { ", a turn is due" } else { "" }
        );
        let title = item.title.as_ref().map(|title| format!("; handed off as {title:?}")).unwrap_or_default();
        let results = if item.results.is_some() { ", with results" } else { "" };
        [
            format!("task:{}", item.id),
            item.runtime.clone().unwrap_or_else(|| "no runtime".into()),
            state + results + &title,
        ]
    };
    page.table("", &Vec::from_iter(items.iter().map(row)));
    for notice in items.iter().flat_map(|item| &item.notice) {
        page.item("note: ", Tone::Wary, notice);
    }
    if items.is_empty() {
        page.command("No work items. To make one: ", "onrecord mail items ID --runtime claude");
    }
}

pub fn recovered(page: &mut Page, report: &Recovered) {
    let counts = [
        ("Dispatched again", report.retried),
        ("Held again", report.reverted),
        ("Gate effects applied", report.replayed),
        ("Answers set aside", report.voided),
    ];
    page.table("", &counts.map(|(label, number)| [label.into(), number.to_string()]));
    if !report.unapplied.is_empty() {
        page.text(&format!("These gates wait for the program that applies them: {}", report.unapplied.join(", ")));
    }
    for each in &report.woken {
        woken(page, each);
    }
}

pub fn pruned(page: &mut Page, pruned: &Pruned) {
    page.text(&format!(
        "{} {}, with {}.",
        if pruned.dry_run { "Would delete" } else { "Deleted" },
        count(pruned.threads, "thread"),
        count(pruned.messages, "message")
    ));
    if let Some(entries) = pruned.guard_entries {
        page.text(&format!("Entries of the guard's log: {entries}."));
    }
    if pruned.kept > 0 {
        page.text(&format!(
            "Kept {} for an open question, an unapplied gate or held mail.",
            count(pruned.kept, "old thread")
        ));
    }
}

pub fn settings(page: &mut Page, settings: &MailSettings) {
    let rows = [
        ("Owner", settings.owner.clone()),
        ("Profile", name(&settings.profile)),
        ("Urgent messages an hour, for each agent", settings.urgent_per_hour.to_string()),
        ("Agents' messages an hour, in one thread", settings.agent_turns_per_thread_per_hour.to_string()),
    ];
    page.table("", &rows.map(|(label, value)| [label.into(), value]));
}

pub fn waiting(page: &mut Page, inbox: &Inbox) {
    let dialogues = [PendingKind::Decision, PendingKind::Stopped];
    for (title, kinds) in [
        ("Dialogues", &dialogues[..]),
        ("Unreviewed work", &[PendingKind::UnreviewedWork]),
        ("Plans", &[PendingKind::Plan]),
    ] {
        for (number, pending) in inbox.pending.iter().filter(|pending| kinds.contains(&pending.kind)).enumerate() {
            if number == 0 {
                page.heading(title);
            }
            page.command(&format!("  {}: ", pending.summary), &pending.command);
            if let Some(detail) = &pending.detail {
                page.quote(detail);
            }
        }
    }
    for question in &inbox.questions {
        entry(page, question);
    }
    super::mesh::escalations(page, &inbox.escalations);
    if !inbox.waking.is_empty() {
        page.heading("Turns that are due or running");
    }
    for item in &inbox.waking {
        page.command(&format!("  task:{item}: "), &format!("onrecord mail wake {item}"));
    }
    if !inbox.unread.is_empty() {
        page.heading("Unread");
        for entry in &inbox.unread {
            brief(page, entry);
        }
        page.command("Read one: ", "onrecord mail read ID");
    }
    if inbox.more {
        page.command("There is more: ", "onrecord mail inbox");
    }
    if page.text.is_empty() {
        page.text("Nothing is waiting for you.");
    }
}
