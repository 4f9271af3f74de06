//! Which of the project's standing rulings a finding seems to fall under. It is a guess, which only brings a check.

use wildmatch::WildMatch;

use super::likeness::{Entry, Likeness};
use crate::api::{Finding, Report, Severity, StandingRuling};
use crate::base::paths;

pub fn covers(ruling: &StandingRuling, file: &str) -> bool {
    let matches = |pattern: &String| WildMatch::new(pattern).matches(file) || paths::under(pattern, file).is_some();
    ruling.paths.is_empty() || ruling.paths.iter().any(matches)
}

/// How alike two titles are, if they could be of one fault.
pub fn likeness(one: &str, other: &str) -> Option<f64> {
    let [one, other] = [one, other].map(|title| Report::new(Severity::Major, title.into()));
    let entries = [Entry { voice: 0, position: 0, report: &one }, Entry { voice: 1, position: 0, report: &other }];
    Likeness::of(&entries).between(0, 1)
}

pub fn nearest(rulings: &[StandingRuling], finding: &Finding) -> Option<StandingRuling> {
    let mut best: Option<(f64, &StandingRuling)> = None;
    for ruling in rulings.iter().filter(|ruling| finding.file.as_ref().is_none_or(|file| covers(ruling, file))) {
        let Some(alike) = likeness(&ruling.title, &finding.title) else { continue };
        if best.is_none_or(|(known, _)| alike > known) {
            best = Some((alike, ruling));
        }
    }
    best.map(|(_, ruling)| ruling.clone())
}
