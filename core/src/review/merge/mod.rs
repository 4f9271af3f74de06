//! What a merge can depend on: `verify` before it, and `find` and `audit` after.

pub mod audit;
mod audit_page;
pub mod find;
pub mod verify;
pub mod waiting;
