//! Valid ledgers, tampered with in many seeded ways. Only a rewrite that is consistent throughout can pass.

use std::cell::RefCell;
use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use serde_json::{Value, json};

use crate::scene::{self, Step};
use crate::world::Simulation;
use crate::world::git::{Commit, MAIN, Store};

/// A dialogue's commits, oldest first, and the random choices of what to do to them.
struct Forger<'a> {
    store: &'a mut Store,
    commits: Vec<Commit>,
    /// The parents of the first.
    base: Vec<String>,
    prefix: &'a str,
    choices: Vec<Index>,
}

impl Forger<'_> {
    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        self.choices.pop().unwrap().get(items).clone()
    }

    fn number(&mut self, range: std::ops::Range<usize>) -> usize {
        self.pick(&range.collect::<Vec<_>>())
    }

    /// A file that this commit holds and that may never change.
    fn published(&mut self, at: usize) -> String {
        let is_published = |path: &&String| {
            path.starts_with(self.prefix)
                && !["state.json", ".gitattributes", ".gitignore"].iter().any(|name| path.ends_with(name))
        };
        self.pick(&self.commits[at].tree.keys().filter(is_published).cloned().collect::<Vec<_>>())
    }

    fn state(&self) -> String {
        format!("{}state.json", self.prefix)
    }

    /// A blob with one letter changed.
    fn spoiled(&mut self, at: usize, path: &str) -> String {
        let mut bytes = self.store.blobs[&self.commits[at].tree[path]].to_vec();
        let letters: Vec<_> = (0..bytes.len()).filter(|at| bytes[*at].is_ascii_lowercase()).collect();
        let letter = self.pick(&letters);
        bytes[letter] = if bytes[letter] == b'q' { b'x' } else { b'q' };
        self.store.blob(bytes)
    }

    /// Appends a copy of the last commit, under any of the messages or a plain one.
    fn append(&mut self) -> &mut Commit {
        let messages: Vec<_> =
            self.commits.iter().map(|commit| commit.message.clone()).chain(["Tidy\n".into()]).collect();
        let commit = Commit { message: self.pick(&messages), ..self.commits.last().unwrap().clone() };
        self.commits.push_mut(commit)
    }

    /// Links commits in a line, and gives their ids.
    fn link(&mut self, commits: &[Commit]) -> Vec<String> {
        let mut parents = self.base.clone();
        let mut ids = Vec::new();
        for commit in commits {
            let id = self.store.add(Commit { parents, ..commit.clone() });
            parents = vec![ids.push_mut(id).clone()];
        }
        ids
    }

    fn tip(&mut self) -> String {
        self.link(&self.commits.clone()).pop().unwrap()
    }

    fn merge(&mut self, side: String, tree_of: &Commit) -> String {
        let mut parents = vec![self.tip(), side];
        parents.rotate_left(self.number(0..2));
        self.store.add(Commit { parents, message: "Merge\n".into(), ..tree_of.clone() })
    }
}

type Forgery = fn(&mut Forger<'_>) -> String;

const FORGERIES: [(&str, Forgery); 12] = [
    ("edit a file in a new commit, and maybe restore it in another", |forger| {
        let last = forger.commits.len() - 1;
        let path = forger.published(last);
        let blob = forger.spoiled(last, &path);
        forger.append().tree.insert(path, blob);
        if forger.pick(&[true, false]) {
            forger.append().tree = forger.commits[last].tree.clone();
        }
        forger.tip()
    }),
    ("edit a file throughout the history", |forger| {
        let last = forger.commits.len() - 1;
        let path = forger.published(last);
        let blob = forger.spoiled(last, &path);
        for id in forger.commits.iter_mut().filter_map(|commit| commit.tree.get_mut(&path)) {
            id.clone_from(&blob);
        }
        forger.tip()
    }),
    ("delete a file", |forger| {
        let path = forger.published(forger.commits.len() - 1);
        forger.append().tree.remove(&path);
        forger.tip()
    }),
    ("slip a file into a commit", |forger| {
        let from = forger.number(0..forger.commits.len());
        let name = forger.pick(&["turns/R09-a.md", "evidence/x.json", "notes"]);
        let path = format!("{}{name}", forger.prefix);
        let blob = forger.store.blob("extra");
        for commit in &mut forger.commits[from..] {
            commit.tree.insert(path.clone(), blob.clone());
        }
        forger.tip()
    }),
    ("roll back the state, or everything", |forger| {
        let earlier = forger.number(0..forger.commits.len() - 1);
        let state = forger.state();
        let earlier = forger.commits[earlier].tree.clone();
        let everything = forger.pick(&[true, false]);
        let tree = &mut forger.append().tree;
        tree.insert(state.clone(), earlier[&state].clone());
        tree.retain(|path, _| !everything || earlier.contains_key(path));
        forger.tip()
    }),
    ("falsify the state", |forger| {
        let at = forger.number(0..forger.commits.len());
        let path = forger.state();
        let mut state: Value = serde_json::from_slice(&forger.store.blobs[&forger.commits[at].tree[&path]]).unwrap();
        let turn = forger.number(0..3);
        let lies = [
            ("/turn_index".into(), json!(9)),
            ("/status".into(), json!("OPEN")),
            ("/status".into(), json!("READY_FOR_OWNER")),
            ("/definition_digest".into(), json!("0".repeat(64))),
            ("/completed_turns".into(), json!([])),
            (format!("/completed_turns/{turn}/session_id"), json!("other")),
            (format!("/completed_turns/{turn}/actor_id"), json!("b")),
            (format!("/completed_turns/{turn}/completed_via"), json!("caller-supplied")),
            (format!("/completed_turns/{turn}/artifact_sha256"), json!("0".repeat(64))),
            ("/absences/0/reason".into(), json!("agreed")),
            ("/owner_decision/decision".into(), json!("NEED_MORE_EVIDENCE")),
            ("/owner_decision/caller_identity".into(), json!("externally-verified")),
            ("/owner_decision/open_findings".into(), json!([])),
        ];
        let is_false = |(pointer, value): &(String, Value)| state.pointer(pointer).is_some_and(|truth| truth != value);
        let (pointer, value) = forger.pick(&lies.into_iter().filter(is_false).collect::<Vec<_>>());
        *state.pointer_mut(&pointer).unwrap() = value;
        forger.commits[at].tree.insert(path, forger.store.blob(state.to_string()));
        forger.tip()
    }),
    ("change, drop or repeat a trailer", |forger| {
        let at = forger.number(0..forger.commits.len());
        let message = forger.commits[at].message.clone();
        let line = forger.pick(&message.lines().filter(|line| line.starts_with("Madp-")).collect::<Vec<_>>());
        let instead = forger.pick(&[
            format!("{line}x\n"),
            String::new(),
            format!("{line}\n{line}\n"),
            line.replacen("Madp", "MADP", 1) + "\n",
        ]);
        forger.commits[at].message = message.replace(&format!("{line}\n"), &instead);
        forger.tip()
    }),
    ("squash two commits", |forger| {
        let at = forger.number(0..forger.commits.len() - 1);
        let dropped = forger.commits.remove(at);
        if forger.pick(&[true, false]) {
            forger.commits[at].message = dropped.message;
        }
        forger.tip()
    }),
    ("swap two commits", |forger| {
        let at = forger.number(0..forger.commits.len() - 1);
        forger.commits.swap(at, at + 1);
        forger.tip()
    }),
    ("edit a file on a side branch, and merge it keeping either tree", |forger| {
        let at = forger.number(0..forger.commits.len());
        let path = forger.published(at);
        let mut side = forger.commits[..=at].to_vec();
        let mut edited = Commit { message: "Tidy\n".into(), ..side[at].clone() };
        edited.tree.insert(path.clone(), forger.spoiled(at, &path));
        side.push(edited.clone());
        let side = forger.link(&side).pop().unwrap();
        let kept = forger.pick(&[edited, forger.commits.last().unwrap().clone()]);
        forger.merge(side, &kept)
    }),
    ("merge an earlier commit, keeping its tree", |forger| {
        let at = forger.number(0..forger.commits.len() - 1);
        let side = forger.link(&forger.commits.clone())[at].clone();
        let kept = forger.commits[at].clone();
        forger.merge(side, &kept)
    }),
    ("edit a file in a merge", |forger| {
        let last = forger.commits.len() - 1;
        let path = forger.published(last);
        let mut edited = forger.commits[last].clone();
        edited.tree.insert(path.clone(), forger.spoiled(last, &path));
        let side = forger.link(&forger.commits.clone());
        let side = forger.pick(&side[..last]);
        forger.merge(side, &edited)
    }),
];

/// What people honestly do to a history.
const HONEST: [(&str, Forgery); 2] = [
    ("add a sign-off to each commit", |forger| {
        for commit in &mut forger.commits {
            commit.message += "Signed-off-by: Owner <owner@example.com>\n";
        }
        forger.tip()
    }),
    ("merge other work that branched off half way", |forger| {
        let at = forger.number(0..forger.commits.len());
        let blob = forger.store.blob("other work");
        let mut side = forger.commits[..=at].to_vec();
        let mut merged = forger.commits.last().unwrap().clone();
        let other = side.push_mut(Commit { message: "Other work\n".into(), ..side[at].clone() });
        for commit in [other, &mut merged] {
            commit.tree.insert("other.txt".into(), blob.clone());
        }
        let side = forger.link(&side).pop().unwrap();
        forger.merge(side, &merged)
    }),
];

fn validate_after(
    honest: &Simulation,
    (reference, prefix): (&str, &str),
    forgery: Forgery,
    choices: Vec<Index>,
) -> Value {
    let simulation = honest.clone();
    let mut machine = simulation.machine();
    let store = &mut machine.repository;
    let all = store.ancestry(&store.refs[reference]).into_iter().map(|id| (*store.commits[&id]).clone());
    let commits: Vec<_> = all.filter(|commit| commit.message.contains("Madp-Event")).collect();
    let tip = forgery(&mut Forger { store, base: commits[0].parents.clone(), commits, prefix, choices });
    machine.reset(reference, &tip);
    drop(machine);
    simulation.call("dialogue.validate", &json!({ "dialogue": "d" })).unwrap()
}

fn check(steps: &[Step], place: (&str, &str)) {
    let honest = scene::play(steps);
    let tried = RefCell::new(BTreeSet::new());
    let config = Config { cases: 500, failure_persistence: None, max_shrink_iters: 0, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let cases = (0..FORGERIES.len() + HONEST.len(), proptest::collection::vec(any::<Index>(), 8));
    let outcome = runner.run(&cases, |(kind, choices)| {
        let (name, forgery) = *FORGERIES.iter().chain(&HONEST).nth(kind).unwrap();
        let validation = validate_after(&honest, place, forgery, choices);
        tried.borrow_mut().insert(name);
        assert_eq!(validation["ok"], kind >= FORGERIES.len(), "{name}: {validation}");
        assert!(
            validation["errors"].as_array().unwrap().iter().all(|error| error["commit"].is_string()),
            "{name}: {validation}"
        );
        Ok(())
    });
    outcome.unwrap();
    assert_eq!(tried.borrow().len(), FORGERIES.len() + HONEST.len());
}

#[test]
fn every_tampered_named_ledger_is_refused() {
    check(&scene::panel_steps("name"), ("refs/heads/onrecord/d", ""));
}

#[test]
fn every_tampered_folder_ledger_is_refused() {
    check(&scene::panel_steps("dialogue"), (MAIN, "d/"));
}

#[test]
fn every_tampered_madp_ledger_is_refused() {
    check(&scene::madp_steps(), (MAIN, "d/"));
}
