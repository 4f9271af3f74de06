//! Every changed line reaches every seat, and an approval needs each part judged.

use std::cell::RefCell;
use std::rc::Rc;

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::{Value, json};

use super::model::Person::Ana;
use super::team::Team;
use crate::review::{approval, column, fenced};

pub const SEATS: [&str; 2] = ["claude:m-1", "claude:m-2"];

/// Each launch's model and prompt.
pub type Prompts = Rc<RefCell<Vec<(String, String)>>>;

pub fn listen(team: &Team, reply: impl Fn(&str, &str) -> String + 'static) -> Prompts {
    let prompts = Prompts::default();
    let seen = prompts.clone();
    team.script(move |model, prompt| {
        seen.borrow_mut().push((model.into(), prompt.into()));
        reply(model, prompt)
    });
    prompts
}

pub fn review(team: &Team, name: &str) -> Value {
    let summary = team.call(Ana, "app.review", &json!({ "name": name, "with": SEATS })).unwrap()["summary"].take();
    assert_eq!(team.call(Ana, "dialogue.validate", &json!({ "dialogue": name })).unwrap()["summary"], summary);
    summary
}

/// No two lines of any file are alike, and each ends in its own mark.
pub fn numbered(file: usize, version: &str, count: usize) -> Vec<String> {
    let padding = "pad ".repeat(60);
    Vec::from_iter((0..count).map(|line| format!("value = '{padding}' # <{file}-{version}-{line}>\n")))
}

struct File {
    path: String,
    before: Vec<String>,
    after: Vec<String>,
}

impl File {
    fn drawn(number: usize, random: &mut TestRng) -> Self {
        let shapes = ["src/N.py", "tests/test_N.py", "N/package-lock.json", "vendor/N.js", "N.min.js", "docs/N.md"];
        let path = shapes[random.random_range(0..shapes.len())].replace('N', &format!("f{number}"));
        let count = [1, 20, 200, 700][random.random_range(0..4)];
        let (old, new) = (numbered(number, "old", count), numbered(number, "new", count));
        let (before, after) = match random.random_range(0..6) {
            0 => (Vec::new(), new),
            1 => (old, Vec::new()),
            2 => (Vec::new(), vec![new.concat().replace('\n', " é ") + "\n"]),
            3 => (Vec::new(), Vec::from_iter(new.iter().map(|line| line.replace('\n', "\r\n")))),
            _ => {
                let step = random.random_range(1..30);
                let edited = (0..count).map(|line| if line % step == 0 { &new[line] } else { &old[line] }.clone());
                let edited = edited.collect();
                (old, edited)
            }
        };
        Self { path, before, after }
    }

    fn changed_lines(&self) -> impl Iterator<Item = &String> {
        let added = self.after.iter().filter(|line| !self.before.contains(line));
        added.chain(self.before.iter().filter(|line| !self.after.contains(line)))
    }
}

fn team_with(files: &[File]) -> Team {
    let before = Vec::from_iter(files.iter().map(|file| (file.path.as_str(), file.before.concat())));
    let before = before.iter().filter(|(_, text)| !text.is_empty());
    let team = Team::new("", &Vec::from_iter(before.map(|(path, text)| (*path, text.as_bytes()))));
    commit(&team, files);
    team
}

fn commit(team: &Team, files: &[File]) {
    let after = Vec::from_iter(files.iter().map(|file| (file.path.as_str(), file.after.concat())));
    team.commit(&Vec::from_iter(after.iter().map(|(path, text)| (*path, text.as_bytes()))));
}

/// The marks that a seat was quoted, or any seat. A line that is longer than a part may be cut inside one mark at each end.
fn marks(prompts: &Prompts, model: Option<&str>) -> std::collections::BTreeSet<String> {
    let prompts = prompts.borrow();
    let own = prompts.iter().filter(|(own, _)| model.is_none_or(|model| model == own));
    own.flat_map(|(_, prompt)| marks_in(prompt)).collect()
}

fn marks_in(text: &str) -> Vec<String> {
    text.split(" <").filter_map(|rest| Some(rest.split_once('>')?.0.to_owned())).collect()
}

fn assert_all_shown(files: &[File], prompts: &Prompts, summary: &Value, seed: u8) {
    let not_shown = column(&summary["not_shown"], "path");
    let by_seat = [marks(prompts, Some("m-1")), marks(prompts, Some("m-2"))];
    let by_any = [marks(prompts, None)];
    for file in files.iter().filter(|file| !not_shown.contains(&json!(file.path))) {
        let is_source = file.path.ends_with(".py") || file.path.ends_with(".md");
        for quoted in if is_source { &by_seat[..] } else { &by_any[..] } {
            for line in file.changed_lines() {
                let missing = marks_in(line).iter().filter(|mark| !quoted.contains(*mark)).count();
                assert!(missing <= line.len() / 90_000, "seed {seed}: {missing} missing of {}", file.path);
            }
        }
    }
}

#[test]
fn each_changed_line_is_quoted_to_each_seat_also_along_the_reviews_of_a_change() {
    let mut most_parts = 0;
    for seed in 0..8 {
        let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
        let mut files = Vec::from_iter((0..random.random_range(1..7)).map(|number| File::drawn(number, &mut random)));
        let team = team_with(&files);
        let prompts = listen(&team, |_, _| approval());
        let summary = review(&team, "first");
        assert_all_shown(&files, &prompts, &summary, seed);
        assert_eq!(summary["outcome"], "approve", "seed {seed}");
        most_parts = most_parts.max(summary["coverage"]["parts"].as_u64().unwrap());

        let edited = random.random_range(0..files.len());
        let line = random.random_range(0..=files[edited].after.len());
        files[edited].after.insert(line, numbered(edited, "later", 1).remove(0));
        commit(&team, &files);
        let summary = review(&team, "next");
        assert_eq!(summary["coverage"]["earlier"], "first", "seed {seed}");
        assert_all_shown(&files, &prompts, &summary, seed);
    }
    assert!(most_parts > 2);
}

fn team_of_three_parts() -> Team {
    let file = |number| File { path: format!("f{number}.py"), before: Vec::new(), after: numbered(number, "new", 250) };
    team_with(&[file(0), file(1), file(2)])
}

#[test]
fn a_part_that_was_not_judged_ends_in_no_approval() {
    let abstention = fenced(json!({ "verdict": "abstain", "findings": [] }));
    for (part, reply) in [(1, String::new()), (2, "It seems fine to me.".to_owned()), (3, abstention)] {
        let team = team_of_three_parts();
        let words = format!("part {part} of 3");
        listen(
            &team,
            move |model, prompt| if model == "m-2" && prompt.contains(&words) { reply.clone() } else { approval() },
        );
        if team.call(Ana, "app.review", &json!({ "name": "r", "with": SEATS })).is_err() {
            assert_ne!(team.show("r")["standing"], "clear");
            team.call(Ana, "dialogue.absent", &json!({ "dialogue": "r", "remaining": true, "reason": "down" }))
                .unwrap();
        }
        assert_ne!(team.show("r")["standing"], "clear", "part {part}");
        assert_eq!(team.sign("r").verify()["standing"], "blocked", "part {part}");

        team.commit(&[("new.py", b"x = 1\n")]);
        listen(&team, |_, _| approval());
        assert!(review(&team, "next")["coverage"]["afresh"].as_str().unwrap().contains("not every seat"));
    }
}

#[test]
fn a_finished_part_is_not_paid_for_again() {
    let team = team_of_three_parts();
    let fails = |model: &str, prompt: &str| model == "m-2" && prompt.contains("part 3 of 3");
    listen(&team, move |model, prompt| if fails(model, prompt) { String::new() } else { approval() });
    team.call(Ana, "app.review", &json!({ "name": "r", "with": SEATS })).unwrap_err();
    let prompts = listen(&team, |_, _| approval());
    team.call(Ana, "app.run", &json!({ "dialogue": "r", "launch": true, "all": true })).unwrap();
    let prompts = prompts.borrow();
    let of_parts = Vec::from_iter(prompts.iter().filter(|(_, prompt)| prompt.contains("This turn has part")));
    assert!(matches!(of_parts[..], [(model, prompt)] if fails(model, prompt)));
    assert_eq!(team.show("r")["standing"], "clear");
}

#[test]
fn a_typo_costs_one_small_turn_a_seat_unless_the_seats_have_changed() {
    let team = team_of_three_parts();
    listen(&team, |_, _| approval());
    review(&team, "first");
    team.commit(&[("f1.py", numbered(1, "new", 250).concat().replace("<1-new-99>", "<typo>").as_bytes())]);
    let prompts = listen(&team, |_, _| approval());
    review(&team, "next");
    assert_eq!(prompts.borrow().len(), 2);
    assert!(prompts.borrow().iter().all(|(_, prompt)| prompt.contains("<typo>") && prompt.len() < 20_000));
    assert_eq!(team.sign("next").verify()["standing"], "clear");

    team.commit(&[("new.py", b"x = 1\n")]);
    let other = team.call(Ana, "app.review", &json!({ "name": "other", "with": ["claude:m-3"] })).unwrap();
    assert_eq!(other["summary"]["coverage"]["afresh"], "the seats have changed since next");
    assert_eq!(other["summary"]["coverage"]["parts"], 3);
}
