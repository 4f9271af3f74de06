//! The findings that a seat is shown, each with its id and what the owner has said of it.

use std::fmt::Write;

use crate::api::{Finding, FindingStatus, Ruling, RulingAction, display};
use crate::base::text;
use crate::dialogue::rules::definition::Definition;
use crate::dialogue::rules::ledger::Ledger;
use crate::findings::{as_report, point, ranked};

pub const HOW_TO_ACCOUNT: &str = "\
Account for each open finding of the list under \"earlier\", by its id: open if it stands, which also joins another's \
finding; fixed if the code no longer has it, with the file and line of the fix; withdrawn if it is no fault. One that you \
leave out stays open. Under \"findings\", give only faults that the \
list lacks. A dismissed finding is the owner's to decide: do not raise it again, and ask for no changes over it.
";

/// Empty unless the definition asks for tests.
pub fn how_to_prove(definition: &Definition) -> String {
    if !definition.asks_for_proofs() {
        return String::new();
    }
    let hint = definition
        .proofs
        .as_ref()
        .and_then(|proofs| proofs.hint.as_deref())
        .map(|hint| text::one_line(hint).replace('@', " at "));
    format!(
        "Back each critical or major finding with a small test, as one more key of that finding:\n\
         \"proof\": {{\"files\": {{\"<a new file's path>\": \"<its content>\"}}, \"run\": \"<one shell command>\", \"fix\": \"<a unified diff>\"}}\n\
         Do not run it yourself: it will be run for you, at the project's root, offline, with the installed dependencies. It must \
         fail because of the fault, and pass with your fix or else on the code before the change. Its files must be new, and the \
         fix must leave them alone. Leave out a fix that you do not have, and the whole proof where no test could show the fault.\n{}\n",
        hint.map(|hint| format!("How the project runs its tests: {hint}\n")).unwrap_or_default()
    )
}

/// Empty if none is open or dismissed. The seat's own blind group has yet to be counted.
pub fn list(ledger: &Ledger) -> String {
    let inherited = ledger.definition.tracking.iter().flat_map(|tracking| &tracking.inherited);
    let edited = Vec::from_iter(inherited.filter(|earlier| earlier.line_changed).map(|earlier| &earlier.finding.id));
    let mut findings = ranked(ledger.findings().findings);
    findings.retain(|finding| matches!(finding.status, FindingStatus::Open | FindingStatus::Dismissed));
    Vec::from_iter(findings.iter().map(|finding| entry(finding, edited.contains(&&finding.id)))).join("\n")
}

fn entry(finding: &Finding, is_edited: bool) -> String {
    let Finding { id, severity, title, .. } = finding;
    let mut entry = format!("{id} ({}, {}): {title}\n", display::name(&finding.status), severity.name());
    let mut line = |label: &str, value: Option<String>| {
        if let Some(value) = value.filter(|value| !value.is_empty()) {
            let _ = writeln!(entry, "  {label}: {}", text::one_line(&value));
        }
    };
    let edited = if is_edited { ", which has changed since the last review" } else { "" };
    line("at", display::location(&as_report(finding)).map(|place| place + edited));
    line("detail", finding.detail.as_ref().map(|detail| text::excerpt(detail, 600)));
    let lead = as_report(finding);
    for other in point::distinct(&finding.reports).into_iter().filter(|report| !point::is_same_wording(report, &lead)) {
        line("also reported under this id", Some(format!("{} ({})", other.title, other.severity.name())));
    }
    line("held by", Some(finding.seats.join(", ")));
    line("to confirm or refute, from the tool", Some(finding.imported_from.join(", ")));
    line(
        "note",
        finding.elsewhere.then(|| "it is not on what the change touches; hold it only if the change causes it".into()),
    );
    for proof in finding.proofs() {
        line("onrecord ran its test", Some(format!("{}, since {}", proof.result, display::proof(proof))));
        line("that test's command", proof.test.as_ref().map(|test| text::excerpt(&test.run, 200)));
        let output = proof.recheck.as_ref().or(proof.runs.first()).map_or("", |run| &run.output);
        line(
            "the end of its output",
            Some(output.split_at(output.floor_char_boundary(output.len().saturating_sub(600))).1.into()),
        );
    }
    match &finding.ruling {
        Some(last) if last.action == RulingAction::Dismiss && finding.status == FindingStatus::Open => {
            line("someone claims, for you to check", Some(last.reason.clone()));
        }
        last => line("the owner", last.as_ref().map(ruling)),
    }
    line("the author claims, for you to check", finding.answers.last().map(|answer| answer.reason.clone()));
    entry
}

fn ruling(Ruling { action, decision, reason, .. }: &Ruling) -> String {
    let did = match (action, decision) {
        (_, Some(decision)) => format!("decided {decision} with it open"),
        (RulingAction::Dismiss, _) => "dismissed it".into(),
        _ => "reopened it".into(),
    };
    if reason.is_empty() { did } else { format!("{did}, because: {reason}") }
}
