//! The mail store, as real SQLite in memory, and scripted hooks.

use std::collections::BTreeMap;
use std::rc::Rc;

use onrecord_core::world::{Cell, Effect, FaultKind, Hooks, Query, Rows, Store};
use rusqlite::Connection;
use rusqlite::types::Value as Sql;
use serde_json::Value;

use super::{Simulation, fault};

type Network = dyn Fn(&Value) -> Option<Value>;

/// A clone of the machine shares its databases.
#[derive(Clone, Default)]
pub struct Databases {
    by_location: BTreeMap<String, Rc<Connection>>,
    open: Option<Rc<Connection>>,
    /// What each hook gives; `None` fails.
    pub hooks: BTreeMap<&'static str, Option<Value>>,
    pub hook_calls: Vec<Value>,
    /// What the built-in hooks `resolve` and `fetch` give; `None` fails.
    pub network: Option<Rc<Network>>,
}

impl Databases {
    pub fn is_open(&self) -> bool {
        self.open.is_some()
    }

    pub fn only(&self) -> Rc<Connection> {
        assert_eq!(self.by_location.len(), 1);
        self.by_location.values().next().unwrap().clone()
    }

    /// The names of the tables in which some cell holds this text.
    pub fn tables_with(&self, text: &str) -> Vec<String> {
        let mut found = Vec::new();
        for connection in self.by_location.values() {
            let rows = |sql: String| run(connection, &Query { sql, parameters: Vec::new() }).unwrap().concat();
            for table in rows("SELECT name FROM sqlite_schema WHERE type = 'table'".into()) {
                let Cell::Text(table) = table else { continue };
                if rows(format!("SELECT * FROM {table}"))
                    .iter()
                    .any(|cell| matches!(cell, Cell::Text(own) if own.contains(text)))
                {
                    found.push(table);
                }
            }
        }
        found
    }

    pub fn roll_back(&mut self) {
        self.open.take().inspect(|connection| connection.execute_batch("ROLLBACK").unwrap());
    }
}

fn run(connection: &Connection, Query { sql, parameters }: &Query) -> rusqlite::Result<Rows> {
    let parameters = parameters.iter().map(|cell| match cell {
        Cell::Integer(number) => Sql::Integer(*number),
        Cell::Text(text) => Sql::Text(text.clone()),
        _ => Sql::Null,
    });
    let cell = |value| match value {
        Sql::Integer(number) => Cell::Integer(number),
        Sql::Text(text) => Cell::Text(text),
        _ => Cell::Null,
    };
    let mut statement = connection.prepare_cached(sql)?;
    let columns = statement.column_count();
    statement
        .query_map(rusqlite::params_from_iter(parameters), |row| {
            (0..columns).map(|column| row.get(column).map(cell)).collect()
        })?
        .collect()
}

impl Store for Simulation {
    fn begin(&self, location: &str, _: bool) -> Effect<()> {
        self.effect("store.begin", |machine| {
            // After a rollback that failed, as the real host does.
            machine.databases.roll_back();
            machine.disk.put(location, "");
            let connection = machine
                .databases
                .by_location
                .entry(location.into())
                .or_insert_with(|| Connection::open_in_memory().unwrap().into());
            connection.execute_batch("BEGIN").unwrap();
            machine.databases.open = Some(connection.clone());
            Ok(())
        })
    }

    fn execute(&self, queries: &[Query]) -> Effect<Vec<Rows>> {
        self.effect("store.execute", |machine| {
            let rows = queries
                .iter()
                .map(|query| run(machine.databases.open.as_ref().unwrap(), query))
                .collect::<Result<_, _>>();
            rows.or_else(|error| fault(FaultKind::Other, &error.to_string()))
        })
    }

    fn end(&self, commit: bool) -> Effect<()> {
        self.effect("store.end", |machine| {
            machine
                .databases
                .open
                .take_if(|_| commit)
                .inspect(|connection| connection.execute_batch("COMMIT").unwrap());
            machine.databases.roll_back();
            Ok(())
        })
    }
}

impl Hooks for Simulation {
    fn offered(&self) -> Effect<Vec<String>> {
        Ok(self.machine().databases.hooks.keys().map(|name| (*name).into()).collect())
    }

    fn invoke(&self, call: &str) -> Effect<String> {
        self.effect("hooks.invoke", |machine| {
            assert!(machine.mishap.is_some() || !machine.databases.is_open(), "a hook ran inside a transaction");
            let call: Value = serde_json::from_str(call).unwrap();
            let reply = match call["hook"].as_str().unwrap() {
                "resolve" | "fetch" => machine.databases.network.as_ref().unwrap()(&call),
                name => machine.databases.hooks[name].clone(),
            };
            machine.databases.hook_calls.push(call);
            reply.map_or(fault(FaultKind::Other, "it threw"), |reply| Ok(reply.to_string()))
        })
    }
}
