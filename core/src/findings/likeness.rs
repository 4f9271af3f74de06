//! How likely two reports are to be of one fault: the TF-IDF cosine of their texts, held in check by their places.
//!
//! A place can only speak against a match, since most reports on the same lines are of different faults.

use std::collections::{BTreeMap, BTreeSet};

use super::terms::{Term, Vocabulary};
use crate::api::{Anchor, Report};

/// The least likeness of two reports of one fault.
const ALIKE: f64 = 0.18;
/// Texts as close as this need share no word but those of their place.
const NEARLY_THE_SAME: f64 = 0.7;
/// Two reports on the same lines share words whatever they say.
const SAME_PLACE_DISCOUNT: f64 = 0.65;
/// Further apart than this, in lines, they are two faults.
const NEAR: u64 = 20;
/// Within this many lines, two reports are on the same ones.
pub const SAME_LINES: u64 = 3;
/// A handful of reports says little about which words are common, so they count as this many.
const FEWEST_TEXTS: usize = 12;
/// A term in more texts than this still counts, but is not searched for.
const COMMON: usize = 100;
/// How many of each other reviewer's reports one report is weighed against.
const CANDIDATES: usize = 5;

/// One report among those that are compared.
pub struct Entry<'a> {
    /// Who made it. Two of one voice are never compared.
    pub voice: usize,
    /// Its place in that voice's list.
    pub position: usize,
    pub report: &'a Report,
}

struct Text {
    voice: usize,
    position: usize,
    /// In the order of the terms, and of length 1.
    weights: Vec<(Term, f64)>,
    /// The terms of its path and its code, which say where the fault is and not what.
    of_place: BTreeSet<Term>,
    /// Equal numbers for equal titles, and for equal files.
    title: usize,
    file: Option<usize>,
    lines: Option<(u64, u64)>,
}

pub struct Likeness {
    texts: Vec<Text>,
    is_compound: Vec<bool>,
}

/// How many lines lie between two reports' places, if both have one in the same file.
pub fn distance(one: &Report, other: &Report) -> Option<u64> {
    Some(gap(lines(one)?, lines(other)?)).filter(|_| file(one) == file(other))
}

/// Whether their places, or the ids of their rules, rule out that they are of one fault.
pub fn are_apart(one: &Report, other: &Report) -> bool {
    let lines = distance(one, other);
    // A quote leaves no doubt of the line, so the same words in two functions are two faults.
    let is_quoted = [one, other].iter().any(|report| report.anchor == Some(Anchor::Quoted));
    let are_located = one.code.is_some() && other.code.is_some();
    let [function, other_function] =
        [one, other].map(|report| report.scope.as_ref().and_then(|scope| scope.lines().last()));
    let are_in_one_function = function.is_some() && function == other_function;
    let are_of_two_rules = one.rule.is_some() && other.rule.is_some() && one.rule != other.rule;
    are_of_two_rules
        || file(one).zip(file(other)).is_some_and(|(one, other)| one != other)
        || lines > Some(NEAR)
        || (lines > Some(SAME_LINES) && is_quoted && are_located && !are_in_one_function)
}

fn file(report: &Report) -> Option<&str> {
    report.file.as_deref()
}

/// Lines that are not in the source say nothing.
fn lines(report: &Report) -> Option<(u64, u64)> {
    let line = file(report).and(report.line).filter(|_| report.anchor != Some(Anchor::Missing))?;
    Some((line, report.end_line.unwrap_or(line).max(line)))
}

fn gap((start, end): (u64, u64), (other_start, other_end): (u64, u64)) -> u64 {
    start.saturating_sub(other_end).max(other_start.saturating_sub(end))
}

/// All that a report says.
pub fn wording(report: &Report) -> String {
    match &report.detail {
        Some(detail) if detail.starts_with(report.title.trim_end_matches('…')) => detail.clone(),
        Some(detail) => format!("{}\n{detail}", report.title),
        None => report.title.clone(),
    }
}

impl Likeness {
    pub fn of(entries: &[Entry<'_>]) -> Self {
        let mut vocabulary = Vocabulary::new();
        let counts = Vec::from_iter(entries.iter().map(|entry| vocabulary.count(&wording(entry.report))));
        let mut texts_with = vec![0_u32; vocabulary.is_compound.len()];
        for (term, _) in counts.iter().flatten() {
            if let Some(texts) = texts_with.get_mut(*term) {
                *texts += 1;
            }
        }
        // Records replay through this, and the platform's own logarithm may differ in its last digit.
        let all = (entries.len().max(FEWEST_TEXTS) + 1) as f64;
        let rarities = Vec::from_iter(texts_with.iter().map(|texts| libm::log(all / f64::from(texts + 1)) + 0.3));
        let mut names = BTreeMap::new();
        let mut number = |name: String| {
            let next = names.len();
            *names.entry(name).or_insert(next)
        };
        let mut texts = Vec::new();
        for (Entry { voice, position, report }, counts) in entries.iter().zip(&counts) {
            let weight = |(term, count): &(Term, u32)| Some((*term, f64::from(*count).sqrt() * rarities.get(*term)?));
            let mut weights = Vec::from_iter(counts.iter().filter_map(weight));
            let length = weights.iter().map(|(_, weight)| weight * weight).sum::<f64>().sqrt();
            for (_, weight) in &mut weights {
                *weight /= length;
            }
            let place = [&report.file, &report.scope, &report.code].map(|part| part.as_deref().unwrap_or_default());
            texts.push(Text {
                voice: *voice,
                position: *position,
                weights,
                of_place: vocabulary.count(&place.join(" ")).into_iter().map(|(term, _)| term).collect(),
                title: number(report.title.to_lowercase()),
                file: file(report).map(|path| number(path.into())),
                lines: lines(report),
            });
        }
        Self { texts, is_compound: vocabulary.is_compound }
    }

    /// Their likeness, if it is enough.
    pub fn between(&self, one: usize, other: usize) -> Option<f64> {
        let one = self.texts.get(one)?;
        let other = self.texts.get(other)?;
        let discount = one.discount(other)?;
        let mut cosine = 0.0;
        let mut words = 0;
        let mut says_what = false;
        let mut others = other.weights.iter().peekable();
        for (term, weight) in &one.weights {
            while others.next_if(|(other_term, _)| other_term < term).is_some() {}
            let Some((_, other_weight)) = others.next_if(|(other_term, _)| other_term == term) else { continue };
            cosine += weight * other_weight;
            words += usize::from(self.is_compound.get(*term) == Some(&false));
            says_what = says_what || !(one.of_place.contains(term) || other.of_place.contains(term));
        }
        let is_alike = words >= 2 && (says_what || cosine >= NEARLY_THE_SAME) && cosine * discount >= ALIKE;
        let is_same_title = one.title == other.title;
        (is_alike || is_same_title)
            .then(|| f64::from(u8::from(is_same_title)) + cosine * discount - one.remoteness(other))
    }

    /// The pairs of different voices that are alike, the most alike first.
    pub fn pairs(&self) -> Vec<(usize, usize)> {
        let mut with_term = vec![Vec::<(usize, f64)>::new(); self.is_compound.len()];
        // In runs of one voice, so that a voice which repeats one title passes over its own at once.
        let mut with_title = BTreeMap::<usize, Vec<(usize, Vec<usize>)>>::new();
        let mut sums = vec![0.0; self.texts.len()];
        let mut pairs = Vec::new();
        for (index, text) in self.texts.iter().enumerate() {
            let mut met = Vec::new();
            let mut add = |other: usize, amount: f64| {
                if let Some(sum) = sums.get_mut(other) {
                    if *sum == 0.0 {
                        met.push(other);
                    }
                    *sum += amount;
                }
            };
            let same_title = with_title.entry(text.title).or_default();
            for other in same_title.iter().filter(|(voice, _)| *voice != text.voice).flat_map(|(_, run)| run) {
                add(*other, 1.0);
            }
            match same_title.last_mut().filter(|(voice, _)| *voice == text.voice) {
                Some((_, run)) => run.push(index),
                None => same_title.push((text.voice, vec![index])),
            }
            for (term, weight) in &text.weights {
                if let Some(others) = with_term.get_mut(*term).filter(|others| others.len() <= COMMON) {
                    for (other, other_weight) in others.iter() {
                        add(*other, weight * other_weight);
                    }
                    others.push((index, *weight));
                }
            }
            let met = met.into_iter().filter_map(|other| Some((std::mem::take(sums.get_mut(other)?), other)));
            for other in self.candidates(text, met) {
                pairs.extend(self.between(other, index).map(|likeness| (likeness, other, index)));
            }
        }
        pairs.sort_by(|(one, ..), (other, ..)| other.total_cmp(one));
        pairs.into_iter().map(|(_, earlier, later)| (earlier, later)).collect()
    }

    /// The best few of each other voice, by a rough likeness.
    fn candidates(&self, text: &Text, met: impl Iterator<Item = (f64, usize)>) -> Vec<usize> {
        let mut by_voice = BTreeMap::<usize, Vec<(f64, usize)>>::new();
        for (sum, index) in met.filter(|(sum, _)| *sum >= ALIKE / 2.0) {
            let is_possible = |other: &&Text| other.voice != text.voice && text.discount(other).is_some();
            let Some(other) = self.texts.get(index).filter(is_possible) else { continue };
            let best = by_voice.entry(other.voice).or_default();
            let rough = sum - text.remoteness(other);
            let rank = best.partition_point(|(better, _)| *better >= rough);
            if rank < CANDIDATES {
                best.insert(rank, (rough, index));
                best.truncate(CANDIDATES);
            }
        }
        by_voice.into_values().flatten().map(|(_, index)| index).collect()
    }
}

impl Text {
    /// What their texts' likeness is worth, given their places. `None` if those are apart.
    fn discount(&self, other: &Self) -> Option<f64> {
        let Some((file, other_file)) = self.file.zip(other.file) else { return Some(1.0) };
        let is_near = self.lines.zip(other.lines).is_none_or(|(one, other)| gap(one, other) <= NEAR);
        (file == other_file && is_near).then_some(SAME_PLACE_DISCOUNT)
    }

    /// Breaks a tie for the nearer line, and then for the nearer place in its reviewer's list.
    fn remoteness(&self, other: &Self) -> f64 {
        let lines = self.lines.zip(other.lines).map_or(NEAR, |(one, other)| gap(one, other));
        lines as f64 * 1e-4 + self.position.abs_diff(other.position) as f64 * 1e-9
    }
}
