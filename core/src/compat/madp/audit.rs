//! `validate` at MADP's three levels, and `report`.

use serde_json::{Value, json};

use super::{progress, with_selection};
use crate::api::Phase;
use crate::api::madp::{ReportRequest, ValidateRequest};
use crate::base::json::{self, Lookup};
use crate::base::paths;
use crate::base::refusal::{Code, Refusal, Result};
use crate::dialogue::history::folder::Folder;
use crate::dialogue::history::place::Place;
use crate::dialogue::rules::layout::{DECISION, STATE};
use crate::dialogue::rules::ledger::{self, Ledger};
use crate::dialogue::rules::state::{CALLER_SUPPLIED, TurnRecord};
use crate::dialogue::steps::validate::{self as engine, Inspection};
use crate::world::{DirtyPath, World};

/// Where a folder stands in Git.
struct Standing {
    place: Place,
    tracked: bool,
    dirty: Vec<DirtyPath>,
}

impl Standing {
    fn of(world: &dyn World, label: &str) -> Result<Option<Self>> {
        let place = match Place::folder(world, label) {
            Err(refusal) if refusal.is(Code::NoRepository) => return Ok(None),
            found => found?,
        };
        let tracked = world.object(place.git(), &format!("HEAD:{}", place.path(STATE)), 0)?.is_some();
        Ok(Some(Self { dirty: engine::dirty_files(world, &place)?, place, tracked }))
    }

    fn findings(standing: Option<&Self>, world: &dyn World, folder: &Folder<'_>) -> Result<Inspection> {
        let Some(Self { place, dirty, .. }) = standing else {
            let mut findings = Inspection::default();
            findings.add(Code::NoRepository.refuse("the dialogue is not inside a Git repository"), None);
            return Ok(findings);
        };
        let mut findings = Inspection::of_history(world, place)?;
        findings.check_clean(folder, place, dirty);
        Ok(findings)
    }
}

fn sentence(refusal: &Refusal) -> String {
    refusal.hint.as_ref().map_or_else(|| refusal.message.clone(), |hint| format!("{refusal}. {hint}"))
}

pub fn validate(world: &dyn World, request: &ValidateRequest) -> Result<Value> {
    if request.require_runner_completion && !request.require_git {
        return Err(Code::CallerSupplied
            .refuse("--require-runner-completion needs --require-git: only commits show how a turn was completed"));
    }
    let folder = Folder::open(world, &request.dialogue)?;
    let audit = folder.audit(folder.definition()?);
    let mut not_backed = "the dialogue is not inside a Git repository".to_owned();
    let standing = match Standing::of(world, &request.dialogue) {
        Err(refusal) if !request.require_git && (refusal.is(Code::Unsupported) || refusal.is(Code::Io)) => {
            not_backed = format!("whether the dialogue is committed is unknown: {}", refusal.message);
            None
        }
        standing => standing?,
    };
    let mut provenance = match &standing {
        Some(Standing { place, tracked, dirty }) => {
            json!({ "git_backed": true, "git_root": place.git(), "tracked": tracked, "clean": dirty.is_empty(), "committed": *tracked && dirty.is_empty() })
        }
        None => json!({ "git_backed": false, "committed": false }),
    };
    let mut errors = audit.as_ref().map_or_else(|refusal| vec![refusal.clone()], |audit| audit.problems.clone());
    let mut warnings = Vec::new();
    let mut surroundings = None;
    if let Ok(audit) = &audit {
        let supplied = audit.state.completed_turns.iter().filter(|turn| turn.completed_via == CALLER_SUPPLIED);
        warnings.extend(supplied.map(|turn| {
            format!("turn {} was completed via {CALLER_SUPPLIED}: no runner saw it launched", turn.round_id)
        }));
        warnings.extend(audit.ledger.warnings.iter().cloned());
        engine::check_surroundings(world, &audit.ledger, &folder.root)
            .map_or_else(|refusal| surroundings = Some(refusal), |more| warnings.extend(more));
    }
    if request.require_git {
        let mut findings = Standing::findings(standing.as_ref(), world, &folder)?;
        // The working files repeat a fault that the history has already traced to its commit.
        if findings.problems.iter().any(|problem| problem.commit.is_some()) && provenance.at("/clean") == true {
            errors.clear();
        }
        if let Some(refusal) = surroundings.take() {
            findings.add(refusal, findings.ledger.as_ref().and_then(|ledger| ledger.init_commit.clone()).as_ref());
        }
        if request.require_runner_completion {
            findings.check_launched();
        }
        if audit.is_ok() {
            json::extend(&mut provenance, commits(findings.ledger.as_ref()));
        }
        errors.splice(..0, findings.problems.into_iter().map(|problem| problem.error));
        warnings.extend(findings.warnings);
    } else if provenance.at("/committed") != true {
        warnings.push(if standing.is_some() { "the dialogue has uncommitted changes".into() } else { not_backed });
    }
    errors.extend(surroundings);
    let state = audit.ok().map(|audit| audit.state);
    let recorded = state.as_ref().map_or("UNKNOWN", |state| state.status.name());
    Ok(json!({
        "ok": errors.is_empty(),
        "status": if errors.is_empty() { recorded } else { Phase::Blocked.name() },
        "recorded_status": recorded,
        "directory": paths::tidy(&request.dialogue),
        "completed_turns": state.map_or(0, |state| state.completed_turns.len()),
        "warnings": warnings,
        "errors": errors.iter().map(sentence).collect::<Vec<_>>(),
        "provenance": provenance,
    }))
}

fn commits(ledger: Option<&Ledger>) -> Value {
    let row = |taken: &ledger::Taken| {
        let row = json!({ "round_id": taken.record.round_id, "commit": taken.view.commit, "completed_via": taken.record.completed_via });
        with_selection(row, &taken.record.selection)
    };
    let mut commits =
        json!({ "turn_commits": ledger.iter().flat_map(|ledger| ledger.taken()).map(row).collect::<Vec<_>>() });
    for (key, commit) in ledger
        .iter()
        .flat_map(|ledger| [("init_commit", &ledger.init_commit), ("owner_decision_commit", &ledger.decision_commit)])
    {
        if let Some(commit) = commit {
            json::extend(&mut commits, json!({ key: commit }));
        }
    }
    commits
}

pub fn report(world: &dyn World, request: &ReportRequest) -> Result<Value> {
    let (root, _, state) = progress::load(world, &request.dialogue)?;
    let folder = Folder::at(world, &root);
    let findings = Standing::findings(Standing::of(world, &request.dialogue)?.as_ref(), world, &folder)?;
    let mut mismatches = Vec::new();
    let mut read = |file: &str, sha256: &str| {
        let bytes = folder.published(file, sha256);
        let mismatch = bytes.clone().and_then(|bytes| ledger::check_digest(file, sha256, Some(&bytes))).err();
        mismatches.extend(mismatch.as_ref().map(sentence));
        (mismatch.is_none(), bytes.unwrap_or_default())
    };
    let row = |turn: &TurnRecord| {
        let (text_ok, _) = read(&turn.artifact_file, &turn.artifact_sha256);
        let (evidence_ok, evidence) = read(&turn.evidence_file, &turn.evidence_sha256);
        let committed =
            findings.ledger.iter().flat_map(Ledger::taken).find(|taken| taken.record.round_id == turn.round_id);
        let row = json!({
            "round_id": turn.round_id,
            "completed_via": turn.completed_via,
            "commit": committed.and_then(|taken| taken.view.commit.as_ref()),
            "artifact_file": turn.artifact_file,
            "artifact_sha256": turn.artifact_sha256,
            "artifact_digest_ok": text_ok,
            "evidence_file": turn.evidence_file,
            "evidence_sha256": turn.evidence_sha256,
            "evidence_digest_ok": evidence_ok,
            "session_id": turn.session_id,
            "completed_at": turn.completed_at,
            "evidence_index": serde_json::from_slice(&evidence).ok().filter(Value::is_object).as_ref().map(evidence_index),
        });
        with_selection(row, &turn.selection)
    };
    let turns: Vec<_> = state.completed_turns.iter().map(row).collect();
    if let Some(decided) = &state.owner_decision {
        read(DECISION, &decided.artifact_sha256);
    }
    // As in MADP, the report vouches for digests and commits; what the turns say is for validate.
    let content = [Code::SessionReused, Code::WordLimit, Code::MalformedTurn, Code::InvalidDecision];
    let errors = findings
        .problems
        .iter()
        .map(|problem| &problem.error)
        .filter(|error| !content.iter().any(|code| error.is(*code)));
    let errors: Vec<_> = errors.map(sentence).collect();
    Ok(json!({
        "ok": mismatches.is_empty() && errors.is_empty(),
        "protocol_id": state.protocol_id,
        "status": state.status,
        "definition_digest": state.definition_digest,
        "turn_count": turns.len(),
        "turns": turns,
        "mismatches": mismatches,
        "provenance_errors": errors,
        "derived": true,
        "note": "worked out from the commits and files just now; nothing stores it, and no check reads it",
    }))
}

fn evidence_index(evidence: &Value) -> Value {
    let pick = |from: &Value, keys: &[&str]| {
        keys.iter().map(|key| (*key, from.get(key).cloned().unwrap_or_default())).collect::<Value>()
    };
    let mut index = pick(evidence, &["evidence_version", "adapter", "provider", "model", "outcome"]);
    let version = Some(evidence.at("/cli_version"))
        .filter(|version| version.is_object())
        .map(|version| pick(version, &["output", "output_sha256"]));
    json::extend(&mut index, json!({ "cli_version": version }));
    index
}
