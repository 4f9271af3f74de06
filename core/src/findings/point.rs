//! When two reports make the very same point. Likeness is a guess, and only this may put a report under a dismissal.

use std::ops::RangeInclusive;

use crate::api::Report;
use crate::base::text;

/// A title less its letter case, its spacing, its markup and its full stop. An operator in it still counts.
pub fn wording(title: &str) -> String {
    let bare = title.replace(['`', '"', '\'', '“', '”', '‘', '’'], "").replace("**", "");
    text::one_line(&bare).trim_end_matches(['.', '!']).to_lowercase()
}

fn lines(report: &Report) -> Option<RangeInclusive<u64>> {
    let first = report.line?;
    Some(first..=report.end_line.unwrap_or(first).max(first))
}

pub fn is_same_wording(one: &Report, other: &Report) -> bool {
    one.rule == other.rule && wording(&one.title) == wording(&other.title)
}

/// Whether two reports of one finding have the same words, and no places that say that they are two faults.
pub fn is_same_point(one: &Report, other: &Report) -> bool {
    let are_in_two_files = one.file.is_some() && other.file.is_some() && one.file != other.file;
    let are_apart =
        lines(one).zip(lines(other)).is_some_and(|(one, other)| one.end() < other.start() || other.end() < one.start());
    !are_in_two_files && !are_apart && is_same_wording(one, other)
}

/// Whether a report says what a known one said, and of no line that the known one was not about.
pub fn repeats(report: &Report, known: &Report) -> bool {
    let is_within = match (lines(report), lines(known)) {
        (Some(own), Some(known)) => known.contains(own.start()) && known.contains(own.end()),
        (own, known) => own == known,
    };
    is_within && report.file == known.file && is_same_wording(report, known)
}

/// The worst report of each point, worst first.
pub fn distinct<'a>(reports: impl IntoIterator<Item = &'a Report>) -> Vec<&'a Report> {
    let mut all = Vec::from_iter(reports);
    all.sort_by_key(|report| report.severity);
    let mut points: Vec<&Report> = Vec::new();
    for report in all {
        if !points.iter().any(|known| is_same_point(known, report)) {
            points.push(report);
        }
    }
    points
}
