//! The summary, worst news first.

use onrecord::api::{Finding, Outcome, Reviewer, Severity, Summary, display};

use super::{Page, Tone};

pub fn summary(page: &mut Page, summary: &Summary) {
    if !summary.shortfalls.is_empty() {
        page.heading("Shortfalls");
        summary.shortfalls.iter().for_each(|shortfall| page.item("  ! ", Tone::Wary, &shortfall.message));
    }
    let (critical, others): (Vec<_>, Vec<_>) =
        summary.open_findings.iter().cloned().partition(|finding| finding.severity == Severity::Critical);
    findings(page, "Critical findings", &critical);
    findings(page, "Critical findings that their author withdrew", &summary.withdrawn_findings);
    page.heading(if summary.outcome.is_some() { "Verdicts" } else { "Seats" });
    page.table("  ", &summary.reviewers.iter().map(reviewer).collect::<Vec<_>>());
    if !summary.disagreements.is_empty() {
        page.heading("Disagreement");
        page.table(
            "  ",
            &summary
                .disagreements
                .iter()
                .map(|side| [side.verdict.name().into(), side.actor_ids.join(", ")])
                .collect::<Vec<_>>(),
        );
    }
    findings(page, if critical.is_empty() { "Open findings" } else { "Other open findings" }, &others);
    page.gap();
    let tone = match summary.outcome {
        Some(Outcome::Approve) => Tone::Good,
        Some(Outcome::Changes) => Tone::Bad,
        _ => Tone::Wary,
    };
    display::outcome(summary).iter().for_each(|outcome| page.item("Outcome: ", tone, outcome));
    page.item("Spent:   ", Tone::Faint, &display::spent(&summary.spent));
}

fn reviewer(reviewer: &Reviewer) -> [String; 3] {
    [reviewer.actor_id.clone(), reviewer.model.clone().unwrap_or_else(|| "-".into()), display::verdicts(reviewer)]
}

pub fn findings(page: &mut Page, title: &str, findings: &[Finding]) {
    if !findings.is_empty() {
        page.heading(title);
    }
    for finding in findings {
        let tone = match finding.severity {
            Severity::Critical => Tone::Bad,
            Severity::Major => Tone::Wary,
            Severity::Minor => Tone::Plain,
        };
        page.item(&format!("  {:10}", finding.severity.name()), tone, &finding.title);
        let place = display::location(finding).map(|place| format!("{place}, ")).unwrap_or_default();
        page.aside(12, &format!("{place}from {} in {}", finding.actor_id, finding.round_id));
    }
}
