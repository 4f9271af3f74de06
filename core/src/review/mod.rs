//! `onrecord review`: builds the change, seats a panel, holds the dialogue and exports its record.

mod change;
pub mod choice;
pub mod defaults;
pub mod export;
mod panel;
pub mod start;
pub mod template;
