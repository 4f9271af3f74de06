//! What can be made out in a reply that cannot be read.
//!
//! It never gives a verdict. It is there so that a finding or a request for changes cannot vanish in a repair.

use regex_lite::Regex;

use super::{Context, fields, words};
use crate::api::{Report, Severity, Verdict};
use crate::base::text;

/// More would only bury the summary. The reply itself is kept.
const MOST_FINDINGS: usize = 200;

#[derive(Clone, Default)]
pub struct Glimpse {
    pub wants_changes: bool,
    /// Whether it calls anything critical, in a finding or not.
    pub says_critical: bool,
    pub findings: Vec<Report>,
}

/// For a whole reply that was refused, which may have been for its length alone.
pub fn of_reply(reply: &str) -> Glimpse {
    match super::read(reply, &Context::default()) {
        Ok(opinion) => Glimpse {
            wants_changes: opinion.verdict == Verdict::Changes,
            says_critical: false,
            findings: opinion.findings,
        },
        Err(_) => Glimpse { says_critical: says_critical(reply), ..of(reply, true) },
    }
}

fn says_critical(text: &str) -> bool {
    words::affirms(&text.replace("critical, major or minor", ""), "critical, blocker")
}

/// Whether a text holds what is left of a verdict block, however broken.
fn has_remains_of_a_block(text: &str) -> bool {
    let keys = ["verdict", "findings", "severity", "title"];
    keys.iter().any(|key| ['"', '\'', '“'].iter().any(|quote| text.contains(&format!("{key}{quote}"))))
        || (text.contains(['{', '}']) && !values(text, &keys.join(", ")).is_empty())
}

/// With `reads_prose`, a line such as "Critical: ..." counts as a finding too.
pub fn of(text: &str, reads_prose: bool) -> Glimpse {
    let mut findings = in_fields(text);
    if reads_prose && !findings.iter().any(|finding| finding.severity == Severity::Critical) {
        findings.extend(in_prose(text));
    }
    findings.retain(|finding| !words::is_from_the_form(&finding.title));
    findings.sort_by_key(|finding| finding.severity);
    findings.truncate(MOST_FINDINGS);
    // In prose the word is as often "the critical path". Beside the keys of a block it is a severity.
    let says_critical = has_remains_of_a_block(text) && says_critical(text);
    Glimpse { wants_changes: wants_changes(text), says_critical, findings }
}

/// Each value that follows one of these keys, as in `"key": "value"` or `**Key:** value`, with where its key starts.
fn values<'t>(text: &'t str, keys: &str) -> Vec<(usize, &'t str)> {
    let pattern = format!(r#"(?i)\b(?:{})["'“”*\\]*[ \t]*[:=][\s*`"'“”\\]*"#, keys.replace(", ", "|"));
    let Ok(pattern) = Regex::new(&pattern) else { return Vec::new() };
    let value = |found: regex_lite::Match<'t>| {
        let rest = text.get(found.end()..text.floor_char_boundary(found.end() + 300)).unwrap_or_default();
        let line = rest.lines().next().unwrap_or_default();
        let end = ["\",", "\"}", "\" }", "',", "'}", "”"].iter().filter_map(|end| line.find(end)).min();
        (found.start(), line.get(..end.unwrap_or(line.len())).unwrap_or_default().trim_end_matches(['"', '*', ' ']))
    };
    pattern.find_iter(text).map(value).collect()
}

/// The meaning of a value's first words, since a broken block may have lost the end of it.
fn leading<T>(value: &str, meaning: fn(&str) -> Option<T>) -> Option<T> {
    let words = words::split(value);
    let starts = (1..=words.len().min(4)).rev().filter(|_| !words::is_from_the_form(value));
    starts.into_iter().find_map(|length| meaning(&words.get(..length)?.join(" ")))
}

fn wants_changes(text: &str) -> bool {
    let given = values(text, "verdict, final_verdict, decision, recommendation");
    given.iter().any(|(_, value)| leading(value, words::verdict) == Some(Verdict::Changes))
}

/// One finding for each severity, with the title and the file that stand in the same braces or paragraph.
fn in_fields(text: &str) -> Vec<Report> {
    let marks = values(text, "severity, priority");
    let marks = Vec::from_iter(marks.iter().filter_map(|(at, value)| Some((*at, leading(value, words::severity)?))));
    let mut starts = Vec::new();
    let mut earlier = 0;
    for (at, _) in marks.iter().take(10 * MOST_FINDINGS) {
        let between = text.get(earlier..*at).unwrap_or_default();
        starts.push(between.rfind('{').or(between.rfind("\n\n")).map_or(*at, |start| earlier + start));
        earlier = *at;
    }
    let ends = starts.iter().copied().skip(1).chain([text.len()]);
    let finding = |((start, end), (_, severity)): ((&usize, usize), &(usize, Severity))| {
        let part = text.get(*start..end).unwrap_or_default();
        let first = |keys| values(part, keys).first().map(|(_, value)| text::one_line(value));
        let title = first("title").or_else(|| first(fields::TITLE)).unwrap_or_else(|| text::excerpt(part, 120));
        Report { file: first(fields::FILE), ..Report::new(*severity, title) }
    };
    starts.iter().zip(ends).zip(&marks).map(finding).collect()
}

/// Lines such as "**Critical:** it leaks", "1. [critical] it leaks", or the first under the heading "Critical issues".
fn in_prose(text: &str) -> Vec<Report> {
    let label =
        r"(?i)^[^a-z]{0,12}(?:critical|blocker)s?(?: (?:issue|bug|finding|problem)s?)?[ *_]*(?:[:\])—–]| - |$)(.*)";
    let Ok(label) = Regex::new(label) else { return Vec::new() };
    let mut lines = text.lines().filter(|line| !line.trim().is_empty());
    let mut findings = Vec::new();
    while let Some(line) = lines.next() {
        let start = line.get(..line.floor_char_boundary(300)).unwrap_or_default();
        let Some(rest) = label.captures(start).and_then(|found| found.get(1)) else { continue };
        let title =
            if words::split(rest.as_str()).is_empty() { lines.next().unwrap_or_default() } else { rest.as_str() };
        let title = title.trim_start_matches(|c: char| !c.is_alphanumeric() && !"`#".contains(c));
        let is_empty = words::split(title).first().is_none_or(|first| words::is_negation(first) && title.len() < 25);
        if !is_empty && !title.starts_with(['#']) && !title.starts_with("```") {
            findings.push(Report::new(Severity::Critical, text::excerpt(title, 120)));
        }
    }
    findings
}
