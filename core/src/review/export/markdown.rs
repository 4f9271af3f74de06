//! A record for a pull request or a decision log. Whoever renders it, others' words stay text.

use super::headline::Headline;
use super::{AFTER_THE_FIX, Contents, evidence, failure};
use crate::api::{Finding, Turn, display};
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

fn finding(finding: &Finding) -> String {
    let id = &finding.id;
    let severity = finding.severity.name();
    let status = if finding.is_open() { "open".into() } else { display::name(&finding.status) };
    let mut blocks = vec![
        format!("### {id} {}", plain(&finding.title)),
        format!("**{severity}**, {status}; {}", plain(&display::facts(finding))),
    ];
    // One line can be said plainly. More may hold code, whose layout matters.
    let said = |words: &String| if words.trim().contains('\n') { quoted(words) } else { sentence(words) };
    blocks.extend(finding.detail.iter().map(said));
    if finding.status == crate::api::FindingStatus::Fixed && finding.code.is_some() {
        blocks.push(AFTER_THE_FIX.into());
    }
    blocks.extend(finding.code.as_deref().map(quoted));
    blocks.extend(display::notes(finding).iter().map(|note| sentence(note)));
    for (proof, test) in finding.proofs().filter_map(|proof| Some((proof, proof.test.as_ref()?))) {
        let fix = test.fix.iter().map(|fix| ("The reviewer's fix".into(), fix.clone()));
        let command = ("Run as".into(), test.run.clone());
        let parts = [command].into_iter().chain(test.files.clone()).chain(fix).chain(super::runs(proof));
        let parts = Vec::from_iter(parts.map(|(label, content)| {
            if content.trim().is_empty() {
                sentence(&label)
            } else {
                format!("{}\n\n{}", sentence(&label), quoted(&content))
            }
        }));
        blocks.push(folded("The test", &parts.join("\n\n")));
    }
    blocks.join("\n\n")
}

/// A paragraph, which cannot start a list or a rule.
fn sentence(words: &str) -> String {
    let line = plain(words);
    if line.starts_with(char::is_alphabetic) { line } else { format!("&#8288;{line}") }
}

fn folded(title: &str, body: &str) -> String {
    format!("<details>\n<summary>{}</summary>\n\n{body}\n\n</details>", maud::html! { (text::one_line(title)) }.0)
}

fn headline(Headline { words, details, .. }: &Headline) -> String {
    format!("**{}.** {}", plain(words), plain(&details.join(" ")))
}

fn turn(turn: &Turn) -> String {
    let verdict = turn.verdict.map(|verdict| format!(": {}", verdict.name())).unwrap_or_default();
    let facts = list(evidence(turn).iter().map(|(label, value)| format!("{label}: {}", plain(value))));
    folded(&format!("{} by {}{verdict}", turn.round_id, turn.actor_id), &format!("{facts}\n\n{}", quoted(&turn.text)))
}

pub fn render(contents: &Contents<'_>) -> String {
    const MOST_FILES: usize = 300;
    let show = &contents.show;
    let summary = &contents.show.summary;
    let mut blocks = vec![format!("# {}", plain(contents.title()))];
    blocks.extend(
        show.question.iter().filter(|question| *question != contents.title()).map(|question| sentence(question)),
    );
    let mut section =
        |title: &str, body: String| blocks.extend((!body.is_empty()).then(|| format!("## {title}\n\n{body}")));

    for alarm in contents.alarms() {
        section(&alarm.words, list(alarm.details.iter().map(|detail| plain(detail))));
    }
    let rows = summary.reviewers.iter().map(|seat| {
        let model = plain(seat.model.as_deref().unwrap_or("-"));
        let (holder, note) = contents.holder(seat);
        let holder = plain(&note.map_or_else(|| holder.into(), |note| format!("{holder}, {note}")));
        format!("\n| {holder} | {model} | {} |", display::verdicts(seat))
    });
    let seats = format!("| Seat | Model | Verdicts |\n|---|---|---|{}", rows.collect::<String>());
    section("Outcome", format!("{}\n\n{seats}", headline(&contents.outcome())));
    let signer = String::from_iter(contents.signatures().iter().map(|(signer, _)| format!(" {}", plain(signer))));
    let reasons = Some(contents.reasons()).filter(|reasons| !reasons.is_empty());
    let reasons = reasons.map(|reasons| format!("\n\n{}", quoted(&reasons))).unwrap_or_default();
    section("Decision", format!("{}{signer}{reasons}", headline(&contents.decision())));
    section("To merge", contents.merge().as_ref().map(headline).unwrap_or_default());
    section("Subject", list(contents.facts().iter().map(|(label, value, _)| format!("{label}: {}", plain(value)))));
    section("Shortfalls", list(contents.caveats().iter().map(|caveat| plain(caveat))));
    for (title, findings) in contents.sections() {
        section(title, Vec::from_iter(findings.iter().map(finding)).join("\n\n"));
    }
    let files = show.change.as_ref().map_or(&[][..], |change| &change.files);
    let more = (files.len() > MOST_FILES).then(|| format!("and {} more", files.len() - MOST_FILES));
    section("Files", list(files.iter().take(MOST_FILES).map(|file| plain(&display::changed_file(file))).chain(more)));
    for (title, slots) in contents.rounds() {
        let mut parts = Vec::new();
        for slot in slots {
            let failed = contents.failed_attempts().filter(|failed| failed.round_id == slot.round_id);
            parts.extend(failed.map(|failed| plain(&failure(failed))));
            parts.extend(show.turns.iter().filter(|taken| taken.round_id == slot.round_id).map(turn));
        }
        section(&title, parts.join("\n\n"));
    }
    let source = plain(&format!("{} at commit {}", show.status.dialogue, show.status.commit));
    blocks.push(format!(
        "---\n\nExported from {source}. This text is not the proof; `onrecord validate` checks the record.\n"
    ));
    blocks.join("\n\n")
}
