//! The `sqlite` import.

use std::time::Duration;

use onrecord_core::world::{Cell, Effect, Fault, FaultKind, Rows, Sqlite, Statement};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode, OpenFlags, Params};

use super::Host;

impl Sqlite for Host {
    fn query(&self, path: &str, statements: &[Statement]) -> Effect<Vec<Rows>> {
        query(path, statements).map_err(fault)
    }
}

pub fn fault(error: rusqlite::Error) -> Fault {
    let kind = match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => FaultKind::Busy,
        Some(ErrorCode::CannotOpen) => FaultKind::NotFound,
        _ => FaultKind::Other,
    };
    Fault::new(kind, error.to_string())
}

fn query(path: &str, statements: &[Statement]) -> rusqlite::Result<Vec<Rows>> {
    let mut connection =
        Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    connection.busy_timeout(Duration::ZERO)?;
    let snapshot = connection.transaction()?;
    statements
        .iter()
        .map(|Statement { sql, parameters }| rows(&snapshot, sql, rusqlite::params_from_iter(parameters)))
        .collect()
}

pub fn rows(connection: &Connection, sql: &str, parameters: impl Params) -> rusqlite::Result<Rows> {
    let mut statement = connection.prepare_cached(sql)?;
    let columns = statement.column_count();
    statement.query_map(parameters, |row| (0..columns).map(|column| row.get_ref(column).map(cell)).collect())?.collect()
}

fn cell(value: ValueRef<'_>) -> Cell {
    match value {
        ValueRef::Null => Cell::Null,
        ValueRef::Integer(integer) => Cell::Integer(integer),
        ValueRef::Real(real) => Cell::Real(real),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => Cell::Text(String::from_utf8_lossy(bytes).into()),
    }
}
