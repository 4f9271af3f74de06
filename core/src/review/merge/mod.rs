//! What a merge can depend on: `verify` before it, and `find` after.

pub mod find;
pub mod verify;
