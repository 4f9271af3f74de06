//! Looks each finding's place up in the reviewed source.

use std::collections::BTreeMap;

use super::source::Source;
use crate::agents::copy::{BASE, MATERIAL};
use crate::api::{Anchor, FindingStatus, Report, Severity};
use crate::base::refusal::Result;
use crate::base::text::secrets::Scanner;
use crate::base::{paths, text};
use crate::dialogue::history::record::Record;
use crate::dialogue::rules::evidence::FoundPlace;
use crate::dialogue::rules::layout;
use crate::dialogue::rules::layout::TREE;
use crate::findings::code::shortened;

/// How much of a finding's code is kept with it.
const MOST_LINES: u64 = 5;
/// In letters and digits. A bracket or a keyword is in any file.
const SHORTEST_REFUTATION: usize = 6;
const CONTROL: &str = "case catch do elif else except finally for if loop match switch try unless when while with";

/// One for each finding of a reply; none if it cannot be read, or there is no source to look in.
pub fn find(record: &Record<'_>, index: usize, reply: &[u8], scanner: &Scanner) -> Result<Vec<FoundPlace>> {
    let definition = &record.ledger.definition;
    let is_review = definition.has_review_rules() && definition.slot(index)?.verdict;
    let Some(source) = Source::of_record(record, scanner).filter(|_| is_review) else { return Ok(Vec::new()) };
    let opinion = record.ledger.read_opinion(&String::from_utf8_lossy(reply));
    let findings = opinion.map(|opinion| opinion.findings).unwrap_or_default();
    findings.iter().map(|finding| source.place(finding)).collect()
}

/// Where the source has the code that a check quotes against each finding. A quote counts only if all of it is there.
pub fn refutations(record: &Record<'_>, reply: &[u8], scanner: &Scanner) -> Result<BTreeMap<String, FoundPlace>> {
    let ledger = &record.ledger;
    let mut found = BTreeMap::new();
    let Some(source) = Source::of_record(record, scanner).filter(|_| ledger.is_check_due()) else { return Ok(found) };
    let accounts =
        ledger.read_opinion(&String::from_utf8_lossy(reply)).map(|opinion| opinion.earlier).unwrap_or_default();
    let findings = ledger.findings().findings;
    for account in accounts.into_iter().filter(|account| account.status == FindingStatus::Withdrawn) {
        let own_file =
            findings.iter().find(|finding| finding.id == account.id).and_then(|finding| finding.file.clone());
        let file = account.file.filter(|file| !file.is_empty()).or(own_file);
        let quote = account.quote.as_deref().map(without_line_numbers);
        let claim = Report { file, line: account.line, quote, ..Report::new(Severity::Minor, String::new()) };
        let place = source.place(&claim)?;
        let text = place.file.as_deref().map(|path| source.reviewed(path)).transpose()?.flatten();
        let text = text::one_line(text.as_deref().unwrap_or_default());
        let quoted =
            Vec::from_iter(claim.quote.iter().flat_map(|quote| quote.lines()).filter(|line| is_code(line)).map(wanted));
        let is_telling = quoted.concat().chars().filter(|c| c.is_alphanumeric()).count() >= SHORTEST_REFUTATION;
        let is_there = quoted.iter().all(|line| spellings_of(line).iter().any(|line| text.contains(line)));
        if place.anchor == Some(Anchor::Quoted) && is_telling && is_there {
            found.insert(account.id, place);
        }
    }
    Ok(found)
}

/// A check is shown code as `12| code`, and may quote it so.
fn without_line_numbers(quote: &str) -> String {
    let bare = |line: &'_ str| match line.split_once('|') {
        Some((number, code)) if number.trim().parse::<u64>().is_ok() => code.to_owned(),
        _ => line.to_owned(),
    };
    Vec::from_iter(quote.lines().map(bare)).join("\n")
}

impl Source<'_> {
    pub fn place(&self, finding: &Report) -> Result<FoundPlace> {
        let unchecked = |file, anchor| FoundPlace { file, line: finding.line, anchor, ..FoundPlace::default() };
        let Some(typed) = &finding.file else { return Ok(unchecked(None, Some(Anchor::None))) };
        let written = self.outside_the_copy(typed);
        for path in self.spellings(&written).into_iter().map(|path| self.renamed(path)) {
            // A finding may be about a line that the change removes.
            let reviewed = self.reviewed(&path)?;
            let before = self.before(&path)?;
            if reviewed.is_some() || before.is_some() {
                return Ok(FoundPlace { file: Some(path), ..locate(finding, reviewed.as_deref(), before.as_deref()) });
            }
            // A file that the change lists but that cannot be read here, as in a submodule, is neither found nor missing.
            let was_edited = self.subject.edits.get(&path).is_some_and(Option::is_some);
            if was_edited || self.paths().any(|listed| listed == path) {
                return Ok(unchecked(Some(path), None));
            }
        }
        Ok(unchecked(Some(written), Some(Anchor::Missing)))
    }

    /// A reviewer may name a file as the diff's old side does.
    fn renamed(&self, path: String) -> String {
        let mut files = self.subject.change.iter().flat_map(|change| &change.files);
        let is_still_there = self.paths().any(|listed| listed == path);
        let renamed = files.find(|file| file.old_path.as_ref() == Some(&path) && !is_still_there);
        renamed.map_or(path, |file| file.path.clone())
    }

    /// The path that a file has in the repository, from the one that it had among the seat's material.
    fn outside_the_copy(&self, typed: &str) -> String {
        let path = paths::normalize(&typed.trim_start_matches("file://").replace('\\', "/"));
        if let Some(old) = paths::under(&format!("{MATERIAL}/{BASE}"), &path) {
            return old.into();
        }
        let Some(inner) = paths::under(&format!("{MATERIAL}/{}", layout::SUBJECT), &path) else { return path };
        let numbered = |(number, _): (&str, &str)| self.subject.files.get(number.parse::<usize>().ok()?);
        let renamed =
            inner.split_once('-').filter(|_| inner.ends_with(".txt") && !inner.contains('/')).and_then(numbered);
        let inner = renamed.map_or(inner, |file| &file.path);
        paths::under(TREE, inner).filter(|_| self.subject.base_commit.is_some()).unwrap_or(inner).into()
    }

    /// The path itself, then without a diff's `a/` or `b/`, then the one reviewed file whose path it ends or that ends it.
    fn spellings(&self, path: &str) -> Vec<String> {
        let ends = |long: &str, short: &str| long.strip_suffix(short).is_some_and(|start| start.ends_with('/'));
        let is_alike = |reviewed: &&str| ends(reviewed, path) || (path.starts_with('/') && ends(path, reviewed));
        let alike = Vec::from_iter(self.paths().filter(is_alike));
        let unprefixed = ["a/", "b/", "/"].iter().find_map(|prefix| path.strip_prefix(prefix));
        let all = [Some(path), unprefixed, alike.first().copied().filter(|_| alike.len() == 1)];
        all.into_iter().flatten().filter(|path| paths::is_contained(path)).map(String::from).collect()
    }
}

fn locate(finding: &Report, reviewed: Option<&str>, before: Option<&str>) -> FoundPlace {
    let quoted = reviewed.and_then(|text| nearest_quote(finding, text));
    let has_line = |text: &str| finding.line.is_none_or(|line| (1..=text.lines().count() as u64).contains(&line));
    let is_there = match finding.quote {
        Some(_) => before.is_some_and(|text| nearest_quote(finding, text).is_some()),
        None => reviewed.into_iter().chain(before).any(has_line),
    };
    let anchor = quoted.map_or(if is_there { Anchor::Line } else { Anchor::Missing }, |_| Anchor::Quoted);
    // The line that stands beside a quote which is not there may be any line.
    let trusted = reviewed.zip(quoted.or(finding.line.filter(|_| finding.quote.is_none())));
    let quoted_lines = finding.quote.iter().flat_map(|quote| quote.lines()).filter(|line| is_code(line)).count() as u64;
    let range = finding.end_line.zip(finding.line).map(|(end, start)| end.saturating_sub(start));
    let length = range.max(quoted_lines.checked_sub(1));
    FoundPlace {
        file: None,
        line: quoted.or(finding.line),
        anchor: Some(anchor),
        code: trusted.and_then(|(text, line)| code(text, line, length)),
        scope: trusted.and_then(|(text, line)| scope(text, line)),
    }
}

/// A line, and up to `further` more.
pub fn code(text: &str, line: u64, further: Option<u64>) -> Option<String> {
    let lines = text.lines().skip(usize::try_from(line.checked_sub(1)?).ok()?);
    let lines = Vec::from_iter(lines.take(further.unwrap_or(0).min(MOST_LINES - 1) as usize + 1).map(shortened));
    (!lines.is_empty()).then(|| lines.join("\n"))
}

/// The nearest lines above that are each indented less than the last, and that open no mere branch or loop.
fn scope(text: &str, line: u64) -> Option<String> {
    let indentation = |line: &str| line.len() - line.trim_start().len();
    let mut above = Vec::from_iter(text.lines().take(usize::try_from(line).ok()?));
    let mut depth = indentation(above.pop()?);
    let mut opening = Vec::new();
    for line in above.into_iter().rev().filter(|line| line.contains(char::is_alphabetic)) {
        if indentation(line) < depth && opening.len() < 3 {
            depth = indentation(line);
            let first_word = line.split(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty());
            if !first_word.is_some_and(|word| CONTROL.split(' ').any(|keyword| keyword == word)) {
                opening.insert(0, shortened(line.trim()));
            }
        }
    }
    (!opening.is_empty()).then(|| opening.join("\n"))
}

fn is_code(line: &str) -> bool {
    !line.trim().is_empty() && !line.starts_with("```")
}

/// A quoted line, less a diff's sign and any markup.
fn wanted(line: &str) -> String {
    text::one_line(line.trim().trim_start_matches(['+', '-']).trim_matches('`').trim_end_matches("..."))
}

/// One CLI's prompt has a backslash before each at sign, which its model may repeat.
fn spellings_of(quote: &str) -> [String; 2] {
    [quote.into(), quote.replace("\\@", "@")]
}

/// The line that holds the start of the quote and is nearest to the one that the reviewer named.
fn nearest_quote(finding: &Report, text: &str) -> Option<u64> {
    let first = finding.quote.as_ref()?.lines().find(|line| is_code(line))?;
    let spellings = spellings_of(&wanted(first));
    let has_it = |line: &str| spellings.iter().any(|wanted| !wanted.is_empty() && line.contains(wanted));
    let holding = (1..).zip(text.lines()).filter(|(_, line)| has_it(&text::one_line(line)));
    holding.map(|(number, _)| number).min_by_key(|number: &u64| number.abs_diff(finding.line.unwrap_or(0)))
}
