//! A store that lasts as long as the process. It has one connection, so its transactions run one at a time.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, PoisonError};

use onrecord_core::world::{Effect, Fault, FaultKind};
use rusqlite::Connection;

use super::{Embedded, PATIENCE};
use crate::effects::sqlite;

/// `None` while a transaction has it.
static STORES: Mutex<BTreeMap<String, Option<Connection>>> = Mutex::new(BTreeMap::new());
static RETURNED: Condvar = Condvar::new();

pub struct Lease {
    name: String,
    connection: Option<Connection>,
}

impl Lease {
    pub fn take(name: &str) -> Effect<Self> {
        let stores = STORES.lock().unwrap_or_else(PoisonError::into_inner);
        let waited = RETURNED.wait_timeout_while(stores, PATIENCE, |all| all.get(name).is_some_and(Option::is_none));
        let mut stores = waited.unwrap_or_else(PoisonError::into_inner).0;
        let connection = match stores.get_mut(name) {
            Some(slot) => slot.take().ok_or_else(|| Fault::new(FaultKind::Busy, "another call holds it"))?,
            None => Connection::open_in_memory().map_err(sqlite::fault)?,
        };
        connection.set_prepared_statement_cache_capacity(64);
        stores.insert(name.into(), None);
        Ok(Self { name: name.into(), connection: Some(connection) })
    }
}

impl Embedded for Lease {
    fn connection(&self) -> Option<&Connection> {
        self.connection.as_ref()
    }

    fn keep(self: Box<Self>) {}
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Some(unfinished) = self.connection.as_ref().filter(|connection| !connection.is_autocommit()) {
            // It has no disk to fail on.
            let _ = unfinished.execute_batch("ROLLBACK");
        }
        let mut stores = STORES.lock().unwrap_or_else(PoisonError::into_inner);
        stores.insert(std::mem::take(&mut self.name), self.connection.take());
        RETURNED.notify_all();
    }
}
