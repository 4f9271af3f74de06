//! The core as a WebAssembly component: each import serves the core's `World`, and each export calls it.

#![cfg(target_arch = "wasm32")]
#![allow(unsafe_code, missing_docs, reason = "wit-bindgen writes the canonical ABI")]

use onrecord::core::{changes, env, events, files, git, hooks, process, remotes, sqlite, store};
use onrecord_core::Refusal;
use onrecord_core::world::*;
use wasi::clocks::{monotonic_clock, wall_clock};

wit_bindgen::generate!({
    path: "../../wit",
    world: "onrecord",
    with: {
        "wasi:clocks/monotonic-clock@0.2.6": generate,
        "wasi:clocks/wall-clock@0.2.6": generate,
        "wasi:random/random@0.2.6": generate,
        "onrecord:core/types@0.1.0/refusal": onrecord_core::Refusal,
        "onrecord:core/types@0.1.0/refusal-kind": onrecord_core::RefusalKind,
        "onrecord:core/types@0.1.0/fault": onrecord_core::world::Fault,
        "onrecord:core/types@0.1.0/fault-kind": onrecord_core::world::FaultKind,
        "onrecord:core/env@0.1.0/context": onrecord_core::world::Context,
        "onrecord:core/files@0.1.0/file-kind": onrecord_core::world::FileKind,
        "onrecord:core/files@0.1.0/file-info": onrecord_core::world::FileInfo,
        "onrecord:core/files@0.1.0/write-mode": onrecord_core::world::WriteMode,
        "onrecord:core/process@0.1.0/command": onrecord_core::world::Command,
        "onrecord:core/process@0.1.0/reach": onrecord_core::world::Reach,
        "onrecord:core/process@0.1.0/output": onrecord_core::world::Output,
        "onrecord:core/process@0.1.0/exit": onrecord_core::world::Exit,
        "onrecord:core/process@0.1.0/process-event": onrecord_core::world::ProcessEvent,
        "onrecord:core/git@0.1.0/repository": onrecord_core::world::Repository,
        "onrecord:core/git@0.1.0/reference": onrecord_core::world::Reference,
        "onrecord:core/git@0.1.0/object": onrecord_core::world::Object,
        "onrecord:core/git@0.1.0/tree-entry": onrecord_core::world::TreeEntry,
        "onrecord:core/git@0.1.0/change": onrecord_core::world::Change,
        "onrecord:core/git@0.1.0/revision": onrecord_core::world::Revision,
        "onrecord:core/git@0.1.0/signature-state": onrecord_core::world::SignatureState,
        "onrecord:core/git@0.1.0/signature": onrecord_core::world::Signature,
        "onrecord:core/git@0.1.0/dirty-path": onrecord_core::world::DirtyPath,
        "onrecord:core/git@0.1.0/new-file": onrecord_core::world::NewFile,
        "onrecord:core/changes@0.1.0/span": onrecord_core::world::Span,
        "onrecord:core/changes@0.1.0/snapshot": onrecord_core::world::Snapshot,
        "onrecord:core/changes@0.1.0/version": onrecord_core::world::Version,
        "onrecord:core/changes@0.1.0/difference": onrecord_core::world::Difference,
        "onrecord:core/sqlite@0.1.0/cell": onrecord_core::world::Cell,
        "onrecord:core/sqlite@0.1.0/statement": onrecord_core::world::Statement,
        "onrecord:core/store@0.1.0/query": onrecord_core::world::Query,
    },
});

struct Component;

/// Implements methods by passing their arguments to the import of the same name.
macro_rules! imports {
    ($interface:ident: $(fn $name:ident($($argument:ident: $type:ty),*) $(-> $answer:ty)?;)*) => {
        $(fn $name(&self, $($argument: $type),*) $(-> $answer)? {
            $interface::$name($($argument),*)
        })*
    };
}

impl Env for Component {
    imports! { env:
        fn describe() -> Context;
        fn variables() -> Vec<(String, String)>;
    }
    imports! { events: fn emit(event: &str); }

    fn wall_ms(&self) -> u64 {
        let now = wall_clock::now();
        now.seconds.saturating_mul(1000).saturating_add(u64::from(now.nanoseconds / 1_000_000))
    }

    fn monotonic_ms(&self) -> u64 {
        monotonic_clock::now() / 1_000_000
    }

    fn random(&self, length: u64) -> Vec<u8> {
        wasi::random::random::get_random_bytes(length)
    }
}

impl Files for Component {
    imports! { files:
        fn read(path: &str, limit: u64, follow: bool) -> Effect<Vec<u8>>;
        fn write(path: &str, bytes: &[u8], mode: WriteMode) -> Effect<()>;
        fn inspect(path: &str) -> Effect<Option<FileInfo>>;
        fn entries(path: &str) -> Effect<Vec<String>>;
        fn resolve(path: &str) -> Effect<String>;
        fn make_directory(path: &str, private: bool) -> Effect<()>;
        fn link(path: &str, target: &str) -> Effect<()>;
        fn move_all(moves: &[(String, String)]) -> Effect<()>;
        fn remove(path: &str) -> Effect<()>;
        fn lock(path: &str, lasting: bool) -> Effect<u32>;
        fn unlock(handle: u32);
    }
}

impl Process for Component {
    imports! { process:
        fn start(command: &Command) -> Effect<u32>;
        fn send(handle: u32, bytes: &[u8], close: bool) -> Effect<()>;
        fn wait(handles: &[u32], milliseconds: u64) -> Effect<ProcessEvent>;
        fn stop(handle: u32) -> Effect<()>;
    }
}

impl Git for Component {
    imports! { git:
        fn open(path: &str) -> Effect<Repository>;
        fn create(path: &str, options: &[(String, String)]) -> Effect<()>;
        fn references(repository: &str, patterns: &[String]) -> Effect<Vec<Reference>>;
        fn objects(repository: &str, names: &[String], limit: u64) -> Effect<Vec<Option<Object>>>;
        fn tree(repository: &str, commit: &str) -> Effect<Vec<TreeEntry>>;
        fn history(repository: &str, tip: &str, paths: &[String]) -> Effect<Vec<Revision>>;
        fn signatures(repository: &str, commits: &[String]) -> Effect<Vec<Signature>>;
        fn dirty(repository: &str, paths: &[String]) -> Effect<Vec<DirtyPath>>;
        fn config(repository: &str, keys: &[String]) -> Effect<Vec<Option<String>>>;
        fn author(repository: &str, is_users: bool) -> Effect<String>;
        fn commit(repository: &str, parent: Option<&str>, files: &[NewFile], message: &str, is_users: bool) -> Effect<String>;
        fn advance(repository: &str, reference: &str, expected: Option<&str>, commit: &str) -> Effect<()>;
        fn stage(repository: &str, entries: &[TreeEntry]) -> Effect<()>;
        fn intend(repository: &str, paths: &[String]) -> Effect<()>;
        fn forward(repository: &str, commit: &str) -> Effect<()>;
    }

    imports! { changes:
        fn between(repository: &str, base: Option<&str>, head: &str) -> Effect<Span>;
        fn mentioning(repository: &str, tips: &[String], words: &str) -> Effect<Vec<String>>;
        fn log(repository: &str, tip: &str, most: u32) -> Effect<Vec<Revision>>;
        fn fetch(repository: &str, commits: &[String]) -> Effect<()>;
        fn capture(repository: &str, also: &[String]) -> Effect<Snapshot>;
        fn staged(repository: &str) -> Effect<String>;
        fn compare(repository: &str, before: Option<&str>, after: &str) -> Effect<Vec<Difference>>;
        fn attributes(repository: &str, commit: Option<&str>, paths: &[String], names: &[String]) -> Effect<Vec<Vec<String>>>;
    }
    imports! { remotes:
        fn download(repository: &str, remote: &str, source: &str, target: &str) -> Effect<Vec<String>>;
        fn upload(repository: &str, remote: &str, updates: &[(String, String)]) -> Effect<Vec<(String, String)>>;
        fn has_fetched(repository: &str, remote: &str, commit: &str) -> Effect<bool>;
        fn discard(repository: &str, references: &[(String, String)]) -> Effect<()>;
    }
}

impl Sqlite for Component {
    imports! { sqlite: fn query(path: &str, statements: &[Statement]) -> Effect<Vec<Rows>>; }
}

impl Store for Component {
    imports! { store:
        fn begin(location: &str, write: bool) -> Effect<()>;
        fn execute(queries: &[Query]) -> Effect<Vec<Rows>>;
        fn end(commit: bool) -> Effect<()>;
    }
}

impl Hooks for Component {
    imports! { hooks:
        fn offered() -> Effect<Vec<String>>;
        fn invoke(call: &str) -> Effect<String>;
    }
}

macro_rules! exports {
    ($($interface:ident: $($function:ident),*;)*) => {
        $(impl exports::onrecord::core::$interface::Guest for Component {
            $(fn $function(request: String) -> Result<String, Refusal> {
                let operation = concat!(stringify!($interface), ".", stringify!($function)).replace('_', "-");
                onrecord_core::call(&Component, &operation, &request)
            })*
        })*
    };
}

exports! {
    app: new, run, review, findings, dismiss, reopen, stats, verify, find, sync, demo, export, doctor, setup, inbox,
        answer, install, recheck, apply, fix, approve, audit, post, trial;
    conformance: run, adapt;
    guard: check, submit, watch, status, log, bind, enact, notify;
    mail: send, reply, close, wait, inbox, thread, read, gates, join, leave, channels, agents, register, set_agent,
        items, set_item, wake, start_session, end_session, recover, prune, configure, check, copy, create_token,
        tokens, revoke_token, add_peer, peers, remove_peer;
    server: handle, tend;
    mesh: relay, sync, review_this_plan, review_this_work, execute_this_plan, execute_this_plan_part, invoke,
        configure, dangerous_new_session, interrupt, status, log, grant, answer, install_skill;
    dialogue: init, status, list, show, absent, decide, validate;
    madp: init, status, next, run, validate, owner_decide, report, canary, claim, prepare, complete, release;
}

export!(Component);
