//! The A2A binding (§8): clients that call this host, and peers that it calls.

pub mod card;
pub(super) mod clients;
mod content;
pub mod extensions;
mod handoffs;
pub mod inbound;
pub mod network;
mod peers;
pub(super) mod relay;
mod replies;
pub(super) mod results;
pub mod service;
pub mod state;
mod tasks;
pub mod wire;
