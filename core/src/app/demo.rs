//! `demo`: the daily loop, and then a whole dialogue on scripted runtimes, with two refusals on the way.

use serde_json::{Value, json};

use super::scratch_repository;
use crate::api::{Demo, DemoRequest, DemoStep, RunRequest};
use crate::base::refusal::{Code, Refusal, Result};
use crate::base::{json, paths, text};
use crate::dialogue::history::place::Place;
use crate::dialogue::rules::definition::Draft;
use crate::dialogue::steps::decide::Given;
use crate::dialogue::steps::locked::LockedDialogue;
use crate::dialogue::steps::{Dialect, run, validate};
use crate::review::operations;
use crate::review::staging::Reviewing;
use crate::world::{World, WriteMode};

const SUBJECT: &str = "# Retries\n\nA failed upload is retried at once, until it succeeds.\n";
const REASONS: &str = "Ship it with a retry cap.";

fn definition(world: &dyn World) -> Result<Value> {
    let literal = |name| {
        Ok::<_, Refusal>(
            scratch_repository::fake(world, name)?
                .iter()
                .map(|word| word.replace('{', "{{").replace('}', "}}"))
                .collect::<Vec<_>>(),
        )
    };
    let worker = literal("worker")?;
    let verifier = literal("verifier")?;
    let actor = |id: &str, expected: &str, answers: &str, script: &[&str]| {
        let with = |command: &[String], words: &[&str]| {
            command.iter().map(String::as_str).chain(words.iter().copied()).map(Value::from).collect::<Vec<_>>()
        };
        json!({
            "actor_id": id,
            "transport": "command",
            "expected_provider": "scripted",
            "expected_model": expected,
            "settings": {
                "argv": with(&worker, &[&["--turn-output", "{turn_file}"], script].concat()),
                "identity_verifier_argv": with(&verifier, &["--provider", "scripted", "--model", answers]),
            },
        })
    };
    let turn = |id: &str| json!({ "actor_id": id, "verdict": true });
    Ok(json!({
        "question": "Is this design ready to be built?",
        "subject": ["design.md"],
        "actors": [
            actor("skeptic", "script-a", "script-a", &["--verdict", "changes", "--finding", "major:Retries are unbounded"]),
            actor("optimist", "script-b", "script-b", &["--verdict", "approve"]),
            actor("stand-in", "script-large", "script-small", &["--verdict", "approve"]),
        ],
        "schedule": [
            { "actor_id": "skeptic", "verdict": true, "substitute_actor_ids": ["stand-in"], "substitution_reasons": ["outage"] },
            turn("optimist"),
            turn("skeptic"),
            turn("optimist"),
        ],
    }))
}

pub fn demo(world: &dyn World, request: &DemoRequest) -> Result<Demo> {
    let default = || paths::join(&world.describe().temporary, &format!("onrecord-demo-{}", world.random_hex(4)));
    let directory = world.real_path(&request.directory.as_ref().map_or_else(default, |path| world.absolute(path)))?;
    let definition = definition(world)?;
    scratch_repository::check_empty(world, &directory)?;
    let identity = [
        ("user.name", "onrecord demo"),
        ("gpg.ssh.program", "ssh-keygen"),
        ("onrecord.gpgsign", "false"),
        ("user.email", "demo@example.invalid"),
        ("commit.gpgsign", "false"),
    ];
    let place = Place::named(scratch_repository::create(world, &directory, &identity)?, "demo");
    world.put(&paths::join(&directory, "design.md"), SUBJECT.as_bytes(), WriteMode::Create)?;
    world.put(&paths::join(&directory, "demo.json"), json::pretty(&definition).as_bytes(), WriteMode::Create)?;

    let mut steps = super::demo_loop::steps(world, &directory)?;
    let mut step = |title: &str, command: &str, result: String, refusal| {
        steps.push(DemoStep { title: title.into(), command: format!("onrecord {command}"), result, refusal });
    };
    operations::start(world, &place, Draft::of(definition)?, &[])?;
    step(
        "Any dialogue is held to a frozen protocol",
        "init --definition demo.json --name demo",
        "committed to the branch onrecord/demo".into(),
        None,
    );

    let out_of_turn = RunRequest::default().actor("optimist".to_owned());
    let refusal = refused(Code::WrongActor, run::launch(world, &Reviewing, place.clone(), &out_of_turn))?;
    step("A wrong actor is refused", "run demo --actor optimist --launch", refusal.message.clone(), Some(refusal));

    let impostor = RunRequest::default().actor("stand-in".to_owned()).substitution_reason("outage".to_owned());
    let refusal = refused(Code::ModelMismatch, run::launch(world, &Reviewing, place.clone(), &impostor))?;
    step(
        "A wrong model is refused",
        "run demo --actor stand-in --substitution-reason outage --launch",
        refusal.message.clone(),
        Some(refusal),
    );

    let (_, turns) = run::launch(world, &Reviewing, place.clone(), &RunRequest::default().all(true))?;
    step(
        "The schedule runs to its end",
        "run demo --launch --all",
        format!("{}, one commit each", text::count(turns.len(), "turn")),
        None,
    );

    let mut session = LockedDialogue::open(world, &Reviewing, place.clone(), Dialect::Onrecord, &[])?;
    session.decide(&Given::Value { value: "APPROVE", message: Some(REASONS) }, &Default::default(), None)?;
    let record = crate::review::standing::show(world, &session.record)?;
    let decided = format!("recorded, with {} still open", text::count(record.summary.open_findings.len(), "finding"));
    step("A person decides", &format!("decide demo APPROVE -m {}", text::shell_word(REASONS)), decided, None);

    let (validation, _) = validate::validate(world, place, &Default::default())?;
    let verdict =
        validation.errors.first().map_or_else(|| "the record is valid".into(), |problem| problem.error.message.clone());
    step("Anyone can check it", "validate demo", verdict, None);
    Ok(Demo { directory, steps, record, ok: validation.ok })
}

fn refused<T>(code: Code, outcome: Result<T>) -> Result<Refusal> {
    match outcome {
        Err(refusal) if refusal.is(code) => Ok(refusal),
        Err(other) => Err(other),
        Ok(_) => Err(Code::Internal.refuse(format!("the demo expected the refusal {}, and got none", code.name()))),
    }
}
