//! One result of a run, as a report. The numbers are sections of the SARIF 2.1.0 specification.

use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::api::{Report, Severity};
use crate::base::json::Lookup;
use crate::base::text::secrets::Scanner;
use crate::base::{paths, text};
use crate::findings::reply;

/// In characters.
const LONGEST_TITLE: usize = 200;
const LONGEST_DETAIL: usize = 4000;
/// GitHub calls a `security-severity` from here on critical.
const CRITICAL_SCORE: f64 = 9.0;
/// A base may have a base. A longer chain is a loop.
const MOST_BASES: usize = 10;

/// A file and its lines. The path may still be one of the machine that ran the tool.
#[derive(Clone, Default)]
pub struct Place {
    pub file: Option<String>,
    pub line: Option<u64>,
    pub end_line: Option<u64>,
}

pub fn report(run: &Value, result: &Value, scanner: &Scanner, is_private: &dyn Fn(&str) -> bool) -> Option<Report> {
    let (component, rule) = rule_of(run, result);
    let rule_id = result.text_at("/ruleId").or(result.text_at("/rule/id")).or(rule.text_at("/id"));
    let mut files = result.list_at("/locations").iter().filter_map(|location| place(run, location).file);
    let message = if files.any(|file| is_private(&file)) {
        let about = rule.text_at("/shortDescription/text").or(rule.text_at("/name")).or(rule_id).unwrap_or("A result");
        format!("{about}\nIts own words are left out, since they may quote a file that Git ignores.")
    } else {
        message(component, rule, result).or(rule_id.map(String::from))?
    };
    let message = scanner.redact(message.trim());
    let first_line = message.lines().next().unwrap_or_default();
    let mut report = Report::new(severity(run, rule, result), text::excerpt(first_line, LONGEST_TITLE));
    report.detail = Some(message.chars().take(LONGEST_DETAIL).collect()).filter(|detail| *detail != report.title);
    // Reviewers that write SARIF, as onrecord does, name a severity there. That tells no two faults apart.
    let names_a_rule = |id: &&str| id.contains(|c: char| !c.is_alphabetic()) || reply::severity(id).is_none();
    report.rule = rule_id.filter(names_a_rule).map(|id| scanner.redact(&text::excerpt(id, LONGEST_TITLE)));
    // Its snippet is not taken, since a secret scanner's is the secret.
    let Place { file, line, end_line } = place(run, result.at("/locations/0"));
    Some(Report { file: file.map(|file| scanner.redact(&file)), line, end_line, ..report })
}

/// The other places that it involves, such as each step of a flow of data.
pub fn further_places(run: &Value, result: &Value) -> Vec<Place> {
    let mut locations =
        Vec::from_iter(result.list_at("/locations").iter().skip(1).chain(result.list_at("/relatedLocations")));
    for flow in result.list_at("/codeFlows").iter().flat_map(|flow| flow.list_at("/threadFlows")) {
        locations.extend(flow.list_at("/locations").iter().map(|step| step.at("/location")));
    }
    locations.into_iter().map(|location| place(run, location)).filter(|place| place.file.is_some()).collect()
}

/// A whole number, also where it is written as `2.0` or `"2"`.
fn whole(value: &Value) -> Option<u64> {
    let number = number(value).filter(|number| number.fract() == 0.0 && (0.0..=f64::from(u32::MAX)).contains(number));
    number.map(|number| number as u64)
}

fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())
}

fn item<'a>(list: &'a [Value], index: &Value) -> Option<&'a Value> {
    list.get(usize::try_from(whole(index)?).ok()?)
}

/// The tool's component that has the result's rule, and that rule (3.52 and 3.54).
fn rule_of<'a>(run: &'a Value, result: &'a Value) -> (&'a Value, &'a Value) {
    let driver = run.at("/tool/driver");
    let extensions = run.list_at("/tool/extensions");
    let components = || [driver].into_iter().chain(extensions);
    let is_alike =
        |one: &Value, other: &Value, key| one.text_at(key).is_some() && one.text_at(key) == other.text_at(key);
    let reference = result.at("/rule/toolComponent");
    let by_key = |key| components().find(|component| is_alike(component, reference, key));
    let named = item(extensions, reference.at("/index"))
        .or_else(|| by_key("/guid"))
        .or_else(|| by_key("/name"))
        .unwrap_or(driver);

    let id = result.text_at("/ruleId").or(result.text_at("/rule/id"));
    // A result's id may be its rule's with one more part, as in `CA5350/md5` (3.27.5).
    let ids = [id, id.and_then(|id| Some(id.rsplit_once('/')?.0))];
    let has_id = |rule: &Value, id: Option<&str>| id.is_some() && rule.text_at("/id") == id;
    let rules = named.list_at("/rules");
    let by_index = item(rules, result.at("/ruleIndex")).or_else(|| item(rules, result.at("/rule/index")));
    let by_index =
        by_index.filter(|rule| id.is_none() || ids.iter().any(|id| has_id(rule, *id)) || rule.at("/id").is_null());
    if let Some(rule) = by_index.or_else(|| rules.iter().find(|rule| is_alike(rule, result.at("/rule"), "/guid"))) {
        return (named, rule);
    }
    for id in ids {
        for component in [named].into_iter().chain(components()) {
            if let Some(rule) = component.list_at("/rules").iter().find(|rule| has_id(rule, id)) {
                return (component, rule);
            }
        }
    }
    (named, &Value::Null)
}

/// Its own text, or a template of its rule or its tool, with the arguments filled in (3.11).
fn message(component: &Value, rule: &Value, result: &Value) -> Option<String> {
    let named = |table: &'_ Value| Some(table.get(result.text_at("/message/id")?)?.text_at("/text")?.to_owned());
    let own =
        ["/message/text", "/message/markdown", "/message"].iter().find_map(|key| result.text_at(key)).map(String::from);
    let template = own
        .or_else(|| named(rule.at("/messageStrings")))
        .or_else(|| named(component.at("/globalMessageStrings")))
        .or_else(|| rule.text_at("/shortDescription/text").map(String::from));
    let mut message = template.filter(|text| !text.trim().is_empty())?;
    for (index, value) in result.list_at("/message/arguments").iter().take(10).enumerate() {
        let value = text::excerpt(value.as_str().unwrap_or_default(), LONGEST_TITLE);
        message = message.replacen(&format!("{{{index}}}"), &value, 3);
    }
    Some(message)
}

fn severity(run: &Value, rule: &Value, result: &Value) -> Severity {
    let score = [result, rule].iter().find_map(|owner| number(owner.at("/properties/security-severity")));
    match result.text_at("/properties/severity").and_then(reply::severity) {
        Some(named) => named,
        None if score >= Some(CRITICAL_SCORE) => Severity::Critical,
        None => level(run, rule, result).and_then(reply::severity).unwrap_or(Severity::Minor),
    }
}

/// Its own, or else what the invocation or the rule configures (3.27.10).
fn level<'a>(run: &'a Value, rule: &'a Value, result: &'a Value) -> Option<&'a str> {
    if result.text_at("/level").is_some() || result.text_at("/kind").is_some_and(|kind| kind != "fail") {
        return result.text_at("/level");
    }
    let invocations = run.list_at("/invocations");
    let invocation = item(invocations, result.at("/provenance/invocationIndex")).or(invocations.first());
    let overrides = invocation.map_or(&[][..], |invocation| invocation.list_at("/ruleConfigurationOverrides"));
    let is_of_rule = |entry: &&Value| {
        let reference = serde_json::json!({ "rule": entry.at("/descriptor") });
        !rule.is_null() && rule_of(run, &reference).1 == rule
    };
    let overridden = overrides.iter().find(is_of_rule).and_then(|entry| entry.text_at("/configuration/level"));
    overridden.or(rule.text_at("/defaultConfiguration/level"))
}

fn place(run: &Value, location: &Value) -> Place {
    let physical = location.at("/physicalLocation");
    let own = physical.at("/artifactLocation");
    let listed = item(run.list_at("/artifacts"), own.at("/index")).map(|artifact| artifact.at("/location"));
    let line = whole(physical.at("/region/startLine")).filter(|line| *line > 0);
    Place {
        file: path(run, own).or_else(|| path(run, listed?)),
        line,
        end_line: whole(physical.at("/region/endLine")).filter(|end| line.is_some_and(|line| *end > line)),
    }
}

/// A URI, after each base that it starts from (3.4.4). A base that the log does not give is the repository's root.
fn path<'a>(run: &'a Value, mut location: &'a Value) -> Option<String> {
    let mut path = decoded(location.text_at("/uri")?);
    for _ in 0..MOST_BASES {
        let base = location.text_at("/uriBaseId").and_then(|id| run.at("/originalUriBaseIds").get(id));
        let Some(base) = base.filter(|_| !path.starts_with('/')) else { break };
        let start = decoded(base.text_at("/uri").unwrap_or_default());
        if !start.is_empty() {
            path = format!("{start}/{path}");
        }
        location = base;
    }
    Some(paths::normalize(&path))
}

fn decoded(uri: &str) -> String {
    let path =
        uri.strip_prefix("file:").map_or_else(|| uri.to_owned(), |rest| format!("/{}", rest.trim_start_matches('/')));
    let path = text::one_line(&percent_decode_str(&path).decode_utf8_lossy()).replace('\\', "/");
    let has_drive = path.get(1..3) == Some(":/");
    if has_drive { format!("/{path}") } else { path }
}
