//! `onrecord review`: builds the change, seats a panel, holds the dialogue and exports its record.

mod asking;
pub mod assess;
mod carry;
pub mod choice;
pub mod decide;
pub mod defaults;
pub mod export;
pub mod findings;
mod follow;
pub mod merge;
mod naming;
pub mod operations;
mod panel;
pub mod prompt;
pub mod proofs;
mod related;
mod sarif;
mod sharing;
pub mod staging;
pub mod standing;
pub mod start;
pub mod stats;
pub mod subject;
pub mod sync;
pub mod template;
mod trusted;
