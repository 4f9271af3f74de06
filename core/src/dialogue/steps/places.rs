//! Looks each finding's place up in the reviewed source.

use super::subject::TREE;
use crate::agents::copy::MATERIAL;
use crate::api::{Anchor, Finding};
use crate::base::refusal::Result;
use crate::base::text::{self, readable};
use crate::base::{limits, paths};
use crate::dialogue::history::record::Record;
use crate::dialogue::rules::definition::Subject;
use crate::dialogue::rules::evidence::FoundPlace;
use crate::dialogue::rules::layout;

/// One for each finding of a reply; none if it cannot be read, or there is no source to look in.
pub fn find(record: &Record<'_>, index: usize, reply: &[u8]) -> Result<Vec<FoundPlace>> {
    let definition = &record.ledger.definition;
    let is_review = definition.has_review_rules() && definition.slot(index)?.verdict;
    let Some(subject) = definition.subject.as_ref().filter(|_| is_review) else { return Ok(Vec::new()) };
    let opinion = record.ledger.read_opinion(index, &String::from_utf8_lossy(reply));
    let findings = opinion.map(|opinion| opinion.findings).unwrap_or_default();
    findings.iter().map(|finding| Source { record, subject }.place(finding)).collect()
}

struct Source<'a> {
    record: &'a Record<'a>,
    subject: &'a Subject,
}

impl Source<'_> {
    fn place(&self, finding: &Finding) -> Result<FoundPlace> {
        let Some(typed) = &finding.file else {
            return Ok(FoundPlace { file: None, line: finding.line, anchor: Some(Anchor::None) });
        };
        let written = self.outside_the_copy(typed);
        for path in self.spellings(&written) {
            let versions = self.versions(&path)?;
            if versions.is_empty() && !self.reviewed_paths().any(|reviewed| reviewed == path) {
                continue;
            }
            // A file that the change lists but that cannot be read here, as in a submodule, is neither found nor missing.
            let (line, anchor) = if versions.is_empty() { (finding.line, None) } else { locate(finding, &versions) };
            return Ok(FoundPlace { file: Some(path), line, anchor });
        }
        Ok(FoundPlace { file: Some(written), line: finding.line, anchor: Some(Anchor::Missing) })
    }

    /// The path that a file has in the repository, from the one that it had among the seat's material.
    fn outside_the_copy(&self, typed: &str) -> String {
        let path = paths::normalize(&typed.trim_start_matches("file://").replace('\\', "/"));
        let Some(inner) = paths::under(&format!("{MATERIAL}/{}", layout::SUBJECT), &path) else { return path };
        let numbered = |(number, _): (&str, &str)| self.subject.files.get(number.parse::<usize>().ok()?);
        let renamed =
            inner.split_once('-').filter(|_| inner.ends_with(".txt") && !inner.contains('/')).and_then(numbered);
        let inner = renamed.map_or(inner, |file| &file.path);
        paths::under(TREE, inner).filter(|_| self.subject.base_commit.is_some()).unwrap_or(inner).into()
    }

    fn reviewed_paths(&self) -> impl Iterator<Item = &str> {
        let changed = self.subject.change.iter().flat_map(|change| &change.files).map(|file| file.path.as_str());
        let named = self.subject.files.iter().filter(|_| self.subject.base_commit.is_none());
        changed.chain(named.map(|file| file.path.as_str()))
    }

    /// The path itself, then without a diff's `a/` or `b/`, then the one reviewed file whose path it ends or that ends it.
    fn spellings(&self, path: &str) -> Vec<String> {
        let ends = |long: &str, short: &str| long.strip_suffix(short).is_some_and(|start| start.ends_with('/'));
        let is_alike = |reviewed: &&str| ends(reviewed, path) || (path.starts_with('/') && ends(path, reviewed));
        let alike = Vec::from_iter(self.reviewed_paths().filter(is_alike));
        let unprefixed = ["a/", "b/", "/"].iter().find_map(|prefix| path.strip_prefix(prefix));
        let all = [Some(path), unprefixed, alike.first().copied().filter(|_| alike.len() == 1)];
        all.into_iter().flatten().filter(|path| paths::is_contained(path)).map(String::from).collect()
    }

    /// The file as it was reviewed, and then as it was before the change. A finding may be about a removed line.
    fn versions(&self, path: &str) -> Result<Vec<String>> {
        let (world, git) = (self.record.world, self.record.place.git());
        let committed = |commit: Option<&String>, path: &str| {
            let found = commit.map(|commit| world.object(git, &format!("{commit}:{path}"), limits::SUBJECT));
            found.transpose().map(|found| found.flatten().map(|object| object.bytes))
        };
        let stored = if self.subject.base_commit.is_some() { format!("{TREE}/{path}") } else { path.into() };
        let reviewed = match self.subject.files.iter().any(|file| file.path == stored) {
            true => Some(self.record.file(&layout::subject(&stored))?),
            false if self.subject.deleted.iter().any(|deleted| deleted == path) => None,
            false => committed(self.subject.source_commit.as_ref(), path)?,
        };
        let change = self.subject.change.as_ref();
        let changed = change.and_then(|change| {
            change.files.iter().find(|file| file.path == path || file.old_path.as_deref() == Some(path))
        });
        let base = change.and_then(|change| change.base.as_ref()).filter(|_| changed.is_some());
        let before = committed(base, changed.and_then(|file| file.old_path.as_deref()).unwrap_or(path))?;
        let text = |bytes: Vec<u8>| readable::of(&bytes).map(|readable| readable.text).unwrap_or_default();
        Ok(reviewed.into_iter().chain(before).map(text).collect())
    }
}

fn locate(finding: &Finding, versions: &[String]) -> (Option<u64>, Option<Anchor>) {
    let quoted_in = |text: &String| nearest_quote(finding, text);
    if let Some(line) = versions.first().and_then(quoted_in) {
        return (Some(line), Some(Anchor::Quoted));
    }
    let has_line = |text: &String| finding.line.is_none_or(|line| (1..=text.lines().count() as u64).contains(&line));
    let is_there = match finding.quote {
        Some(_) => versions.iter().any(|text| quoted_in(text).is_some()),
        None => versions.iter().any(has_line),
    };
    (finding.line, Some(if is_there { Anchor::Line } else { Anchor::Missing }))
}

/// The line that holds the start of the quote and is nearest to the one that the reviewer named.
fn nearest_quote(finding: &Finding, text: &str) -> Option<u64> {
    let is_code = |line: &&str| !line.trim().is_empty() && !line.starts_with("```");
    let first = finding.quote.as_ref()?.lines().find(is_code)?;
    let wanted = text::one_line(first.trim().trim_start_matches(['+', '-']).trim_matches('`').trim_end_matches("..."));
    let holding =
        (1..).zip(text.lines()).filter(|(_, line)| !wanted.is_empty() && text::one_line(line).contains(&wanted));
    holding.map(|(number, _)| number).min_by_key(|number: &u64| number.abs_diff(finding.line.unwrap_or(0)))
}
