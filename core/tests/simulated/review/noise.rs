//! A noisy panel, and an author who fixes or dismisses all that blocks: the review must end, and lose nothing.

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
        fenced(json!({ "verdict": verdict, "findings": findings }))
    }
}

fn fault_of(finding: &Value) -> Option<usize> {
    FAULTS.iter().position(|(.., titles)| titles.iter().any(|title| finding["title"] == *title))
}

#[test]
fn a_noisy_panel_passes_by_the_third_review_and_loses_no_critical_finding() {
    for seed in 0..25 {
        let random = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
        let work = Rc::new(RefCell::new(Work { random, fixed: BTreeSet::new(), reported: BTreeSet::new(), shift: 0 }));
        let seats = work.clone();
        let mut panel = Panel::answering(move |launch| seats.borrow_mut().reply(launch < 3));
        let mut dismissed = BTreeSet::new();
        let mut outcome = Value::Null;
        for number in 1..=3 {
            let source = work.borrow().source();
            let name = format!("r{number}");
            panel = panel.put("design.md", &source);
            let with = ["claude:m-1", "claude:m-2", "claude:m-3"];
            let summary = panel.review(json!({ "name": name, "with": with, "rounds": 1 })).unwrap();
            let findings = summary["findings"].as_array().unwrap();
            let mut work = work.borrow_mut();
            let open = Vec::from_iter(
                findings.iter().filter(|finding| finding["status"] == "open" && finding["late"] == false),
            );
            for index in (0..FAULTS.len()).filter(|index| !work.fixed.contains(index) && !dismissed.contains(index)) {
                assert!(
                    open.iter().any(|finding| fault_of(finding) == Some(index)),
                    "seed {seed} lost {index}: {summary:#}"
                );
            }
            outcome = summary["outcome"].clone();

            // In the first review the author overlooks some.
            for finding in open {
                match fault_of(finding) {
                    _ if number == 1 && work.random.random_bool(0.3) => {}
                    Some(index) if !dismissed.contains(&index) && work.random.random_bool(0.5) => {
                        work.fixed.extend([index])
                    }
                    fault => {
                        dismissed.extend(fault);
                        panel
                            .world
                            .call("app.dismiss", &json!({ "dialogue": name, "ids": [finding["id"]], "message": "No." }))
                            .unwrap();
                    }
                }
            }
            work.shift += work.random.random_range(0..30);
        }
        assert_eq!(outcome, "approve", "seed {seed}");
    }
}
