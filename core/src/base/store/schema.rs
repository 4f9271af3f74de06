//! The store's tables. A released migration never changes: add one.

/// A kind of store.
pub struct Schema {
    /// The table whose one row has the `format`: the number of migrations that the store has had.
    pub table: &'static str,
    /// That row's other columns, which every transaction reads.
    pub header: &'static str,
    pub migrations: &'static [&'static str],
}

/// The store that mail and the guard share.
pub const SHARED: Schema = Schema { table: "mail_store", header: "settings, last_id", migrations: MIGRATIONS };

const MIGRATIONS: &[&str] = &["
CREATE TABLE mail_store (format INTEGER NOT NULL, settings TEXT NOT NULL, last_id TEXT NOT NULL);
INSERT INTO mail_store VALUES (0, '{}', '');

CREATE TABLE mail_messages (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, thread TEXT NOT NULL, sender TEXT NOT NULL,
    created_at TEXT NOT NULL, urgent INTEGER NOT NULL, marker TEXT, idempotency_key TEXT, envelope TEXT NOT NULL
);
CREATE INDEX mail_threads ON mail_messages (thread, created_at);
CREATE INDEX mail_urgent ON mail_messages (sender, created_at) WHERE urgent = 1;
CREATE UNIQUE INDEX mail_keys ON mail_messages (sender, idempotency_key) WHERE idempotency_key IS NOT NULL;

CREATE TABLE mail_deliveries (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL, message TEXT NOT NULL, recipient TEXT NOT NULL, session TEXT,
    via TEXT NOT NULL, state TEXT NOT NULL, updated_at TEXT NOT NULL, UNIQUE (message, recipient)
);
CREATE INDEX mail_mailboxes ON mail_deliveries (recipient, state, number);
CREATE INDEX mail_sending ON mail_deliveries (number) WHERE state = 'sending';

CREATE TABLE mail_questions (
    id TEXT PRIMARY KEY, blocking INTEGER NOT NULL, gate TEXT, answer TEXT, effect TEXT
);
CREATE INDEX mail_open ON mail_questions (id) WHERE answer IS NULL;
CREATE INDEX mail_due ON mail_questions (id) WHERE effect = 'due';

CREATE TABLE mail_claims (
    work TEXT NOT NULL, id TEXT NOT NULL, owner TEXT NOT NULL, expires_ms INTEGER NOT NULL, PRIMARY KEY (work, id)
);

CREATE TABLE mail_channels (name TEXT PRIMARY KEY);
CREATE TABLE mail_members (
    number INTEGER PRIMARY KEY, channel TEXT NOT NULL, member TEXT NOT NULL, UNIQUE (channel, member)
);
CREATE TABLE mail_agents (address TEXT PRIMARY KEY, status TEXT NOT NULL, muted INTEGER NOT NULL, registration TEXT);
CREATE TABLE mail_items (id TEXT PRIMARY KEY, parent TEXT, settings TEXT NOT NULL);
CREATE TABLE mail_wakes (number INTEGER PRIMARY KEY, item TEXT NOT NULL, message TEXT);
CREATE TABLE mail_sessions (address TEXT PRIMARY KEY, item TEXT, live INTEGER NOT NULL, unsent TEXT);
CREATE INDEX mail_item_sessions ON mail_sessions (item, live);
CREATE INDEX mail_unsent ON mail_sessions (address) WHERE unsent IS NOT NULL
", "
CREATE TABLE guard_systems (name TEXT PRIMARY KEY, protocol TEXT NOT NULL, source TEXT NOT NULL, addresses TEXT NOT NULL);
CREATE TABLE guard_log (
    number INTEGER PRIMARY KEY,
    at TEXT NOT NULL,
    system TEXT NOT NULL,
    kind TEXT NOT NULL,
    enactment TEXT,
    entry TEXT NOT NULL
);
CREATE INDEX guard_histories ON guard_log (system, enactment, number) WHERE kind = 'accepted';
CREATE TABLE guard_enactments (
    system TEXT NOT NULL,
    id TEXT NOT NULL,
    last INTEGER NOT NULL,
    complete INTEGER NOT NULL,
    active INTEGER NOT NULL,
    PRIMARY KEY (system, id)
) WITHOUT ROWID;
CREATE INDEX guard_active ON guard_enactments (system, last, id) WHERE active = 1;
CREATE TABLE guard_runs (name TEXT PRIMARY KEY, plan TEXT NOT NULL);

ALTER TABLE mail_deliveries ADD COLUMN changed TEXT;
CREATE INDEX mail_changes ON mail_deliveries (changed) WHERE changed IS NOT NULL;
CREATE TABLE mail_tokens (hash TEXT PRIMARY KEY, id TEXT NOT NULL UNIQUE, address TEXT NOT NULL, token TEXT NOT NULL);

CREATE TABLE a2a_clients (address TEXT PRIMARY KEY, recipients TEXT NOT NULL);
CREATE TABLE a2a_tasks (
    id TEXT PRIMARY KEY, client TEXT NOT NULL, item TEXT, title TEXT, canceled_at TEXT, declined_at TEXT, touched_at TEXT
);
CREATE INDEX a2a_client_tasks ON a2a_tasks (client, id);
CREATE INDEX a2a_handoffs ON a2a_tasks (item) WHERE item IS NOT NULL;
CREATE TABLE a2a_peers (alias TEXT PRIMARY KEY, peer TEXT NOT NULL, refresh_ms INTEGER NOT NULL);
CREATE TABLE a2a_secrets (alias TEXT PRIMARY KEY, credential TEXT NOT NULL);
CREATE TABLE a2a_relays (
    message TEXT NOT NULL, peer TEXT NOT NULL, thread TEXT NOT NULL, queued_ms INTEGER NOT NULL, sent_ms INTEGER,
    due_ms INTEGER, question TEXT, progress TEXT NOT NULL, PRIMARY KEY (message, peer)
);
CREATE INDEX a2a_due ON a2a_relays (due_ms) WHERE due_ms IS NOT NULL;
CREATE INDEX a2a_threads ON a2a_relays (thread);
CREATE INDEX a2a_quota ON a2a_relays (peer, queued_ms)
", "
CREATE TABLE mail_passkeys (address TEXT NOT NULL, id TEXT NOT NULL, public_key TEXT NOT NULL, PRIMARY KEY (address, id));
CREATE INDEX mail_roots ON mail_messages (number) WHERE id = thread;
CREATE TABLE mail_heads (thread TEXT PRIMARY KEY, last INTEGER NOT NULL, messages INTEGER NOT NULL) WITHOUT ROWID;
CREATE INDEX mail_latest ON mail_heads (last);
INSERT INTO mail_heads SELECT thread, max(number), count(*) FROM mail_messages GROUP BY thread HAVING count(*) > 1;
CREATE TABLE mail_parties (thread TEXT NOT NULL, address TEXT NOT NULL, PRIMARY KEY (thread, address)) WITHOUT ROWID;
INSERT INTO mail_parties SELECT thread, sender FROM mail_messages WHERE id <> thread
  UNION SELECT m.thread, d.recipient FROM mail_messages m JOIN mail_deliveries d ON d.message = m.id WHERE m.id <> m.thread
"];

/// Every table of [`SHARED`] but its header: its name, its primary key, and its other columns.
pub const TABLES: &[[&str; 3]] = &[
    ["mail_messages", "number", "id, thread, sender, created_at, urgent, marker, idempotency_key, envelope"],
    ["mail_deliveries", "number", "id, message, recipient, session, via, state, updated_at, changed"],
    ["mail_questions", "id", "blocking, gate, answer, effect"],
    ["mail_claims", "work, id", "owner, expires_ms"],
    ["mail_channels", "name", ""],
    ["mail_members", "number", "channel, member"],
    ["mail_agents", "address", "status, muted, registration"],
    ["mail_items", "id", "parent, settings"],
    ["mail_wakes", "number", "item, message"],
    ["mail_sessions", "address", "item, live, unsent"],
    ["mail_tokens", "hash", "id, address, token"],
    ["mail_passkeys", "address, id", "public_key"],
    ["mail_heads", "thread", "last, messages"],
    ["mail_parties", "thread, address", ""],
    ["guard_systems", "name", "protocol, source, addresses"],
    ["guard_log", "number", "at, system, kind, enactment, entry"],
    ["guard_enactments", "system, id", "last, complete, active"],
    ["guard_runs", "name", "plan"],
    ["a2a_clients", "address", "recipients"],
    ["a2a_tasks", "id", "client, item, title, canceled_at, declined_at, touched_at"],
    ["a2a_peers", "alias", "peer, refresh_ms"],
    ["a2a_secrets", "alias", "credential"],
    ["a2a_relays", "message, peer", "thread, queued_ms, sent_ms, due_ms, question, progress"],
];

/// A migration in PostgreSQL's dialect. Text sorts by its bytes there too, since ids are compared.
pub fn for_postgres(migration: &str) -> String {
    migration
        .replace("INTEGER PRIMARY KEY", "INTEGER GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY")
        .replace("INTEGER", "BIGINT")
        .replace("TEXT", "TEXT COLLATE \"C\"")
        .replace(" WITHOUT ROWID", "")
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn the_list_of_tables_has_every_column() {
        let database = rusqlite::Connection::open_in_memory().unwrap();
        for migration in MIGRATIONS {
            database.execute_batch(migration).unwrap();
        }
        let sql = "SELECT t.name, c.name, c.pk > 0 FROM sqlite_schema t, pragma_table_info(t.name) c \
                   WHERE t.type = 'table' AND t.name != 'mail_store'";
        let mut statement = database.prepare(sql).unwrap();
        let made = statement.query_map([], |row| <(String, String, bool)>::try_from(row)).unwrap().map(Result::unwrap);
        let listed = TABLES.iter().flat_map(|[table, key, rest]| {
            let columns = key.split(", ").map(|name| (name, true)).chain(rest.split(", ").map(|name| (name, false)));
            columns.filter(|(name, _)| !name.is_empty()).map(|(name, is_key)| ((*table).into(), name.into(), is_key))
        });
        assert_eq!(BTreeSet::from_iter(made), BTreeSet::from_iter(listed));
    }
}
