//! A review as the body of GitHub's request "Create a review for a pull request".
//!
//! It is always a comment. To approve is a person's to do.

use std::collections::BTreeMap;

use serde_json::json;

use super::Contents;
use super::markdown::{list, plain, quoted};
use crate::api::{Anchor, Finding, FindingStatus, display};
use crate::base::patch::{self, LineKind};
use crate::base::{json, text};

/// GitHub takes 65,536 characters in a body. These are bytes.
const LONGEST_BODY: usize = 60_000;
const LONGEST_DETAIL: usize = 4000;
/// More in one request may trip GitHub's limit on creating content.
pub const MOST_COMMENTS: usize = 30;
/// GitHub shows no diff of a file past 500 kB or 20,000 lines, and so takes no comment on one.
const LARGEST_DIFF: usize = 400_000;
const LONGEST_DIFF: usize = 15_000;

/// A comment on one line of the change.
pub struct Inline {
    pub id: String,
    pub path: String,
    pub line: u64,
    /// The same as `path`, unless the change renames the file.
    pub old_path: String,
    /// `None` if the change adds the line.
    pub old_line: Option<u64>,
    pub body: String,
}

/// The lines of one file that take a comment.
struct Commentable<'a> {
    old_path: &'a str,
    /// From a line's number after the change to its number before it.
    lines: BTreeMap<u64, Option<u64>>,
}

pub fn render(contents: &Contents<'_>, diff: &[u8]) -> String {
    let findings = &contents.show.summary.findings;
    // One that the last review left open has had its comment.
    let has_had_one =
        |id: &str| findings.iter().any(|one| one.id == id && one.earlier_status == Some(FindingStatus::Open));
    let mut inline = inline(contents, diff);
    inline.retain(|comment| !has_had_one(&comment.id));
    inline.truncate(MOST_COMMENTS);
    let body = summary(contents, &|id| has_had_one(id) || inline.iter().any(|comment| comment.id == id));
    let comments =
        inline.iter().map(|one| json!({ "path": one.path, "line": one.line, "side": "RIGHT", "body": one.body }));
    let mut request = json!({ "event": "COMMENT", "body": body, "comments": Vec::from_iter(comments) });
    if let Some(change) = &contents.show.change {
        json::extend(&mut request, json!({ "commit_id": change.head }));
    }
    json::pretty(&request)
}

/// One for each open finding that lies where a forge is sure to take a comment.
pub fn inline(contents: &Contents<'_>, diff: &[u8]) -> Vec<Inline> {
    let files = commentable(contents, diff);
    let open = contents.show.summary.findings.iter().filter(|finding| finding.is_open() && !finding.elsewhere);
    open.filter_map(|finding| comment(finding, &files)).collect()
}

/// It gives the detail of each open finding that has no comment of its own.
pub fn summary(contents: &Contents<'_>, has_comment: &dyn Fn(&str) -> bool) -> String {
    let show = &contents.show;
    let summary = &contents.show.summary;
    let mut listed = Vec::new();
    for finding in summary.findings.iter().filter(|finding| finding.is_open()) {
        let detail = finding.detail.as_ref().filter(|_| !has_comment(&finding.id) && !finding.elsewhere);
        let detail = detail.map(|detail| format!(" {}", plain(&text::sentences(detail, 600))));
        listed.push(headline(finding) + &detail.unwrap_or_default());
    }
    let outcome = if contents.validation.ok {
        display::outcome(summary, &show.assessment)
    } else {
        Some("this record is not valid".into())
    };
    let mut blocks = vec![format!("**onrecord: {}**", plain(outcome.as_ref().unwrap_or(&show.assessment.words)))];
    blocks.extend(summary.progress.iter().map(|progress| plain(&display::progress(progress))));
    let problems = contents.validation.errors.iter().map(|problem| &problem.error.message);
    let mut caveats = contents.caveats();
    caveats.dedup();
    let warnings = problems.chain(&caveats);
    blocks.push(fitting(warnings.map(|warning| plain(&text::excerpt(warning, 2000))).collect(), LONGEST_BODY / 4));
    if !listed.is_empty() {
        blocks.push(format!("Open findings:\n\n{}", fitting(listed, LONGEST_BODY / 2)));
    }
    let seats = summary.reviewers.iter().map(|seat| {
        plain(&format!(
            "{} ({}): {}",
            seat.actor_id,
            seat.model.as_deref().unwrap_or("no answer"),
            display::verdicts(seat)
        ))
    });
    blocks.push(format!("Reviewers:\n\n{}", fitting(seats.collect(), LONGEST_BODY / 8)));
    if let Some(decision) = &show.status.decision {
        let value = decision.further.last().map_or(&decision.value, |last| &last.value);
        let signatures =
            usize::from(decision.signature.is_some()) + decision.countersignatures.len() + decision.further.len();
        let signed = text::count(signatures, "signature");
        blocks.push(plain(&format!(
            "Last decision: {value}. The record has {signed}; onrecord verify says whose count."
        )));
    }
    blocks.push(plain(&format!("For all of it: onrecord sync, and then onrecord show {}", show.status.dialogue)));
    blocks.retain(|block| !block.is_empty());

    text::harmless(&blocks.join("\n\n"))
}

/// A list of as many items as fit, and how many do not.
fn fitting(items: Vec<String>, room: usize) -> String {
    let mut used = 0;
    let count = items.iter().take_while(|item| {
        used += item.len() + 3;
        used <= room
    });
    let count = count.count();
    let more = (count < items.len()).then(|| format!("and {} more", items.len() - count));
    list(items.into_iter().take(count).chain(more))
}

fn headline(finding: &Finding) -> String {
    let facts = plain(&text::excerpt(&display::facts(finding), 400));
    format!("**{} {}** {} ({facts})", finding.id, finding.severity.name(), plain(&text::excerpt(&finding.title, 300)))
}

fn comment(finding: &Finding, files: &BTreeMap<&str, Commentable<'_>>) -> Option<Inline> {
    // With no code, its line is one that the change removes, or one that could not be checked.
    let (path, line) = finding
        .file
        .as_ref()
        .zip(finding.line)
        .filter(|_| finding.anchor != Anchor::Missing && finding.code.is_some())?;
    let file = files.get(path.as_str())?;
    let old_line = *file.lines.get(&line)?;
    let detail =
        finding.detail.as_ref().map(|detail| format!("\n\n{}", quoted(&text::sentences(detail, LONGEST_DETAIL))));
    let body = text::harmless(&(headline(finding) + &detail.unwrap_or_default()));
    Some(Inline { id: finding.id.clone(), path: path.clone(), line, old_path: file.old_path.into(), old_line, body })
}

/// The lines of each file that GitHub's diff is sure to show. It refuses a whole review for a comment on any other.
fn commentable<'a>(contents: &'a Contents<'_>, diff: &'a [u8]) -> BTreeMap<&'a str, Commentable<'a>> {
    let subject = contents.definition.subject.as_ref();
    // Uncommitted edits are in no commit that GitHub has.
    let Some((subject, change)) =
        subject.and_then(|subject| Some((subject, subject.change.as_ref().filter(|change| !change.uncommitted)?)))
    else {
        return BTreeMap::new();
    };
    let is_submodule = |folder: &str| change.files.iter().any(|file| file.path == folder && file.after.is_some());
    let mut files = BTreeMap::new();
    for (file, part) in subject.diffs(diff) {
        let part = String::from_utf8_lossy(part);
        // A note at its top says that it is shown otherwise than Git would.
        let is_plain = file.shown
            && !part.starts_with('#')
            && !subject.warnings.iter().any(|warning| warning.contains(&file.path));
        let is_small = part.len() <= LARGEST_DIFF && part.lines().count() <= LONGEST_DIFF;
        if is_plain && is_small && !crate::base::paths::folders(&file.path).any(is_submodule) {
            let old_path = file.old_path.as_ref().unwrap_or(&file.path);
            files.insert(file.path.as_str(), Commentable { old_path, lines: edited_lines(&part) });
        }
    }
    files
}

/// The lines that a diff adds, and those next to an edit. Further off, GitHub's hunks may not be ours.
fn edited_lines(diff: &str) -> BTreeMap<u64, Option<u64>> {
    let is_edit = |line: &patch::Line<'_>| matches!(line.kind, LineKind::Added | LineKind::Removed);
    let mut numbers = BTreeMap::new();
    for pair in patch::lines(diff).windows(2).filter(|pair| pair.iter().any(is_edit)) {
        numbers.extend(pair.iter().filter_map(|line| Some((line.new?, line.old))));
    }
    numbers
}
