//! A transaction on SQLite, in a file or in memory.

use onrecord_core::world::{Cell, Effect, Query, Rows};
use rusqlite::types::ValueRef;

use super::{Embedded, Transaction, file, memory};
use crate::effects::{other, sqlite};

pub struct Open {
    database: Box<dyn Embedded>,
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
            Some(name) => Self { database: Box::new(memory::Lease::take(name)?) },
            None => Self { database: Box::new(file::Database::open(location)?) },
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
