//! Mailboxes, channels and gates: the Dispatch Messaging Protocol (DMP) 1.0.0-draft.2.
//!
//! A section number, such as §4.5, is that specification's.

pub mod a2a;
pub mod address;
mod channels;
mod dispatch;
pub mod engine;
pub mod feed;
mod gates;
pub mod ids;
pub mod input;
pub mod items;
mod mailbox;
mod prune;
pub mod recovery;
pub mod registry;
pub mod render;
mod resolve;
mod roster;
mod rows;
mod screen;
mod send;
pub mod store;
pub mod terms;
pub mod tokens;
pub mod turns;
mod wake;

pub use self::engine::{Caller, Engine, Imported};
pub use self::input::check_alone;
pub use self::mailbox::Page;
pub use self::screen::{Screen, Screened};
pub use self::terms::{cut, is_identifier};
