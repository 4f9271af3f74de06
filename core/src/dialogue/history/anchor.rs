//! Checks that a continuation really follows on from the turn that it names.

use super::place::{BRANCH_PREFIX, Place};
use super::record::Record;
use crate::base::commit::Commit;
use crate::base::refusal::{Code, Doing, Refusal, Result};
use crate::base::{digest, limits, paths, repository};
use crate::dialogue::rules::definition::{Continuation, Continues, Definition};
use crate::dialogue::rules::message::{self, Trailers};
use crate::world::World;

/// The turn that a dialogue follows on from.
pub struct Anchored {
    pub title: String,
    /// Its working file, if it has one where the anchor says.
    pub path: Option<String>,
    pub bytes: Vec<u8>,
    /// False for a plain committed file, which MADP accepts and no ledger vouches for.
    pub in_ledger: bool,
}

fn invalid(problem: impl AsRef<str>) -> Refusal {
    Code::InvalidAnchor.refuse(format!("the continuation {}", problem.as_ref()))
}

/// `near` is a directory of the continuing dialogue's repository.
pub fn check(world: &dyn World, definition: &Definition, near: &str) -> Result<Option<Anchored>> {
    match (&definition.continuation, &definition.continues) {
        (Some(anchor), _) => by_commit(world, anchor, near).map(Some),
        (None, Some(anchor)) => by_content(world, anchor, near).map(Some),
        (None, None) => Ok(None),
    }
}

/// An anchor to a dialogue's last turn.
pub fn to_last_turn(parent: &Record<'_>) -> Result<Continues> {
    let last = parent.ledger.taken().next_back();
    let turn = &last
        .ok_or_else(|| Code::InvalidAnchor.refuse(format!("{} has no turn to follow on from", parent.place.label)))?
        .record;
    Ok(Continues {
        dialogue: parent.place.branch().unwrap_or_else(|| format!("./{}", parent.place.prefix)),
        definition_digest: parent.ledger.digest.clone(),
        round_id: turn.round_id.clone(),
        artifact_sha256: turn.artifact_sha256.clone(),
    })
}

fn by_content(world: &dyn World, anchor: &Continues, near: &str) -> Result<Anchored> {
    let repository = repository::open(world, near)?;
    let place = if anchor.dialogue.starts_with(BRANCH_PREFIX) {
        Place::find_named(world, repository, &anchor.dialogue)
    } else {
        Place::folder(world, &paths::join(repository.worktree()?, &anchor.dialogue))
    };
    let parent = place.and_then(|place| Record::read(world, place)).map_err(|refusal| {
        if refusal.is(Code::Io) {
            refusal
        } else {
            Refusal {
                hint: refusal.hint.clone(),
                ..invalid(format!("needs the dialogue {}: {refusal}", anchor.dialogue))
            }
        }
    })?;
    Code::InvalidAnchor.require(
        "the continued dialogue's definition_digest",
        &anchor.definition_digest,
        &parent.ledger.digest,
    )?;
    let turn = parent.ledger.taken().map(|taken| &taken.record).find(|turn| turn.round_id == anchor.round_id);
    let turn = turn.ok_or_else(|| {
        invalid(format!("names the turn {}, which {} does not have", anchor.round_id, anchor.dialogue))
    })?;
    Code::InvalidAnchor.require(
        "the continued turn's artifact_sha256",
        &anchor.artifact_sha256,
        &turn.artifact_sha256,
    )?;
    let title = title(&parent.ledger.definition.protocol_id, &anchor.round_id);
    Ok(Anchored { title, path: None, bytes: parent.file(&turn.artifact_file)?, in_ledger: true })
}

fn title(protocol_id: &str, round_id: &str) -> String {
    format!("continuation of {protocol_id} round {round_id}")
}

fn by_commit(world: &dyn World, anchor: &Continuation, near: &str) -> Result<Anchored> {
    let working = world.read_if_present(&anchor.artifact_path, limits::TURN)?;
    // If the repository has moved since, the anchor's commits still say which file is meant.
    let start = paths::split(&anchor.artifact_path).filter(|_| working.is_some()).map_or(near, |(parent, _)| parent);
    let repository = repository::open(world, start).map_err(|_| invalid("artifact is not in a Git worktree"))?;
    let git = repository.home();
    let published = &anchor.published_commit;
    let commit = world.object(git, published, limits::MIB)?.filter(|object| object.kind == "commit");
    let commit = commit
        .ok_or_else(|| invalid(format!("names the published_commit {published}, which is not in this repository")))?;
    let (path, bytes) = published_file(world, git, anchor)?;
    let is_same = |working: &Vec<u8>| {
        *working == bytes || String::from_utf8_lossy(working).replace("\r\n", "\n").as_bytes() == bytes
    };
    if !working.as_ref().is_none_or(is_same) {
        return Err(invalid(format!(
            "artifact {} was changed: its sha256 differs from the anchored one",
            anchor.artifact_path
        )));
    }
    for (name, tip) in [("HEAD", "HEAD"), ("original_dialogue_head", &anchor.original_dialogue_head)] {
        let tip = world
            .commit_id(git, tip)?
            .ok_or_else(|| invalid(format!("needs {name} {tip}, which is not in this repository")))?;
        let history = world.history(git, &tip, std::slice::from_ref(&path)).doing("read the history")?;
        if history.first().is_none_or(|first| first.id != *published) {
            return Err(invalid(format!("artifact was not first published by {published} in the history of {name}")));
        }
    }
    if world.blob(git, &anchor.original_dialogue_head, &path, limits::TURN)?.as_ref() != Some(&bytes) {
        return Err(invalid("artifact is not the same at original_dialogue_head"));
    }
    let trailers = Trailers::parse(&Commit::parse(&commit.id, &commit.bytes).message);
    for (key, field, named) in
        [("Madp-Protocol", "protocol_id", &anchor.protocol_id), ("Madp-Round", "round_id", &anchor.round_id)]
    {
        Code::InvalidAnchor.require(
            &format!("the continuation's {field}"),
            trailers.get(key).unwrap_or(named),
            named,
        )?;
    }
    let path = working.map(|_| anchor.artifact_path.clone());
    let in_ledger = trailers.get(message::EVENT).is_some();
    Ok(Anchored { title: title(&anchor.protocol_id, &anchor.round_id), path, bytes, in_ledger })
}

/// The file of the published commit whose path ends the anchor's, and whose digest is the anchored one.
fn published_file(world: &dyn World, git: &str, anchor: &Continuation) -> Result<(String, Vec<u8>)> {
    let path = paths::normalize(&anchor.artifact_path);
    let endings: Vec<_> = path.match_indices('/').map(|(slash, _)| path.split_at(slash + 1).1).collect();
    let names: Vec<_> = endings.iter().map(|ending| format!("{}:{ending}", anchor.published_commit)).collect();
    let mut found = endings.into_iter().zip(world.objects(git, &names, limits::TURN).doing("read the continued turn")?);
    let matching = found.find_map(|(ending, blob)| {
        Some((ending.into(), blob.filter(|blob| digest::sha256(&blob.bytes) == anchor.artifact_sha256)?.bytes))
    });
    matching.ok_or_else(|| {
        invalid(format!("artifact {} is not in published_commit with the anchored sha256", anchor.artifact_path))
    })
}
