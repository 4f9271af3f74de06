//! Every decision that onrecord makes, and no I/O.
//!
//! A host implements [`world::World`] and passes it to [`call`] with an operation's name and a JSON
//! request. The same request and the same replies from the world give the same bytes.
//! Programs should use the `onrecord` crate, which runs this one as a WebAssembly component.

#![forbid(unsafe_code)]

mod agents;
pub mod api;
mod app;
mod base;
mod compat;
mod dialogue;
mod findings;
mod guard;
mod mail;
mod mesh;
mod operations;
mod review;
mod server;
mod turn;
pub mod vector;
pub mod world;

pub use self::base::refusal::{Code, Refusal, RefusalKind};
#[cfg(feature = "schema")]
pub use self::operations::schemas;
pub use self::operations::{OPERATIONS, call, call_one};
#[cfg(feature = "schema")]
pub use self::review::assess::table::what_blocks;
#[cfg(feature = "schema")]
pub use self::server::openapi::openapi;
