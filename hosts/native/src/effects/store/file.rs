//! A store in a SQLite file.

use std::fs::{self, OpenOptions};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use onrecord_core::world::{Effect, FaultKind};
use rusqlite::{Connection, OpenFlags};

use super::{Embedded, PATIENCE};
use crate::effects::{fault, sqlite};

const MOST_IDLE: usize = 16;

/// Opening a connection costs several sends, so they outlive the call.
static IDLE: Mutex<Vec<Database>> = Mutex::new(Vec::new());

pub struct Database {
    connection: Connection,
    location: String,
    /// The device and inode, which change if the file is replaced.
    file: Option<(u64, u64)>,
    pid: u32,
}

fn identity(location: &str) -> Option<(u64, u64)> {
    fs::metadata(location).ok().map(|file| (file.dev(), file.ino()))
}

fn idle() -> MutexGuard<'static, Vec<Database>> {
    let mut idle = IDLE.lock().unwrap_or_else(PoisonError::into_inner);
    let pid = std::process::id();
    // After a fork, even closing the parent's connection could harm its database.
    idle.extract_if(.., |database| database.pid != pid).for_each(std::mem::forget);
    idle
}

/// Closes the connections that no call is using, which folds each write-ahead log into its database.
pub fn close_idle() {
    idle().clear();
}

impl Database {
    pub fn open(location: &str) -> Effect<Self> {
        let mut idle = idle();
        let file = identity(location);
        idle.retain(|database| database.location != location || database.file == file);
        if let Some(place) = idle.iter().rposition(|database| database.location == location) {
            return Ok(idle.remove(place));
        }
        // Under the lock, since closing any descriptor of a file drops all of this process's locks on it.
        if file.is_none() {
            Path::new(location).parent().map_or(Ok(()), fs::create_dir_all).map_err(fault)?;
            OpenOptions::new().append(true).create(true).mode(0o600).open(location).map_err(fault)?;
        }
        drop(idle);
        // While another process is making the database, SQLite says "busy" without waiting.
        let started = Instant::now();
        loop {
            match connect(location).map_err(sqlite::fault) {
                Err(busy) if busy.kind == FaultKind::Busy && started.elapsed() < PATIENCE => {
                    std::thread::sleep(Duration::from_millis(5))
                }
                outcome => {
                    return Ok(Self {
                        connection: outcome?,
                        location: location.into(),
                        file: identity(location),
                        pid: std::process::id(),
                    });
                }
            }
        }
    }
}

impl Embedded for Database {
    fn connection(&self) -> Option<&Connection> {
        Some(&self.connection)
    }

    fn keep(self: Box<Self>) {
        // It would not notice what the store's owner writes later.
        if self.connection.is_readonly(rusqlite::MAIN_DB).unwrap_or(true) {
            return;
        }
        let mut idle = idle();
        idle.push(*self);
        if idle.len() > MOST_IDLE {
            idle.remove(0);
        }
    }
}

/// SQLite reads a write-ahead log only through files that it makes beside it. With no log there, it needs none of them.
fn connect_to_read(location: &str) -> rusqlite::Result<Connection> {
    let path = percent_encoding::utf8_percent_encode(location, percent_encoding::NON_ALPHANUMERIC);
    let has_log = fs::metadata(format!("{location}-wal")).is_ok();
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX | OpenFlags::SQLITE_OPEN_URI;
    let connection = Connection::open_with_flags(format!("file:{path}?immutable={}", u8::from(!has_log)), flags)?;
    connection.busy_timeout(PATIENCE).map(|()| connection)
}

fn connect(location: &str) -> rusqlite::Result<Connection> {
    // SQLite keeps its log beside the file itself, and not beside a link to it.
    let real = fs::canonicalize(location).ok();
    let location = real.as_deref().and_then(Path::to_str).unwrap_or(location);
    let may_write = |path: &Path| rustix::fs::access(path, rustix::fs::Access::WRITE_OK).is_ok();
    if !may_write(location.as_ref()) || !Path::new(location).parent().is_none_or(may_write) {
        return connect_to_read(location);
    }
    let connection =
        Connection::open_with_flags(location, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    connection.busy_timeout(PATIENCE)?;
    connection.set_prepared_statement_cache_capacity(128);
    // A journal mode is stored in the file, so another program's database keeps its own.
    if sqlite::rows(&connection, "SELECT 1 FROM sqlite_schema LIMIT 1", [])?.is_empty()
        || connection.table_exists(None, "mail_store")?
    {
        connection.execute_batch("PRAGMA journal_mode = WAL")?;
    }
    connection.execute_batch(
        "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY",
    )?;
    Ok(connection)
}
