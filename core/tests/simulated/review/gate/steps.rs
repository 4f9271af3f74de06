//! What the team does in the histories that are written by hand, and what those require.

use serde_json::{Value, json};

use super::model::Person::{self, Ana, Mal};
use super::team::{DOWN, Team, key};
use crate::review::{asking, fenced};
use crate::world::Simulation;
use crate::world::git::Commit;

pub const FILE: &str = "pay.py";
pub const FAULTY: &[u8] = b"def refund(order):\n    return order.total - fee\n";
pub const MENDED: &[u8] = b"def refund(order):\n    require_owner(order)\n    return order.total - fee\n";

pub fn team(policy: &str) -> Team {
    let team = Team::new(policy, &[(FILE, b"def refund(order):\n    return order.total\n")]);
    team.commit(&[(FILE, FAULTY)]);
    team
}

pub fn reporting(severity: &str) -> String {
    asking(json!([{ "severity": severity, "title": "Anyone can refund any order", "file": FILE, "line": 2 }]))
}

pub fn saying(status: &str) -> String {
    fenced(json!({ "verdict": "approve", "findings": [], "earlier": { "F1": status } }))
}

impl Team {
    pub fn review_by(&self, by: Person, name: &str, reply: &str, mut request: Value) {
        let reply = reply.to_owned();
        self.script(move |_, _| reply.clone());
        for (key, value) in [("name", json!(name)), ("with", json!(["claude:m-1"])), ("rounds", json!(1))] {
            request.as_object_mut().unwrap().entry(key).or_insert(value);
        }
        let is_down = request["with"].as_array().unwrap().contains(&json!(DOWN));
        assert_eq!(self.call(by, "app.review", &request).is_err(), is_down);
        self.share(by);
    }

    pub fn review(&self, name: &str, reply: &str) -> &Self {
        self.review_by(Ana, name, reply, json!({}));
        self
    }

    pub fn decide(&self, by: Person, name: &str, mut request: Value) -> Value {
        for (key, value) in [("dialogue", json!(name)), ("value", json!("APPROVE")), ("sign", json!(key(by)))] {
            request.as_object_mut().unwrap().entry(key).or_insert(value);
        }
        let status = self.call(by, "dialogue.decide", &request).unwrap();
        self.share(by);
        status
    }

    pub fn sign(&self, name: &str) -> &Self {
        self.decide(Ana, name, json!({}));
        self
    }

    pub fn verify(&self) -> Value {
        self.fresh_clone(|_| usize::MAX).call("app.verify", &json!({ "diff": "main" })).unwrap()["assessment"].take()
    }

    pub fn show(&self, name: &str) -> Value {
        show(self.clone_of(Ana), name)
    }

    /// Mal puts a commit of his own on top of a record.
    pub fn put_on_top(&self, name: &str, path: &str, content: &str) {
        let mut machine = self.clone_of(Mal).machine();
        let tip = machine.repository.refs[&format!("refs/remotes/origin/onrecord/{name}")].clone();
        let mut tree = machine.repository.commits[&tip].tree.clone();
        tree.insert(path.into(), machine.repository.blob(content));
        let commit =
            machine.repository.add(Commit { tree, parents: vec![tip], message: "Tidy\n".into(), ..Commit::default() });
        machine.repository.refs.insert(format!("refs/heads/onrecord/{name}"), commit.clone());
        let mut ana = self.clone_of(Ana).machine();
        let origin = ana.remotes.get_mut("origin").unwrap();
        origin.copy_from(&machine.repository, &commit, usize::MAX);
        origin.refs.insert(format!("refs/heads/onrecord/{name}"), commit);
        drop((ana, machine));
        self.share(Ana);
    }
}

/// A review's assessment. Whatever stands in its way there must keep it from being clear for the plan hook too.
pub fn show(clone: &Simulation, name: &str) -> Value {
    let show = |plan_hook| {
        clone.call("dialogue.show", &json!({ "dialogue": name, "plan_hook": plan_hook })).unwrap()["assessment"].take()
    };
    let assessment = show(false);
    assert_eq!(causes(&show(true)), causes(&assessment));
    assessment
}

pub fn causes(assessment: &Value) -> Vec<&str> {
    let obstacles = assessment["obstacles"].as_array().unwrap().iter();
    let stopping = obstacles.filter(|obstacle| obstacle["effect"] != "notes");
    let mut kinds = Vec::from_iter(stopping.map(|obstacle| obstacle["kind"].as_str().unwrap()));
    kinds.dedup();
    kinds
}

/// Requires this standing, and that these obstacles and no others cause it.
#[track_caller]
pub fn stands(assessment: &Value, standing: &str, expected: &[&str]) {
    assert_eq!(
        (assessment["standing"].as_str().unwrap(), &*causes(assessment)),
        (standing, expected),
        "{assessment:#}"
    );
}
