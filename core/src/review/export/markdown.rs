//! A record for a pull request or a decision log. Whoever renders it, others' words stay text.

use super::{Report, evidence};
use crate::api::{TrackedFinding, Turn, display};
use crate::base::text;

/// One line in which nothing is markup, a bare address, or a mention that would notify someone.
pub(super) fn plain(words: &str) -> String {
    let mut escaped = String::new();
    for c in text::one_line(words).chars() {
        match c {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            '@' => escaped += "@&#8288;",
            '#' => escaped += "\\#&#8288;",
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '{' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped.replace("://", ":&#8288;//").replace("www.", "www&#8288;.").replace("GH-", "GH&#8288;-")
}

/// A code block whose fence is longer than any inside it.
pub(super) fn quoted(words: &str) -> String {
    let fence = "`".repeat(words.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    format!("{fence}text\n{}\n{fence}", text::unix_lines(words).trim_end())
}

pub(super) fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().map(|item| format!("- {item}")).collect::<Vec<_>>().join("\n")
}

fn finding(finding: &TrackedFinding) -> String {
    let (id, severity) = (&finding.id, finding.severity.name());
    let mut lines =
        vec![format!("**{severity}** {} ({id}, {})", plain(&finding.title), plain(&display::facts(finding)))];
    lines.extend(finding.detail.iter().chain(&display::notes(finding)).map(|note| plain(note)));
    lines.join("\n\n  ")
}

fn turn(turn: &Turn) -> String {
    let verdict = turn.verdict.map(|verdict| format!(": {}", verdict.name())).unwrap_or_default();
    let title = maud::html! { (text::one_line(&format!("{} by {}{verdict}", turn.round_id, turn.actor_id))) }.0;
    let facts = list(evidence(turn).iter().map(|(label, value)| format!("{label}: {}", plain(value))));
    format!("<details>\n<summary>{title}</summary>\n\n{facts}\n\n{}\n\n</details>", quoted(&turn.text))
}

pub fn render(report: &Report<'_>) -> String {
    let (show, summary) = (&report.show, &report.show.summary);
    let mut blocks = vec![format!("# {}", plain(report.title()))];
    let mut section =
        |title: &str, body: String| blocks.extend((!body.is_empty()).then(|| format!("## {title}\n\n{body}")));
    section(
        "This record is not valid",
        list(report.validation.errors.iter().map(|problem| plain(&problem.error.message))),
    );
    let decision = show.status.decision.as_ref().map(|decision| {
        let open = text::count(decision.open_findings.len(), "finding");
        let facts = plain(&format!(
            "{} at {}, with {open} open. {}",
            display::decider(decision),
            decision.decided_at,
            report.signer()
        ));
        let reasons = Some(report.reasons())
            .filter(|reasons| !reasons.is_empty())
            .map(|reasons| format!("\n\n{}", quoted(reasons)));
        format!("**{}** {facts}{}", plain(&decision.value), reasons.unwrap_or_default())
    });
    section("Decision", decision.unwrap_or_else(|| "None yet.".into()));
    let stored = show.subject.iter().map(|file| format!("{} (sha256 {})", file.path, display::short(&file.sha256)));
    section("Subject", list(report.change().into_iter().chain(stored).map(|line| plain(&line))));
    section(
        "Shortfalls",
        list(
            summary.shortfalls.iter().map(|shortfall| format!("**{}** {}", shortfall.kind, plain(&shortfall.message))),
        ),
    );
    section(
        "Since the last review",
        summary.progress.iter().map(|progress| plain(&display::progress(progress))).collect(),
    );
    display::sections(summary).iter().for_each(|(title, findings)| section(title, list(findings.iter().map(finding))));
    let rows = summary.reviewers.iter().map(|seat| {
        format!(
            "| {} | {} | {} |\n",
            plain(&seat.actor_id),
            plain(seat.model.as_deref().unwrap_or("-")),
            display::verdicts(seat)
        )
    });
    let outcome = display::outcome(summary).map(|outcome| format!("Outcome: {outcome}. ")).unwrap_or_default();
    let spent = plain(&display::spent(&summary.spent));
    section(
        "Verdicts",
        format!("| Seat | Model | Verdicts |\n|---|---|---|\n{}\n{outcome}Spent: {spent}.", rows.collect::<String>()),
    );
    section("Turns", show.turns.iter().map(turn).collect::<Vec<_>>().join("\n\n"));
    let source = plain(&format!("{} at commit {}", show.status.dialogue, show.status.commit));
    blocks.push(format!(
        "---\n\nExported from {source}. This text is not the proof; `onrecord validate` checks the record.\n"
    ));
    blocks.join("\n\n")
}
