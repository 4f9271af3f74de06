//! Whatever goes wrong at whichever effect, the record is the old one or the new one,
//! and repeating the command finishes the job.

use serde_json::{Value, json};

use crate::scene::{self, Step};
use crate::world::git::MAIN;
use crate::world::{Mishap, Simulation};

/// The subjects of the commits on every ref.
fn history(simulation: &Simulation) -> Vec<String> {
    let store = &simulation.machine().repository;
    let commits = store.refs.values().flat_map(|tip| store.ancestry(tip));
    commits.map(|id| store.commits[&id].message.lines().next().unwrap().into()).collect()
}

fn launches(simulation: &Simulation, round: &Value) -> usize {
    let is_round = |word: &String| round == word;
    simulation.machine().processes.started.iter().filter(|command| command.argv.iter().any(is_round)).count()
}

/// A commit by the user must not be able to undo a turn, so a stale index has to be locked.
fn assert_index_is_safe(simulation: &Simulation, case: &str) {
    let machine = simulation.machine();
    let is_current = machine.repository.index == machine.repository.commits[&machine.repository.refs[MAIN]].tree;
    assert!(is_current || machine.disk.files.contains_key("/project/.git/index.lock"), "{case}: the index is stale");
}

fn assert_tidy(simulation: &Simulation, case: &str) {
    let validation = simulation.call("dialogue.validate", &json!({ "dialogue": "d" })).unwrap();
    assert_eq!((&validation["errors"], &validation["warnings"]), (&json!([]), &json!([])), "{case}");
    let machine = simulation.machine();
    assert_eq!(machine.dirty_paths(), [], "{case}");
    let is_leftover = |path: &&String| ["index.lock", ".dialogue-lock"].iter().any(|name| path.ends_with(name));
    assert_eq!(machine.disk.files.keys().find(is_leftover), None, "{case}");
}

fn survives(start: &Simulation, (operation, request): &Step, at: usize, mishap: Mishap, new: &[String]) {
    let simulation = start.clone();
    let old = history(start);
    simulation.machine().events.clear();
    simulation.machine().mishap = Some((at, mishap));
    let first = simulation.call(operation, request);
    let (effects, events) = {
        let machine = simulation.machine();
        (machine.effects.clone(), machine.events.clone())
    };
    let case = format!("{operation} with {mishap:?} at effect {at}, {} ({first:?})", effects[at]);
    let between = history(&simulation);
    assert!(between == old || between == new, "{case}: {between:?}");
    assert_index_is_safe(&simulation, &case);

    let accepted = events.iter().filter(|event| event["event"] == "turn-accepted").map(|event| &event["round_id"]);
    let finished: Vec<_> = accepted.map(|round| (round, launches(&simulation, round))).collect();
    // With only its report lost a command is complete, and repeating it would take the next step.
    let status = simulation.call("dialogue.status", &json!({ "dialogue": "d" }));
    if between == old || !status.is_ok_and(|status| status["activity"] == "idle") {
        simulation.call(operation, request).unwrap_or_else(|refusal| panic!("{case}: repeated: {refusal}"));
    }
    assert_eq!(history(&simulation), new, "{case}");
    for (round, before) in finished {
        assert_eq!(launches(&simulation, round), before, "{case}: {round} was launched again");
    }
    assert_tidy(&simulation, &case);
}

fn every_effect_of(steps: &[Step]) {
    for (done, step) in steps.iter().enumerate() {
        let start = scene::play(&steps[..done]);
        let end = scene::play(&steps[..=done]);
        let new = history(&end);
        let effects = end.machine().effects.len();
        assert!(new.len() > history(&start).len());
        for at in 0..effects {
            for mishap in [Mishap::Failure, Mishap::LostReply, Mishap::Crash] {
                survives(&start, step, at, mishap, &new);
            }
        }
    }
}

#[test]
fn a_named_dialogue_survives_a_mishap_at_every_effect() {
    every_effect_of(&scene::panel_steps("name"));
}

#[test]
fn a_folder_dialogue_survives_a_mishap_at_every_effect() {
    every_effect_of(&scene::panel_steps("dialogue"));
}

#[test]
fn a_madp_dialogue_survives_a_mishap_at_every_effect() {
    every_effect_of(&scene::madp_steps());
}

#[test]
fn the_same_world_gives_the_same_commits() {
    let refs = || scene::play(&scene::panel_steps("name")).machine().repository.refs.clone();
    assert_eq!(refs(), refs());
}
