//! Sorts reports into faults. A fault takes at most one report of each voice, and two known faults are never joined.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::likeness;
use super::likeness::{Entry, Likeness, SAME_LINES};
use crate::api::{Anchor, Report};

/// The words of a report on upkeep, which is seldom a bug.
const UPKEEP: &[&str] = &[
    "comment",
    "comments",
    "consider",
    "docstring",
    "documentation",
    "duplicate",
    "duplicated",
    "duplicates",
    "duplication",
    "hardcoded",
    "log",
    "logging",
    "logs",
    "magic",
    "maintainability",
    "naming",
    "performance",
    "readability",
    "redundant",
    "refactor",
    "style",
    "test",
    "tests",
    "unused",
];

/// A fault that has an id, with some reports of it, each at the place that it has now.
pub enum Known {
    Open(Vec<Report>),
    /// In the second edition, a report in like words joins it.
    Dismissed(Vec<Report>),
    /// Dismissed, and joined only by a report that cites it.
    Sealed,
}

/// A new report.
#[derive(Clone)]
pub struct NewReport {
    pub source: String,
    /// Counted from 1, and the same for all reports of one reply or one tool's run.
    pub voice: usize,
    /// Its place among those.
    pub position: usize,
    pub finding: Report,
    /// The known fault that its author says it is.
    pub cites: Option<usize>,
    /// The known faults that its author says it is not.
    pub is_not: Vec<usize>,
}

impl NewReport {
    pub fn new(source: String, voice: usize, position: usize, finding: Report) -> Self {
        Self { source, voice, position, finding, cites: None, is_not: Vec::new() }
    }
}

#[derive(Default)]
struct Group {
    known: Option<usize>,
    /// Indexes of entries.
    members: Vec<usize>,
    voices: BTreeSet<usize>,
    is_not: Vec<usize>,
}

/// The reports of each fault that has any, the one to show first. New faults come in the order of their rank.
pub fn merge(known: &[Known], reports: &[NewReport]) -> Vec<(Option<usize>, Vec<NewReport>)> {
    let mut sorter = Sorter { known, entries: Vec::new(), groups: Vec::new(), group_of: Vec::new() };
    for (index, fault) in known.iter().enumerate() {
        let wordings = match fault {
            Known::Open(wordings) | Known::Dismissed(wordings) => wordings.as_slice(),
            Known::Sealed => &[],
        };
        sorter.add(Some(index), wordings.iter().map(|report| Entry { voice: 0, position: index, report }), &[]);
    }
    let first_report = sorter.entries.len();
    for NewReport { voice, position, finding, is_not, .. } in reports {
        sorter.add(None, [Entry { voice: *voice, position: *position, report: finding }].into_iter(), is_not);
    }
    for (own, report) in (known.len()..).zip(reports) {
        if let Some(cited) = report.cites.filter(|cited| sorter.have_no_voice_in_common(*cited, own)) {
            sorter.join(cited, own);
        }
    }
    let likeness = Likeness::of(&sorter.entries);
    for pair in likeness.pairs() {
        let [Some(one), Some(other)] = <[usize; 2]>::from(pair).map(|entry| sorter.group_of.get(entry).copied()) else {
            continue;
        };
        // Known faults come first, so a join keeps their group.
        let kept = one.min(other);
        let joining = one.max(other);
        if sorter.have_no_voice_in_common(kept, joining) && sorter.may_join(&likeness, kept, joining) {
            sorter.join(kept, joining);
        }
    }

    let mut faults = Vec::new();
    for Group { known, members, .. } in sorter.groups {
        let own = members.into_iter().filter_map(|entry| reports.get(entry.checked_sub(first_report)?));
        let mut own = Vec::from_iter(own.cloned());
        own.sort_by_cached_key(|report| precedence(&report.finding, report.position));
        if !own.is_empty() {
            faults.push((known, own));
        }
    }
    faults.sort_by_cached_key(|(_, reports)| {
        let is_missing = reports.iter().all(|report| report.finding.anchor == Some(Anchor::Missing));
        (reports.first().map(|first| first.finding.severity), is_missing, Reverse((reports.len(), weight(reports))))
    });
    faults
}

/// Of one fault's reports, the worst is shown; then the one that its reviewer listed first; then the fullest.
pub fn precedence(report: &Report, position: usize) -> impl Ord + use<> {
    (report.severity, position, Reverse(likeness::wording(report).len()))
}

/// Among faults that as many reviewers share, a real bug tends to be listed early and explained at length.
fn weight(reports: &[NewReport]) -> i64 {
    let texts = Vec::from_iter(reports.iter().map(|report| likeness::wording(&report.finding).to_lowercase()));
    let early: f64 = reports.iter().map(|report| 1.0 / (report.position + 1) as f64).sum();
    let full = libm::log(texts.iter().map(String::len).max().unwrap_or(0).max(1) as f64);
    let is_upkeep = |text: &String| text.split(|c: char| !c.is_alphabetic()).any(|word| UPKEEP.contains(&word));
    ((early + full - f64::from(u8::from(texts.iter().all(is_upkeep)))) * 1e6) as i64
}

struct Sorter<'a> {
    known: &'a [Known],
    entries: Vec<Entry<'a>>,
    groups: Vec<Group>,
    /// For each entry.
    group_of: Vec<usize>,
}

impl<'a> Sorter<'a> {
    fn add(&mut self, known: Option<usize>, entries: impl Iterator<Item = Entry<'a>>, is_not: &[usize]) {
        let mut group = Group { known, is_not: is_not.into(), ..Group::default() };
        for entry in entries {
            group.members.push(self.entries.len());
            group.voices.insert(entry.voice);
            self.group_of.push(self.groups.len());
            self.entries.push(entry);
        }
        self.groups.push(group);
    }

    fn have_no_voice_in_common(&self, one: usize, other: usize) -> bool {
        self.groups
            .get(one)
            .zip(self.groups.get(other))
            .is_some_and(|(one, other)| one.voices.is_disjoint(&other.voices))
    }

    fn members(&self, group: usize) -> impl Iterator<Item = (usize, &Entry<'a>)> {
        let members = self.groups.get(group).into_iter().flat_map(|group| &group.members);
        members.filter_map(|index| Some((*index, self.entries.get(*index)?)))
    }

    /// A third report may not bridge two places, or lead a report under a dismissal that it is not like itself.
    fn may_join(&self, likeness: &Likeness, kept: usize, joining: usize) -> bool {
        let is_sealed = |group: usize| matches!(self.known.get(group), Some(Known::Sealed));
        if is_sealed(kept)
            || is_sealed(joining)
            || self.groups.get(joining).is_some_and(|group| group.is_not.contains(&kept))
        {
            return false;
        }
        let is_dismissed = matches!(self.known.get(kept), Some(Known::Dismissed(_)));
        self.members(joining).all(|(index, Entry { report, .. })| {
            let repeats = |(other_index, other): (usize, &Entry<'_>)| {
                // Without a quote, a reviewer's line may be somewhat off.
                let leeway = if report.anchor == Some(Anchor::Quoted) { SAME_LINES } else { 3 * SAME_LINES };
                let is_elsewhere = likeness::distance(report, other.report) > Some(leeway);
                other.voice == 0 && !is_elsewhere && likeness.between(other_index, index).is_some()
            };
            self.members(kept).all(|(_, other)| !likeness::are_apart(report, other.report))
                && (!is_dismissed || self.members(kept).any(repeats))
        })
    }

    fn join(&mut self, kept: usize, joining: usize) {
        let Group { members, voices, is_not, .. } =
            self.groups.get_mut(joining).map(std::mem::take).unwrap_or_default();
        for member in &members {
            if let Some(group) = self.group_of.get_mut(*member) {
                *group = kept;
            }
        }
        if let Some(group) = self.groups.get_mut(kept) {
            group.members.extend(members);
            group.voices.extend(voices);
            group.is_not.extend(is_not);
        }
    }
}
