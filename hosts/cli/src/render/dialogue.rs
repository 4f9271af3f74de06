//! A dialogue: where it stands, what was said, and whether its record holds.

use onrecord::api::display::{
    self, count, decider, duration, excerpt, name, shell_word, short, signer, some_of, usage,
};
use onrecord::api::{
    Activity, Decision, Duty, Export, Listed, Listing, Phase, ReviewPlan, RunReport, Show, Status, SubjectState, Trust,
    Turn, Validation,
};

use super::summary::{change, summary};
use super::{Page, Tone};

/// How many of a change's commits, and of its files, a summary names.
const MOST_LISTED: usize = 10;

fn stage(phase: Phase, decision: Option<&str>) -> String {
    match (phase, decision) {
        (Phase::Open, _) => "open".into(),
        (Phase::Claimed, _) => "running".into(),
        (Phase::ReadyForOwner, _) => "ready for your decision".into(),
        (Phase::OwnerDecided, decision) => format!("decided {}", decision.unwrap_or_default()),
        (Phase::Blocked, _) => "BLOCKED".into(),
    }
}

fn headline(page: &mut Page, status: &Status) {
    let stage = match status.activity {
        Activity::Interrupted if status.status != Phase::Blocked => "interrupted".into(),
        Activity::Claimed if status.status != Phase::Blocked => "claimed by hand or by MADP".into(),
        _ => stage(
            status.status,
            status.decision.as_ref().map(|first| first.further.last().map_or(&*first.value, |last| &last.value)),
        ),
    };
    page.heading(&format!(
        "{}: {} of {}, {stage}",
        status.dialogue,
        status.turns_done,
        count(status.turns_total, "turn")
    ));
    if let Some(reason) = &status.blocked_reason {
        page.item("  ! ", Tone::Bad, reason);
    }
    if let Some(divergence) = &status.divergence {
        page.item("  ! ", Tone::Bad, &divergence.message);
        page.hints(divergence.hint.as_deref());
    }
}

fn pending(page: &mut Page, status: &Status) {
    for turn in &status.next {
        let spares = if turn.substitute_actor_ids.is_empty() {
            String::new()
        } else {
            format!(" (or {})", turn.substitute_actor_ids.join(", "))
        };
        let (label, note) = match (&turn.absent, turn.kept) {
            (Some(reason), _) => ("  absent  ", format!(": {reason}")),
            (None, true) => ("  kept    ", ", waiting for its commit".into()),
            (None, false) => ("  due     ", spares),
        };
        page.item(label, Tone::Faint, &format!("{} by {}{note}", turn.round_id, turn.actor_id));
    }
    for attempt in &status.recent_failures {
        page.item("  failed  ", Tone::Wary, &format!("{} by {}: {}", attempt.round_id, attempt.actor_id, attempt.code));
    }
}

fn warnings(page: &mut Page, status: &Status) {
    if !status.warnings.is_empty() {
        page.gap();
        for warning in &status.warnings {
            page.warning(warning);
        }
    }
}

fn next(page: &mut Page, status: &Status, with_show: bool) {
    page.gap();
    if with_show && status.status == Phase::ReadyForOwner {
        page.command("Read: ", &format!("onrecord show {}", shell_word(&status.dialogue)));
    }
    if let Some(command) = &status.next_command {
        page.command("Next: ", command);
    }
    page.text.truncate(page.text.trim_end().len() + 1);
}

pub fn status(page: &mut Page, status: &Status) {
    headline(page, status);
    pending(page, status);
    warnings(page, status);
    next(page, status, true);
}

pub fn run(page: &mut Page, report: &RunReport) {
    headline(page, &report.status);
    if report.dry_run {
        for turn in &report.planned {
            page.heading(&format!(
                "{} by {} would run, for at most {} s",
                turn.round_id, turn.actor_id, turn.timeout_seconds
            ));
            page.aside(2, &turn.argv.iter().map(|word| shell_word(word)).collect::<Vec<_>>().join(" "));
        }
        page.gap();
        return page.text("Nothing was started. To start it, add --launch.");
    }
    pending(page, &report.status);
    if report.status.next.is_empty() {
        summary(page, &report.summary, &report.assessment);
    }
    warnings(page, &report.status);
    next(page, &report.status, true);
}

pub fn reviewed(page: &mut Page, record: &Show, plan: &ReviewPlan) {
    headline(page, &record.status);
    if let Some(reviewed) = &record.change {
        change(page, reviewed, MOST_LISTED);
    }
    super::setup::untracked(page, plan);
    summary(page, &record.summary, &record.assessment);
    super::proofs::pointer(page, &record.status.dialogue, &record.summary.findings);
    warnings(page, &record.status);
    next(page, &record.status, true);
}

/// The question, the subject and the summary.
pub fn overview(page: &mut Page, record: &Show) {
    overview_of(page, record, MOST_LISTED);
}

fn overview_of(page: &mut Page, record: &Show, most_listed: usize) {
    if let Some(question) = &record.question {
        page.item("Question: ", Tone::Faint, question);
    }
    let paths = Vec::from_iter(record.subject.iter().map(|file| &file.path));
    match &record.change {
        Some(reviewed) => change(page, reviewed, most_listed),
        None if paths.is_empty() => {}
        None => page.item("Subject:  ", Tone::Faint, &some_of(&paths, 8)),
    }
    if let Some(message) = &record.message {
        page.item("Author:   ", Tone::Faint, &excerpt(message, 300));
    }
    pending(page, &record.status);
    summary(page, &record.summary, &record.assessment);
    super::proofs::pointer(page, &record.status.dialogue, &record.summary.findings);
    warnings(page, &record.status);
}

pub fn show(page: &mut Page, record: &Show, with_turns: bool) {
    headline(page, &record.status);
    overview_of(page, record, if with_turns { usize::MAX } else { MOST_LISTED });
    for taken in record.turns.iter().filter(|_| with_turns) {
        turn(page, taken);
    }
    if let Some(decided) = &record.status.decision {
        decision(page, decided);
        page.quote(&decided.text);
    }
    next(page, &record.status, false);
}

fn turn(page: &mut Page, turn: &Turn) {
    let verdict = turn.verdict.map(|verdict| format!(": {}", verdict.name())).unwrap_or_default();
    page.heading(&format!("{} by {}{verdict}", turn.round_id, turn.actor_id));
    let mut facts = vec![format!("{} ({})", turn.model, turn.model_basis.name())];
    facts.extend(usage(turn.usage).into_iter().chain(turn.duration_ms.map(duration)));
    match (turn.duty, turn.part) {
        (Some(Duty::Part), Some(number)) => facts.push(format!("part {number}")),
        (Some(Duty::Between), _) => facts.push("between the parts".into()),
        (duty, _) => facts.extend(duty.as_ref().map(name)),
    }
    if turn.repaired {
        facts.push("second try".into());
    }
    page.aside(2, &facts.join(", "));
    page.quote(&turn.text);
}

fn decision(page: &mut Page, decision: &Decision) {
    page.heading(&format!("Decision: {}", decision.value));
    let open = count(decision.open_findings.len(), "finding");
    let proven = if decision.caller_identity == "unverified" { "" } else { " The owner proof command passed." };
    page.aside(2, &format!("{} at {}, with {open} open.{proven}", decider(decision), decision.decided_at));
    page.aside(2, &signer(decision.signature.as_ref()));
    for signature in &decision.countersignatures {
        page.aside(2, &signer(Some(signature)));
    }
    for words in
        display::accepted(&decision.unseen).into_iter().chain(decision.further.iter().map(display::further_decision))
    {
        page.aside(2, &words);
    }
}

pub fn forecast(page: &mut Page, status: &Status) {
    if !status.verify_will_refuse.is_empty() {
        page.heading("Even with an approval, verify will refuse this change");
        super::summary::obstacles(page, &status.verify_will_refuse);
    }
}

pub fn decided(page: &mut Page, status: &Status) {
    headline(page, status);
    if let Some(decided) = &status.decision {
        decision(page, decided);
    }
    warnings(page, status);
    page.gap();
    page.command("Check: ", &format!("onrecord validate {}", shell_word(&status.dialogue)));
    if status.branch.is_some() {
        page.command("Share: ", &format!("onrecord sync --review {}", shell_word(&status.dialogue)));
    }
}

pub fn validation(page: &mut Page, validation: &Validation) {
    let at = validation.commit.as_ref().map(|commit| format!(" at {}", short(commit))).unwrap_or_default();
    let turns = format!("{} of {}", validation.turns_done, count(validation.turns_total, "turn"));
    if validation.ok {
        page.item(
            "valid: ",
            Tone::Good,
            &format!(
                "{}{at}, {turns}, {}",
                validation.dialogue,
                stage(validation.status, validation.decision.as_deref())
            ),
        )
    } else {
        page.item("INVALID: ", Tone::Bad, &format!("{}{at}", validation.dialogue))
    }
    for problem in &validation.errors {
        page.item("  - ", Tone::Bad, &format!("{} [{}]", problem.error.message, problem.error.code));
        page.hints(problem.error.hint.as_deref());
    }
    for warning in &validation.warnings {
        page.warning(warning);
    }
    match &validation.decision_signature {
        Some(signed) if signed.trust == Trust::AllowedSigners => page.item("  + ", Tone::Good, &signer(Some(signed))),
        Some(_) if !validation.ok => {}
        Some(signed) => page.item(
            "  ! ",
            Tone::Wary,
            &(signer(Some(signed)) + " To check whose it is, add --allowed-signers FILE."),
        ),
        None if validation.decision.is_some() => page.aside(2, "The decision is not signed."),
        None => {}
    }
    if let Some(files) =
        validation.subject.as_ref().filter(|files| files.iter().all(|file| file.state == SubjectState::Same))
    {
        page.item(
            "  + ",
            Tone::Good,
            &format!("The working tree still matches the {} reviewed.", count(files.len(), "file")),
        );
    }
    let signers: std::collections::BTreeSet<_> =
        validation.signatures.iter().map(|signed| (&signed.signer, &signed.state)).collect();
    for (signer, state) in signers {
        let commits =
            validation.signatures.iter().filter(|signed| (&signed.signer, &signed.state) == (signer, state)).count();
        page.aside(2, &format!("{} signed by {signer} ({state})", count(commits, "commit")));
    }
    if let Some((derived, assessment)) = validation.summary.as_ref().zip(validation.assessment.as_ref()) {
        summary(page, derived, assessment);
    }
}

pub fn export(page: &mut Page, export: &Export) {
    if let Some(path) = &export.output {
        page.text(&format!("Wrote {path}"));
    }
    page.text.push_str(export.text.as_deref().unwrap_or_default());
}

pub fn listing(page: &mut Page, listing: &Listing, is_filtered: bool) {
    match listing.dialogues.is_empty() {
        true if is_filtered => return page.text("No dialogue matches."),
        true => {
            page.text("There is no dialogue here yet.");
            return page.command("Start one: ", "onrecord review");
        }
        false => {}
    }
    let mut dialogues = Vec::from_iter(&listing.dialogues);
    dialogues.sort_by_key(|listed| std::cmp::Reverse((&listed.updated_at, listed.dialogue.len(), &listed.dialogue)));
    let header = ["NAME", "CHANGED", "STATE", "OUTCOME", "COST", "AUTHOR", "SUBJECT"].map(String::from);
    page.columns(&Vec::from_iter([header].into_iter().chain(dialogues.into_iter().map(row))));
}

fn row(listed: &Listed) -> [String; 7] {
    let stage = match listed.status {
        Phase::ReadyForOwner => "ready".into(),
        Phase::Open => format!("open, {}/{}", listed.turns_done, listed.turns_total),
        other => stage(other, listed.decision.as_deref()),
    };
    let outcome = listed.outcome.as_ref().map_or_else(|| "-".into(), name);
    let outcome = listed.later_review.as_ref().map_or(outcome.clone(), |later| format!("{outcome}; see {later}"));
    let cost = listed.spent.as_ref().and_then(|spent| {
        let dollars = spent.usage.cost_micro_usd? as f64 / 1e6;
        Some(format!("${dollars:.2}{}", if spent.unknown_cost > 0 { "+" } else { "" }))
    });
    [
        listed.dialogue.clone(),
        listed.updated_at.as_deref().and_then(|time| time.get(..10)).unwrap_or("-").into(),
        stage + if listed.diverged { ", diverged" } else { "" },
        outcome,
        cost.unwrap_or_else(|| "unknown".into()),
        excerpt(&listed.author, 20),
        excerpt(&listed.subject, 50),
    ]
}
