//! One transaction on a database of onrecord's own. Writes are batched, and dropping it rolls them back.

mod cells;
pub mod copy;
pub mod location;
mod schema;

use std::cell::RefCell;

pub(crate) use self::cells::cells;
pub use self::cells::{Parameter, Row, to_json};
pub use self::schema::Schema;
use super::refusal::{Code, Result};
use crate::world::{Cell, Effect, FaultKind, Query, World};

/// How the location of a store that lasts only as long as the process starts.
pub const MEMORY: &str = ":memory:";
const ROWS_IN_A_STATEMENT: usize = 100;
/// `CREATE SCHEMA IF NOT EXISTS` would need the right to create one even where an administrator has made it, and
/// `current_schema()` can be from before the wait for another first writer.
const MAKE_SCHEMA: &str = "DO $$ BEGIN \
    IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = current_setting('search_path')) \
    THEN EXECUTE 'CREATE SCHEMA ' || current_setting('search_path'); END IF; END $$";

pub struct Transaction<'t> {
    world: &'t dyn World,
    location: &'t str,
    pending: RefCell<Vec<Query>>,
    is_open: bool,
}

impl<'t> Transaction<'t> {
    fn raw(world: &'t dyn World, location: &'t str, write: bool) -> Result<Self> {
        let begun = world.begin(location, write);
        let transaction = Self { world, location, pending: RefCell::default(), is_open: true };
        transaction.checked(begun).map(|()| transaction)
    }

    /// Makes or migrates the store first, if it needs that.
    pub fn begin(world: &'t dyn World, location: &'t str, write: bool) -> Result<Self> {
        Self::with_header(world, location, write).map(|(transaction, _)| transaction)
    }

    /// Also gives the store's format, its settings and its last id.
    pub fn with_header(world: &'t dyn World, location: &'t str, write: bool) -> Result<(Self, Row)> {
        match Self::open(world, location, write, &schema::SHARED)? {
            (_, header) if header.text(2) == copy::UNFINISHED => Err(Code::Unavailable
                .refuse(format!("a copy into {} has not finished", location::shown(location)))
                .hint("If none is running, repeat: onrecord mail copy")),
            opened => Ok(opened),
        }
    }

    /// As [`Self::with_header`], for any kind of store.
    pub fn open(world: &'t dyn World, location: &'t str, write: bool, schema: &Schema) -> Result<(Self, Row)> {
        let transaction = Self::raw(world, location, write)?;
        let header = match transaction.header(schema) {
            Err(refusal) if refusal.is(Code::Unavailable) => return Err(refusal),
            header => header.ok(),
        };
        if let Some(header) = header.filter(|header| header.number(0) == schema.migrations.len() as u64) {
            return Ok((transaction, header));
        }
        drop(transaction);
        Self::raw(world, location, true)?.migrate(schema)?;
        let transaction = Self::raw(world, location, write)?;
        transaction.header(schema).map(|header| (transaction, header))
    }

    fn header(&self, Schema { table, header, .. }: &Schema) -> Result<Row> {
        let header = self.row(&format!("SELECT format, {header} FROM {table}"), Vec::new())?;
        header.ok_or_else(|| Code::Io.refuse("the store has lost its settings"))
    }

    fn migrate(self, Schema { table, migrations, .. }: &Schema) -> Result<()> {
        let is_postgres = location::is_postgres(self.location);
        let shown = location::shown(self.location);
        let tables = if is_postgres {
            self.run(MAKE_SCHEMA, Vec::new());
            self.texts("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()", Vec::new())?
        } else {
            self.texts("SELECT name FROM sqlite_schema WHERE type = 'table'", Vec::new())?
        };
        let format = match tables.iter().any(|name| name == table) {
            true => self.count(&format!("SELECT format FROM {table}"), Vec::new())?,
            false if tables.is_empty() => 0,
            false => return Err(Code::UnknownFormat.refuse(format!("{shown} is another program's database"))),
        };
        let Some(due) = migrations.get(format as usize..) else {
            return Err(Code::UnknownFormat
                .refuse(format!("{shown} is from a newer onrecord"))
                .hint("Upgrade onrecord."));
        };
        for migration in due {
            let migration = if is_postgres { schema::for_postgres(migration) } else { (*migration).into() };
            for statement in migration.split(';') {
                self.run(statement.trim(), Vec::new());
            }
        }
        self.run(&format!("UPDATE {table} SET format = ?1"), vec![(migrations.len() as u64).cell()]);
        self.commit()
    }

    fn checked<T>(&self, effect: Effect<T>) -> Result<T> {
        effect.map_err(|fault| match fault.kind {
            FaultKind::Busy => Code::Unavailable
                .refuse(format!("the store {} stayed locked", location::shown(self.location)))
                .hint("Try again."),
            _ => fault.doing(format_args!("use the store {}", location::shown(self.location))),
        })
    }

    /// Queues a write. It runs with the next read, or with the commit.
    pub fn run(&self, sql: &str, parameters: Vec<Cell>) {
        self.pending.borrow_mut().push(Query { sql: sql.into(), parameters });
    }

    pub fn rows(&self, sql: &str, parameters: Vec<Cell>) -> Result<Vec<Row>> {
        self.run(sql, parameters);
        Ok(self.checked(self.world.execute(&self.pending.take()))?.pop().into_iter().flatten().map(Row).collect())
    }

    pub fn row(&self, sql: &str, parameters: Vec<Cell>) -> Result<Option<Row>> {
        Ok(self.rows(sql, parameters)?.into_iter().next())
    }

    pub fn texts(&self, sql: &str, parameters: Vec<Cell>) -> Result<Vec<String>> {
        Ok(self.rows(sql, parameters)?.iter().filter_map(|row| row.optional(0)).collect())
    }

    pub fn count(&self, sql: &str, parameters: Vec<Cell>) -> Result<u64> {
        Ok(self.row(sql, parameters)?.map_or(0, |row| row.number(0)))
    }

    /// Queues an `INSERT` of many rows, each of which starts with the `shared` values.
    pub fn insert_all<const N: usize>(
        &self,
        insert: &str,
        shared: &[Cell],
        rows: impl Iterator<Item = [Cell; N]>,
        ending: &str,
    ) {
        let mut rows = rows.peekable();
        let mut statement = (0, String::new());
        while rows.peek().is_some() {
            let parameters =
                Vec::from_iter(shared.iter().cloned().chain(rows.by_ref().take(ROWS_IN_A_STATEMENT).flatten()));
            if statement.0 != parameters.len() {
                let row = |first| {
                    Vec::from_iter((0..shared.len()).chain(first..first + N).map(|place| format!("?{}", place + 1)))
                        .join(", ")
                };
                let values = Vec::from_iter((shared.len()..parameters.len()).step_by(N).map(row)).join("), (");
                statement = (parameters.len(), format!("{insert} VALUES ({values}) {ending}"));
            }
            self.run(&statement.1, parameters);
        }
    }

    /// It fails if what it has read was shared with other writers, and was then lost.
    pub fn roll_back(mut self) -> Result<()> {
        self.is_open = false;
        self.checked(self.world.end(false))
    }

    pub fn commit(mut self) -> Result<()> {
        if !self.pending.borrow().is_empty() {
            self.checked(self.world.execute(&self.pending.take()))?;
        }
        self.checked(self.world.end(true))?;
        self.is_open = false;
        Ok(())
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        // The host rolls it back at the end of the call if this fails.
        if self.is_open {
            let _ = self.world.end(false);
        }
    }
}
