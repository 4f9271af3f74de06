//! No mangling of a reply that holds a critical finding ends in a quiet approval.

use std::cell::Cell;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use serde_json::json;

use super::{Panel, approval, critical, fenced};

/// What models, their CLIs and a lost connection do to a text. `<approval>` stands for a whole approving block.
const REPLACEMENTS: &[(&str, &str)] = &[
    ("\"", "'"),
    ("\"", ""),
    ("\"", "“"),
    ("\"", "\\\""),
    (",", ""),
    (",", ",,"),
    (":", " ="),
    ("{", "("),
    ("}", ""),
    ("]", ""),
    ("[", ""),
    ("\n", " "),
    ("\n", "\r\n"),
    ("\n", "\n> "),
    ("```json", "```"),
    ("```", ""),
    ("changes", "approve"),
    ("changes", "LGTM"),
    ("changes", "meh"),
    ("critical", "CRITICAL"),
    ("critical", "blocker"),
    ("critical", "**critical**"),
    ("verdict", "result"),
    ("findings", "notes"),
    ("findings", "issues"),
    ("severity", "level"),
    ("severity", "impact"),
    ("title", "what"),
    ("I read", "<approval>I read"),
    ("\n```\n", "\n```\n<approval>"),
    ("\"findings\"", "\"findings\": [], \"more\""),
    ("\"findings\"", "}\n{\"findings\""),
    ("\"findings\"", "// \"findings\""),
    ("\"findings\"", "\"earlier\""),
];
const INSERTIONS: &[&str] = &["\"", "\n", "\\", "}", "{", "/*", "//", "```\n", "\u{feff}", "<approval>"];

#[derive(Clone, Debug)]
enum Mangle {
    Replace { which: Index, everywhere: bool },
    Insert { what: Index, at: Index },
    Delete { at: Index, length: usize },
    Cut { at: Index },
}

fn mangle() -> impl Strategy<Value = Mangle> {
    prop_oneof![
        6 => any::<(Index, bool)>().prop_map(|(which, everywhere)| Mangle::Replace { which, everywhere }),
        2 => any::<(Index, Index)>().prop_map(|(what, at)| Mangle::Insert { what, at }),
        1 => (any::<Index>(), 1..6usize).prop_map(|(at, length)| Mangle::Delete { at, length }),
        1 => any::<Index>().prop_map(|at| Mangle::Cut { at }),
    ]
}

fn apply(mut text: String, mangle: &Mangle) -> String {
    let place = |at: &Index| text.floor_char_boundary(at.index(text.len() + 1));
    match mangle {
        Mangle::Replace { which, everywhere } => {
            let (from, to) = which.get(REPLACEMENTS);
            return text.replacen(from, to, if *everywhere { usize::MAX } else { 1 });
        }
        Mangle::Insert { what, at } => text.insert_str(place(at), what.get::<&str>(INSERTIONS)),
        Mangle::Delete { at, length } => {
            text.replace_range(place(at)..text.floor_char_boundary(place(at) + length), "")
        }
        Mangle::Cut { at } => text.truncate(place(at)),
    }
    text
}

#[test]
fn a_critical_finding_is_never_mangled_into_an_approval() {
    let config = Config { cases: 1000, max_shrink_iters: 100, failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let read = Cell::new(0);
    let repaired = Cell::new(0);
    let outcome = runner.run(&(any::<bool>(), prop::collection::vec(mangle(), 1..5)), |(is_pretty, mangles)| {
        let block = json!({ "verdict": "changes", "findings": [critical("design.md")] });
        let clean = fenced(if is_pretty { format!("{block:#}") } else { block.to_string() });
        let reply = mangles.iter().fold(clean, apply).replace("<approval>", &approval());
        // Without the word, it no longer holds a critical finding.
        let words = reply.to_lowercase();
        prop_assume!(words.split(|c: char| !c.is_alphabetic()).any(|word| ["critical", "blocker"].contains(&word)));

        // Asked to mend it, the reviewer approves with no finding at all.
        let panel = Panel::saying([&reply, &approval()]);
        let summary = panel.review(json!({})).unwrap();
        let tally = if panel.launches() == 1 { &read } else { &repaired };
        tally.set(tally.get() + 1);
        prop_assert_ne!(&summary["outcome"], "approve", "{}", reply);
        Ok(())
    });
    assert!(outcome.is_ok(), "{}", outcome.unwrap_err());
    assert!(read.get() > 100 && repaired.get() > 100, "{read:?} {repaired:?}");
}
