//! This process's writers to one store take turns, and those that queue up share one commit.
//!
//! Each works within a savepoint of the same transaction, and hears nothing until that has been committed. So order
//! and durability are what they would be with a commit each.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use onrecord_core::world::{Effect, Fault, FaultKind, Query, Rows};

use super::{PATIENCE, Transaction};
use crate::effects::other;

/// A group takes no more members after either, so that its first is not kept waiting.
const MOST_MEMBERS: u32 = 32;
const LONGEST: Duration = Duration::from_millis(50);

/// A process id, since a forked child has none of its parent's threads, and a location.
type Key = (u32, String);

/// SQLite's own waiting is by sleeps, which starves some under load.
#[derive(Default)]
struct Line {
    writers: VecDeque<Thread>,
    /// What the last writer left for the first in line.
    open: Option<Group>,
}

fn lines() -> MutexGuard<'static, BTreeMap<Key, Line>> {
    static LINES: Mutex<BTreeMap<Key, Line>> = Mutex::new(BTreeMap::new());
    LINES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Tells a group's members how it ended. Unless it is told otherwise, that is a failure.
struct Outcome(Arc<OnceLock<Effect<()>>>);

impl Drop for Outcome {
    fn drop(&mut self) {
        let _ = self.0.set(Err(other("a write that shared its commit failed")));
    }
}

struct Group {
    transaction: Box<dyn Transaction>,
    /// Those who have had their turn in it.
    members: u32,
    begun: Instant,
    outcome: Outcome,
}

impl Group {
    fn run(&mut self, sql: String) -> Effect<()> {
        self.transaction.execute(&[Query { sql, parameters: Vec::new() }]).map(drop)
    }

    /// Keeps or undoes the present member's work. If that fails, the whole transaction is lost.
    fn settle(&mut self, keeps: bool) -> Effect<()> {
        let number = self.members;
        self.members += 1;
        if keeps {
            return if number == 0 { Ok(()) } else { self.run(format!("RELEASE member_{number}")) };
        }
        self.run(format!("ROLLBACK TO member_{number}"))?;
        // A statement with no rows may be waiting to be sent.
        self.run("SELECT 1".into())
    }
}

/// One writer's turn.
pub struct Member {
    key: Key,
    thread: Thread,
    group: Option<Group>,
    has_failed: bool,
}

impl Member {
    pub fn join(location: &str, begin: impl FnOnce() -> Effect<Box<dyn Transaction>>) -> Effect<Self> {
        let key = (std::process::id(), location.into());
        let mut member = Self { key, thread: thread::current(), group: None, has_failed: false };
        let group = match member.wait_for_turn()? {
            Some(mut group) => group.run(format!("SAVEPOINT member_{}", group.members)).map(|()| group)?,
            None => {
                Group { transaction: begin()?, members: 0, begun: Instant::now(), outcome: Outcome(Arc::default()) }
            }
        };
        member.group = Some(group);
        Ok(member)
    }

    fn wait_for_turn(&self) -> Effect<Option<Group>> {
        let started = Instant::now();
        lines().entry(self.key.clone()).or_default().writers.push_back(self.thread.clone());
        loop {
            let mut lines = lines();
            let line = lines.entry(self.key.clone()).or_default();
            if line.writers.front().is_none_or(|first| first.id() == self.thread.id()) {
                return Ok(line.open.take());
            }
            let Some(left) = PATIENCE.checked_sub(started.elapsed()) else {
                // Under this same lock, so that no group is left for one who has gone.
                line.writers.retain(|writer| writer.id() != self.thread.id());
                return Err(Fault::new(FaultKind::Busy, "other calls hold it"));
            };
            drop(lines);
            thread::park_timeout(left);
        }
    }

    /// Ends its turn, and leaves the group to the next writer. Gives it back if there is none.
    fn hand_over(&self, group: Group) -> Option<Group> {
        let mut lines = lines();
        let Some(line) = lines.get_mut(&self.key).filter(|line| line.writers.len() > 1) else { return Some(group) };
        line.open = Some(group);
        line.writers.pop_front();
        if let Some(next) = &line.writers.front() {
            next.unpark();
        }
        None
    }

    fn finish(&mut self, keeps: bool) -> Effect<()> {
        let Some(mut group) = self.group.take() else { return Ok(()) };
        if group.members == 0 && !keeps {
            return group.transaction.end(false);
        }
        let outcome = Arc::clone(&group.outcome.0);
        group.settle(keeps)?;
        let has_room = group.members < MOST_MEMBERS && group.begun.elapsed() < LONGEST;
        if let Some(last) = if has_room { self.hand_over(group) } else { Some(group) } {
            let _ = outcome.set(last.transaction.end(true));
        }
        // Even a refusal waits, since it may rest on what another member wrote.
        outcome.wait().clone()
    }
}

impl Transaction for Member {
    fn execute(&mut self, queries: &[Query]) -> Effect<Vec<Rows>> {
        let group = self.group.as_mut().ok_or_else(|| other("no transaction is open"))?;
        group.transaction.execute(queries).inspect_err(|_| self.has_failed = true)
    }

    fn end(mut self: Box<Self>, commit: bool) -> Effect<()> {
        // The database may have dropped the other members' work along with the statement that failed.
        if commit && self.has_failed {
            return Err(other("one of its statements failed"));
        }
        self.finish(commit)
    }
}

impl Drop for Member {
    fn drop(&mut self) {
        let _ = self.finish(false);
        let mut lines = lines();
        let Some(line) = lines.get_mut(&self.key) else { return };
        let place = line.writers.iter().position(|writer| writer.id() == self.thread.id());
        let next = place.and_then(|place| line.writers.remove(place)).and(line.writers.front().cloned());
        if line.writers.is_empty() {
            lines.remove(&self.key);
        }
        drop(lines);
        next.iter().for_each(Thread::unpark);
    }
}
