//! The mesh for a person.

use onrecord::api::display::{count, excerpt, name, usage};
use onrecord::api::mesh::{MeshEntryKind as Kind, *};

use super::{Page, Tone, evidence};

pub fn relayed(page: &mut Page, relayed: &Relayed) {
    page.command("", relayed.text.trim_end());
}

fn rights(channel: &ChannelStatus) -> String {
    match (channel.can_mutate && channel.ceiling > Sandbox::ReadOnly, channel.gated) {
        (false, _) => name(&Sandbox::ReadOnly),
        (true, true) => format!("up to {}", name(&channel.ceiling)),
        (true, false) => format!("up to {}, GATE OFF", name(&channel.ceiling)),
    }
}

pub fn escalations(page: &mut Page, escalations: &[Escalation]) {
    for asked in escalations {
        page.heading(&format!(
            "{}question from the channel {}",
            if asked.blocking { "blocking " } else { "" },
            asked.channel
        ));
        page.quote(&asked.question);
        page.item("  Reason: ", Tone::Faint, &asked.reason);
        if asked.governor_error.is_some() {
            page.aside(2, "The governor failed, so it has not reviewed this.");
        }
        page.command("  Answer: ", &format!("onrecord mesh answer {} TEXT", asked.number));
    }
}

pub fn status(page: &mut Page, status: &MeshStatus) {
    page.heading(&status.root);
    let row = |channel: &ChannelStatus| {
        let model = channel.model.as_ref().map(|model| format!(":{model}")).unwrap_or_default();
        let mut facts = vec![count(channel.turns as usize, "turn")];
        facts.extend(channel.usage.tokens().map(|_| usage(channel.usage).join(", ")));
        facts.extend(channel.running.as_ref().map(|command| format!("running {command}")));
        [channel.name.clone(), channel.runner.clone() + &model, rights(channel), facts.join(", ")]
    };
    page.table("  ", &Vec::from_iter(status.channels.iter().map(row)));
    if status.channels.is_empty() {
        page.command("  No channels. To make some: ", "onrecord mesh configure");
    }
    if !status.approvals.is_empty() {
        page.heading(if status.approvals.len() > 10 { "The last 10 approved plans" } else { "Approved plans" });
    }
    let row =
        |approval: &PlanApproval| [approval.approval_id.clone(), approval.channel.clone(), excerpt(&approval.plan, 36)];
    page.table("  ", &Vec::from_iter(status.approvals.iter().skip(status.approvals.len().saturating_sub(10)).map(row)));
    page.heading(if status.unreviewed.is_empty() { "No unreviewed work" } else { "Unreviewed work" });
    let row =
        |work: &UnreviewedWork| [work.at.clone(), work.channel.clone().unwrap_or("-".into()), work.summary.clone()];
    page.table("  ", &Vec::from_iter(status.unreviewed.iter().map(row)));
    escalations(page, &status.escalations);
    for warning in &status.warnings {
        page.item("warning: ", Tone::Wary, warning);
    }
}

fn describe(entry: &MeshEntry) -> (Tone, Vec<String>) {
    let verdict = |yes: &str, no: &str| entry.approved.map(|approved| if approved { yes } else { no }.to_owned());
    let verdict = match entry.kind {
        Kind::Ruling => verdict("passed on", "held back").or(Some("the governor failed".into())),
        _ => verdict("approved", "rejected"),
    };
    let is_turn = matches!(entry.kind, Kind::Turn | Kind::Failure);
    let text = entry
        .escalation
        .as_ref()
        .map(|asked| &asked.question)
        .or(entry.text.as_ref())
        .filter(|_| entry.kind != Kind::Turn);
    let facts = [
        entry.command.clone().filter(|_| is_turn),
        verdict,
        entry.sandbox.as_ref().map(name),
        entry.gated.filter(|gated| !gated).map(|_| "GATE OFF".into()),
        entry.approval_id.clone(),
        entry.session_id.clone().filter(|_| entry.kind == Kind::Session),
        entry.evidence.as_ref().map(|turn| format!("{}, {}", evidence(turn), usage(turn.usage).join(", "))),
        text.map(|text| serde_json::json!(excerpt(text, 160)).to_string()),
    ];
    let tone = match (entry.kind, entry.approved) {
        (Kind::Failure | Kind::Refusal | Kind::Tampering, _) | (Kind::PlanVerdict | Kind::WorkVerdict, Some(false)) => {
            Tone::Bad
        }
        (Kind::PlanVerdict | Kind::WorkVerdict, _) => Tone::Good,
        (Kind::Grant | Kind::Execution | Kind::Escalation, _) => Tone::Wary,
        _ => Tone::Faint,
    };
    (tone, facts.into_iter().flatten().collect())
}

pub fn log(page: &mut Page, log: &MeshLog) {
    for entry in &log.entries {
        let (tone, facts) = describe(entry);
        let time = entry.at.get(5..16).unwrap_or_default().replacen('T', " ", 1);
        let label = format!("{:>4} {time} {:14}", entry.number, name(&entry.kind));
        page.item(&label, tone, format!("{}: {}", entry.channel, facts.join(", ")).trim_end_matches([':', ' ']));
    }
    if log.entries.is_empty() {
        page.text("Nothing here.");
    }
}

pub fn granted(page: &mut Page, channel: &ChannelStatus, request: &GrantRequest) {
    if let Some(is_needed) = request.needs_person {
        page.text(&format!(
            "A plan here {} a person's approval.",
            if is_needed { "now needs" } else { "no longer needs" }
        ));
    }
    if request.ceiling.is_none() && request.gated.is_none() {
        return;
    }
    page.text(&format!("{}: {}", channel.name, rights(channel)));
    if channel.ceiling == Sandbox::DangerFullAccess {
        page.item(
            "warning: ",
            Tone::Wary,
            "a turn with full access can change anything that you can, this log included",
        );
    }
}

pub fn answered(page: &mut Page, answer: &MeshEntry) {
    match answer.approved {
        Some(true) => page.text("The plan may now run."),
        Some(false) => page.text("The plan will not run."),
        None => page.text(&format!("{} will hear it at its next turn.", answer.channel)),
    }
}

pub fn installed(page: &mut Page, skill: &InstalledSkill) {
    page.text(&format!("Wrote {} in {}", count(skill.files.len(), "file"), skill.directory));
    page.text("In the agent, ask for the mad-agent-mesh skill.");
}
