//! Keeps out of a review of commits whatever an earlier review held of work that was then thrown away.

use std::collections::BTreeSet;

use serde_json::Value;

use super::since::Since;
use crate::api::Finding;
use crate::base::json;
use crate::base::refusal::{Code, Result};
use crate::review::subject::source::Source;

const GONE: &str = "[discarded]";
/// A shorter line is taken out of code, and left where a sentence happens to hold it.
const TELLING: usize = 8;

#[derive(Default)]
pub struct Discarded {
    /// Without the space around them. The longest is first, so that no part of one outlasts it.
    lines: Vec<String>,
    files: BTreeSet<String>,
    /// Whether the earlier review was of commits. To amend those is the usual way to fix a finding.
    was_committed: bool,
}

impl Discarded {
    /// `findings` are those of the earlier review, which may quote still earlier states of the working tree.
    pub fn between(since: &Since<'_>, now: &Source<'_>, findings: &[&Finding]) -> Result<Self> {
        let Some(then) = since.earlier() else { return Ok(Self::default()) };
        let old_commit = then.subject.source_commit.as_ref();
        let Some(new_commit) = now.subject.source_commit.as_ref() else { return Ok(Self::default()) };
        // Such a review is not pushed unless it is asked for.
        if !now.is_all_committed()? {
            return Ok(Self::default());
        }
        let was_committed = then.is_all_committed()?;
        let is_kept = old_commit.is_some_and(|old| old == new_commit || now.is_public(old, new_commit));
        if is_kept && was_committed {
            return Ok(Self::default());
        }
        let mut held = BTreeSet::new();
        let mut committed = BTreeSet::new();
        let mut files = BTreeSet::new();
        let quoted_files = findings.iter().filter_map(|finding| finding.file.as_deref());
        for path in BTreeSet::from_iter(then.paths().chain(now.paths()).chain(quoted_files)) {
            held.extend(lines_of(then.reviewed(path)?.as_deref()));
            let in_commit = if is_kept { then.as_committed(path)? } else { None };
            let versions = [in_commit, then.before(path)?, now.reviewed(path)?, now.before(path)?];
            if versions.iter().all(Option::is_none) {
                files.insert(path.to_owned());
            }
            committed.extend(versions.iter().flat_map(|version| lines_of(version.as_deref())));
        }
        for finding in findings {
            let reported = finding.reports.iter().map(|report| &report.code);
            held.extend(reported.chain([&finding.code]).flat_map(|code| lines_of(code.as_deref())));
        }
        let mut lines = Vec::from_iter(held.difference(&committed).cloned());
        lines.sort_by_key(|line| std::cmp::Reverse(line.len()));
        Ok(Self { lines, files, was_committed })
    }

    pub fn has_file(&self, path: &str) -> bool {
        self.files.contains(path)
    }

    pub fn out_of_diff(&self, diff: String) -> String {
        if self.lines.is_empty() {
            return diff;
        }
        let lines = BTreeSet::from_iter(self.lines.iter().map(String::as_str));
        let mut kept = String::new();
        for line in diff.split_inclusive('\n') {
            // A hunk's header quotes a line too.
            match (line.strip_prefix('-'), line.strip_prefix("@@ ").and_then(|rest| rest.split_once(" @@"))) {
                (Some(removed), _) if lines.contains(removed.trim()) => kept += &format!("-{GONE}\n"),
                (_, Some((ranges, _))) => kept += &format!("@@ {ranges} @@\n"),
                _ => kept += line,
            }
        }
        kept
    }

    pub fn out_of_finding(&self, finding: Finding) -> Result<Finding> {
        // The seats need the faulty code in order to judge its fix, and by that code a fix that is undone is told.
        let is_revised = self.was_committed && !finding.file.as_ref().is_some_and(|file| self.has_file(file));
        if self.lines.is_empty() || is_revised {
            return Ok(finding);
        }
        let mut value = json::value_of(&finding);
        self.out_of("", &mut value);
        serde_json::from_value(value).map_err(|error| Code::Internal.refuse(format!("cannot carry a finding: {error}")))
    }

    fn out_of(&self, key: &str, value: &mut Value) {
        match value {
            // A test is frozen, and has to run as it was written.
            _ if key == "test" => {}
            Value::Object(members) => members.iter_mut().for_each(|(key, member)| self.out_of(key, member)),
            Value::Array(items) => items.iter_mut().for_each(|item| self.out_of(key, item)),
            Value::String(code) if key == "code" => {
                let is_discarded = |line: &str| self.lines.iter().any(|discarded| discarded == line.trim());
                *code =
                    Vec::from_iter(code.lines().map(|line| if is_discarded(line) { GONE } else { line })).join("\n");
            }
            Value::String(words) if ["answer", "claim", "detail", "output", "quote", "title", "why"].contains(&key) => {
                for line in self.lines.iter().filter(|line| line.len() >= TELLING) {
                    if words.contains(line.as_str()) {
                        *words = words.replace(line.as_str(), GONE);
                    }
                }
            }
            _ => {}
        }
    }
}

fn lines_of(text: Option<&str>) -> Vec<String> {
    let lines = text.unwrap_or_default().lines().map(str::trim);
    lines.filter(|line| line.contains(char::is_alphanumeric)).map(String::from).collect()
}
