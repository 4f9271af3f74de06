//! A finding's test, and what came of running it.

use onrecord::api::display;
use onrecord::api::{Applied, Finding, FindingProof, ProofEnding, ProofRun, Recheck, Rechecked};

use super::{Page, Tone};

/// Code is never wrapped.
fn code(page: &mut Page, indent: usize, text: &str) {
    for line in text.lines() {
        page.command(&format!("{:>indent$}", "| "), line);
    }
}

fn output(page: &mut Page, indent: usize, run: &ProofRun) {
    let lines = Vec::from_iter(run.output.lines());
    code(page, indent + 2, &lines.get(lines.len().saturating_sub(12)..).unwrap_or_default().join("\n"));
}

/// Its command, and how it ended on the change.
pub fn brief(page: &mut Page, indent: usize, proof: &FindingProof) {
    if let Some(test) = &proof.test {
        page.aside(indent, &format!("$ {}", display::excerpt(&test.run, 300)));
    }
    if let Some(run) = proof.recheck.as_ref().or(proof.runs.first()) {
        output(page, indent, run);
    }
}

/// A test can fail for the wrong reason, so wherever a result is shown, this is too.
pub fn pointer(page: &mut Page, dialogue: &str, findings: &[Finding]) {
    if let Some(tested) =
        findings.iter().find(|finding| finding.proof.as_ref().is_some_and(|proof| proof.test.is_some()))
    {
        page.command("To read a test: ", &format!("{} {} --dry-run", super::on("apply", dialogue), tested.id));
    }
}

fn in_full(page: &mut Page, proof: &FindingProof) {
    for (path, text) in proof.test.iter().flat_map(|test| &test.files) {
        page.heading(path);
        code(page, 4, text);
    }
    page.heading("Run with");
    if let Some(test) = &proof.test {
        code(page, 4, &test.run);
    }
    for fix in proof.test.iter().flat_map(|test| &test.fix) {
        page.heading("The fix");
        code(page, 4, fix);
    }
    page.heading(&display::proof(proof));
    if let Some(run) = proof.runs.first() {
        output(page, 2, run);
    }
}

pub fn applied(page: &mut Page, applied: &Applied, dialogue: &str) {
    for proof in [&applied.proof].into_iter().chain(&applied.further) {
        in_full(page, proof);
    }
    page.gap();
    for warning in &applied.warnings {
        page.warning(warning);
    }
    let files = applied.files.join(", ");
    match (applied.dry_run, files.is_empty()) {
        (true, true) => page.text("Nothing was written."),
        (true, false) => page.text(&format!("Nothing was written. It would write {files}.")),
        (false, true) => page.text("All of it is in the working tree already."),
        (false, false) => {
            page.text(&format!("Wrote {files}. A model wrote this code, so read it before you run it unconfined."));
            page.command("Next: ", &super::on("recheck", dialogue));
        }
    }
}

pub fn rechecked(page: &mut Page, recheck: &Recheck) {
    if recheck.results.is_empty() {
        page.text("No standing finding of this review was reproduced, so nothing was run.");
    }
    for Rechecked { id, title, run, .. } in &recheck.results {
        let (word, tone) = match run.ending {
            ProofEnding::Passed => ("passes", Tone::Good),
            ProofEnding::Failed => ("fails", Tone::Bad),
            _ => ("unknown", Tone::Wary),
        };
        page.item(&format!("{id:3} {word:8} "), tone, title);
        if word == "unknown" {
            page.aside(13, &display::run(run));
        }
        if run.ending != ProofEnding::Passed {
            output(page, 13, run);
        }
    }
    if !recheck.not_run.is_empty() {
        page.warning(&format!("open, with no test to run: {}", display::some_of(&recheck.not_run, 20)));
    }
    if recheck.ok && !recheck.results.is_empty() {
        page.command("Next: ", "onrecord review");
    }
}
