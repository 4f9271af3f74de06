//! The `hooks` import.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use onrecord_core::api::mail::Hook;
use onrecord_core::world::{Effect, Hooks};
use serde_json::Value;

use super::{Host, other};

/// Hooks that call the API, which calls hooks, would otherwise overflow the thread's stack.
const MOST_DEPTH: u32 = 8;

pub type Callback = Arc<dyn Fn(&Hook) -> Result<Value, String> + Send + Sync>;

thread_local! {
    static DEPTH: Cell<u32> = const { Cell::new(0) };
}

impl Hooks for Host {
    fn offered(&self) -> Effect<Vec<String>> {
        Ok(self.options.hooks.keys().cloned().collect())
    }

    fn invoke(&self, call: &str) -> Effect<String> {
        let call: Value = serde_json::from_str(call).map_err(|error| other(error.to_string()))?;
        let callback = match call.get("hook").and_then(Value::as_str).unwrap_or_default() {
            "resolve" => return super::network::resolve(call),
            "fetch" => return super::network::fetch(call),
            name => self.options.hooks.get(name),
        };
        let callback = callback.ok_or_else(|| other("there is no such hook"))?;
        let hook = serde_json::from_value(call).map_err(|error| other(error.to_string()))?;
        if DEPTH.get() == MOST_DEPTH {
            return Err(other(format!("hooks are nested {MOST_DEPTH} deep")));
        }
        DEPTH.set(DEPTH.get() + 1);
        let reply = catch_unwind(AssertUnwindSafe(|| callback(&hook))).unwrap_or_else(|_| Err("it panicked".into()));
        DEPTH.set(DEPTH.get() - 1);
        reply.map(|reply| reply.to_string()).map_err(other)
    }
}
