//! Adds up what the seats said: each seat's score, every smaller panel, and which of those to keep. It is pure.

use super::estimate;
use crate::api::{Catch, CostUnit, Estimate, Haul, QuietChange, SeatsWord, TrialCase, TrialPanel, TrialSeat};
use crate::base::text;

/// With fewer than these, a panel that loses nothing may only be lucky.
const FEWEST_BUGS: usize = 10;
const FEWEST_CAUGHT: usize = 5;
const FEWEST_QUIET: usize = 3;

/// The cases that have been reviewed. Each has one word of every seat, in the same order.
pub struct Scores<'a> {
    bugs: Vec<&'a TrialCase>,
    quiet: Vec<&'a QuietChange>,
}

/// The day of the middle fix.
pub fn middle_day(cases: &[TrialCase]) -> Option<String> {
    let mut days = Vec::from_iter(cases.iter().map(|case| &case.fixed_on));
    days.sort();
    days.get(days.len() / 2).copied().cloned()
}

fn catch_of(case: &TrialCase, seat: usize) -> Option<Catch> {
    case.said.get(seat)?.caught
}

fn blocks(change: &QuietChange, seat: usize) -> bool {
    change.said.get(seat).is_some_and(|word| word.grave_findings() > 0)
}

impl<'a> Scores<'a> {
    pub fn of(cases: &'a [TrialCase], quiet: &'a [QuietChange]) -> Self {
        Self {
            bugs: cases.iter().filter(|case| !case.said.is_empty()).collect(),
            quiet: quiet.iter().filter(|change| !change.said.is_empty()).collect(),
        }
    }

    pub fn seats(&self, names: &[String], split: &str) -> Vec<TrialSeat> {
        names.iter().enumerate().map(|(seat, name)| self.seat(seat, name, split)).collect()
    }

    fn words_of(&self, seat: usize) -> Vec<&SeatsWord> {
        let all = self.bugs.iter().map(|case| &case.said).chain(self.quiet.iter().map(|change| &change.said));
        all.filter_map(|said| said.get(seat)).collect()
    }

    /// A seat that objects to nearly everything is on the faulty lines whether or not it has seen the fault.
    fn is_noisy(&self, seat: usize) -> bool {
        2 * self.quiet.iter().filter(|change| blocks(change, seat)).count() > self.quiet.len()
    }

    fn seat(&self, seat: usize, name: &str, split: &str) -> TrialSeat {
        let words = self.words_of(seat);
        let caught = Vec::from_iter(self.bugs.iter().filter(|case| catch_of(case, seat).is_some()));
        let is_alone = |case: &TrialCase| case.said.iter().filter(|word| word.caught.is_some()).count() == 1;
        let alone = caught.iter().filter(|case| is_alone(case)).count();
        let haul = |is_older: bool| Haul {
            caught: caught.iter().filter(|case| (case.fixed_on.as_str() < split) == is_older).count(),
            of: self.bugs.iter().filter(|case| (case.fixed_on.as_str() < split) == is_older).count(),
        };
        // An amount that is unknown for any review is unknown, and never zero.
        let mean = |amount: fn(&SeatsWord) -> Option<f64>| {
            let amounts: Option<Vec<_>> = words.iter().map(|word| amount(word)).collect();
            amounts.filter(|amounts| !amounts.is_empty()).map(|amounts| estimate::mean(&amounts))
        };
        let blocked = self.quiet.iter().filter(|change| blocks(change, seat)).count();
        TrialSeat {
            seat: name.into(),
            model: words.iter().find_map(|word| word.model.clone()).unwrap_or_else(|| name.into()),
            caught: caught.len(),
            by_test: caught.iter().filter(|case| catch_of(case, seat) == Some(Catch::Test)).count(),
            alone,
            noise: self.quiet.iter().filter_map(|change| change.said.get(seat)).map(SeatsWord::grave_findings).sum(),
            unanswered: words.iter().filter(|word| word.verdict.is_none()).count(),
            is_noisy: self.is_noisy(seat),
            catch_rate: estimate::share(caught.len(), self.bugs.len()),
            alone_rate: estimate::share(alone, self.bugs.len()),
            noise_rate: estimate::share(blocked, self.quiet.len()),
            older: haul(true),
            newer: haul(false),
            seconds: mean(|word| Some(word.spent.duration_ms as f64 / 1000.0)).unwrap_or_default(),
            tokens: mean(|word| Some(word.spent.usage.tokens()? as f64)),
            cost_usd: mean(|word| Some(word.spent.usage.cost_micro_usd? as f64 / 1e6)),
        }
    }

    /// Every set of the seats, the cheapest first.
    pub fn panels(&self, seats: &[TrialSeat]) -> Vec<TrialPanel> {
        let (unit, costs) = costs(seats);
        let mut panels = Vec::new();
        for bits in 1..1_usize << seats.len() {
            let members = Vec::from_iter(seats.iter().enumerate().filter(|(seat, _)| bits >> seat & 1 == 1));
            let is_caught = |case: &TrialCase| {
                let least = |score: &TrialSeat| if score.is_noisy { Catch::Test } else { Catch::Place };
                members.iter().any(|(seat, score)| catch_of(case, *seat) >= Some(least(score)))
            };
            let caught = self.bugs.iter().filter(|case| is_caught(case)).count();
            panels.push(TrialPanel {
                seats: members.iter().map(|(_, score)| score.seat.clone()).collect(),
                caught,
                catch_rate: estimate::share(caught, self.bugs.len()),
                blocked: self
                    .quiet
                    .iter()
                    .filter(|change| members.iter().any(|(seat, _)| blocks(change, *seat)))
                    .count(),
                cost: members.iter().filter_map(|(seat, _)| costs.get(*seat)).sum(),
                unit,
            });
        }
        panels.sort_by(|one, other| {
            let rest = |panel: &TrialPanel| (panel.seats.len(), panel.blocked);
            one.cost.total_cmp(&other.cost).then(rest(one).cmp(&rest(other)))
        });
        panels
    }

    /// The seats to keep, and why. `panels` come cheapest first.
    pub fn advice(&self, panels: &[TrialPanel]) -> (Vec<String>, String) {
        let most = panels.iter().map(|panel| panel.caught).max().unwrap_or_default();
        let bugs = text::count(self.bugs.len(), "bug");
        let quiet = text::count(self.quiet.len(), "quiet change");
        let is_enough = self.bugs.len() >= FEWEST_BUGS && most >= FEWEST_CAUGHT && self.quiet.len() >= FEWEST_QUIET;
        let complete = || panels.iter().filter(|panel| panel.caught == most);
        let is_calm = |panel: &&TrialPanel| 2 * panel.blocked <= self.quiet.len();
        let Some(best) = complete().find(is_calm).or(complete().next()).filter(|_| is_enough) else {
            let words = format!(
                "The cases are too few to tell: {bugs}, {most} caught, and {quiet}. \
                It takes {FEWEST_BUGS}, {FEWEST_CAUGHT} and {FEWEST_QUIET}."
            );
            return (Vec::new(), words);
        };
        let mut words = format!(
            "The cheapest panel that loses nothing is {}: it catches {most} of {bugs}, and blocks {} of {quiet}.",
            best.seats.join(","),
            best.blocked
        );
        if panels.iter().any(|panel| panel.seats.len() > best.seats.len()) {
            let doubt = estimate::share(0, most).high * 100.0;
            words += &format!(" On other bugs it could still lose up to {doubt:.0}% of what all the seats catch.");
        }
        (best.seats.clone(), words)
    }
}

/// Each seat's cost for a review, in the best measure that all of them report.
fn costs(seats: &[TrialSeat]) -> (CostUnit, Vec<f64>) {
    let of_all = |estimate: fn(&TrialSeat) -> Option<&Estimate>| {
        seats.iter().map(|seat| Some(estimate(seat)?.value)).collect::<Option<Vec<_>>>()
    };
    if let Some(dollars) = of_all(|seat| seat.cost_usd.as_ref()) {
        return (CostUnit::Usd, dollars);
    }
    match of_all(|seat| seat.tokens.as_ref()) {
        Some(tokens) => (CostUnit::Tokens, tokens),
        None => (CostUnit::Seconds, seats.iter().map(|seat| seat.seconds.value).collect()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::{CaseKind, Severity, Spent, TrialFinding, Usage};
    use crate::base::digest;

    /// Name, recall, noise and cents for a review. The last flags every line, and is the cheapest.
    const SEATS: [(&str, f64, f64, u32); 3] =
        [("good", 0.8, 0.1, 30), ("weak", 0.3, 0.25, 10), ("flagger", 1.0, 1.0, 1)];

    fn words(seed: u32, case: &str, is_bug: bool) -> Vec<SeatsWord> {
        let word = |(name, recall, noise, cents): (&str, f64, f64, u32)| {
            let drawn =
                u16::from_str_radix(&digest::sha256(format!("{seed} {case} {name}")).split_off(60), 16).unwrap();
            let flags = f64::from(drawn) / 65536.0 < if is_bug { recall } else { noise };
            let caught = (flags && is_bug).then_some(Catch::Place);
            let finding = TrialFinding {
                severity: Severity::Major,
                title: "x".into(),
                detail: None,
                place: None,
                catches: caught,
            };
            let mut spent = Spent::default();
            spent.add(Usage::new(Some(1), Some(1), Some(f64::from(cents) / 100.0)), 1000);
            SeatsWord {
                unconfined: false,
                seat: name.into(),
                model: None,
                verdict: None,
                caught,
                findings: Vec::from_iter(flags.then_some(finding)),
                spent,
            }
        };
        SEATS.map(word).into()
    }

    fn trial(seed: u32, count: usize) -> (Vec<TrialSeat>, Vec<String>) {
        let bug = |number| TrialCase {
            kind: CaseKind::Introduced,
            introduced: String::new(),
            fix: String::new(),
            subject: String::new(),
            fixed_on: String::new(),
            said: words(seed, &format!("bug {number}"), true),
        };
        let change = |number| QuietChange {
            commit: String::new(),
            subject: String::new(),
            said: words(seed, &format!("{number}"), false),
        };
        let cases = Vec::from_iter((0..count).map(bug));
        let quiet = Vec::from_iter((0..count / 2).map(change));
        let scores = Scores::of(&cases, &quiet);
        let seats = scores.seats(&SEATS.map(|(name, ..)| name.to_owned()), "");
        let (recommended, _) = scores.advice(&scores.panels(&seats));
        (seats, recommended)
    }

    #[test]
    fn known_seats_are_recovered_and_one_that_flags_every_line_never_wins() {
        const SEEDS: u32 = 300;
        let mut covered = [0; 4];
        for seed in 0..SEEDS {
            let (seats, recommended) = trial(seed, 30);
            assert!(recommended.contains(&"good".into()) && !recommended.contains(&"flagger".into()), "{seed}");
            let known = seats
                .iter()
                .zip(SEATS)
                .flat_map(|(seat, (_, recall, noise, _))| [(&seat.catch_rate, recall), (&seat.noise_rate, noise)]);
            for (count, (estimate, truth)) in covered.iter_mut().zip(known) {
                *count += u32::from((estimate.low..=estimate.high).contains(&truth));
            }
        }
        assert!(covered.iter().all(|count| (SEEDS * 9 / 10..SEEDS).contains(count)), "{covered:?}");
    }

    #[test]
    fn a_few_cases_recommend_nothing() {
        assert_eq!(trial(0, 9).1, Vec::<String>::new());
    }
}
