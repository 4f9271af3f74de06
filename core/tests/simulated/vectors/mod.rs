//! Records `vectors/` in the simulated world, and replays it on the natively linked core.

mod guard;
mod leaks;
mod mail;
mod mesh;
mod operations;
mod refusals;
mod server;
pub mod stage;

use std::collections::{BTreeMap, BTreeSet};

use onrecord_core::vector::Vector;
use onrecord_core::{Code, OPERATIONS};
use serde_json::{Value, json};

use crate::generated::assert_current;

/// One effect a line, so that a change shows in a diff.
fn file(vector: &Vector) -> String {
    let Vector { format, operation, request, effects, answer, refusal } = vector;
    let effects: Vec<_> =
        effects.iter().map(|effect| format!("\n  {}", serde_json::to_string(effect).unwrap())).collect();
    let [operation, request, answer, refusal] = [json!(operation), json!(request), json!(answer), json!(refusal)];
    format!(
        "{{\n\"format\": {format},\n\"operation\": {operation},\n\"request\": {request},\n\"effects\": [{}\n],\n\
         \"answer\": {answer},\n\"refusal\": {refusal}\n}}\n",
        effects.join(",")
    )
}

/// The code of the refusal, or of the first rule that `validate` finds broken.
fn code(vector: &Vector) -> Option<String> {
    let answer = || serde_json::from_str::<Value>(vector.answer.as_ref()?).ok();
    let refused = vector.refusal.as_ref().map(|refusal| refusal.code.clone());
    refused.or_else(|| answer()?["errors"][0]["code"].as_str().map(Into::into))
}

#[test]
fn the_generated_vectors_cover_everything_and_replay() {
    let operations = operations::all();
    let refusals = refusals::all();
    let outcome = |name: &str, vector: &Vector| format!("{name}: {:?} {:?}", vector.refusal, vector.answer);
    let mut wrong: Vec<_> = operations
        .iter()
        .filter(|(_, vector)| code(vector).is_some())
        .map(|(name, vector)| outcome(name, vector))
        .collect();
    wrong.extend(
        refusals
            .iter()
            .filter(|(name, vector)| code(vector).as_deref() != Some(name))
            .map(|(name, vector)| outcome(name, vector)),
    );
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    let answered = BTreeSet::from_iter(operations.iter().map(|(_, vector)| vector.operation.as_str()));
    assert_eq!(answered, OPERATIONS.iter().copied().collect());
    assert_eq!(
        BTreeSet::from_iter(refusals.iter().map(|(name, _)| *name)),
        Code::ALL.iter().map(|code| code.0).collect()
    );

    let refusals = refusals.into_iter().map(|(code, vector)| (format!("refusal.{code}"), vector));
    let files: BTreeMap<_, _> =
        operations.into_iter().chain(refusals).map(|(name, vector)| (name + ".json", file(&vector))).collect();
    assert_current("vectors", ".json", &files);
    for (name, text) in files {
        let vector = Vector::parse(&text).unwrap();
        let tape = vector.tape();
        let outcome = onrecord_core::call(&tape, &vector.operation, &vector.request);
        assert_eq!((tape.finish(), outcome), (Ok(()), vector.answer.ok_or_else(|| vector.refusal.unwrap())), "{name}");
    }
}

#[test]
fn a_call_that_asks_for_other_effects_is_caught() {
    let recorded = || stage::Stage::new().record("dialogue.list", json!({}));
    let mut short = recorded();
    let mut long = recorded();
    let mut swapped = recorded();
    short.effects.pop();
    long.effects.extend(recorded().effects);
    swapped.effects.rotate_left(1);
    for vector in [short, long, swapped] {
        let tape = vector.tape();
        let _ = onrecord_core::call(&tape, &vector.operation, &vector.request);
        assert!(tape.finish().unwrap_err().message.contains("departs from the vector"));
    }
}
