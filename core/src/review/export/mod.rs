//! `export`: a record for people, for other programs, or as one file that can be checked.

mod github;
mod html;
mod markdown;
mod prose;
mod sarif;

use crate::api::{Export, ExportFormat, ExportRequest, ExportTool, Show, Turn, Validation, display};
use crate::base::refusal::{Code, Result};
use crate::base::text;
use crate::dialogue::history::archive;
use crate::dialogue::history::record::Record;
use crate::dialogue::rules::definition::{Definition, Slot};
use crate::dialogue::rules::layout;
use crate::dialogue::steps::subject::CHANGE;
use crate::dialogue::steps::validate::{self, Demands};
use crate::dialogue::steps::view;
use crate::world::{World, WriteMode};

pub fn export(world: &dyn World, request: &ExportRequest) -> Result<Export> {
    let real = |path: &String| world.real_path(&world.absolute(path));
    if request
        .output
        .as_ref()
        .is_some_and(|output| real(output).is_ok_and(|output| Ok(output) == real(&request.dialogue)))
    {
        return Err(Code::BadRequest.refuse("the export would replace the record that it is made from"));
    }
    let signers = request.allowed_signers.as_ref().map(|path| validate::read_signers(world, path)).transpose()?;
    let (ok, text) = archive::open(world, &request.dialogue, |source, place| {
        let validation = validate::validate(source, place.clone(), &Demands { signers, ..Demands::default() })?;
        let (ok, record) = (validation.ok, Record::read(source, place)?);
        let report = || {
            Ok::<_, crate::Refusal>(Report {
                show: view::show(&record)?,
                definition: &record.ledger.definition,
                first_digest: record.ledger.first_digest(),
                validation,
            })
        };
        let text = match (request.tool, request.format) {
            (Some(ExportTool::Sarif), _) => sarif::render(&report()?),
            (Some(ExportTool::Github), _) => {
                let is_change =
                    record.ledger.definition.subject.as_ref().is_some_and(|subject| subject.change.is_some());
                github::render(&report()?, &if is_change { record.file(&layout::subject(CHANGE))? } else { Vec::new() })
            }
            (None, ExportFormat::Record) => archive::write(&record)?,
            (None, ExportFormat::Markdown) => text::harmless(&markdown::render(&report()?)),
            (None, ExportFormat::Html) => text::harmless(&html::render(&report()?)),
        };
        Ok((ok, text))
    })?;
    let Some(output) = &request.output else { return Ok(Export { ok, output: None, text: Some(text) }) };
    // Through any link, as a shell would write it.
    world.put(&world.real_path(&world.absolute(output))?, text.as_bytes(), WriteMode::Replace)?;
    Ok(Export { ok, output: Some(output.clone()), text: None })
}

/// All that an export for people shows.
struct Report<'a> {
    show: Show,
    definition: &'a Definition,
    /// The definition digest of the change's first review.
    first_digest: &'a str,
    validation: Validation,
}

impl Report<'_> {
    fn title(&self) -> &str {
        self.show.question.as_ref().unwrap_or(&self.definition.protocol_id)
    }

    /// A line on the change, if it is one, and one on each of its first files.
    fn change(&self) -> Vec<String> {
        const MOST_FILES: usize = 30;
        let Some(change) = &self.show.change else { return Vec::new() };
        let files = change.files.iter().take(MOST_FILES).map(display::changed_file);
        let more = change.files.len().checked_sub(MOST_FILES).filter(|more| *more > 0);
        [display::change(change)].into_iter().chain(files).chain(more.map(|more| format!("and {more} more"))).collect()
    }

    /// The schedule in rounds. A new one starts when a seat is due again.
    fn rounds(&self) -> Vec<Vec<&Slot>> {
        let mut rounds: Vec<Vec<&Slot>> = Vec::new();
        for slot in &self.definition.schedule {
            match rounds.last_mut().filter(|round| round.iter().all(|other| other.actor_id != slot.actor_id)) {
                Some(round) => round.push(slot),
                None => rounds.push(vec![slot]),
            }
        }
        rounds
    }

    fn signer(&self) -> String {
        display::signer(self.validation.decision_signature.as_ref())
    }

    /// The owner's words, less the line that only repeats the decision.
    fn reasons(&self) -> &str {
        let Some(decision) = &self.show.status.decision else { return "" };
        decision.text.strip_prefix(&format!("Decision: {}", decision.value)).unwrap_or(&decision.text).trim()
    }
}

/// A turn's evidence, as labels and values.
fn evidence(turn: &Turn) -> Vec<(&'static str, String)> {
    let listed = |parts: &[String]| Some(parts.join(", ")).filter(|list| !list.is_empty());
    let notes = [
        turn.substitution_reason.as_ref().map(|reason| format!("in place of {} ({reason})", turn.scheduled_actor_id)),
        turn.repaired.then(|| "second try".into()),
        turn.delegated.then(|| "run by the caller's own code".into()),
    ];
    let facts = [
        ("Model", Some(format!("{} ({})", turn.model, turn.model_basis.name()))),
        ("Requested", turn.requested_model.clone().filter(|name| *name != turn.model)),
        ("Runtime", listed(&[turn.transport.clone()].into_iter().chain(turn.cli_version.clone()).collect::<Vec<_>>())),
        (
            "Used",
            listed(
                &display::usage(turn.usage)
                    .into_iter()
                    .chain(turn.duration_ms.map(display::duration))
                    .collect::<Vec<_>>(),
            ),
        ),
        ("Session", Some(turn.session_id.clone())),
        ("Credentials", listed(&turn.credential_variables)),
        ("Commit", turn.commit.as_deref().map(|commit| format!("{}, {}", display::short(commit), turn.completed_at))),
        ("Note", listed(&notes.into_iter().flatten().collect::<Vec<_>>())),
    ];
    facts.into_iter().filter_map(|(label, value)| Some((label, value?))).collect()
}
