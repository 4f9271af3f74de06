//! Where a record lives, and how its commits are read and written.

pub mod anchor;
pub mod archive;
pub mod catalog;
mod earlier_state;
pub mod folder;
pub mod journal;
pub mod lineage;
pub mod lookup;
pub mod made_here;
pub mod place;
pub mod publish;
pub mod record;
pub mod replay;
pub mod skim;
