//! A noisy panel, and an author who fixes or dismisses all that blocks: nothing is lost, and no ruling is asked for twice.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::{Value, json};

use super::{Panel, fenced};

/// Each fault's severity, its line of code, and the ways in which a reviewer may put it.
const FAULTS: [(&str, &str, [&str; 3]); 5] = [
    (
        "critical",
        "share = total / len(items)",
        [
            "A refund of zero items divides by zero",
            "An empty order raises ZeroDivisionError",
            "Division by zero when the list is empty",
        ],
    ),
    (
        "critical",
        "rows = db.run(query + name)",
        [
            "SQL injection through the name",
            "The name is concatenated into SQL, which allows injection",
            "Unescaped input makes an SQL injection possible",
        ],
    ),
    (
        "major",
        "reply = gateway.post(body)",
        [
            "The gateway call has no timeout and can hang",
            "With no deadline the request may hang",
            "The post can hang, since no timeout is set",
        ],
    ),
    (
        "major",
        "cache[key] = cache[key] + 1",
        [
            "Concurrent updates race on the counter",
            "The counter has a race between threads",
            "Two threads can race and lose a counter update",
        ],
    ),
    (
        "critical",
        "log.info(request.headers)",
        [
            "The bearer token is leaked to the log",
            "Logging all headers leaks the token",
            "A token leak: headers are written out in the clear",
        ],
    ),
];
const NITS: [&str; 6] =
    ["A vague name", "Trailing blanks", "Prefer an f-string", "Add a docstring", "A magic number", "Sort these"];

struct Work {
    random: TestRng,
    fixed: BTreeSet<usize>,
    /// The ids of the findings of those.
    mended: Vec<Value>,
    /// The faults that some reviewer has reported.
    reported: BTreeSet<usize>,
    /// Lines that the author has put at the top.
    shift: usize,
}

impl Work {
    fn source(&self) -> String {
        let line = |index: usize| {
            if self.fixed.contains(&index) { format!("mended_{index}()") } else { FAULTS[index].1.into() }
        };
        let functions =
            (0..FAULTS.len()).map(|index| format!("def step_{index}():\n    start_{index}()\n    {}\n\n", line(index)));
        (0..self.shift).map(|number| format!("import module_{number}\n")).chain(functions).collect()
    }

    /// In the first review someone sees each fault. After that, a seat forgets each half of the time.
    fn reply(&mut self, is_first: bool) -> String {
        let mut findings = Vec::new();
        for (index, (severity, code, titles)) in
            FAULTS.iter().enumerate().filter(|(index, _)| !self.fixed.contains(index))
        {
            if (is_first && !self.reported.contains(&index)) || self.random.random_bool(0.5) {
                let line = self.shift + 4 * index + self.random.random_range(1..6);
                let title = titles[self.random.random_range(0..3)];
                findings.push(
                    json!({ "severity": severity, "title": title, "file": "design.md", "line": line, "quote": code }),
                );
                self.reported.insert(index);
            }
        }
        let verdict = if findings.is_empty() && self.random.random_bool(0.5) { "approve" } else { "changes" };
        let title = NITS[self.random.random_range(0..NITS.len())];
        let step = self.random.random_range(0..FAULTS.len());
        let nit =
            json!({ "severity": "minor", "title": title, "file": "design.md", "quote": format!("start_{step}()") });
        if verdict == "approve" || !findings.is_empty() || !is_first {
            findings.push(nit);
        }
        let earlier = Vec::from_iter(self.mended.iter().map(|id| json!({ "id": id, "status": "fixed" })));
        fenced(json!({ "verdict": verdict, "findings": findings, "earlier": earlier }))
    }
}

fn fault_of(finding: &Value) -> Option<usize> {
    FAULTS.iter().position(|(.., titles)| titles.iter().any(|title| finding["title"] == *title))
}

/// Deals with each open finding that is not late, also those that a dismissal splits off. Gives the standing.
fn settle(panel: &Panel, name: &str, work: &mut Work, dismissed: &mut BTreeSet<String>, overlooks: bool) -> Value {
    let mut seen = BTreeSet::new();
    loop {
        let listed = panel.world.call("app.findings", &json!({ "dialogue": name })).unwrap();
        let is_due = |finding: &&Value| {
            finding["status"] == "open" && finding["late"] == false && seen.insert(finding["id"].to_string())
        };
        let Some(finding) = listed["findings"].as_array().unwrap().iter().find(is_due) else {
            return listed["assessment"]["standing"].clone();
        };
        let is_disputed =
            |index: &usize| FAULTS[*index].2.iter().any(|title| dismissed.iter().any(|words| words.contains(title)));
        match fault_of(finding) {
            _ if overlooks && work.random.random_bool(0.3) => {}
            Some(index)
                if work.fixed.contains(&index)
                    || (overlooks && !is_disputed(&index) && work.random.random_bool(0.5)) =>
            {
                work.fixed.insert(index);
                work.mended.push(finding["id"].clone());
            }
            _ => {
                // What only a reply that was sent back reported has no code to be told again by.
                let is_new = dismissed.insert(format!("{} {}", finding["title"], finding["code"]));
                assert!(is_new || finding["code"].is_null(), "asked again: {finding:#}");
                let ruling = json!({ "dialogue": name, "ids": [finding["id"]], "message": "No." });
                panel.world.call("app.dismiss", &ruling).unwrap();
            }
        }
    }
}

#[test]
fn a_noisy_panel_loses_no_finding_and_the_third_review_can_be_cleared() {
    for seed in 0..25 {
        let random = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
        let work = Work { random, fixed: BTreeSet::new(), mended: Vec::new(), reported: BTreeSet::new(), shift: 0 };
        let work = Rc::new(RefCell::new(work));
        let seats = work.clone();
        let mut panel = Panel::answering(move |launch| seats.borrow_mut().reply(launch < 3));
        let mut dismissed = BTreeSet::<String>::new();
        let mut standing = Value::Null;
        for number in 1..=3 {
            let source = work.borrow().source();
            let name = format!("r{number}");
            panel = panel.put("design.md", &source);
            let with = ["claude:m-1", "claude:m-2", "claude:m-3"];
            let summary = panel.review(json!({ "name": name, "with": with, "rounds": 1 })).unwrap();
            let mut work = work.borrow_mut();
            for index in (0..FAULTS.len()).filter(|index| !work.fixed.contains(index)) {
                let is_kept = |finding: &Value| {
                    fault_of(finding) == Some(index)
                        && ["open", "dismissed"].iter().any(|status| finding["status"] == *status)
                };
                assert!(
                    summary["findings"].as_array().unwrap().iter().any(is_kept),
                    "seed {seed} lost {index}: {summary:#}"
                );
            }
            standing = settle(&panel, &name, &mut work, &mut dismissed, number == 1);
            work.shift += work.random.random_range(0..30);
        }
        assert_eq!(standing, "clear", "seed {seed}");
    }
}
