//! The findings that a new review starts with: the last review's, and other tools'.

use serde_json::{Value, json};

use super::proofs::recheck;
use super::subject::Gathered;
use super::subject::source::Source;
use super::{follow, panel, sarif};
use crate::api::ReviewRequest;
use crate::base::paths;
use crate::base::refusal::{Refusal, Result};
use crate::base::text::secrets::Scanner;
use crate::dialogue::history::record::Record;
use crate::dialogue::rules::definition::Proofs;
use crate::findings::tracking::Tracking;
use crate::world::{Repository, World};

/// Gives the keys that the definition gains.
pub fn take_over(
    world: &dyn World,
    repository: &Repository,
    scanner: &Scanner,
    request: &ReviewRequest,
    gathered: &mut Gathered,
    namesakes: &[String],
    proof_settings: &dyn Fn() -> Result<Proofs>,
) -> Result<Value> {
    let way_out = |refusal: Refusal| {
        refusal.within("cannot carry findings forward").and_hint("To start without them, add: --fresh")
    };
    // A hook gives all the plans of a session one name.
    let is_named = request.asked_by.is_some() && request.name.is_some() && !request.unless_reviewed;
    let last = match &request.after {
        Some(label) => Some(Record::find(world, label)?),
        None if request.fresh => None,
        None => follow::earlier::find(world, repository, gathered, namesakes, is_named).map_err(way_out)?,
    };
    let sarif::Results { mut imported, warnings } =
        sarif::read(world, &request.imports, repository.root.as_deref(), scanner)?;
    let source = Source::of_gathered(world, repository.home(), gathered, scanner);
    for finding in imported.iter_mut().map(|imported| &mut imported.finding) {
        source.place(finding)?.apply(finding);
        // What is still absolute is a path of the machine that ran the tool.
        finding.file =
            finding.file.take().map(|path| if path.starts_with('/') { paths::name(&path).into() } else { path });
    }
    let (follows, inherited) =
        last.as_ref().map(|last| follow::inherit(last, &source, scanner)).transpose().map_err(way_out)?.unzip();
    drop(source);
    gathered.subject.warnings.extend(warnings);
    if let Some(follows) = &follows {
        gathered.note_blocks(&follows.diff);
    }

    let mut inherited = inherited.unwrap_or_default();
    let asked = request.prove == Some(true);
    let has_proofs = asked || inherited.iter().any(|earlier| earlier.finding.proof.is_some());
    let proofs = has_proofs.then(proof_settings).transpose()?.map(|proofs| Proofs { asked, ..proofs });
    let bounds = proofs.as_ref().map(|proofs| &proofs.bounds).filter(|_| !request.dry_run);
    recheck::inherited(world, repository.home(), gathered, &mut inherited, bounds)?;
    let tracking = Tracking { follows, inherited, imported };
    Ok(panel::compact(json!({
        "proofs": proofs,
        "tracking": (tracking != Tracking::default()).then_some(tracking),
    })))
}
