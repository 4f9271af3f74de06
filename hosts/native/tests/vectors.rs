//! Every vector, through wasmtime.

#![allow(clippy::unwrap_used, reason = "all of this is test code")]

use onrecord_core::vector::Vector;

#[test]
fn every_vector_gives_its_output() {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../vectors"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let files: Vec<_> = files.filter(|path| path.extension().is_some_and(|extension| extension == "json")).collect();
    assert!(files.len() > onrecord::Code::ALL.len());
    for path in files {
        let text = std::fs::read_to_string(&path).unwrap();
        let Vector { answer, refusal, .. } = Vector::parse(&text).unwrap();
        assert_eq!(onrecord::replay(&text), answer.ok_or_else(|| refusal.unwrap()), "{}", path.display());
    }
}
