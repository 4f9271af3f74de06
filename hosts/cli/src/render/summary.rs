//! The summary, worst news first.

use onrecord::api::{Finding, NotShown, Outcome, ReviewedChange, Reviewer, Summary, display};

use super::findings::finding;
use super::{Page, Tone};

/// Under one heading.
const MOST_FINDINGS: usize = 100;

pub fn summary(page: &mut Page, summary: &Summary) {
    if let Some(progress) = &summary.progress {
        page.heading(&display::progress(progress));
    }
    not_shown(page, &summary.not_shown);
    let shortfalls = Vec::from_iter(summary.shortfalls.iter().filter(|shortfall| shortfall.kind != "not-shown"));
    if !shortfalls.is_empty() {
        page.heading("Shortfalls");
        for shortfall in &shortfalls {
            page.warning(&shortfall.message);
        }
    }
    let (critical, others): (Vec<_>, Vec<_>) =
        display::sections(summary).into_iter().partition(|(title, _)| title.starts_with("Critical"));
    sections(page, &critical);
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
    if summary.skipped_turns > 0 {
        page.aside(
            2,
            &format!(
                "The first round left nothing to discuss, which saved {}.",
                display::count(summary.skipped_turns, "turn")
            ),
        );
    }
    sections(page, &others);
    page.gap();
    let tone = match summary.outcome {
        Some(Outcome::Approve) => Tone::Good,
        Some(Outcome::Changes) => Tone::Bad,
        _ => Tone::Wary,
    };
    if let Some(outcome) = &display::outcome(summary) {
        page.item("Outcome: ", tone, outcome);
    }
    page.item("Spent:   ", Tone::Faint, &display::spent(&summary.spent));
}

fn sections(page: &mut Page, sections: &[(&str, Vec<Finding>)]) {
    for (title, findings) in sections {
        page.heading(title);
        for found in findings.iter().take(MOST_FINDINGS) {
            finding(page, found, false);
        }
        if findings.len() > MOST_FINDINGS {
            page.aside(2, &format!("and {} more, which onrecord findings lists", findings.len() - MOST_FINDINGS));
        }
    }
}

pub fn not_shown(page: &mut Page, files: &[NotShown]) {
    if !files.is_empty() {
        page.heading("Not shown to any reviewer");
        for file in files {
            page.warning(&display::not_shown(file));
        }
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
        for line in lines.iter().take(most) {
            page.command("  ", line);
        }
        if lines.len() > most {
            page.aside(2, &format!("and {} more", lines.len() - most));
        }
    }
}

fn reviewer(reviewer: &Reviewer) -> [String; 3] {
    [reviewer.actor_id.clone(), reviewer.model.clone().unwrap_or_else(|| "-".into()), display::verdicts(reviewer)]
}
