//! Figures and phrases that the CLI and the exports word alike.

use super::{Anchor, FileRole, NotShown, ReviewedChange, ReviewedFile};
use super::{
    Assessment, DecisionSignature, Obstacle, ObstacleEffect, ObstacleKind, Report, Reviewer, Spent, Summary, Trust,
    Usage, Verdict,
};
use super::{Decision, Finding, FindingStatus, Progress, Ruling, RulingAction, Severity};
use super::{Dispute, FurtherDecision, Shown};
use super::{FindingProof, ProofEnding, ProofGround, ProofRun};
pub use crate::base::json::name;
pub use crate::base::text::{count, decode, excerpt, harmless, is_dangerous, sentences, shell_word, some_of};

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
    if spent.failed_attempts > 0 {
        parts.push(count(spent.failed_attempts, "failed attempt"));
    }
    parts.join(", ")
}

/// How a seat's verdict moved.
pub fn verdicts(reviewer: &Reviewer) -> String {
    let said = match (reviewer.first_verdict.map(Verdict::name), reviewer.final_verdict.map(Verdict::name)) {
        (Some(first), Some(last)) if reviewer.rounds > 1 => format!("first {first}, final {last}"),
        (_, Some(only)) => only.into(),
        (_, None) => count(reviewer.turns, "turn"),
    };
    if reviewer.absences > 0 { format!("{said}; absent from {}", count(reviewer.absences, "turn")) } else { said }
}

/// Where a review stands, if its seats were asked for a verdict.
pub fn outcome(summary: &Summary, assessment: &Assessment) -> Option<String> {
    summary.outcome?;
    // Whether its own seats agree says nothing of what another review, a person or a later commit has done.
    let own = Vec::from_iter(assessment.obstacles.iter().filter(|obstacle| is_beyond_the_seats(obstacle)));
    if own.iter().any(|obstacle| obstacle.effect != ObstacleEffect::Notes) {
        return Some(assessment.words.clone());
    }
    Some(format!("{} ({})", assessment.words, if summary.consensus { "consensus" } else { "no consensus" }))
}

fn is_beyond_the_seats(obstacle: &Obstacle) -> bool {
    obstacle.is_anothers || matches!(obstacle.kind, ObstacleKind::Rejected | ObstacleKind::MovedOn)
}

/// The obstacles that a summary does not already show, as a finding, a verdict or a shortfall.
pub fn further_obstacles<'a>(summary: &Summary, assessment: &'a Assessment) -> Vec<&'a Obstacle> {
    let is_listed_open = |id: &String| summary.findings.iter().any(|finding| finding.id == *id && finding.is_open());
    let is_shown = |obstacle: &Obstacle| match obstacle.kind {
        _ if obstacle.is_anothers => obstacle.kind == ObstacleKind::Open && obstacle.effect == ObstacleEffect::Notes,
        ObstacleKind::Open => obstacle.findings.iter().all(is_listed_open),
        ObstacleKind::AsksForChanges
        | ObstacleKind::Abstained
        | ObstacleKind::NoVerdict
        | ObstacleKind::NoRealAnswer => true,
        _ => summary.shortfalls.iter().any(|shortfall| shortfall.message == obstacle.message),
    };
    assessment.obstacles.iter().filter(|obstacle| !is_shown(obstacle)).collect()
}

/// "docs/design.md:42", with a word on a place that is not there.
pub fn location(finding: &Report) -> Option<String> {
    let line = finding.line.map(|line| format!(":{line}")).unwrap_or_default();
    let missing = if finding.anchor == Some(Anchor::Missing) { " (not found in the reviewed source)" } else { "" };
    Some(format!("{}{line}{missing}", finding.file.as_ref()?))
}

/// As [`location`].
pub fn place(finding: &Finding) -> Option<String> {
    let Finding { file, line, anchor, severity, .. } = finding;
    location(&Report {
        file: file.clone(),
        line: *line,
        anchor: Some(*anchor),
        ..Report::new(*severity, String::new())
    })
}

/// "src/pay.py:42, from claude and codex, late".
pub fn facts(finding: &Finding) -> String {
    let is_open = finding.is_open();
    let is_finder = |seat: &&String| !finding.imported_from.contains(seat) && !finding.agreed.contains(seat);
    let seats = Vec::from_iter(finding.seats.iter().filter(is_finder).map(String::as_str));
    let facts = [
        finding.proof.as_ref().map(|proof| proof.result.to_string()),
        place(finding),
        (!seats.is_empty()).then(|| format!("from {}", seats.join(" and "))),
        (!finding.agreed.is_empty()).then(|| format!("agreed by {}", finding.agreed.join(" and "))),
        finding.dispute.as_ref().filter(|_| is_open).map(|dispute| format!("disputed by {}", dispute.by)),
        finding.same_as.as_ref().filter(|_| is_open).map(|other| format!("perhaps the same as {other}")),
        (!finding.imported_from.is_empty()).then(|| format!("imported from {}", finding.imported_from.join(" and "))),
        (is_open && finding.seats.is_empty()).then(|| "confirmed by no seat".into()),
        finding.reports.iter().all(|report| report.unread).then(|| "in a reply that could not be read".into()),
        (is_open && finding.earlier_status == Some(FindingStatus::Open)).then(|| "still open".into()),
        (is_open && finding.earlier_status == Some(FindingStatus::Fixed)).then(|| "back after a fix".into()),
        (is_open && finding.late).then(|| "late, and blocks nothing".into()),
        (is_open && finding.elsewhere).then(|| "not on what the change touches, and blocks nothing".into()),
        finding.raised_again.then(|| "raised again".into()),
    ];
    Vec::from_iter(facts.into_iter().flatten()).join(", ")
}

/// How a finding came to its status, and the other words that it was reported in. A wrong merge shows in those.
pub fn notes(finding: &Finding) -> Vec<String> {
    let mut titles = std::collections::BTreeSet::from([finding.title.to_lowercase()]);
    let is_current = finding.is_open() || finding.status == FindingStatus::Dismissed;
    let others = finding.reports.iter().rev().filter(|report| is_current && titles.insert(report.title.to_lowercase()));
    let others = others.take(5).map(|report| format!("{} put it: {}", report.actor_id, report.title));
    let of_claim = |test: &FindingProof| match test.claim.as_ref().filter(|claim| **claim != finding.title) {
        Some(claim) => format!("On \"{}\", which is {}. {}", excerpt(claim, 100), test.result, proof(test)),
        None => proof(test),
    };
    let tested = finding.proofs().chain(&finding.other_proofs).filter(|_| is_current).map(of_claim);
    tested
        .chain(finding.dispute.iter().flat_map(dispute))
        .chain(finding.resembles.iter().map(resemblance))
        .chain(finding.answers.last().map(ruling))
        .chain(fate(finding))
        .chain(others)
        .collect()
}

/// The last ruling on a finding, and why it stands as it does.
pub fn fate(finding: &Finding) -> Vec<String> {
    let last_word = finding.ruling.as_ref().map(|last| {
        let is_void = finding.is_open() && last.action == RulingAction::Dismiss;
        if is_void {
            format!("A dismissal by {}, which does not count: {}", last.by, last.reason)
        } else {
            ruling(last)
        }
    });
    let why = finding.counts_as_open.as_ref().map(|why| format!("It counts as open: {why}")).or(finding.why.clone());
    last_word.into_iter().chain(why).collect()
}

/// What a run printed, with no colours and from the start of a line, which an older record did not see to.
pub fn printed(run: &ProofRun) -> String {
    let whole_lines = crate::base::text::last_lines(&run.output, crate::base::limits::TEST_OUTPUT);
    crate::base::text::without_colours(&whole_lines).trim().into()
}

/// What a failed attempt's code means, as part of a sentence.
pub fn cause(code: &str) -> String {
    let known = crate::base::refusal::Code::ALL.iter().find(|(name, ..)| *name == code);
    let meaning = match known {
        Some((.., meaning)) => meaning.trim_end_matches('.'),
        None if code == "interrupted" => "The run was stopped before it ended",
        None => return code.into(),
    };
    let (first, rest) = meaning.split_at(meaning.ceil_char_boundary(1));
    format!("{}{rest} ({code})", first.to_lowercase())
}

/// "REVIEW.md dismisses ... because: ...".
pub fn resemblance(ruling: &super::StandingRuling) -> String {
    format!("REVIEW.md dismisses a finding like it, \"{}\", because: {}", ruling.title, ruling.reason)
}

/// The refutation, and the answer to it.
pub fn dispute(Dispute { by, why, file, line, code, answer }: &Dispute) -> Vec<String> {
    let place = format!("{}:{}", file.as_deref().unwrap_or_default(), line.unwrap_or(1));
    let why = why.as_deref().unwrap_or("it gave no reason");
    let refutation = format!("{by} refutes it by {place} ({}): {why}", excerpt(code, 160));
    [refutation].into_iter().chain(answer.iter().map(|answer| format!("Its holder answers: {answer}"))).collect()
}

/// "all 6,120 changed lines, in 5 parts".
pub fn shown(shown: &Shown) -> String {
    let Shown { parts, lines, lines_here, lines_earlier, .. } = *shown;
    let seen = lines_here.saturating_add(lines_earlier);
    let noun = if lines == 1 { "line" } else { "lines" };
    let share = match seen.saturating_mul(100).checked_div(lines) {
        Some(percent) if seen < lines => {
            format!("{} of {} changed {noun} ({percent}%)", thousands(seen), thousands(lines))
        }
        _ => format!("{} changed {noun} (100%)", thousands(lines)),
    };
    let parts = count(parts, "part");
    let tokens = format!("about {} tokens of prompts", thousands(shown.expected_tokens));
    match (&shown.earlier, &shown.afresh) {
        (Some(earlier), _) => {
            format!("{share}: {} here, in {parts}, and the rest in {earlier}; {tokens}", thousands(lines_here))
        }
        (None, Some(why)) => format!("{share}, in {parts}; {tokens}. It starts afresh, since {why}"),
        (None, None) => format!("{share}, in {parts}; {tokens}"),
    }
}

/// "The test by codex: it passes on the change".
pub fn proof(proof: &FindingProof) -> String {
    let again = proof.recheck.as_ref().map(|again| format!("; in this review, {}", run(again)));
    format!("The test by {}: {}{}", proof.by, proof.reason, again.unwrap_or_default())
}

/// "fixed in 3f2a1b9c0d, and its test passes".
pub fn fixed(outcome: &super::FixedFinding) -> String {
    let commit = outcome.commit.as_deref().map(|commit| format!(" in {}", short(commit))).unwrap_or_default();
    match (outcome.fixed, outcome.is_open) {
        (None, true) => "still open".into(),
        (None, false) => "closed by the next review".into(),
        (Some(_), true) => format!("changed{commit}, and no review has closed it"),
        (Some(super::FixGround::Test), false) => format!("fixed{commit}, and its test passes"),
        (Some(super::FixGround::ModelsWord), false) => {
            format!("fixed{commit} on a model's word, and the next review agrees")
        }
    }
}

/// "it passes with the reviewer's fix".
pub fn run(run: &ProofRun) -> String {
    let ground = match run.on {
        ProofGround::Change => "on the change",
        ProofGround::Fix => "with the reviewer's fix",
        ProofGround::Base => "on the base",
        ProofGround::Unloadable => "with the changed files made unloadable",
    };
    match run.ending {
        ProofEnding::Passed => format!("it passes {ground}"),
        ProofEnding::Failed => format!("it fails {ground}"),
        ProofEnding::Skipped => format!("it was skipped {ground}"),
        ProofEnding::TimedOut => format!("it timed out {ground}"),
        ProofEnding::OverLimit => format!("it met a limit on memory, processes, disk or output {ground}"),
        ProofEnding::NotStarted => {
            format!("it could not start {ground}: {}", excerpt(run.output.lines().last().unwrap_or_default(), 200))
        }
    }
}

/// "Dismissed by Ana: The client sets one."
pub fn ruling(ruling: &Ruling) -> String {
    let did = match (ruling.action, &ruling.decision) {
        (_, Some(decision)) => format!("Left open in the decision {decision}"),
        (RulingAction::Dismiss, _) => "Dismissed".into(),
        (RulingAction::Answer, _) => "Answered".into(),
        _ => "Reopened".into(),
    };
    format!("{did} by {}{}{}", ruling.by, if ruling.reason.is_empty() { "" } else { ": " }, ruling.reason)
}

/// The findings under their headings, worst news first. What an earlier review had already closed is left out.
pub fn sections(summary: &Summary) -> Vec<(&'static str, Vec<Finding>)> {
    let [mut critical, mut given_up, mut open, mut elsewhere, mut dismissed, mut fixed, mut withdrawn]: [Vec<Finding>;
        7] = Default::default();
    for mut finding in summary.findings.iter().cloned() {
        let was_critical = finding.reports.iter().any(|report| report.severity == Severity::Critical);
        let status = if finding.is_open() { FindingStatus::Open } else { finding.status };
        match status {
            FindingStatus::Open if finding.elsewhere => elsewhere.push(finding),
            FindingStatus::Open if finding.severity == Severity::Critical => critical.push(finding),
            FindingStatus::Open => {
                if was_critical && finding.why.is_none() {
                    finding.why = Some("it was first called critical".into());
                }
                open.push(finding);
            }
            FindingStatus::Dismissed => dismissed.push(finding),
            status if finding.earlier_status == Some(status) => {}
            FindingStatus::Fixed => fixed.push(finding),
            FindingStatus::Withdrawn if was_critical => given_up.push(finding),
            FindingStatus::Withdrawn if finding.earlier_status.is_some() || !finding.imported_from.is_empty() => {
                withdrawn.push(finding)
            }
            FindingStatus::Withdrawn => {}
        }
    }
    let rest = if critical.is_empty() { "Open findings" } else { "Other open findings" };
    let sections = [
        ("Critical findings", critical),
        ("Critical findings that their author withdrew", given_up),
        (rest, open),
        ("Elsewhere in the project", elsewhere),
        ("Dismissed", dismissed),
        ("Fixed", fixed),
        ("Withdrawn", withdrawn),
    ];
    sections.into_iter().filter(|(_, findings)| !findings.is_empty()).collect()
}

/// "Since fix: 2 fixed, 1 still open, 1 new".
pub fn progress(progress: &Progress) -> String {
    let Progress { since, fixed, still_open, new, withdrawn, dismissed } = progress;
    let rare = [(withdrawn, "withdrawn"), (dismissed, "dismissed")].into_iter().filter(|(count, _)| **count > 0);
    let rare = String::from_iter(rare.map(|(count, status)| format!(", {count} {status}")));
    format!("Since {since}: {fixed} fixed, {still_open} still open, {new} new{rare}")
}

/// "By Ana", or for a record that does not say who decided, "For Bo".
pub fn decider(decision: &Decision) -> String {
    decision.decided_by.as_ref().map_or_else(|| format!("For {}", decision.owner), |name| format!("By {name}"))
}

/// What a decision says of the files that no seat saw.
pub fn accepted(unseen: &[String]) -> Option<String> {
    (!unseen.is_empty()).then(|| format!("It accepts {}, which no seat saw.", some_of(unseen, 10)))
}

/// "Then Bo decided REJECT at 2026-03-02T10:00:00Z, and signed that with the key SHA256:...: Too risky."
pub fn further_decision(further: &FurtherDecision) -> String {
    let FurtherDecision { value, reason, decided_by, decided_at, unseen, signature } = further;
    let reason = if reason.is_empty() { ".".into() } else { format!(": {reason}") };
    let accepted = accepted(unseen).map(|words| format!(" {words}")).unwrap_or_default();
    format!(
        "Then {decided_by} decided {value} at {decided_at}, and signed that with the key {}{reason}{accepted}",
        signature.fingerprint
    )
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
    let commits = count(change.commits.len(), "commit");
    let files = count(change.files.len(), "file");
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
