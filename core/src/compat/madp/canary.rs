//! `canary`: one turn through an adapter in a new repository, then production validation.

use serde_json::{Value, json};

use crate::api::madp::{CanaryRequest, RunRequest, ValidateRequest};
use crate::app::scratch_repository;
use crate::base::json::Lookup;
use crate::base::refusal::{Code, Doing, Result};
use crate::base::{paths, text};
use crate::dialogue::history::folder::Folder;
use crate::dialogue::history::place::Place;
use crate::dialogue::rules::definition::Draft;
use crate::dialogue::rules::evidence::Evidence;
use crate::dialogue::steps::Dialect;
use crate::dialogue::steps::init::Opening;
use crate::world::{World, WriteMode};

const ACTORS: [(&str, &str); 2] = [("canary-proposer", "proposer"), ("canary-challenger", "challenger")];

/// The provider and the model that the turn must show.
fn identity(request: &CanaryRequest) -> Result<(&str, &str)> {
    let refuse = |message: &str| Err(Code::InvalidSettings.refuse(message));
    match (
        request.adapter.as_str(),
        &request.command_name,
        request.expected_provider.as_deref(),
        request.expected_model.as_deref(),
    ) {
        ("command", None, None, None) => Ok(("madp-canary-provider", "madp-canary-model")),
        ("hermes-cli", None, None, None) => Ok(("nousresearch", "hermes-4-405b")),
        ("fable-session", None, None, None) => Ok(("anthropic", "claude-fable-5")),
        (_, None, None, None) => {
            Err(Code::BadRequest.refuse("the adapter must be command, hermes-cli or fable-session"))
        }
        (_, None, ..) => refuse("--expected-provider and --expected-model are only meaningful with --command-name"),
        ("hermes-cli", _, Some(provider), Some(model)) => Ok((provider, model)),
        (_, _, Some(_), Some(_)) => refuse("--command-name works only with the hermes-cli adapter"),
        _ => refuse("--command-name needs --expected-provider and --expected-model: the canary never guesses identity"),
    }
}

/// The directory of the scripted runtimes: the user's, or launchers for our own.
fn fakes(world: &dyn World, scratch: &str) -> Result<String> {
    let given = world.variable("MADP_FAKE_BIN").map(|directory| world.absolute(&directory));
    if let Some(directory) = given.filter(|directory| world.exists(&paths::join(directory, "fake-worker")) == Ok(true))
    {
        return Ok(directory);
    }
    for name in ["worker", "verifier", "hermes", "fable-session", "tmux"] {
        let command: Vec<_> =
            scratch_repository::fake(world, name)?.iter().map(|word| text::shell_word(word)).collect();
        let launcher = format!("#!/bin/sh\nexec {} \"$@\"\n", command.join(" "));
        world.put(&format!("{scratch}/bin/fake-{name}"), launcher.as_bytes(), WriteMode::Program)?;
    }
    Ok(format!("{scratch}/bin"))
}

fn settings(world: &dyn World, request: &CanaryRequest, fakes: &str, scratch: &str, role: &str) -> Result<Value> {
    let (provider, model) = identity(request)?;
    let literal = |text: String| text.replace('{', "{{").replace('}', "}}");
    Ok(match request.adapter.as_str() {
        "command" => json!({
            "argv": [literal(format!("{fakes}/fake-worker")), "--task", "{task_file}", "--turn-output", "{turn_file}", "--round", "{round_id}", "--actor", "{actor_id}"],
            "identity_verifier_argv": [literal(format!("{fakes}/fake-verifier")), "--turn", "{turn_file}", "--round", "{round_id}", "--actor", "{actor_id}"],
            "env": { "FAKE_PROVIDER": provider, "FAKE_MODEL": model },
        }),
        "hermes-cli" => {
            let given = request
                .command_name
                .as_ref()
                .map(|name| if name.contains('/') { world.absolute(name) } else { name.clone() });
            json!({ "command_name": given.unwrap_or_else(|| format!("{fakes}/fake-hermes")), "hermes_home": format!("{scratch}/hermes-{role}") })
        }
        _ => {
            let registry = format!("{scratch}/registry.toml");
            let profile = paths::normalize(&format!("{fakes}/../fable-profile.toml"));
            let repo = json!(scratch);
            let profile = json!(profile);
            let model = json!(model);
            let project = format!(
                "[project.canary]\nrepo = {repo}\nprofile = {profile}\nmodel = {model}\neffort = \"high\"\nfallback = \"stop\"\n\
                 permission_mode = \"auto\"\ntmux_prefix = \"canary-\"\n"
            );
            world.put(&registry, project.as_bytes(), WriteMode::Replace)?;
            json!({
                "command_name": format!("{fakes}/fake-fable-session"),
                "tmux_command_name": format!("{fakes}/fake-tmux"),
                "project": "canary",
                "registry": registry,
                "state_dir": format!("{scratch}/fable-state"),
                "tmux_prefix": "canary-",
                "env": { "FAKE_TMUX_DIR": literal(format!("{scratch}/tmux")) },
            })
        }
    })
}

pub fn canary(world: &dyn World, request: &CanaryRequest) -> Result<Value> {
    let (provider, model) = identity(request)?;
    let directory = world.real_path(&world.absolute(&request.dialogue))?;
    let scratch = format!("{directory}.canary-scratch");
    scratch_repository::check_empty(world, &directory)?;
    if world.exists(&scratch)? {
        return Err(Code::AlreadyExists
            .refuse(format!("{scratch} already exists, from an earlier canary"))
            .hint("Remove it, or name another folder."));
    }
    scratch_repository::create(world, &directory, &[])?;
    world.make_directory(&scratch, false).doing(format_args!("make {scratch}"))?;
    let lacks_identity = world.author(&directory, true).is_err();
    if lacks_identity {
        scratch_repository::create(
            world,
            &directory,
            &[("user.name", "MADP Canary"), ("user.email", "madp-canary@example.invalid")],
        )?;
    }
    let fakes = fakes(world, &scratch)?;
    let actor = |(id, role)| {
        let settings = settings(world, request, &fakes, &scratch, role)?;
        Ok(
            json!({ "actor_id": id, "role": role, "transport": request.adapter, "expected_provider": provider, "expected_model": model, "settings": settings }),
        )
    };
    let [(proposer, _), _] = ACTORS;
    let draft = Draft::of(json!({
        "protocol_id": format!("madp-canary-{}", request.adapter),
        "version": 1,
        "owner": "canary-owner",
        "actors": ACTORS.into_iter().map(actor).collect::<Result<Vec<_>>>()?,
        "schedule": [{ "round_id": "C01", "actor_id": proposer, "purpose": "Reply with one short sentence.", "artifact_kind": "note" }],
        "final_round_id": "C01",
    }))?;
    Opening::check(world, Place::folder(world, &directory)?, Dialect::Madp, draft, None, &[])?.commit()?;
    super::run(world, &RunRequest::default().dialogue(&*directory).actor(proposer).launch(true))?;
    let validation = super::validate(
        world,
        &ValidateRequest::default().dialogue(&*directory).require_git(true).require_runner_completion(true),
    )?;
    let folder = Folder::at(world, &directory);
    let turn =
        folder.state()?.completed_turns.pop().ok_or_else(|| Code::Internal.refuse("the canary's turn is missing"))?;
    Ok(json!({
        "ok": validation.at("/ok"),
        "validation_ok": validation.at("/ok"),
        "adapter": request.adapter,
        "dialogue": paths::tidy(&request.dialogue),
        "local_only": true,
        "identity_fallback_installed": lacks_identity,
        "turn": { "round_id": turn.round_id, "actor_id": turn.selection.actor_id, "completed_via": turn.completed_via, "evidence_file": turn.evidence_file },
        "cli_version": Evidence::parse(&folder.published(&turn.evidence_file, &turn.evidence_sha256)?)?.cli_version,
        "validation": { "errors": validation.at("/errors"), "warnings": validation.at("/warnings") },
        "note": "nothing was pushed; the runtimes' own files are in the sibling .canary-scratch folder",
    }))
}
