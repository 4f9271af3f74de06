//! Any text is a protocol or a refusal with a cause, and one that loads can be checked and drawn.
#![no_main]

use onrecord_core::api::guard::CheckRequest;
use onrecord_core::vector::Tape;
use onrecord_core::{Code, call_one};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let request = serde_json::json!({ "text": String::from_utf8_lossy(bytes), "budget": 100_000, "mermaid": true });
    if let Err(refusal) = call_one::<CheckRequest>(&Tape::default(), &request.to_string()) {
        assert!(refusal.is(Code::InvalidProtocol) && refusal.hint.is_some(), "{refusal:?}");
    }
});
