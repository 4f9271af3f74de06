//! Every decision that onrecord makes, and no I/O.
//!
//! A host implements [`world::World`] and passes it to [`call`] with an operation's name and a JSON
//! request. The same request and the same replies from the world give the same bytes.
//! Programs should use the `onrecord` crate, which runs this one as a WebAssembly component.

#![forbid(unsafe_code)]

pub mod api;
mod app;
mod dialogue;
mod digest;
mod guard;
mod json;
mod limits;
mod mail;
mod mesh;
mod operations;
mod paths;
mod refusal;
mod runtime;
mod shape;
mod store;
#[cfg(test)]
mod testing;
mod text;
pub mod vector;
pub mod world;

#[cfg(feature = "schema")]
pub use self::app::server::openapi::openapi;
#[cfg(feature = "schema")]
pub use self::operations::schemas;
pub use self::operations::{OPERATIONS, call, call_one};
pub use self::refusal::{Code, Refusal, RefusalKind};
