//! Protocols in two forms behind one interface, and the store of what was said under them.

mod bspl;
pub mod correction;
pub mod file;
pub mod history;
pub mod log;
mod machine;
mod mermaid;
pub mod protocol;
pub mod system;
mod values;

pub use self::values::is_same;
