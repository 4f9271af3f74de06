//! Which lines of a file's diff a finding is about.

use std::ops::RangeInclusive;

use crate::api::{Anchor, Finding, FindingStatus, Report};
use crate::base::patch::LineKind;
use crate::base::text;
use crate::review::export::listing::{Line, Listed};

pub struct Spot {
    /// By their places in the list of lines.
    pub lines: RangeInclusive<usize>,
    /// Whether they are counted in the file as it was before the change.
    pub is_removed: bool,
}

impl Spot {
    pub fn holds(&self, file: &Listed, place: usize, line: &Line) -> bool {
        let is_on_its_side = if self.is_removed { line.numbers[0].is_some() } else { file.number_of(line).is_some() };
        self.lines.contains(&place) && is_on_its_side
    }
}

/// The report that gave a finding its place, if it quotes code.
pub fn quoting(finding: &Finding) -> Option<&Report> {
    let in_its_file = finding.reports.iter().filter(|report| report.file == finding.file);
    in_its_file
        .min_by_key(|report| (report.anchor, report.line != finding.line))
        .filter(|report| report.quote.is_some())
}

/// `None` if the diff does not show them.
pub fn of(finding: &Finding, file: &Listed) -> Option<Spot> {
    if finding.status == FindingStatus::Fixed || finding.anchor == Anchor::Missing {
        return None;
    }
    let numbered = numbered(finding, file);
    let Some(report) = quoting(finding) else { return numbered };
    let quote = report.quote.as_deref().unwrap_or_default();
    if report.anchor == Some(Anchor::Line) {
        // Its quote is only in the earlier version, so the line that has its number today is another one.
        return removed(finding, quote, file, false);
    }
    // The start of a removed line may also stand somewhere in what is left of the file.
    let there = numbered.as_ref().and_then(|spot| file.lines.get(*spot.lines.start()));
    let is_new = there.is_some_and(|line| line.kind == LineKind::Added && holds(line, &first_line(quote), true));
    if is_new && !quote.trim_start().starts_with('-') {
        numbered
    } else {
        removed(finding, quote, file, true).or(numbered)
    }
}

fn numbered(finding: &Finding, file: &Listed) -> Option<Spot> {
    let first = finding.line?;
    let start = file.place_of(first)?;
    let last = finding.end_line.unwrap_or(first).max(first);
    let is_within = |line: &Line| file.number_of(line).is_some_and(|number| number <= last);
    let end = file.lines.iter().rposition(is_within).unwrap_or(start);
    Some(Spot { lines: start..=end.max(start), is_removed: false })
}

/// The removed line that starts the quote and is nearest to the number that was given.
fn removed(finding: &Finding, quote: &str, file: &Listed, must_be_whole: bool) -> Option<Spot> {
    let wanted = first_line(quote);
    let is_it = |(_, line): &(usize, &Line)| line.kind == LineKind::Removed && holds(line, &wanted, must_be_whole);
    let distance = |(_, line): &(usize, &Line)| line.numbers[0].unwrap_or(0).abs_diff(finding.line.unwrap_or(0));
    let (start, _) = file.lines.iter().enumerate().filter(is_it).min_by_key(distance)?;

    let further = quoted_lines(quote).filter(|line| !line.starts_with('+')).count().saturating_sub(1);
    let in_its_hunk = file.lines.iter().enumerate().skip(start).take_while(|(_, line)| line.kind != LineKind::Remark);
    let old_code = in_its_hunk.filter(|(_, line)| line.numbers[0].is_some() && !line.text.trim().is_empty());
    let end = old_code.take(further + 1).last().map_or(start, |(place, _)| place);
    Some(Spot { lines: start..=end, is_removed: true })
}

fn quoted_lines(quote: &str) -> impl Iterator<Item = &str> {
    quote.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("```"))
}

fn first_line(quote: &str) -> String {
    bare(quoted_lines(quote).next().unwrap_or_default())
}

/// Less a diff's sign, any markup and its spacing.
fn bare(line: &str) -> String {
    text::one_line(line.trim().trim_start_matches(['+', '-']).trim_matches('`').trim_end_matches("..."))
        .replace("\\@", "@")
}

fn holds(line: &Line, wanted: &str, must_be_whole: bool) -> bool {
    let own = bare(&line.text);
    !wanted.is_empty() && if must_be_whole { own == wanted } else { own.contains(wanted) }
}
