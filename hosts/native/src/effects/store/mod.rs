//! The `store` import.

mod file;
mod memory;

use std::time::Duration;

use onrecord_core::world::{Cell, Effect, Query, Rows, Store};
use rusqlite::Connection;
use rusqlite::types::ValueRef;

pub use self::file::close_idle;
use super::{Host, other, sqlite};

/// How long to wait for other writers.
const PATIENCE: Duration = Duration::from_secs(30);

/// A connection that belongs to one call during a transaction. Dropping it there rolls that back.
pub trait Embedded {
    fn connection(&self) -> Option<&Connection>;
    /// Puts it by for a later transaction.
    fn keep(self: Box<Self>);
}

fn run(database: Option<&dyn Embedded>, sql: &str, parameters: &[Cell]) -> Effect<Rows> {
    let connection = database.and_then(Embedded::connection).ok_or_else(|| other("no transaction is open"))?;
    sqlite::rows(connection, sql, rusqlite::params_from_iter(parameters.iter().map(parameter))).map_err(sqlite::fault)
}

fn parameter(cell: &Cell) -> ValueRef<'_> {
    match cell {
        Cell::Null => ValueRef::Null,
        Cell::Integer(number) => ValueRef::Integer(*number),
        Cell::Real(number) => ValueRef::Real(*number),
        Cell::Text(text) => text.as_str().into(),
    }
}

impl Store for Host {
    fn begin(&self, location: &str, write: bool) -> Effect<()> {
        self.database.take();
        let database: Box<dyn Embedded> = match location.strip_prefix(":memory:") {
            Some(name) => Box::new(memory::Lease::take(name)?),
            None => Box::new(file::Database::open(location)?),
        };
        run(Some(&*database), if write { "BEGIN IMMEDIATE" } else { "BEGIN" }, &[])?;
        self.database.replace(Some(database));
        Ok(())
    }

    fn execute(&self, queries: &[Query]) -> Effect<Vec<Rows>> {
        let database = self.database.borrow();
        queries.iter().map(|Query { sql, parameters }| run(database.as_deref(), sql, parameters)).collect()
    }

    fn end(&self, commit: bool) -> Effect<()> {
        let database = self.database.take();
        run(database.as_deref(), if commit { "COMMIT" } else { "ROLLBACK" }, &[])?;
        database.into_iter().for_each(Embedded::keep);
        Ok(())
    }
}
