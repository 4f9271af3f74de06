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
CREATE TABLE guard_runs (name TEXT PRIMARY KEY, plan TEXT NOT NULL)
"];
