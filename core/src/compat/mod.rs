//! Other projects' interfaces, served by our engines.

pub mod dmp;
pub mod madp;
