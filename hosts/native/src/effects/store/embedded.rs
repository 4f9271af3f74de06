//! A transaction on SQLite, in a file or in memory.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, Thread};
use std::time::Instant;

use onrecord_core::world::{Cell, Effect, Fault, FaultKind, Query, Rows};
use rusqlite::Connection;
use rusqlite::types::ValueRef;

use super::{PATIENCE, Transaction, file, memory};
use crate::effects::{other, sqlite};

/// A connection that belongs to one call during a transaction. Dropping it there rolls that back.
pub trait Embedded {
    fn connection(&self) -> Option<&Connection>;
    /// Puts it by for a later transaction.
    fn keep(self: Box<Self>);
}

/// A process id, since a forked child has none of its parent's threads, and a location.
type Key = (u32, String);

/// A place in the line of this process's writers. SQLite's own waiting is by sleeps, which starves some under load.
struct Turn(Key);

fn lines() -> MutexGuard<'static, BTreeMap<Key, VecDeque<Thread>>> {
    static LINES: Mutex<BTreeMap<Key, VecDeque<Thread>>> = Mutex::new(BTreeMap::new());
    LINES.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Turn {
    fn wait(location: &str) -> Effect<Self> {
        let (turn, started, own) = (Self((std::process::id(), location.into())), Instant::now(), thread::current());
        lines().entry(turn.0.clone()).or_default().push_back(own.clone());
        while lines().get(&turn.0).and_then(VecDeque::front).is_some_and(|first| first.id() != own.id()) {
            let left = PATIENCE.checked_sub(started.elapsed());
            thread::park_timeout(left.ok_or_else(|| Fault::new(FaultKind::Busy, "other calls hold it"))?);
        }
        Ok(turn)
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let mut lines = lines();
        let Some(line) = lines.get_mut(&self.0) else { return };
        line.retain(|waiting| waiting.id() != thread::current().id());
        let next = line.front().cloned();
        if next.is_none() {
            lines.remove(&self.0);
        }
        drop(lines);
        next.iter().for_each(Thread::unpark);
    }
}

pub struct Open {
    database: Box<dyn Embedded>,
    _turn: Option<Turn>,
}

fn parameter(cell: &Cell) -> ValueRef<'_> {
    match cell {
        Cell::Null => ValueRef::Null,
        Cell::Integer(number) => ValueRef::Integer(*number),
        Cell::Real(number) => ValueRef::Real(*number),
        Cell::Text(text) => text.as_str().into(),
    }
}

impl Open {
    pub fn begin(location: &str, write: bool) -> Effect<Self> {
        let open = match location.strip_prefix(":memory:") {
            Some(name) => Self { database: Box::new(memory::Lease::take(name)?), _turn: None },
            // After the wait, so that writers in a row share one connection and its cache of pages.
            None => Self {
                _turn: write.then(|| Turn::wait(location)).transpose()?,
                database: Box::new(file::Database::open(location)?),
            },
        };
        open.run(if write { "BEGIN IMMEDIATE" } else { "BEGIN" }, &[]).map(|_| open)
    }

    fn run(&self, sql: &str, parameters: &[Cell]) -> Effect<Rows> {
        let connection = self.database.connection().ok_or_else(|| other("no transaction is open"))?;
        sqlite::rows(connection, sql, rusqlite::params_from_iter(parameters.iter().map(parameter)))
            .map_err(sqlite::fault)
    }
}

impl Transaction for Open {
    fn execute(&mut self, queries: &[Query]) -> Effect<Vec<Rows>> {
        queries.iter().map(|Query { sql, parameters }| self.run(sql, parameters)).collect()
    }

    fn end(self: Box<Self>, commit: bool) -> Effect<()> {
        self.run(if commit { "COMMIT" } else { "ROLLBACK" }, &[])?;
        self.database.keep();
        Ok(())
    }
}
