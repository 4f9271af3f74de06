//! A change on the branch `topic`, three people with a clone each, and the remote that they share.

use std::cell::RefCell;
use std::rc::Rc;

use onrecord_core::Refusal;
use serde_json::{Value, json};

use super::model::Person;
use crate::scene;
use crate::vectors::stage::{Stage, printing};
use crate::world::git::Store;
use crate::world::process::{Ending, Launch};
use crate::world::{Machine, Simulation};

/// The model of a seat whose provider is down.
pub const DOWN: &str = "claude:down";

/// Gives a seat's reply, from its model and its prompt.
type Script = Rc<dyn Fn(&str, &str) -> String>;

#[derive(Clone)]
pub struct Team {
    clones: [Simulation; 3],
    script: Rc<RefCell<Script>>,
}

pub fn key(person: Person) -> String {
    format!("/in/{person:?}")
}

impl Team {
    /// `policy` is more of `[verify]`. Ana and Bob are allowed signers. `files` are those of the base.
    pub fn new(policy: &str, files: &[(&str, &[u8])]) -> Self {
        let script: Rc<RefCell<Script>> = Rc::new(RefCell::new(Rc::new(|_, _| String::new())));
        let current = script.clone();
        let claude = move |Launch { command, input, number, .. }: Launch<'_>| {
            let Some(model) = command.argv.iter().skip_while(|word| *word != "--model").nth(1) else {
                return printing("1.0.0\n");
            };
            if DOWN.ends_with(model) {
                return Ending { status: 1, stderr: "overloaded".into(), ..Ending::default() };
            }
            let reply = current.borrow()(model, input);
            let answer = json!({ "type": "assistant", "message": { "model": model } });
            let result =
                json!({ "type": "result", "is_error": false, "session_id": format!("s{number}"), "result": reply });
            printing(format!("{answer}\n{result}\n"))
        };
        let first = Stage::new().install("claude", claude).0;
        let mut machine = first.machine();
        let mut signers = String::new();
        for person in [Person::Ana, Person::Bob, Person::Mal] {
            machine.disk.put(&key(person), "");
            if person != Person::Mal {
                signers += &format!("{person:?}@example.com {}\n", scene::public_key(&key(person)));
            }
        }
        let policy = format!("[verify]\nallowed_signers = \"signers\"\n{policy}\n");
        machine.commit(
            "Start",
            &[&[("signers", signers.as_bytes()), ("onrecord.toml", policy.as_bytes())], files].concat(),
        );
        machine.switch("topic");
        machine.remotes.insert("origin".into(), Store::default());
        drop(machine);
        let clones = [Person::Ana, Person::Bob, Person::Mal].map(|person| {
            let clone = first.clone();
            clone.machine().repository.author = Some(format!("{person:?}"));
            clone
        });
        Self { clones, script }
    }

    pub fn clone_of(&self, person: Person) -> &Simulation {
        &self.clones[person as usize]
    }

    /// Does something with Git in Ana's clone, and has everyone pull it.
    pub fn work(&self, change: impl FnOnce(&mut Machine)) {
        let mut ana = self.clone_of(Person::Ana).machine();
        change(&mut ana);
        let branches = ["refs/heads/main", "refs/heads/topic"].map(|name| (name, ana.repository.refs[name].clone()));
        for (name, tip) in branches {
            let Machine { repository, remotes, .. } = &mut *ana;
            let origin = remotes.get_mut("origin").unwrap();
            origin.copy_from(repository, &tip, usize::MAX);
            origin.refs.insert(name.into(), tip.clone());
            repository.refs.insert(name.replace("heads", "remotes/origin"), tip.clone());
            for other in &self.clones[1..] {
                let mut other = other.machine();
                other.repository.copy_from(&ana.repository, &tip, usize::MAX);
                other.repository.refs.insert(name.replace("heads", "remotes/origin"), tip.clone());
                other.reset(name, &tip);
            }
        }
    }

    pub fn commit(&self, files: &[(&str, &[u8])]) {
        self.work(|machine| drop(machine.commit("Work", files)));
    }

    /// In Ana's clone alone.
    pub fn install(&mut self, name: &str, program: impl Fn(Launch<'_>) -> Ending + 'static) {
        self.clones[0] = Stage(self.clones[0].clone()).install(name, program).0;
    }

    pub fn script(&self, script: impl Fn(&str, &str) -> String + 'static) {
        *self.script.borrow_mut() = Rc::new(script);
    }

    /// One command, a few seconds after anyone's last.
    pub fn call(&self, person: Person, operation: &str, request: &Value) -> Result<Value, Refusal> {
        let now = self.clones.iter().map(|clone| clone.machine().clock_ms).max().unwrap();
        self.clone_of(person).machine().clock_ms = now + 2000;
        self.clone_of(person).call(operation, request)
    }

    /// That person pushes their records, and then everyone fetches them.
    pub fn share(&self, person: Person) {
        let mut origin = self.clone_of(Person::Ana).machine().remotes.remove("origin").unwrap();
        let others = [Person::Ana, Person::Bob, Person::Mal].into_iter().filter(|other| *other != person);
        for person in [person].into_iter().chain(others) {
            let clone = self.clone_of(person);
            clone.machine().remotes.insert("origin".into(), origin);
            let synced = clone.call("app.sync", &json!({ "all": true })).unwrap();
            assert_eq!(synced["errors"], json!([]));
            origin = clone.machine().remotes.remove("origin").unwrap();
        }
        self.clone_of(Person::Ana).machine().remotes.insert("origin".into(), origin);
    }

    /// A clone of the remote such as CI makes. `depth` says how many commits it gets of each branch.
    pub fn fresh_clone(&self, depth: impl Fn(&str) -> usize) -> Simulation {
        let clone = scene::project();
        let ana = self.clone_of(Person::Ana).machine();
        let origin = &ana.remotes["origin"];
        let mut machine = clone.machine();
        machine.repository.branch = Some("topic".into());
        for (name, tip) in origin.refs.iter().filter(|(name, _)| depth(name) > 0) {
            machine.repository.copy_from(origin, tip, depth(name));
            machine.repository.refs.insert(name.replace("heads", "remotes/origin"), tip.clone());
            if !name.contains("onrecord/") {
                machine.reset(name, tip);
            }
        }
        drop(machine);
        clone
    }
}
