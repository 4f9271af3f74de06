//! The findings that a seat is shown, each with its id and what the owner has said of it.

use crate::dialogue::steps::seat::Seat;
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

/// What the form of a finding gains where tests are asked for.
pub const PROOF_EXAMPLE: &str = r#""proof": {"files": ["<a new file's path>"], "run": "<one shell command>", "fix": "<the name of a diff's block>"}"#;
const LONGEST_DETAIL: usize = 1500;
const LAST_OUTPUT_LINES: usize = 15;

/// Empty unless the definition asks for tests.
pub fn how_to_prove(definition: &Definition) -> String {
    let Some(proofs) = definition.proofs.as_ref().filter(|_| definition.asks_for_proofs()) else {
        return String::new();
    };
    let mut text =
        "Back each critical or major finding with a small test, as one more key of that finding:\n".to_owned();
    if definition.has_proof_rules() {
        text += PROOF_EXAMPLE;
        text += "\nGive each file and the fix above the json block, unescaped, as a fenced block with its name after the language: \
                 ```python tests/test_refund.py for a file, and ```diff fix-1 for a unified diff. The test must run the changed \
                 code: one that only searches or reads the source shows nothing.\n";
    } else {
        text += r#""proof": {"files": {"<a new file's path>": "<its content>"}, "run": "<one shell command>", "fix": "<a unified diff>"}"#;
        text += "\n";
    }
    text += "Do not run it yourself: it will be run for you, at the project's root, offline, with the installed dependencies. It must \
             fail because of the fault, and pass with your fix or else on the code before the change. Its files must be new, and the \
             fix must leave them alone. Leave out a fix that you do not have, and the whole proof where no test could show the fault.\n";
    for (label, words) in [
        ("The command that runs all the project's tests", &proofs.test),
        ("How the project runs its tests", &proofs.hint),
    ] {
        if let Some(words) = words {
            let _ = writeln!(text, "{label}: {}", text::one_line(words).replace('@', " at "));
        }
    }
    text + "\n"
}

/// Those that this turn is asked about; empty if none is open or dismissed. The seat's own blind group has yet to be counted.
pub fn list(ledger: &Ledger, seat: &Seat) -> String {
    let inherited = ledger.definition.tracking.iter().flat_map(|tracking| &tracking.inherited);
    let edited = Vec::from_iter(inherited.filter(|earlier| earlier.line_changed).map(|earlier| &earlier.finding.id));
    let mut findings = ranked(ledger.findings().findings);
    findings.retain(|finding| matches!(finding.status, FindingStatus::Open | FindingStatus::Dismissed));
    findings.retain(|finding| ledger.is_asked_about(seat.index, &finding.id, finding.file.as_deref()));
    Vec::from_iter(findings.iter().map(|finding| entry(finding, edited.contains(&&finding.id)))).join("\n")
}

/// One line for each fault that an actor has reported in this review. It says nothing of another seat's.
pub fn own_titles(ledger: &Ledger, actor_id: &str) -> String {
    const MOST: usize = 100;
    let turns = ledger.taken().filter(|taken| taken.view.actor_id == actor_id);
    let mut lines = String::new();
    for report in turns.flat_map(|taken| &taken.view.findings).take(MOST) {
        let place = display::location(report).unwrap_or_default();
        let _ = writeln!(lines, "{}: {}", text::one_line(&place), text::excerpt(&report.title, 150));
    }
    lines
}

fn entry(finding: &Finding, is_edited: bool) -> String {
    let Finding { id, severity, title, .. } = finding;
    let mut entry = format!("{id} ({}, {}): {title}\n", display::name(&finding.status), severity.name());
    let mut line = |label: &str, value: Option<String>| {
        if let Some(value) = value.filter(|value| !value.is_empty()) {
            let _ = writeln!(entry, "  {label}: {}", text::harmless(value.trim_end()).replace('\n', "\n    | "));
        }
    };
    let edited = if is_edited { ", which has changed since the last review" } else { "" };
    line("at", display::location(&as_report(finding)).map(|place| place + edited));
    line("detail", finding.detail.as_ref().map(|detail| text::sentences(detail, LONGEST_DETAIL)));
    let lead = as_report(finding);
    for other in point::distinct(&finding.reports).into_iter().filter(|report| !point::is_same_wording(report, &lead)) {
        line("also reported under this id", Some(format!("{} ({})", other.title, other.severity.name())));
    }
    line("disputed", finding.dispute.as_ref().map(|dispute| display::dispute(dispute).join("\n")));
    line("note", finding.resembles.as_ref().map(display::resemblance));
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
        let lines = Vec::from_iter(output.lines());
        let last = lines.get(lines.len().saturating_sub(LAST_OUTPUT_LINES)..).unwrap_or_default();
        line("the end of its output", Some(last.join("\n")));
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
