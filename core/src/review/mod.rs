//! `onrecord review`: builds the change, seats a panel, holds the dialogue and exports its record.

mod carry;
mod change;
pub mod choice;
pub mod defaults;
pub mod export;
pub mod findings;
mod follow;
pub mod merge;
mod panel;
mod sarif;
pub mod start;
pub mod stats;
pub mod sync;
pub mod template;
mod trusted;
