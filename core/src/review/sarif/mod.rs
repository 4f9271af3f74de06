//! Reads other tools' results from SARIF 2.1.0.

mod result;
pub mod touched;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use self::result::Place;
use crate::api::Report;
use crate::base::json::Lookup;
use crate::base::refusal::{Code, Result};
use crate::base::text::secrets::Scanner;
use crate::base::{limits, paths, text};
use crate::findings::tracking::Imported;
use crate::world::World;

#[derive(Default)]
pub struct Results {
    pub found: Vec<Found>,
    /// The tools that ran to their end.
    pub finished: BTreeSet<String>,
    /// What a tool still finds, and was told to keep quiet about.
    pub suppressed: Vec<Report>,
    pub warnings: Vec<String>,
}

pub struct Found {
    pub imported: Imported,
    further_places: Vec<Place>,
    /// Whether the tool says that its baseline lacks it.
    is_new: bool,
}

/// Where the results' files are.
pub struct Project<'a> {
    pub root: Option<&'a str>,
    /// Whether it has a file at this path.
    pub has: &'a dyn Fn(&str) -> bool,
    /// Whether Git ignores this path, so that nothing of its content may be kept.
    pub ignores: &'a dyn Fn(&str) -> bool,
}

impl Project<'_> {
    /// A path of another machine could be any of its ends here.
    fn is_private(&self, path: &str) -> bool {
        let path = self.relative(path);
        let ends = path.match_indices('/').filter_map(|(slash, _)| path.get(slash + 1..));
        let mut candidates = ends.filter(|_| !paths::is_contained(&path)).chain([path.as_str()]);
        candidates.any(|end| paths::is_contained(end) && (self.ignores)(end)) && !(self.has)(&path)
    }

    /// A path of another machine is the longest end of it that names a file here.
    fn relative(&self, path: &str) -> String {
        if let Some(inside) = self.root.and_then(|root| paths::under(root, path)) {
            return inside.into();
        }
        let ends = path.match_indices('/').filter_map(|(slash, _)| path.get(slash + 1..));
        let mut ends = ends.filter(|end| path.starts_with('/') && paths::is_contained(end));
        ends.find(|end| (self.has)(end)).unwrap_or(path).into()
    }
}

/// Each run counts as one reviewer.
pub fn read(world: &dyn World, files: &[String], project: &Project<'_>, scanner: &Scanner) -> Result<Results> {
    let mut results = Results::default();
    let mut runs_by = BTreeMap::<String, usize>::new();
    for file in files {
        let unfit = |cause: &dyn ToString| {
            Code::InvalidInput.refuse(format!("{file} is not a SARIF file: {}", cause.to_string()))
        };
        let bytes = world.read_input("SARIF file", file, 4 * limits::SUBJECT, true)?;
        let log: Value = serde_json::from_str(&text::decode(&bytes).map_err(|error| unfit(&error))?)
            .map_err(|error| unfit(&error))?;
        if let Some(version) = log.text_at("/version").filter(|version| !version.starts_with("2.")) {
            return Err(unfit(&format!("it is of version {}, and not 2.1.0", text::excerpt(version, 20))));
        }
        for run in log.at("/runs").as_array().ok_or_else(|| unfit(&"it has no list of \"runs\""))? {
            let name = text::excerpt(run.text_at("/tool/driver/name").unwrap_or(paths::name(file)), 60);
            let number = *runs_by.entry(name.clone()).and_modify(|runs| *runs += 1).or_insert(1);
            let tool = if number == 1 { name } else { format!("{name}-{number}") };
            let has_failed = run.list_at("/invocations").iter().any(|run| run.at("/executionSuccessful") == false);
            if has_failed || !run.at("/results").is_array() {
                results
                    .warnings
                    .push(format!("{file} says that {tool} did not finish, so its results may be incomplete"));
            } else {
                results.finished.insert(tool.clone());
            }
            let (live, left_out): (Vec<_>, Vec<_>) =
                (1..).zip(run.list_at("/results")).partition(|(_, result)| is_live(result));
            if !left_out.is_empty() {
                let count = text::count(left_out.len(), "result");
                results
                    .warnings
                    .push(format!("left out of {file}: {count} that passed, or that it suppresses or no longer has"));
            }
            if results.found.len() + live.len() > limits::RESULTS {
                return Err(Code::TooLarge.refuse(format!("the SARIF files have over {} results", limits::RESULTS)));
            }
            let report = |result| {
                let report = result::report(run, result, scanner, &|path| project.is_private(path))?.by("", &tool);
                Some(Report { file: report.file.as_deref().map(|path| project.relative(path)), ..report })
            };
            let suppressed = left_out.iter().filter(|(_, result)| is_suppressed(result)).take(limits::RESULTS);
            results.suppressed.extend(suppressed.filter_map(|(_, result)| report(result)));
            for (number, result) in live {
                let finding =
                    report(result).ok_or_else(|| unfit(&format!("result {number} of {tool} has no message")))?;
                let source = match result.at("/properties/id") {
                    Value::String(id) => scanner.redact(id),
                    Value::Number(id) => id.to_string(),
                    _ => format!("{tool}/{number}"),
                };
                let mut further_places = result::further_places(run, result);
                for place in &mut further_places {
                    place.file = place.file.as_deref().map(|path| project.relative(path));
                }
                let is_new = matches!(result.text_at("/baselineState"), Some("new" | "updated"));
                results.found.push(Found { imported: Imported { source, finding }, further_places, is_new });
            }
        }
    }
    Ok(results)
}

/// A suppression that is rejected or still under review is none.
fn is_suppressed(result: &Value) -> bool {
    let suppressions = result.list_at("/suppressions");
    !suppressions.is_empty()
        && suppressions.iter().all(|one| one.text_at("/status").is_none_or(|status| status == "accepted"))
}

fn is_live(result: &Value) -> bool {
    !is_suppressed(result)
        && result.at("/baselineState") != "absent"
        && !matches!(result.text_at("/kind"), Some("pass" | "notApplicable"))
}
