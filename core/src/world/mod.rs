//! The effects that the core may ask of a host. `wit/effects.wit` states each one's contract.
#![allow(missing_docs, reason = "the WIT is the one place that documents these")]

/// Declares a type that crosses the component boundary as a WIT record.
macro_rules! record {
    ($(#[$meta:meta])* $name:ident { $($field:ident $(as $wit:literal)?: $type:ty),* $(,)? }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq)]
        #[cfg_attr(
            feature = "wasmtime",
            derive(wasmtime::component::ComponentType, wasmtime::component::Lift, wasmtime::component::Lower),
            component(record)
        )]
        pub struct $name { $($(#[cfg_attr(feature = "wasmtime", component(name = $wit))])? pub $field: $type),* }

        impl Encode for $name {
            fn encode(&self) -> Value {
                json!({ $(stringify!($field): self.$field.encode()),* })
            }
        }

        impl Decode for $name {
            fn decode(value: &Value) -> Option<Self> {
                Some(Self { $($field: Decode::decode(value.get(stringify!($field))?)?),* })
            }
        }
    };
}

/// Declares a type that crosses the component boundary as a WIT enum.
macro_rules! choice {
    ($(#[$meta:meta])* $name:ident { $($(#[$case_meta:meta])* $case:ident = $wit:literal),* $(,)? }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[cfg_attr(
            feature = "wasmtime",
            derive(wasmtime::component::ComponentType, wasmtime::component::Lift, wasmtime::component::Lower),
            component(enum)
        )]
        #[repr(u8)]
        pub enum $name {
            $($(#[$case_meta])* #[cfg_attr(feature = "wasmtime", component(name = $wit))] $case),*
        }

        impl crate::world::wire::Encode for $name {
            fn encode(&self) -> serde_json::Value {
                match self { $(Self::$case => $wit.into()),* }
            }
        }

        impl crate::world::wire::Decode for $name {
            fn decode(value: &serde_json::Value) -> Option<Self> {
                match value.as_str()? { $($wit => Some(Self::$case),)* _ => None }
            }
        }

        #[cfg(target_arch = "wasm32")]
        impl $name {
            /// What wit-bindgen calls on a type that stands in for one of its own.
            #[doc(hidden)]
            pub fn _lift(index: u8) -> Self {
                #[allow(clippy::indexing_slicing, reason = "the canonical ABI passes no other index")]
                [$(Self::$case),*][usize::from(index)]
            }
        }
    };
}

/// Declares a type that crosses the component boundary as a WIT variant.
macro_rules! variant {
    ($name:ident { $($case:ident $(($val:ident: $payload:ty))? = $wit:literal),* $(,)? }) => {
        #[derive(Clone, Debug, PartialEq)]
        #[cfg_attr(
            feature = "wasmtime",
            derive(wasmtime::component::ComponentType, wasmtime::component::Lift, wasmtime::component::Lower),
            component(variant)
        )]
        pub enum $name {
            $(#[cfg_attr(feature = "wasmtime", component(name = $wit))] $case $(($payload))?),*
        }

        impl Encode for $name {
            fn encode(&self) -> Value {
                match self { $(Self::$case $(($val))? => json!({ "tag": $wit $(, "val": $val.encode())? })),* }
            }
        }

        impl Decode for $name {
            fn decode(value: &Value) -> Option<Self> {
                match value.get("tag")?.as_str()? {
                    $($wit => Some(Self::$case $((<$payload>::decode(value.get("val")?)?))?),)*
                    _ => None,
                }
            }
        }
    };
}

/// Declares effects that answer `unsupported` unless a world implements them, so that a record file can be a world.
macro_rules! optional {
    ($(fn $name:ident(&self, $($argument:ident: $type:ty),* $(,)?) -> $answer:ty;)*) => {$(
        #[allow(unused_variables, reason = "the names are for those who implement it")]
        fn $name(&self, $($argument: $type),*) -> $answer {
            Err(Fault::new(FaultKind::Unsupported, "this host does not offer that"))
        }
    )*};
}

pub(crate) use choice;

pub(crate) mod wire;

use serde_json::{Value, json};

use self::wire::{Decode, Encode};

pub type Effect<T> = Result<T, Fault>;

choice!(FaultKind {
    NotFound = "not-found",
    Exists = "exists",
    Busy = "busy",
    Irregular = "irregular",
    TooLarge = "too-large",
    Unsupported = "unsupported",
    Other = "other",
});
record!(Fault { kind: FaultKind, message: String });

impl Fault {
    pub fn new(kind: FaultKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }
}

/// All the effects together.
pub trait World: Env + Files + Process + Git + Sqlite + Store + Hooks {}

impl<T: Env + Files + Process + Git + Sqlite + Store + Hooks> World for T {}

record!(#[derive(Default)] Context { directory: String, temporary: String, pid: u32, executable: Vec<String>, delegated: bool, landlock: u32 });

/// The `env` and `events` imports, with the WASI clocks and randomness.
/// The defaults are those of a world in which nothing is ever launched or written.
pub trait Env {
    fn describe(&self) -> Context {
        Context::default()
    }
    fn variables(&self) -> Vec<(String, String)> {
        Vec::new()
    }
    fn emit(&self, _event: &str) {}
    /// Milliseconds since the Unix epoch.
    fn wall_ms(&self) -> u64 {
        0
    }
    /// Milliseconds on a clock that never runs backwards.
    fn monotonic_ms(&self) -> u64 {
        0
    }
    fn random(&self, _length: u64) -> Vec<u8> {
        Vec::new()
    }
}

choice!(FileKind { File = "file", Directory = "directory", Link = "link", Other = "other" });
record!(FileInfo { kind: FileKind, size: u64, executable: bool, target: Option<String> });
choice!(WriteMode {
    Replace = "replace",
    Durable = "durable",
    Create = "create",
    Scratch = "scratch",
    Program = "program",
});

pub trait Files {
    optional! {
        fn read(&self, path: &str, limit: u64, follow: bool) -> Effect<Vec<u8>>;
        fn write(&self, path: &str, bytes: &[u8], mode: WriteMode) -> Effect<()>;
        fn inspect(&self, path: &str) -> Effect<Option<FileInfo>>;
        fn entries(&self, path: &str) -> Effect<Vec<String>>;
        fn resolve(&self, path: &str) -> Effect<String>;
        fn make_directory(&self, path: &str, private: bool) -> Effect<()>;
        fn link(&self, path: &str, target: &str) -> Effect<()>;
        fn move_all(&self, moves: &[(String, String)]) -> Effect<()>;
        fn remove(&self, path: &str) -> Effect<()>;
        fn lock(&self, path: &str, lasting: bool) -> Effect<u32>;
    }

    fn unlock(&self, _handle: u32) {}
}

record!(Reach { readable: Vec<String>, writable: Vec<String> });
record!(#[derive(Default)] Command {
    argv: Vec<String>,
    directory: String,
    environment: Vec<(String, Option<String>)>,
    is_bare as "is-bare": bool,
    supervised: bool,
    reach: Option<Reach>,
});
record!(Output { handle: u32, bytes: Vec<u8> });
record!(Exit { handle: u32, status: i32 });
variant!(ProcessEvent {
    Stdout(output: Output) = "stdout",
    Stderr(output: Output) = "stderr",
    Exited(exit: Exit) = "exited",
    Timeout = "timeout",
    Cancelled = "cancelled",
});

pub trait Process {
    optional! {
        fn start(&self, command: &Command) -> Effect<u32>;
        fn send(&self, handle: u32, bytes: &[u8], close: bool) -> Effect<()>;
        fn wait(&self, handles: &[u32], milliseconds: u64) -> Effect<ProcessEvent>;
        fn stop(&self, handle: u32) -> Effect<()>;
    }
}

record!(Repository { root: Option<String>, directory: String, common: String });
record!(Reference { name: String, commit: String, worktree: Option<String> });
record!(Object { id: String, kind: String, size: u64, bytes: Vec<u8> });
record!(TreeEntry { path: String, mode: u32, id: String, size: u64 });
record!(Change { path: String, existed: bool, mode: u32, id: String });
record!(Revision { id: String, parents: Vec<String>, changes: Vec<Change> });
choice!(SignatureState { Trusted = "trusted", Untrusted = "untrusted", Unchecked = "unchecked", Bad = "bad" });
record!(Signature { state: SignatureState, signer: String });
record!(DirtyPath { path: String, tracked: bool });
record!(NewFile { path: String, mode: u32, bytes: Vec<u8> });

record!(Span { base: Option<String>, commits: Vec<String>, upstream: Option<String>, is_tangled as "is-tangled": bool });
record!(Snapshot { tree: String, unsettled: Vec<String> });
record!(Version { mode: u32, id: String });
record!(Difference { path: String, old_path as "old-path": String, before: Option<Version>, after: Option<Version> });

/// Git's mode for a regular file.
pub const FILE_MODE: u32 = 0o100_644;
/// Git's mode for an executable file.
pub const PROGRAM_MODE: u32 = 0o100_755;
/// Git's mode for a symbolic link.
pub const LINK_MODE: u32 = 0o120_000;
/// Git's mode for a submodule.
pub const SUBMODULE_MODE: u32 = 0o160_000;

/// The `git` import, and then the `changes` and `remotes` imports.
pub trait Git {
    optional! {
        fn open(&self, path: &str) -> Effect<Repository>;
        fn create(&self, path: &str, options: &[(String, String)]) -> Effect<()>;
        fn references(&self, repository: &str, patterns: &[String]) -> Effect<Vec<Reference>>;
        fn objects(&self, repository: &str, names: &[String], limit: u64) -> Effect<Vec<Option<Object>>>;
        fn tree(&self, repository: &str, commit: &str) -> Effect<Vec<TreeEntry>>;
        fn history(&self, repository: &str, tip: &str, paths: &[String]) -> Effect<Vec<Revision>>;
        fn signatures(&self, repository: &str, commits: &[String]) -> Effect<Vec<Signature>>;
        fn dirty(&self, repository: &str, paths: &[String]) -> Effect<Vec<DirtyPath>>;
        fn config(&self, repository: &str, keys: &[String]) -> Effect<Vec<Option<String>>>;
        fn author(&self, repository: &str, is_users: bool) -> Effect<String>;
        fn commit(&self, repository: &str, parent: Option<&str>, files: &[NewFile], message: &str, is_users: bool) -> Effect<String>;
        fn advance(&self, repository: &str, reference: &str, expected: Option<&str>, commit: &str) -> Effect<()>;
        fn stage(&self, repository: &str, entries: &[TreeEntry]) -> Effect<()>;
        fn intend(&self, repository: &str, paths: &[String]) -> Effect<()>;
        fn forward(&self, repository: &str, commit: &str) -> Effect<()>;
    }

    optional! {
        fn between(&self, repository: &str, base: Option<&str>, head: &str) -> Effect<Span>;
        fn mentioning(&self, repository: &str, tips: &[String], words: &str) -> Effect<Vec<String>>;
        fn log(&self, repository: &str, tip: &str, most: u32) -> Effect<Vec<Revision>>;
        fn fetch(&self, repository: &str, commits: &[String]) -> Effect<()>;
        fn capture(&self, repository: &str, also: &[String]) -> Effect<Snapshot>;
        fn staged(&self, repository: &str) -> Effect<String>;
        fn compare(&self, repository: &str, before: Option<&str>, after: &str) -> Effect<Vec<Difference>>;
        fn attributes(&self, repository: &str, commit: Option<&str>, paths: &[String], names: &[String]) -> Effect<Vec<Vec<String>>>;
    }

    optional! {
        fn download(&self, repository: &str, remote: &str, source: &str, target: &str) -> Effect<Vec<String>>;
        fn upload(&self, repository: &str, remote: &str, updates: &[(String, String)]) -> Effect<Vec<(String, String)>>;
        fn has_fetched(&self, repository: &str, remote: &str, commit: &str) -> Effect<bool>;
        fn discard(&self, repository: &str, references: &[(String, String)]) -> Effect<()>;
    }
}

variant!(Cell { Null = "null", Integer(number: i64) = "integer", Real(number: f64) = "real", Text(text: String) = "text" });
record!(Statement { sql: String, parameters: Vec<String> });

pub type Rows = Vec<Vec<Cell>>;

pub trait Sqlite {
    optional! {
        fn query(&self, path: &str, statements: &[Statement]) -> Effect<Vec<Rows>>;
    }
}

record!(Query { sql: String, parameters: Vec<Cell> });

pub trait Store {
    optional! {
        fn begin(&self, location: &str, write: bool) -> Effect<()>;
        fn execute(&self, queries: &[Query]) -> Effect<Vec<Rows>>;
        fn end(&self, commit: bool) -> Effect<()>;
    }
}

pub trait Hooks {
    optional! {
        fn offered(&self,) -> Effect<Vec<String>>;
        fn invoke(&self, call: &str) -> Effect<String>;
    }
}
