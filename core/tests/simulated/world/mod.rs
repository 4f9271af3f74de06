//! A machine in memory: files, a Git repository with its remotes, scripted programs and a clock.

mod files;
pub mod git;
pub mod process;
mod store;

use std::cell::{RefCell, RefMut};
use std::collections::BTreeMap;

use onrecord_core::Refusal;
use onrecord_core::world::{Context, Effect, Env, Fault, FaultKind, Rows, Sqlite, Statement};
use serde_json::Value;
use sha2::{Digest, Sha256};

pub const ROOT: &str = "/project";
/// 2026-01-01, in milliseconds since the Unix epoch.
const EPOCH_MS: u64 = 1_767_225_600_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mishap {
    /// The effect does not happen, and says so.
    Failure,
    /// The effect happens, but says that it failed.
    LostReply,
    /// Neither this effect nor any later one of the call happens.
    Crash,
}

#[derive(Clone, Default)]
pub struct Machine {
    pub disk: files::Disk,
    pub repository: git::Store,
    /// Bare repositories, by the names that Git knows them by.
    pub remotes: BTreeMap<String, git::Store>,
    /// The snapshots of the working tree, which last until the call ends.
    captured: git::Store,
    pub processes: process::Table,
    pub databases: store::Databases,
    pub variables: BTreeMap<String, String>,
    /// The version of Landlock that the host claims to have.
    pub landlock: u32,
    pub events: Vec<Value>,
    /// The names of the last call's effects, in order.
    pub effects: Vec<&'static str>,
    /// What goes wrong in the next call, and at which of its effects.
    pub mishap: Option<(usize, Mishap)>,
    crashed: bool,
    pub clock_ms: u64,
    pub draws: u64,
}

#[derive(Clone, Default)]
pub struct Simulation(RefCell<Machine>);

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    base16ct::lower::encode_string(&Sha256::digest(bytes))
}

fn fault<T>(kind: FaultKind, message: &str) -> Effect<T> {
    Err(Fault::new(kind, message))
}

impl Simulation {
    pub fn machine(&self) -> RefMut<'_, Machine> {
        self.0.borrow_mut()
    }

    /// One call, as one process of a host would make it.
    pub fn call(&self, operation: &str, request: &Value) -> Result<Value, Refusal> {
        self.machine().effects.clear();
        let answer = onrecord_core::call(self, operation, &request.to_string());
        let mut machine = self.machine();
        assert!(machine.crashed || machine.disk.locks.is_empty(), "{operation} left a lock held");
        assert!(machine.mishap.is_some() || machine.processes.running.is_empty(), "{operation} left a process");
        assert!(machine.mishap.is_some() || !machine.databases.is_open(), "{operation} left a transaction open");
        machine.databases.roll_back();
        machine.crashed = false;
        machine.mishap = None;
        machine.disk.locks.clear();
        machine.captured = git::Store::default();
        machine.processes.running.clear();
        answer.map(|answer| serde_json::from_str(&answer).unwrap())
    }

    fn effect<T>(&self, name: &'static str, action: impl FnOnce(&mut Machine) -> Effect<T>) -> Effect<T> {
        let machine = &mut *self.machine();
        let mishap = machine.mishap.filter(|(at, _)| *at == machine.effects.len()).map(|(_, mishap)| mishap);
        if machine.crashed {
            return fault(FaultKind::Other, "the process is dead");
        }
        machine.effects.push(name);
        machine.clock_ms += 1;
        match mishap {
            None => return action(machine),
            // A host that hands out no lock does not keep one either.
            Some(Mishap::LostReply) if name != "files.lock" => drop(action(machine)),
            Some(Mishap::Crash) => machine.crashed = true,
            Some(_) => {}
        }
        fault(FaultKind::Other, "the simulated disk failed")
    }
}

impl Env for Simulation {
    fn describe(&self) -> Context {
        let directory = ROOT.into();
        let temporary = "/tmp".into();
        let executable = vec!["/bin/onrecord".into()];
        Context { directory, temporary, pid: 4242, executable, delegated: false, landlock: self.machine().landlock }
    }

    fn variables(&self) -> Vec<(String, String)> {
        self.machine().variables.clone().into_iter().collect()
    }

    fn emit(&self, event: &str) {
        let mut machine = self.machine();
        if !machine.crashed {
            machine.events.push(serde_json::from_str(event).unwrap());
        }
    }

    fn wall_ms(&self) -> u64 {
        EPOCH_MS + self.machine().clock_ms
    }

    fn monotonic_ms(&self) -> u64 {
        self.machine().clock_ms
    }

    fn random(&self, length: u64) -> Vec<u8> {
        let mut machine = self.machine();
        machine.draws += 1;
        Sha256::digest(machine.draws.to_le_bytes()).into_iter().cycle().take(length as usize).collect()
    }
}

impl Sqlite for Simulation {
    fn query(&self, _: &str, _: &[Statement]) -> Effect<Vec<Rows>> {
        self.effect("sqlite.query", |_| fault(FaultKind::Busy, "database is locked"))
    }
}
