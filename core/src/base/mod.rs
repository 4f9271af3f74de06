//! What every area needs, and that knows of none: text, JSON, paths, refusals and the store.

pub mod commit;
pub mod digest;
pub mod effects;
pub mod fields;
pub mod ignore;
pub mod json;
pub mod limits;
pub mod patch;
pub mod paths;
pub mod refusal;
pub mod repository;
pub mod store;
#[cfg(test)]
pub mod testing;
pub mod text;
pub mod unified;
