//! The `store` import.

mod embedded;
mod file;
mod group;
mod memory;
mod postgres;

use std::time::Duration;

use onrecord_core::world::{Effect, Query, Rows, Store};

use super::{Host, other};

/// How long to wait for other writers.
const PATIENCE: Duration = Duration::from_secs(30);

/// An open transaction. Dropping it rolls it back.
pub trait Transaction: Send {
    fn execute(&mut self, queries: &[Query]) -> Effect<Vec<Rows>>;
    /// Also puts its connection by for a later one.
    fn end(self: Box<Self>, commit: bool) -> Effect<()>;
}

/// Closes the connections that no call is using.
pub fn close_idle() {
    file::close_idle();
    postgres::close_idle();
}

impl Store for Host {
    fn begin(&self, location: &str, write: bool) -> Effect<()> {
        self.database.take();
        let open = || -> Effect<Box<dyn Transaction>> {
            Ok(if location.starts_with("postgres://") || location.starts_with("postgresql://") {
                Box::new(postgres::Open::begin(location, write)?)
            } else {
                Box::new(embedded::Open::begin(location, write)?)
            })
        };
        let is_shared = write && !location.starts_with(":memory:");
        let transaction = if is_shared { Box::new(group::Member::join(location, open)?) } else { open()? };
        self.database.replace(Some(transaction));
        Ok(())
    }

    fn execute(&self, queries: &[Query]) -> Effect<Vec<Rows>> {
        self.database.borrow_mut().as_mut().ok_or_else(|| other("no transaction is open"))?.execute(queries)
    }

    fn end(&self, commit: bool) -> Effect<()> {
        self.database.take().ok_or_else(|| other("no transaction is open"))?.end(commit)
    }
}

/// A connection that belongs to one call during a transaction. Dropping it there rolls that back.
pub trait Embedded: Send {
    fn connection(&self) -> Option<&rusqlite::Connection>;
    /// Puts it by for a later transaction.
    fn keep(self: Box<Self>);
}
