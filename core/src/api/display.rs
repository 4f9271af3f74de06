//! Figures and phrases that the CLI and the exports word alike.

use super::{Anchor, FileRole, NotShown, ReviewedChange, ReviewedFile};
use super::{DecisionSignature, Finding, Outcome, Reviewer, Spent, Summary, Trust, Usage, Verdict};
pub use crate::base::json::name;
pub use crate::base::text::{count, decode, excerpt, harmless, is_dangerous, shell_word, some_of};

/// "12,345".
pub fn thousands(number: u64) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", thousands(number / 1000), number % 1000) }
}

/// "1.5 s", "2 min 5 s".
pub fn duration(milliseconds: u64) -> String {
    match milliseconds / 1000 {
        0..10 => format!("{:.1} s", milliseconds as f64 / 1000.0),
        seconds @ 10..60 => format!("{seconds} s"),
        seconds => format!("{} min {} s", seconds / 60, seconds % 60),
    }
}

/// "1.5 kB".
pub fn size(bytes: u64) -> String {
    match bytes {
        0..1000 => format!("{bytes} B"),
        1000..1_000_000 => format!("{:.1} kB", bytes as f64 / 1e3),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}

/// The start of a commit id or a digest.
pub fn short(id: &str) -> &str {
    id.get(..10).unwrap_or(id)
}

/// The tokens and the cost.
pub fn usage(usage: Usage) -> [String; 2] {
    let dollars = |micro: u64| {
        if (1..10_000).contains(&micro) { "under $0.01".into() } else { format!("about ${:.2}", micro as f64 / 1e6) }
    };
    let tokens =
        usage.tokens().map_or_else(|| "tokens unknown".into(), |tokens| format!("{} tokens", thousands(tokens)));
    [tokens, usage.cost_micro_usd.map_or_else(|| "cost unknown".into(), dollars)]
}

/// Tokens, cost, time and failures, with what is missing from the sums.
pub fn spent(spent: &Spent) -> String {
    let [tokens, cost] = usage(spent.usage);
    let partial = |known: Option<u64>, unknown: usize| {
        known.filter(|_| unknown > 0).map(|_| format!(" (unknown for {})", count(unknown, "run"))).unwrap_or_default()
    };
    let mut parts = vec![
        tokens + &partial(spent.usage.tokens(), spent.unknown_tokens),
        cost + &partial(spent.usage.cost_micro_usd, spent.unknown_cost),
        duration(spent.duration_ms),
    ];
    parts.extend((spent.failed_attempts > 0).then(|| count(spent.failed_attempts, "failed attempt")));
    parts.join(", ")
}

/// How a seat's verdict moved.
pub fn verdicts(reviewer: &Reviewer) -> String {
    let said = match (reviewer.first_verdict.map(Verdict::name), reviewer.final_verdict.map(Verdict::name)) {
        (Some(first), Some(last)) if reviewer.turns > 1 => format!("first {first}, final {last}"),
        (_, Some(only)) => only.into(),
        (_, None) => count(reviewer.turns, "turn"),
    };
    if reviewer.absences > 0 { format!("{said}; absent from {}", count(reviewer.absences, "turn")) } else { said }
}

/// What the reviewers concluded, if they were asked to.
pub fn outcome(summary: &Summary) -> Option<String> {
    let said = match summary.outcome? {
        Outcome::Approve if !summary.not_shown.is_empty() => "every reviewer approves what was shown",
        Outcome::Approve => "every reviewer approves",
        Outcome::Changes => "changes requested",
        Outcome::Inconclusive => "inconclusive",
    };
    Some(format!("{said} ({})", if summary.consensus { "consensus" } else { "no consensus" }))
}

/// "docs/design.md:42", with a word on a place that is not there.
pub fn location(finding: &Finding) -> Option<String> {
    let line = finding.line.map(|line| format!(":{line}")).unwrap_or_default();
    let missing = if finding.anchor == Some(Anchor::Missing) { " (not found in the reviewed source)" } else { "" };
    Some(format!("{}{line}{missing}", finding.file.as_ref()?))
}

/// "fix at 9c41e07: 3 commits, 7 files against main at 1d0c5b2".
pub fn change(change: &ReviewedChange) -> String {
    let head =
        change.branch.iter().fold(short(&change.head).into(), |head: String, branch| format!("{branch} at {head}"));
    let edits = if change.uncommitted { " and uncommitted edits" } else { "" };
    let base = match &change.base {
        Some(base) if base.starts_with(&change.base_name) => short(base).into(),
        Some(base) => format!("{} at {}", change.base_name, short(base)),
        None => "an empty tree".into(),
    };
    let (commits, files) = (count(change.commits.len(), "commit"), count(change.files.len(), "file"));
    format!("{head}: {commits}{edits}, {files} against {base}")
}

/// "renamed src/new.py from src/old.py", or "modified Cargo.lock (lock)".
pub fn changed_file(file: &ReviewedFile) -> String {
    let from = file.old_path.as_ref().map(|old_path| format!(" from {old_path}")).unwrap_or_default();
    let kind = if file.kind == FileRole::Source { String::new() } else { format!(" ({})", name(&file.kind)) };
    format!("{:8} {}{from}{kind}", name(&file.status), file.path).replace(['\n', '\r'], "\u{fffd}")
}

/// "logo.png (binary)".
pub fn not_shown(file: &NotShown) -> String {
    format!("{} ({})", file.path, file.reason).replace(['\n', '\r'], "\u{fffd}")
}

/// Who signed a decision, and on whose word.
pub fn signer(signature: Option<&DecisionSignature>) -> String {
    let Some(DecisionSignature { fingerprint, trust, principals, .. }) = signature else {
        return "Not signed, so nothing shows who typed it.".into();
    };
    match (trust, principals) {
        (Trust::AllowedSigners, Some(who)) => {
            format!("Signed by {who}, an allowed signer, with the key {fingerprint}.")
        }
        (Trust::AllowedSigners, None) => format!("Signed by an allowed signer, with the key {fingerprint}."),
        (Trust::Definition | Trust::Record, _) => {
            format!("Signed with the key {fingerprint}, which came from the record itself.")
        }
    }
}
