//! Reads other tools' results from SARIF 2.1.0.

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::api::{Report, Severity};
use crate::base::json::Lookup;
use crate::base::refusal::{Code, Result};
use crate::base::text::secrets::Scanner;
use crate::base::{limits, paths, text};
use crate::findings::reply;
use crate::findings::tracking::Imported;
use crate::world::World;

/// In characters.
const LONGEST_TITLE: usize = 200;
const LONGEST_DETAIL: usize = 4000;
/// GitHub calls a `security-severity` from here on critical.
const CRITICAL_SCORE: f64 = 9.0;

#[derive(Default)]
pub struct Results {
    pub imported: Vec<Imported>,
    pub warnings: Vec<String>,
}

/// Each run counts as one reviewer. A path under `root` is made relative to it.
pub fn read(world: &dyn World, files: &[String], root: Option<&str>, scanner: &Scanner) -> Result<Results> {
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
            }
            let (live, left_out): (Vec<_>, Vec<_>) =
                (1..).zip(run.list_at("/results")).partition(|(_, result)| is_live(result));
            if !left_out.is_empty() {
                let count = text::count(left_out.len(), "result");
                results
                    .warnings
                    .push(format!("left out of {file}: {count} that passed, or that it suppresses or no longer has"));
            }
            if results.imported.len() + live.len() > limits::RESULTS {
                return Err(Code::TooLarge.refuse(format!("the SARIF files have over {} results", limits::RESULTS)));
            }
            for (number, result) in live {
                let finding = finding(run, result, root, scanner)
                    .ok_or_else(|| unfit(&format!("result {number} of {tool} has no message")))?;
                let source = match result.at("/properties/id") {
                    Value::String(id) => scanner.redact(id),
                    Value::Number(id) => id.to_string(),
                    _ => format!("{tool}/{number}"),
                };
                results.imported.push(Imported { source, finding: finding.by("", &tool) });
            }
        }
    }
    Ok(results)
}

fn is_live(result: &Value) -> bool {
    let is_suppressed = result
        .list_at("/suppressions")
        .iter()
        .any(|one| one.text_at("/status").is_none_or(|status| status == "accepted"));
    !is_suppressed
        && result.at("/baselineState") != "absent"
        && !matches!(result.text_at("/kind"), Some("pass" | "notApplicable"))
}

fn finding(run: &Value, result: &Value, root: Option<&str>, scanner: &Scanner) -> Option<Report> {
    let rules = run.list_at("/tool/driver/rules");
    let rule_id = result.text_at("/ruleId").or(result.text_at("/rule/id"));
    let by_index = result.count_at("/ruleIndex").and_then(|index| rules.get(index as usize));
    let rule = by_index
        .or_else(|| rules.iter().find(|rule| rule_id.is_some() && rule.text_at("/id") == rule_id))
        .unwrap_or(&Value::Null);
    let message = scanner.redact(message(run, rule, result).or(rule_id.map(String::from))?.trim());
    let first_line = message.lines().next().unwrap_or_default();
    let mut finding = Report::new(severity(rule, result), text::excerpt(first_line, LONGEST_TITLE));
    finding.detail = Some(message.chars().take(LONGEST_DETAIL).collect()).filter(|detail| *detail != finding.title);

    let place = result.at("/locations/0/physicalLocation");
    let artifact =
        || run.list_at("/artifacts").get(place.count_at("/artifactLocation/index")? as usize)?.text_at("/location/uri");
    finding.file = place.text_at("/artifactLocation/uri").or_else(artifact).map(|uri| scanner.redact(&path(uri, root)));
    finding.line = place.count_at("/region/startLine");
    finding.end_line = place.count_at("/region/endLine");
    finding.end_line = finding.end_line.filter(|end| Some(*end) > finding.line);
    // Its snippet is not taken, since a secret scanner's is the secret.
    Some(finding)
}

/// Its own text, or a template of its rule or its tool, with the arguments filled in.
fn message(run: &Value, rule: &Value, result: &Value) -> Option<String> {
    let named = |table: &'_ Value| Some(table.get(result.text_at("/message/id")?)?.text_at("/text")?.to_owned());
    let own =
        ["/message/text", "/message/markdown", "/message"].iter().find_map(|key| result.text_at(key)).map(String::from);
    let template = own
        .or_else(|| named(rule.at("/messageStrings")))
        .or_else(|| named(run.at("/tool/driver/globalMessageStrings")));
    let template = template
        .or_else(|| rule.text_at("/shortDescription/text").map(String::from))
        .filter(|text| !text.trim().is_empty())?;
    let arguments = result.list_at("/message/arguments").iter().take(10).enumerate();
    Some(arguments.fold(template, |text, (index, value)| {
        text.replacen(&format!("{{{index}}}"), &text::excerpt(value.as_str().unwrap_or_default(), LONGEST_TITLE), 3)
    }))
}

fn severity(rule: &Value, result: &Value) -> Severity {
    let number = |value: &Value| value.as_f64().or_else(|| value.as_str()?.parse().ok());
    let score = [result, rule].iter().find_map(|owner| number(owner.at("/properties/security-severity")));
    let level = result.text_at("/level").or(rule.text_at("/defaultConfiguration/level"));
    match result.text_at("/properties/severity").and_then(reply::severity) {
        Some(named) => named,
        None if score >= Some(CRITICAL_SCORE) => Severity::Critical,
        None => level.and_then(reply::severity).unwrap_or(Severity::Minor),
    }
}

fn path(uri: &str, root: Option<&str>) -> String {
    let decoded = percent_decode_str(uri.strip_prefix("file://").or(uri.strip_prefix("file:")).unwrap_or(uri))
        .decode_utf8_lossy();
    let path = paths::normalize(&text::one_line(&decoded).replace('\\', "/"));
    root.and_then(|root| paths::under(root, &path)).unwrap_or(&path).into()
}
