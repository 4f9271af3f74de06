//! Findings, with their lines as a compiler would show them; and what each model has found.

use onrecord::api::{Finding, FindingList, ModelStats, Severity, Stats, display};

use super::{Page, Tone};

pub fn finding(page: &mut Page, finding: &Finding, in_full: bool) {
    let tone = match finding.severity {
        _ if !finding.is_open() => Tone::Faint,
        Severity::Critical => Tone::Bad,
        Severity::Major => Tone::Wary,
        Severity::Minor => Tone::Plain,
    };
    let label = format!("  {:3} {:9} ", finding.id, finding.severity.name());
    let indent = label.len();
    let status = Some(display::name(&finding.status)).filter(|_| in_full && !finding.is_open());
    page.item(
        &label,
        tone,
        &status.map_or_else(|| finding.title.clone(), |status| format!("({status}) {}", finding.title)),
    );
    page.aside(indent, &display::facts(finding));
    if let Some((line, code)) = finding.line.zip(finding.code.as_ref()).filter(|_| finding.is_open()) {
        for (number, line) in (line..).zip(textwrap::dedent(code).lines()) {
            page.command(&format!("{number:>width$} | ", width = indent - 3), &line.replace('\t', "    "));
        }
    }
    for detail in finding.detail.iter().filter(|_| in_full) {
        page.quote_at(indent, detail);
    }
    for note in &display::notes(finding) {
        page.aside(indent, &display::excerpt(note, 500));
    }
    for proof in finding.proofs().filter(|_| in_full) {
        super::proofs::brief(page, indent, proof);
    }
}

pub fn list(page: &mut Page, list: &FindingList, dialogue: &str) {
    for warning in &list.warnings {
        page.warning(warning);
    }
    if list.findings.is_empty() {
        page.text("There are no findings.");
    }
    for found in &list.findings {
        page.gap();
        finding(page, found, true);
    }
    super::proofs::pointer(page, dialogue, &list.findings);
}

/// In the form of a compiler's errors. A path starts at the repository's root.
pub fn for_editor(page: &mut Page, list: &FindingList) {
    for finding in list.findings.iter().filter(|finding| finding.is_open()) {
        let file = display::excerpt(finding.file.as_deref().unwrap_or("."), 1000);
        let kind = if finding.severity == Severity::Minor { "warning" } else { "error" };
        let words = format!("{} ({}, {})", display::excerpt(&finding.title, 500), finding.id, finding.severity.name());
        page.command("", &format!("{file}:{}: {kind}: {words}", finding.line.unwrap_or(1)));
    }
}

/// Those that the last ruling was on, and what is still open.
pub fn ruled(page: &mut Page, list: &FindingList, dialogue: &str, typed: &[String]) {
    let numbers = Vec::from_iter(typed.iter().flat_map(|ids| ids.split(|c: char| !c.is_ascii_digit())));
    let was_named = |found: &&Finding| numbers.contains(&found.id.trim_start_matches('F'));
    for found in list.findings.iter().filter(was_named) {
        finding(page, found, false);
    }
    for warning in &list.warnings {
        page.warning(warning);
    }
    let open = list.findings.iter().filter(|found| found.is_open());
    let open = Vec::from_iter(open.map(|found| found.id.as_str()));
    page.gap();
    page.text(&if open.is_empty() {
        "No finding is open.".into()
    } else {
        format!("Still open: {}", display::some_of(&open, 20))
    });
    if list.assessment.as_ref().is_some_and(|assessment| assessment.is_clear()) {
        page.command("Next: ", &super::on("approve", dialogue));
    }
}

pub fn stats(page: &mut Page, stats: &Stats) {
    page.text(&format!("Over {}", display::count(stats.reviews, "review")));
    for warning in &stats.warnings {
        page.warning(warning);
    }
    for ModelStats {
        model,
        reviews,
        turns,
        raised,
        shared,
        alone,
        fixed,
        dismissed,
        reproduced,
        would_lose,
        spent,
        ..
    } in &stats.models
    {
        page.heading(&format!("{model}: {} in {}", display::count(*turns, "turn"), display::count(*reviews, "review")));
        page.item("  Raised: ", Tone::Faint, &format!("{raised} ({shared} shared, {alone} alone)"));
        page.item("  Since:  ", Tone::Faint, &format!("{fixed} fixed, {dismissed} dismissed, {reproduced} reproduced"));
        let lost = match would_lose.len() {
            0 => "dropping it would have lost nothing that was then fixed or reproduced".into(),
            lost => format!(
                "dropping it would have lost {}: {}",
                display::count(lost, "finding"),
                display::some_of(would_lose, 3)
            ),
        };
        page.item("  Worth:  ", Tone::Faint, &lost);
        page.item("  Spent:  ", Tone::Faint, &display::spent(spent));
    }
}
