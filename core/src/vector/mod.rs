//! Vectors: one call with every effect that it asks for and the replies, so that any host can be held to it.

use std::cell::{Cell, RefCell};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::base::json::Lookup;
use crate::world::wire::{Decode, Encode};
use crate::world::*;
use crate::{Code, Refusal};

const FORMAT: u32 = 1;

/// One file of `vectors/`.
#[derive(Serialize, Deserialize)]
#[allow(missing_docs, reason = "vectors/README.md describes the fields")]
pub struct Vector {
    pub format: u32,
    pub operation: String,
    pub request: String,
    pub effects: Vec<Exchange>,
    pub answer: Option<String>,
    pub refusal: Option<Refusal>,
}

/// One call of an import.
#[derive(Clone, Serialize, Deserialize)]
pub struct Exchange {
    import: String,
    arguments: Value,
    reply: Value,
}

impl Vector {
    /// Makes a call, and notes all that passes between the core and the world.
    pub fn record(world: &dyn World, operation: &str, request: &str) -> Self {
        let tape = Tape { live: Some(world), ..Tape::default() };
        let outcome = crate::call(&tape, operation, request);
        let answer = outcome.clone().ok();
        let refusal = outcome.err();
        Self {
            format: FORMAT,
            operation: operation.into(),
            request: request.into(),
            effects: tape.effects.take(),
            answer,
            refusal,
        }
    }

    /// Reads a vector's file.
    ///
    /// # Errors
    /// If it is not a vector of this format.
    pub fn parse(text: &str) -> Result<Self, Refusal> {
        let vector: Self = serde_json::from_str(text)
            .map_err(|error| Code::BadRequest.refuse(format!("the vector is malformed: {error}")))?;
        Code::UnknownFormat.require("the vector's format", &FORMAT, &vector.format).map(|()| vector)
    }

    /// A world that expects these effects in this order, and gives their replies.
    pub fn tape(&self) -> Tape<'static> {
        Tape { effects: self.effects.clone().into(), ..Tape::default() }
    }
}

/// A world that records another, or plays a recording back.
#[derive(Default)]
pub struct Tape<'w> {
    live: Option<&'w dyn World>,
    effects: RefCell<Vec<Exchange>>,
    played: Cell<usize>,
    departure: RefCell<Option<String>>,
}

impl Tape<'_> {
    /// Requires that the call asked for exactly the recorded effects.
    ///
    /// # Errors
    /// Names the first that differs.
    pub fn finish(&self) -> Result<(), Refusal> {
        let unplayed =
            self.effects.borrow().get(self.played.get()).map(|left| format!("it ended before {}", left.import));
        self.departure.take().or(unplayed).map_or(Ok(()), |departure| {
            Err(Code::Internal
                .refuse(format!("the call departs from the vector at effect {}: {departure}", self.played.get())))
        })
    }

    /// `None` once the call has departed from the recording.
    fn exchange<T: Encode + Decode>(
        &self,
        import: &str,
        arguments: Value,
        act: impl FnOnce(&dyn World) -> T,
    ) -> Option<T> {
        if let Some(world) = self.live {
            let reply = act(world);
            self.effects.borrow_mut().push(Exchange { import: import.into(), arguments, reply: reply.encode() });
            return Some(reply);
        }
        let effects = self.effects.borrow();
        let mut departure = self.departure.borrow_mut();
        let due = effects
            .get(self.played.get())
            .filter(|due| departure.is_none() && due.import == import && due.arguments == arguments);
        let reply = due.and_then(|due| T::decode(&due.reply));
        match reply {
            Some(_) => self.played.set(self.played.get() + 1),
            None => drop(departure.get_or_insert_with(|| format!("it asked for {import} with {arguments}"))),
        }
        reply
    }
}

macro_rules! taped {
    ($($effects:ident { $($interface:literal { $(fn $name:ident($($argument:ident: $type:ty),*) -> $answer:ty;)* })* $(@ $rest:item)* })*) => {$(
        impl $effects for Tape<'_> {
            $($(fn $name(&self, $($argument: $type),*) -> Effect<$answer> {
                let import = concat!($interface, ".", stringify!($name)).replace('_', "-");
                self.exchange(&import, json!([$($argument.encode()),*]), |world| world.$name($($argument),*))
                    .unwrap_or_else(|| Err(Fault::new(FaultKind::Other, "it is not in the vector")))
            })*)*
            $($rest)*
        }
    )*};
}

taped! {
    Files {
        "files" {
            fn read(path: &str, limit: u64, follow: bool) -> Vec<u8>;
            fn write(path: &str, bytes: &[u8], mode: WriteMode) -> ();
            fn inspect(path: &str) -> Option<FileInfo>;
            fn entries(path: &str) -> Vec<String>;
            fn resolve(path: &str) -> String;
            fn make_directory(path: &str, private: bool) -> ();
            fn link(path: &str, target: &str) -> ();
            fn move_all(moves: &[(String, String)]) -> ();
            fn remove(path: &str) -> ();
            fn lock(path: &str, lasting: bool) -> u32;
        }
        @ fn unlock(&self, handle: u32) {
            self.exchange("files.unlock", json!([handle]), |world| world.unlock(handle));
        }
    }
    Process {
        "process" {
            fn start(command: &Command) -> u32;
            fn send(handle: u32, bytes: &[u8], close: bool) -> ();
            fn wait(handles: &[u32], milliseconds: u64) -> ProcessEvent;
            fn stop(handle: u32) -> ();
        }
    }
    Git {
        "git" {
            fn open(path: &str) -> Repository;
            fn create(path: &str, options: &[(String, String)]) -> ();
            fn references(repository: &str, patterns: &[String]) -> Vec<Reference>;
            fn objects(repository: &str, names: &[String], limit: u64) -> Vec<Option<Object>>;
            fn tree(repository: &str, commit: &str) -> Vec<TreeEntry>;
            fn history(repository: &str, tip: &str, paths: &[String]) -> Vec<Revision>;
            fn signatures(repository: &str, commits: &[String]) -> Vec<Signature>;
            fn dirty(repository: &str, paths: &[String]) -> Vec<DirtyPath>;
            fn config(repository: &str, keys: &[String]) -> Vec<Option<String>>;
            fn author(repository: &str, is_users: bool) -> String;
            fn commit(repository: &str, parent: Option<&str>, files: &[NewFile], message: &str, is_users: bool) -> String;
            fn advance(repository: &str, reference: &str, expected: Option<&str>, commit: &str) -> ();
            fn stage(repository: &str, entries: &[TreeEntry]) -> ();
            fn intend(repository: &str, paths: &[String]) -> ();
            fn forward(repository: &str, commit: &str) -> ();
        }
        "changes" {
            fn between(repository: &str, base: Option<&str>, head: &str) -> Span;
            fn mentioning(repository: &str, tips: &[String], words: &str) -> Vec<String>;
            fn log(repository: &str, tip: &str, most: u32) -> Vec<Revision>;
            fn fetch(repository: &str, commits: &[String]) -> ();
            fn capture(repository: &str, also: &[String]) -> Snapshot;
            fn staged(repository: &str) -> String;
            fn compare(repository: &str, before: Option<&str>, after: &str) -> Vec<Difference>;
            fn attributes(repository: &str, commit: Option<&str>, paths: &[String], names: &[String]) -> Vec<Vec<String>>;
        }
        "remotes" {
            fn download(repository: &str, remote: &str, source: &str, target: &str) -> Vec<String>;
            fn upload(repository: &str, remote: &str, updates: &[(String, String)]) -> Vec<(String, String)>;
            fn has_fetched(repository: &str, remote: &str, commit: &str) -> bool;
            fn discard(repository: &str, references: &[(String, String)]) -> ();
        }
    }
    Store {
        "store" {
            fn begin(location: &str, write: bool) -> ();
            fn execute(queries: &[Query]) -> Vec<Rows>;
            fn end(commit: bool) -> ();
        }
    }
    Hooks {
        "hooks" {
            fn offered() -> Vec<String>;
            fn invoke(call: &str) -> String;
        }
    }
    Sqlite {
        "sqlite" {
            fn query(path: &str, statements: &[Statement]) -> Vec<Rows>;
        }
    }
}

/// The wall clock's reply, as WASI has it.
struct Datetime(u64);

impl Encode for Datetime {
    fn encode(&self) -> Value {
        json!({ "seconds": self.0 / 1000, "nanoseconds": self.0 % 1000 * 1_000_000 })
    }
}

impl Decode for Datetime {
    fn decode(value: &Value) -> Option<Self> {
        value
            .count_at("/seconds")?
            .checked_mul(1000)?
            .checked_add(value.count_at("/nanoseconds")? / 1_000_000)
            .map(Self)
    }
}

impl Env for Tape<'_> {
    fn describe(&self) -> Context {
        self.exchange("env.describe", json!([]), |world| world.describe()).unwrap_or_default()
    }

    fn variables(&self) -> Vec<(String, String)> {
        self.exchange("env.variables", json!([]), |world| world.variables()).unwrap_or_default()
    }

    fn emit(&self, event: &str) {
        self.exchange("events.emit", json!([event]), |world| world.emit(event));
    }

    fn wall_ms(&self) -> u64 {
        self.exchange("wall-clock.now", json!([]), |world| Datetime(world.wall_ms())).map_or(0, |now| now.0)
    }

    fn monotonic_ms(&self) -> u64 {
        self.exchange("monotonic-clock.now", json!([]), |world| world.monotonic_ms() * 1_000_000).unwrap_or(0)
            / 1_000_000
    }

    fn random(&self, length: u64) -> Vec<u8> {
        let bytes = self.exchange("random.get-random-bytes", json!([length]), |world| world.random(length));
        bytes.unwrap_or_else(|| vec![0; length as usize])
    }
}
