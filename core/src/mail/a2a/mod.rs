//! The A2A binding (§8): clients that call this host, and peers that it calls.

pub mod card;
pub(super) mod clients;
mod content;
pub(super) mod extensions;
mod handoffs;
pub(super) mod inbound;
mod network;
mod peers;
pub(super) mod relay;
mod replies;
pub(super) mod results;
pub mod service;
pub(super) mod state;
mod tasks;
pub mod wire;
