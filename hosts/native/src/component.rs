//! Loads the embedded component, serves its imports from a world, and calls its exports.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, OnceLock};

use onrecord_core::world::{Command, NewFile, Query, Statement, TreeEntry, World, WriteMode};
use onrecord_core::{Code, Refusal};
use wasmtime::Store;
use wasmtime::component::{ComponentType, Instance, InstancePre, Linker, Lower};

pub const ENGINE: &str = "WebAssembly component";

type Host = Rc<dyn World>;

fn interface(name: &str) -> String {
    format!("onrecord:core/{name}@0.1.0")
}

thread_local! {
    /// The worlds of this thread's calls, the innermost last, since a hook may make a call itself.
    static SERVING: RefCell<Vec<Host>> = const { RefCell::new(Vec::new()) };
}

/// Has a world serve this thread's imports until it is dropped. A store holds none, so that it can outlast its call.
struct Serving;

impl Serving {
    fn begin(host: Host) -> Self {
        SERVING.with_borrow_mut(|hosts| hosts.push(host));
        Self
    }

    fn world() -> wasmtime::Result<Host> {
        SERVING.with_borrow(|hosts| hosts.last().cloned()).ok_or_else(|| wasmtime::format_err!("no call is under way"))
    }
}

impl Drop for Serving {
    fn drop(&mut self) {
        drop(SERVING.with_borrow_mut(Vec::pop));
    }
}

struct Loaded {
    linked: &'static InstancePre<()>,
    store: Store<()>,
    instance: Instance,
}

/// These use one instance again, which keeps long histories so that each message need not read its own anew.
const JUDGING: [&str; 2] = ["guard.submit", "guard.watch"];
static JUDGE: Mutex<Option<Loaded>> = Mutex::new(None);

/// Any other call gets a fresh instance, so that none can see or spoil another's memory.
pub fn call(host: Host, operation: &str, request: &str) -> Result<String, Refusal> {
    let _serving = Serving::begin(host);
    let judge = || JUDGE.try_lock().ok().filter(|_| JUDGING.contains(&operation));
    let kept = judge().and_then(|mut judge| judge.take());
    let mut loaded = kept.map_or_else(instantiate, Ok)?;
    let answer = call_export(&mut loaded, operation, request)?;
    if let Some(mut judge) = judge() {
        *judge = Some(loaded);
    }
    answer
}

/// The outer error leaves the instance unfit for use.
fn call_export(loaded: &mut Loaded, operation: &str, request: &str) -> Result<Result<String, Refusal>, Refusal> {
    let Loaded { linked, store, instance } = loaded;
    let export = operation.split_once('.').and_then(|(area, function)| {
        let area = linked.component().get_export_index(None, interface(area))?;
        linked.component().get_export_index(Some(&area), function)
    });
    let export =
        export.ok_or_else(|| Code::BadRequest.refuse(format!("there is no operation called {operation:?}")))?;
    // The core bounds what it reads; `show` on 500 large turns passes wasmtime's default.
    store.set_hostcall_fuel(usize::MAX);
    let function = instance.get_typed_func::<(&str,), (Result<String, Refusal>,)>(&mut *store, export);
    let called = function.and_then(|function| function.call(store, (request,)));
    Ok(called.map_err(|trap| crate::bug(trap.root_cause()))?.0)
}

/// A pool makes instances faster, but costs time and address space to set up, and has few places.
/// So only a process that makes many calls has one, and a call that finds it full does without.
fn instantiate() -> Result<Loaded, Refusal> {
    type Linked = OnceLock<wasmtime::Result<InstancePre<()>>>;
    static PLAIN: Linked = OnceLock::new();
    static POOLED: Linked = OnceLock::new();
    static CALLS: AtomicU64 = AtomicU64::new(0);

    let attempt = |linked: &'static Linked, pooled| {
        let linked = linked.get_or_init(|| load(pooled)).as_ref().map_err(|error| format!("{error:#}"))?;
        let mut store = Store::new(linked.engine(), ());
        let instance = linked.instantiate(&mut store).map_err(|error| format!("{error:#}"))?;
        Ok::<_, String>(Loaded { linked, store, instance })
    };
    let is_busy = CALLS.fetch_add(1, Ordering::Relaxed) >= 100;
    let pooled = is_busy.then(|| attempt(&POOLED, true).ok()).flatten();
    pooled
        .map_or_else(|| attempt(&PLAIN, false), Ok)
        .map_err(|error| Code::Internal.refuse(format!("cannot load the component: {error}")))
}

fn load(pooled: bool) -> wasmtime::Result<InstancePre<()>> {
    let component = crate::precompiled::load(pooled)?;
    let mut linker = Linker::new(component.engine());
    link_effects(&mut linker)?;
    link_wasi(&mut linker)?;
    linker.instantiate_pre(&component)
}

/// Serves each function of an interface from the host's method of the same name.
macro_rules! serve {
    ($linker:ident, $interface:literal: $($method:ident($($argument:ident: $type:ty = $passed:expr),*);)*) => {
        let mut instance = $linker.instance(&interface($interface))?;
        $(instance.func_wrap(&stringify!($method).replace('_', "-"), |_, ($($argument,)*): ($($type,)*)| {
            Ok((Serving::world()?.$method($($passed),*),))
        })?;)*
    };
}

fn link_effects(linker: &mut Linker<()>) -> wasmtime::Result<()> {
    serve! { linker, "env":
        describe();
        variables();
    }
    serve! { linker, "process":
        start(command: Command = &command);
        send(handle: u32 = handle, bytes: Vec<u8> = &bytes, close: bool = close);
        wait(handles: Vec<u32> = &handles, milliseconds: u64 = milliseconds);
        stop(handle: u32 = handle);
    }
    serve! { linker, "git":
        open(path: String = &path);
        create(path: String = &path, options: Vec<(String, String)> = &options);
        references(at: String = &at, patterns: Vec<String> = &patterns);
        objects(at: String = &at, names: Vec<String> = &names, limit: u64 = limit);
        tree(at: String = &at, commit: String = &commit);
        history(at: String = &at, tip: String = &tip, paths: Vec<String> = &paths);
        signatures(at: String = &at, commits: Vec<String> = &commits);
        dirty(at: String = &at, paths: Vec<String> = &paths);
        config(at: String = &at, keys: Vec<String> = &keys);
        author(at: String = &at, is_users: bool = is_users);
        commit(at: String = &at, parent: Option<String> = parent.as_deref(), files: Vec<NewFile> = &files, message: String = &message, is_users: bool = is_users);
        advance(at: String = &at, name: String = &name, expected: Option<String> = expected.as_deref(), commit: String = &commit);
        stage(at: String = &at, entries: Vec<TreeEntry> = &entries);
        intend(at: String = &at, paths: Vec<String> = &paths);
        forward(at: String = &at, commit: String = &commit);
    }
    serve! { linker, "changes":
        between(at: String = &at, base: Option<String> = base.as_deref(), head: String = &head);
        mentioning(at: String = &at, tips: Vec<String> = &tips, words: String = &words);
        log(at: String = &at, tip: String = &tip, most: u32 = most);
        fetch(at: String = &at, commits: Vec<String> = &commits);
        capture(at: String = &at, also: Vec<String> = &also);
        staged(at: String = &at);
        compare(at: String = &at, before: Option<String> = before.as_deref(), after: String = &after);
        attributes(at: String = &at, commit: Option<String> = commit.as_deref(), paths: Vec<String> = &paths, names: Vec<String> = &names);
    }
    serve! { linker, "remotes":
        download(at: String = &at, remote: String = &remote, source: String = &source, target: String = &target);
        upload(at: String = &at, remote: String = &remote, updates: Vec<(String, String)> = &updates);
        has_fetched(at: String = &at, remote: String = &remote, commit: String = &commit);
        discard(at: String = &at, references: Vec<(String, String)> = &references);
    }
    serve! { linker, "sqlite":
        query(path: String = &path, statements: Vec<Statement> = &statements);
    }
    serve! { linker, "store":
        begin(location: String = &location, write: bool = write);
        execute(queries: Vec<Query> = &queries);
        end(commit: bool = commit);
    }
    serve! { linker, "hooks": offered(); invoke(call: String = &call); }
    serve! { linker, "files":
        read(path: String = &path, limit: u64 = limit, follow: bool = follow);
        write(path: String = &path, bytes: Vec<u8> = &bytes, mode: WriteMode = mode);
        inspect(path: String = &path);
        entries(path: String = &path);
        resolve(path: String = &path);
        make_directory(path: String = &path, private: bool = private);
        link(path: String = &path, target: String = &target);
        move_all(moves: Vec<(String, String)> = &moves);
        remove(path: String = &path);
        lock(path: String = &path, lasting: bool = lasting);
    }
    linker.instance(&interface("files"))?.func_wrap("unlock", |_, (handle,): (u32,)| {
        Serving::world()?.unlock(handle);
        Ok(())
    })?;
    linker.instance(&interface("events"))?.func_wrap("emit", |_, (event,): (String,)| {
        Serving::world()?.emit(&event);
        Ok(())
    })
}

#[derive(ComponentType, Lower)]
#[component(record)]
struct Datetime {
    seconds: u64,
    nanoseconds: u32,
}

fn link_wasi(linker: &mut Linker<()>) -> wasmtime::Result<()> {
    linker.instance("wasi:clocks/wall-clock@0.2.6")?.func_wrap("now", |_, (): ()| {
        let now = std::time::Duration::from_millis(Serving::world()?.wall_ms());
        Ok((Datetime { seconds: now.as_secs(), nanoseconds: now.subsec_nanos() },))
    })?;
    linker
        .instance("wasi:clocks/monotonic-clock@0.2.6")?
        .func_wrap("now", |_, (): ()| Ok((Serving::world()?.monotonic_ms() * 1_000_000,)))?;
    linker.instance("wasi:random/random@0.2.6")?.func_wrap("get-random-bytes", |_, (length,): (u64,)| {
        let bytes = Serving::world()?.random(length);
        wasmtime::ensure!(bytes.len() as u64 == length, "the system gave no random bytes");
        Ok((bytes,))
    })
}
