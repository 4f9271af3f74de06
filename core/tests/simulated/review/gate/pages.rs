//! Seeded records: the page shows all that each holds, and is green only where the assessment is clear.

use std::cell::RefCell;
use std::rc::Rc;

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::{Value, json};

use super::model::Person::{Ana, Bob, Mal};
use super::steps::{FILE, MENDED, team};
use super::team::{DOWN, Team, key};
use crate::review::fenced;
use crate::vectors::stage::printing;
use crate::world::process::{Ending, Launch};

const TITLES: [&str; 4] = [
    "Anyone can refund any order",
    "Any order can be refunded by anyone at all",
    "The fee is not defined",
    "A negative total is refunded",
];

/// What the seats have said. Each text has a number of its own.
struct Speaker {
    random: TestRng,
    said: Vec<String>,
    is_content: bool,
}

impl Speaker {
    fn text(&mut self, kind: &str) -> String {
        let text = format!("{kind} __number_{}__ here", self.said.len());
        self.said.push(text.clone());
        text
    }

    fn reply(&mut self, prompt: &str) -> String {
        if self.random.random_bool(0.1) {
            return self.text("Unread");
        }
        let mut findings = Vec::new();
        for title in TITLES {
            if self.is_content || self.random.random_bool(0.6) {
                continue;
            }
            let severity = ["major", "major", "minor"][self.random.random_range(0..3)];
            let mut finding =
                json!({ "severity": severity, "title": title, "file": FILE, "line": 2, "detail": self.text("Detail") });
            if self.random.random_bool(0.5) {
                finding["proof"] = json!({ "files": { "check.sh": self.text("Test") }, "run": "sh check.sh" });
            }
            findings.push(finding);
        }
        let mut earlier = Vec::new();
        for line in prompt.lines().filter(|line| line.starts_with('F') && line.contains(" (open, ")) {
            earlier.push(json!({ "id": line.split(' ').next(), "status": "open", "why": self.text("Account") }));
        }
        let verdict = if findings.is_empty() { "approve" } else { "changes" };
        fenced(json!({ "summary": self.text("Summary"), "verdict": verdict, "findings": findings, "earlier": earlier }))
    }
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// The page, less the replies as they were written, which would hold every word whatever the rest showed.
fn without_raw_replies(page: &str) -> String {
    let mut parts = page.split("The reply as it was written");
    let first = parts.next().unwrap();
    [first].into_iter().chain(parts.map(|part| part.split_once("</details>").unwrap().1)).collect()
}

/// Gives whether its decision is green.
fn check(team: &Team, case: &str) -> bool {
    let show = team.call(Ana, "dialogue.show", &json!({ "dialogue": "r" })).unwrap();
    let export = team.call(Ana, "app.export", &json!({ "dialogue": "r", "format": "html" })).unwrap();
    let page = without_raw_replies(export["text"].as_str().unwrap().split_once("<body>").unwrap().1);
    let all = |list: &Value| list.as_array().cloned().unwrap_or_default();
    let mut wanted = Vec::from_iter(all(&show["assessment"]["obstacles"]).iter().map(|one| one["message"].clone()));
    for turn in all(&show["turns"]) {
        let text = turn["text"].as_str().unwrap();
        wanted.push(text.split("\"summary\":").nth(1).and_then(|rest| rest.split('"').nth(1)).into());
        wanted.extend(all(&turn["earlier"]).iter().map(|account| account["why"].clone()));
        for report in all(&turn["findings"]) {
            wanted.extend([&report["detail"], &report["proof"]["test"]["files"]["check.sh"]].map(Value::clone));
            wanted.extend(all(&report["proof"]["runs"]).iter().map(|run| run["output"].clone()));
        }
    }
    for text in wanted.iter().filter_map(Value::as_str) {
        assert!(page.contains(&escaped(text)), "{case}: the page lacks {text:?}");
    }
    let unread = all(&show["summary"]["unread_replies"]).len();
    assert_eq!(page.matches("The reply that was not taken").count(), unread, "{case}");

    let is_green = |html: &str| html.contains("good\"");
    assert_eq!(is_green(&page), show["assessment"]["standing"] == "clear", "{case}");
    let decision = page.split_once("id=\"decision\"").unwrap().1.split_once("</h2>").unwrap().0;
    let passes = team.call(Ana, "app.verify", &json!({ "diff": "main" })).unwrap()["ok"] == true;
    assert!(!is_green(decision) || passes, "{case}");
    is_green(decision)
}

#[test]
fn all_of_a_record_is_on_its_page_and_only_what_is_clear_is_green() {
    let mut green = 0;
    let mut tests = 0;
    for seed in 0..60 {
        let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
        let mut team = team(if random.random_bool(0.2) { "signers = 2" } else { "" });
        let run = move |launch: Launch<'_>| {
            let is_probe = launch.command.argv.iter().any(|word| word.contains("exit 0"));
            let status = i32::from(!is_probe && !launch.number.is_multiple_of(4));
            Ending {
                stderr: "onrecord: the test starts\n".into(),
                status,
                ..printing(format!("Run {}.", launch.number))
            }
        };
        team.clone_of(Ana).machine().variables.insert("ONRECORD_CONFINE".into(), "off".into());
        team.install("bwrap", run);
        let is_content = random.random_bool(0.4);
        let speaker =
            Speaker { random: TestRng::from_seed(RngAlgorithm::ChaCha, &[!seed; 32]), said: Vec::new(), is_content };
        let speaker = Rc::new(RefCell::new(speaker));
        team.script(move |_, prompt| speaker.borrow_mut().reply(prompt));
        let second = if random.random_bool(0.1) { DOWN } else { "claude:m-2" };
        let request =
            json!({ "name": "r", "with": ["claude:m-1", second], "rounds": random.random_range(1..3), "prove": true });
        let report = team.call(Ana, "app.review", &request);
        assert!(
            report.as_ref().err().is_none_or(|refusal| ["runtime-failed", "malformed-turn"].contains(&&*refusal.code)),
            "{report:?}"
        );
        tests += report.map_or(0, |report| report.to_string().matches("exit_code").count());
        check(&team, &format!("seed {seed}, undecided"));

        for _ in 0..2 {
            let value = if random.random_bool(0.8) { "APPROVE" } else { "REJECT" };
            let sign = [Some(Ana), Some(Bob), Some(Mal), None][random.random_range(0..4)].map(key);
            // Some are refused, as for a review that is unfinished.
            let _ = team.call(Ana, "dialogue.decide", &json!({ "dialogue": "r", "value": value, "sign": sign }));
            green += usize::from(check(&team, &format!("seed {seed}, {value} by {sign:?}")));
        }
        team.commit(&[(FILE, MENDED)]);
        assert!(!check(&team, &format!("seed {seed}, moved on")));
    }
    assert!(green >= 5 && tests >= 20, "{green} green decisions and {tests} runs test little");
}
