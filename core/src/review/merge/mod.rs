//! What a merge can depend on: `verify` before it, and `find` after.

pub mod find;
mod policy;
pub mod sameness;
mod transplant;
pub mod verify;
