//! Shared by the unit tests.

use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

/// Checks a property on the same generated cases in every run.
pub fn seeded<S: Strategy>(strategy: &S, property: impl Fn(S::Value)) {
    let config = Config { cases: 2000, failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let outcome = runner.run(strategy, |value| {
        property(value);
        Ok(())
    });
    assert!(outcome.is_ok(), "{}", outcome.map_or_else(|error| error.to_string(), |()| String::new()));
}

/// One list of MADP's own text vectors. They are outside data, so the tests that read them run in `make test-upstream`.
#[allow(clippy::disallowed_methods, reason = "the file is outside the core")]
pub fn madp_vectors(list: &str) -> Vec<serde_json::Value> {
    let text = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/madp/vectors.json")).unwrap();
    let cases: Vec<_> =
        serde_json::from_value(serde_json::from_str::<serde_json::Value>(&text).unwrap()[list].take()).unwrap();
    assert!(!cases.is_empty());
    cases
}
