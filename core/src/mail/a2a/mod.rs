//! The parts of the A2A binding (§8) that need no network.

pub mod extensions;
pub mod inbound;
pub mod state;
