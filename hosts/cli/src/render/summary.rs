//! The summary, worst news first.

use onrecord::api::{
    Assessment, Finding, NotShown, Obstacle, ObstacleEffect, ReviewedChange, Reviewer, Severity, ShortfallKind,
    Standing, Summary, display,
};

use super::findings::finding;
use super::{Page, Tone};
use onrecord::api::FindingStatus;

/// Under one heading.
const MOST_FINDINGS: usize = 100;

pub fn summary(page: &mut Page, summary: &Summary, assessment: &Assessment) {
    findings_and_verdicts(page, summary);
    let further = display::further_obstacles(summary, assessment);
    if !further.is_empty() {
        page.heading(if assessment.is_clear() { "Worth knowing" } else { "In the way" });
        obstacles(page, further);
    }
    page.gap();
    let tone = match assessment.standing {
        Standing::Clear => Tone::Good,
        Standing::Blocked => Tone::Bad,
        Standing::InDoubt => Tone::Wary,
    };
    if let Some(outcome) = &display::outcome(summary, assessment) {
        page.item("Outcome: ", tone, outcome);
    }
    if let Some(shown) = &summary.coverage {
        page.item("Shown:   ", Tone::Faint, &display::shown(shown));
    }
    page.item("Spent:   ", Tone::Faint, &display::spent(&summary.spent));
}

pub fn obstacles<'a>(page: &mut Page, obstacles: impl IntoIterator<Item = &'a Obstacle>) {
    for obstacle in obstacles {
        if obstacle.effect == ObstacleEffect::Notes {
            page.warning(&obstacle.message);
        } else {
            page.searchable("  - ", Tone::Bad, &obstacle.message);
            page.hints(obstacle.hint.as_deref());
        }
    }
}

pub fn findings_and_verdicts(page: &mut Page, summary: &Summary) {
    if let Some(progress) = &summary.progress {
        page.heading(&display::progress(progress));
    }
    not_shown(page, &summary.not_shown);
    let shortfalls =
        Vec::from_iter(summary.shortfalls.iter().filter(|shortfall| shortfall.kind != ShortfallKind::NotShown));
    if !shortfalls.is_empty() {
        page.heading("Shortfalls");
        for shortfall in &shortfalls {
            page.warning(&shortfall.message);
        }
    }
    let (critical, others): (Vec<_>, Vec<_>) =
        display::sections(summary).into_iter().partition(|(_, findings)| findings.iter().all(is_alarming));
    sections(page, &critical, &summary.reviewers);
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
    sections(page, &others, &summary.reviewers);
}

/// What stands above the verdicts: a critical finding that is open, or that its author gave up.
fn is_alarming(finding: &Finding) -> bool {
    let was_critical = finding.reports.iter().any(|report| report.severity == Severity::Critical);
    let is_open = finding.is_open() && !finding.elsewhere && finding.severity == Severity::Critical;
    is_open || (finding.status == FindingStatus::Withdrawn && was_critical)
}

fn sections(page: &mut Page, sections: &[(&str, Vec<Finding>)], reviewers: &[Reviewer]) {
    for (title, findings) in sections {
        page.heading(title);
        for found in findings.iter().take(MOST_FINDINGS) {
            finding(page, &by_model(found, reviewers), false);
        }
        if findings.len() > MOST_FINDINGS {
            page.aside(2, &format!("and {} more, which onrecord findings lists", findings.len() - MOST_FINDINGS));
        }
    }
}

/// With each seat called by its model, unless two seats have one model.
fn by_model(finding: &Finding, reviewers: &[Reviewer]) -> Finding {
    let mut finding = finding.clone();
    let disputer = finding.dispute.as_mut().map(|dispute| &mut dispute.by);
    let testers = finding.proof.iter_mut().chain(&mut finding.further_proofs).map(|proof| &mut proof.by);
    let reporters = finding.reports.iter_mut().map(|report| &mut report.actor_id);
    for seat in finding.seats.iter_mut().chain(&mut finding.agreed).chain(disputer).chain(testers).chain(reporters) {
        let model = reviewers.iter().find(|reviewer| reviewer.actor_id == *seat).and_then(|own| own.model.as_ref());
        let is_telling =
            |model: &&String| reviewers.iter().filter(|other| other.model.as_ref() == Some(model)).count() == 1;
        if let Some(model) = model.filter(is_telling) {
            seat.clone_from(model);
        }
    }
    finding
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
