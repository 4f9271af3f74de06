//! The summary, worst news first.

use onrecord::api::{Finding, NotShown, Outcome, ReviewedChange, Reviewer, Severity, Summary, display};

use super::{Page, Tone};

pub fn summary(page: &mut Page, summary: &Summary) {
    not_shown(page, &summary.not_shown);
    let shortfalls = Vec::from_iter(summary.shortfalls.iter().filter(|shortfall| shortfall.kind != "not-shown"));
    if !shortfalls.is_empty() {
        page.heading("Shortfalls");
        shortfalls.iter().for_each(|shortfall| page.warning(&shortfall.message));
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

pub fn not_shown(page: &mut Page, files: &[NotShown]) {
    if !files.is_empty() {
        page.heading("Not shown to any reviewer");
        files.iter().for_each(|file| page.warning(&display::not_shown(file)));
    }
}

/// What a change is, with its first `most` commits and files.
pub fn change(page: &mut Page, change: &ReviewedChange, most: usize) {
    page.item("Change:   ", Tone::Faint, &display::change(change));
    let commits = change.commits.iter().map(|commit| {
        format!(
            "{} {}",
            display::short(&commit.id),
            display::excerpt(commit.message.lines().next().unwrap_or_default(), 60)
        )
    });
    for lines in [Vec::from_iter(commits), change.files.iter().map(display::changed_file).collect()] {
        lines.iter().take(most).for_each(|line| page.command("  ", line));
        if lines.len() > most {
            page.aside(2, &format!("and {} more", lines.len() - most));
        }
    }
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
        let unread = if finding.unread { ", in a reply that could not be read" } else { "" };
        page.aside(12, &format!("{place}from {} in {}{unread}", finding.actor_id, finding.round_id));
    }
}
