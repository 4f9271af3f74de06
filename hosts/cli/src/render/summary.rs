//! The summary, worst news first.

use onrecord::api::{Finding, Outcome, Reviewer, Severity, Spent, Summary, Usage, Verdict};

use super::{Page, Tone, count, duration, thousands};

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
    if let Some(outcome) = summary.outcome {
        let (tone, said) = match outcome {
            Outcome::Approve => (Tone::Good, "every reviewer approves"),
            Outcome::Changes => (Tone::Bad, "changes requested"),
            Outcome::Inconclusive => (Tone::Wary, "inconclusive"),
        };
        page.item(
            "Outcome: ",
            tone,
            &format!("{said} ({})", if summary.consensus { "consensus" } else { "no consensus" }),
        );
    }
    page.item("Spent:   ", Tone::Faint, &spent(&summary.spent));
}

fn reviewer(reviewer: &Reviewer) -> [String; 3] {
    let mut said = match (reviewer.first_verdict.map(Verdict::name), reviewer.final_verdict.map(Verdict::name)) {
        (Some(first), Some(last)) if reviewer.turns > 1 => format!("first {first}, final {last}"),
        (_, Some(only)) => only.into(),
        (_, None) => count(reviewer.turns, "turn"),
    };
    if reviewer.absences > 0 {
        said += &format!("; absent from {}", count(reviewer.absences, "turn"));
    }
    [reviewer.actor_id.clone(), reviewer.model.clone().unwrap_or_else(|| "-".into()), said]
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
        let line = finding.line.map(|line| format!(":{line}")).unwrap_or_default();
        let place = finding.file.as_ref().map(|file| format!("{file}{line}, ")).unwrap_or_default();
        page.aside(12, &format!("{place}from {} in {}", finding.actor_id, finding.round_id));
    }
}

pub fn usage(usage: Usage) -> [String; 2] {
    let dollars = |micro: u64| {
        if (1..10_000).contains(&micro) { "under $0.01".into() } else { format!("about ${:.2}", micro as f64 / 1e6) }
    };
    let tokens =
        usage.tokens().map_or_else(|| "tokens unknown".into(), |tokens| format!("{} tokens", thousands(tokens)));
    [tokens, usage.cost_micro_usd.map_or_else(|| "cost unknown".into(), dollars)]
}

fn spent(spent: &Spent) -> String {
    let [tokens, cost] = usage(spent.usage);
    let partial = |known: Option<u64>, unknown: usize| {
        known.filter(|_| unknown > 0).map(|_| format!(" (unknown for {})", count(unknown, "run"))).unwrap_or_default()
    };
    let (tokens, cost) = (
        tokens + &partial(spent.usage.tokens(), spent.unknown_tokens),
        cost + &partial(spent.usage.cost_micro_usd, spent.unknown_cost),
    );
    let failed = if spent.failed_attempts > 0 {
        format!(", {}", count(spent.failed_attempts, "failed attempt"))
    } else {
        String::new()
    };
    format!("{tokens}, {cost}, {}{failed}", duration(spent.duration_ms))
}
