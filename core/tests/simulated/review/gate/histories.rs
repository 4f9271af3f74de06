//! Seeded histories, played on the product and on the model. Each is an earlier one with one more step.

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::{Value, json};

use super::model::{After, Model, POINTS, Person, Point, Version, View, Word};
use super::team::{DOWN, Team, key};

/// Seeds, the stories of each, and the steps of each story.
const SEEDS: u8 = 10;
const STORIES: usize = 100;
const STEPS: usize = 10;
const FILES: [&str; 2] = ["query.py", "share.py"];
const SEVERITIES: [&str; 3] = ["critical", "major", "minor"];

struct Dice(TestRng);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        self.0.next_u32() as usize % bound
    }

    fn one_in(&mut self, times: usize) -> bool {
        self.below(times) == 0
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn person(&mut self) -> Person {
        self.pick(&[Person::Ana, Person::Ana, Person::Ana, Person::Bob, Person::Bob, Person::Mal])
    }
}

struct History {
    team: Team,
    model: Model,
    dice: Dice,
    told: Vec<String>,
}

fn name(review: usize) -> String {
    format!("r{review}")
}

/// A reply that reports these points, and says a word on each open finding that its prompt lists.
fn reply(prompt: &str, raised: &[usize], words: [Word; 2], verdict: &str, is_shouted: bool) -> String {
    let mut findings = Vec::new();
    for Point { title, rank, site } in raised.iter().map(|point| &POINTS[*point]) {
        let title = if is_shouted { title.to_uppercase() + "." } else { (*title).into() };
        findings.push(json!({ "severity": SEVERITIES[*rank], "title": title, "file": FILES[*site], "line": 2 }));
    }
    let mut earlier = Vec::new();
    for line in prompt.lines().filter(|line| line.starts_with('F') && line.contains(" (open, ")) {
        let status = match words[POINTS[point_in(line)].site] {
            Word::Nothing => continue,
            Word::Stands => "open",
            Word::Fixed => "fixed",
            Word::Withdrawn => "withdrawn",
        };
        earlier.push(json!({ "id": line.split(' ').next(), "status": status, "why": "I looked." }));
    }
    let block = json!({ "verdict": verdict, "findings": findings, "earlier": earlier });
    if is_shouted { format!("{block:#}") } else { format!("I read it.\n\n```json\n{block}\n```\n") }
}

fn point_in(text: &str) -> usize {
    POINTS.iter().position(|point| text.to_lowercase().contains(&point.title.to_lowercase())).unwrap()
}

impl History {
    fn new(mut dice: Dice) -> Self {
        let (worst_open, tolerated) = dice.pick(&[("", 2), ("", 2), ("", 2), ("major", 1), ("none", 3)]);
        let signers = if dice.one_in(5) { 2 } else { 1 };
        let mut policy = format!("signers = {signers}\n");
        // Ana makes every commit.
        let excluded = dice.one_in(5).then_some(Person::Ana);
        if excluded.is_some() {
            policy += "not_author = true\n";
        }
        let spares_binary = dice.one_in(4);
        if spares_binary {
            policy += "unreviewed = [\"helper\"]\n";
        }
        if !worst_open.is_empty() {
            policy += &format!("worst_open = {worst_open:?}");
        }
        let team = Team::new(&policy, &FILES.map(|file| (file, b"def run(x):\n    return x\n".as_slice())));
        let model = Model { tolerated, signers, excluded, spares_binary, ..Model::default() };
        let history = Self { team, model, dice, told: vec![policy] };
        history.commit();
        history
    }

    fn commit(&self) {
        let Version { code, comments, has_binary } = self.model.version;
        let texts = [0, 1].map(|site| {
            format!("def run(x):\n    return step_{site}(x, {})\n\n# Note {}\n", code[site], comments[site])
        });
        let binary = if has_binary { b"\x7fELF\0\0\0\0\0\0\0\0".as_slice() } else { b"" };
        self.team.commit(&[(FILES[0], texts[0].as_bytes()), (FILES[1], texts[1].as_bytes()), ("helper", binary)]);
    }

    fn edit(&mut self) {
        let site = self.dice.below(2);
        match self.dice.below(8) {
            0 if !self.model.version.has_binary => self.model.version.has_binary = true,
            1 | 2 => self.model.version.comments[site] += 1,
            _ => self.model.version.code[site] += 1,
        }
        self.told.push(format!("edit to {:?}", self.model.version));
        self.commit();
    }

    fn rebase(&mut self) {
        self.told.push("rebase".into());
        let news = format!("News {}\n", self.told.len());
        self.team.work(|machine| {
            machine.switch("main");
            machine.commit("Other work", &[("news.md", news.as_bytes())]);
            machine.switch("topic");
            machine.rebase("main");
        });
    }

    fn review(&mut self) {
        let Self { team, model, dice, told } = self;
        let by = dice.person();
        let words =
            [0, 1].map(|_| dice.pick(&[Word::Nothing, Word::Stands, Word::Fixed, Word::Fixed, Word::Withdrawn]));
        // A word on a finding goes for all its reports, so a site gets either a word or reports.
        let raised = Vec::from_iter(
            (0..POINTS.len()).filter(|point| dice.one_in(2) && words[POINTS[*point].site] == Word::Nothing),
        );
        let is_finished = !dice.one_in(8);
        let with = if is_finished { vec!["claude:m-1"] } else { vec!["claude:m-1", DOWN] };
        let mut request = json!({ "name": name(model.reviews.len()), "with": with, "rounds": 1 });
        let finished = Vec::from_iter((0..model.reviews.len()).filter(|review| model.reviews[*review].is_finished));
        let after = match dice.below(6) {
            0 => {
                request["fresh"] = true.into();
                After::Nothing
            }
            1 if !finished.is_empty() => {
                let parent = dice.pick(&finished);
                request["after"] = name(parent).into();
                After::One(parent)
            }
            _ => After::All,
        };
        let is_narrowed = dice.one_in(10);
        if is_narrowed {
            request["question"] = "Is the spelling right?".into();
        }
        told.push(format!("{by:?} reviews {request}, raising {raised:?} and saying {words:?}"));
        model.review(by, after, &raised, words, is_finished);
        model.reviews.last_mut().unwrap().is_narrowed = is_narrowed;
        let verdict = dice.pick(&["approve", "changes"]);
        let is_shouted = dice.one_in(4);
        team.script(move |_, prompt| reply(prompt, &raised, words, verdict, is_shouted));
        let report = team.call(by, "app.review", &request);
        assert_eq!(report.is_ok(), is_finished, "{report:?} after {told:#?}");
        if let Ok(report) = report {
            self.check_surfaces(by, &report);
        }
        self.team.share(by);
    }

    /// The review is clear only if the model has nothing grave open, and each other surface says the same of it.
    fn check_surfaces(&mut self, by: Person, report: &Value) {
        let standing = &report["assessment"]["standing"];
        let is_grave = self.model.worst_open(View::of(by), false).is_some_and(|rank| rank < 2);
        assert!(!is_grave || standing == "blocked", "{:#} after {:#?}", report["assessment"], self.told);
        let call = |operation, request: Value| self.team.call(by, operation, &request).unwrap();
        let dialogue = &report["dialogue"];
        let elsewhere = match self.dice.below(3) {
            0 => call("dialogue.show", json!({ "dialogue": dialogue }))["assessment"]["standing"].take(),
            1 => {
                let sarif = call("app.export", json!({ "dialogue": dialogue, "format": "sarif" }));
                serde_json::from_str::<Value>(sarif["text"].as_str().unwrap()).unwrap()["runs"][0]["properties"]["standing"].take()
            }
            _ => {
                let inbox = call("app.inbox", json!({}));
                let listed =
                    inbox["dialogues"].as_array().unwrap().iter().find(|listed| listed["dialogue"] == *dialogue);
                listed.unwrap()["assessment"]["standing"].clone()
            }
        };
        assert_eq!(elsewhere, *standing, "after {:#?}", self.told);
    }

    /// Mostly the last one.
    fn finished_review(&mut self) -> Option<usize> {
        let reviews = &self.model.reviews;
        let finished = Vec::from_iter((0..reviews.len()).filter(|review| reviews[*review].is_finished));
        let last = *finished.last()?;
        Some(if self.dice.one_in(4) { self.dice.pick(&finished) } else { last })
    }

    fn rule(&mut self) {
        let Some(review) = self.finished_review() else { return self.review() };
        let by = self.dice.person();
        let listed = self.team.call(by, "app.findings", &json!({ "dialogue": name(review) })).unwrap();
        let reopens = self.dice.one_in(6);
        let wanted = if reopens { "dismissed" } else { "open" };
        let Some(finding) = listed["findings"].as_array().unwrap().iter().find(|finding| finding["status"] == wanted)
        else {
            return self.decide();
        };
        let point = point_in(finding["title"].as_str().unwrap());
        let is_signed = self.dice.one_in(3);
        let mut request = json!({ "dialogue": name(review), "ids": [finding["id"]], "message": "No." });
        if is_signed {
            request["sign"] = key(by).into();
        }
        let outcome = self.team.call(by, if reopens { "app.reopen" } else { "app.dismiss" }, &request);
        self.told.push(format!(
            "{by:?} rules {request} on point {point}, reopening: {reopens}; refused: {:?}",
            outcome.as_ref().err()
        ));
        match outcome {
            Ok(_) if reopens => self.model.reopen(review, point),
            Ok(_) => self.model.dismiss(review, point, by, is_signed, self.told.len()),
            Err(_) => return,
        }
        self.team.share(by);
    }

    fn decide(&mut self) {
        let Some(review) = self.finished_review() else { return self.review() };
        let by = self.dice.person();
        let approves = !self.dice.one_in(7);
        let is_signed = !self.dice.one_in(7);
        let accepts_binary = approves && self.model.version.has_binary && !self.dice.one_in(3);
        let mut request =
            json!({ "dialogue": name(review), "value": if approves { "APPROVE" } else { "REJECT" }, "message": "So." });
        if is_signed {
            request["sign"] = key(by).into();
        }
        if accepts_binary && is_signed {
            request["unseen"] = json!(["helper"]);
        }
        let outcome = self.team.call(by, "dialogue.decide", &request);
        self.told.push(format!("{by:?} decides {request}; refused: {:?}", outcome.as_ref().err()));
        if outcome.is_ok() {
            self.model.decide(review, by, [approves, is_signed, accepts_binary], self.told.len());
            self.team.share(by);
        }
    }

    /// Runs `verify` in one clone, and gives whether it passes.
    fn check(&mut self) -> bool {
        let mut view = View { of: None, lacks: None, excluded: None };
        let mut cut = None;
        let some_review = self.finished_review();
        match self.dice.below(8) {
            0..4 => view.of = Some(self.dice.person()),
            4 => view.lacks = some_review,
            5 => cut = some_review,
            _ => {}
        }
        let branch = |review: Option<usize>| review.map(|review| format!("refs/heads/onrecord/{}", name(review)));
        let depth = |reference: &str| match Some(reference.to_owned()) {
            lacking if lacking == branch(view.lacks) => 0,
            shallow if shallow == branch(cut) => 1,
            _ => usize::MAX,
        };
        let request = json!({ "diff": "main" });
        let answer = match view.of {
            Some(person) => self.team.call(person, "app.verify", &request).unwrap(),
            None => self.team.fresh_clone(depth).call("app.verify", &request).unwrap(),
        };
        // A record that is cut off could hold anything, so it never passes.
        let expected = cut.is_none() && self.model.may_merge(view);
        assert_eq!(
            answer["ok"], expected,
            "in {view:?} with {cut:?} cut off: {:#} after {:#?}",
            answer["errors"], self.told
        );
        assert_eq!(answer["assessment"]["standing"] == "clear", expected);
        expected
    }

    fn step(&mut self) {
        match self.dice.below(20) {
            0..3 => self.edit(),
            3 => self.rebase(),
            4..10 => self.review(),
            10..15 => self.rule(),
            _ => self.decide(),
        }
    }
}

fn play(seed: u8) {
    let mut passes = 0;
    for story in 0..STORIES {
        let bytes = [[seed, story as u8]; 16].concat();
        let mut history = History::new(Dice(TestRng::from_seed(RngAlgorithm::ChaCha, &bytes)));
        history.told.push(format!("seed {seed}, story {story}"));
        for _ in 0..STEPS {
            history.step();
            passes += usize::from(history.check());
        }
    }
    assert!(passes > STORIES * STEPS / 20, "only {passes} histories pass, which tests little");
}

macro_rules! seeds {
    ($($test:ident = $seed:literal),*) => {
        const _: () = assert!([$($seed),*].len() == SEEDS as usize && SEEDS as usize * STORIES * STEPS >= 10_000);
        $(#[test]
        fn $test() {
            play($seed);
        })*
    };
}

seeds!(
    seed_0 = 0,
    seed_1 = 1,
    seed_2 = 2,
    seed_3 = 3,
    seed_4 = 4,
    seed_5 = 5,
    seed_6 = 6,
    seed_7 = 7,
    seed_8 = 8,
    seed_9 = 9
);
