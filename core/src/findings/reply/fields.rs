//! What the keys of a verdict block mean. An error completes the sentence "the turn's verdict block ...".

use serde_json::Value;

use super::blocks::{Object, PROOF};
use super::words::{SEVERITY, is_from_the_form};
use super::{Opinion, accounts, proof, words};
use crate::api::{Account, FindingStatus, Report, Severity, Verdict};
use crate::base::text;

const VERDICT: &str = "verdict, final_verdict, overall_verdict, review_verdict, overall_correctness";
/// Any JSON may have one of these, so it counts only beside a list of findings.
const MAYBE_VERDICT: &str = "decision, recommendation, status, result, outcome, conclusion, assessment, approved";
const FINDINGS: &str =
    "findings, finding, issues, problems, comments, bugs, concerns, defects, errors, vulnerabilities";
/// Lists that hold no finding.
const ASIDES: &str = "files, files_reviewed, reviewed_files, files_read, checked, strengths, positives";

pub const TITLE: &str = "title, headline, summary, issue, problem, finding, name, message";
const DETAIL: &str = "detail, details, description, explanation, body, why, reason, rationale, comment, text";
pub const FILE: &str = "file, path, file_path, filepath, filename, file_name, absolute_file_path";
const LINE: &str = "line, lines, line_number, line_numbers, line_no, lineno, start_line, line_start, start";
const END_LINE: &str = "end_line, line_end, end";
const QUOTE: &str = "quote, snippet, code_snippet, code, excerpt";
/// These hold a place as `path:12`, as a range, or as an object of the keys above.
const PLACE: &str = "location, code_location, loc, where, position, range, line_range, line, lines";

pub fn is_verdict_block(block: &Object) -> bool {
    let has = |list| block.keys().any(|key| words::is_in(list, key));
    has(VERDICT) || (has(MAYBE_VERDICT) && block.keys().any(|key| words::is_in(FINDINGS, key)))
}

/// Whether it is the prompt's own form, with its verdict not filled in.
pub fn is_the_form(block: &Object) -> bool {
    block.get("verdict").and_then(Value::as_str).is_some_and(is_from_the_form)
}

/// The texts at the top of a block, such as its summary. They are prose like the rest of the reply.
pub fn remarks(block: &Object) -> String {
    let is_finding = block.keys().any(|key| words::is_in(SEVERITY, key));
    let texts = block.iter().filter(|(key, _)| !is_finding && !words::is_in(VERDICT, key));
    texts.filter_map(|(_, value)| Some(format!("{}\n", value.as_str()?))).collect()
}

pub fn opinion(block: &Object) -> Result<Opinion, String> {
    let mut findings = Vec::new();
    let mut earlier = Vec::new();
    let mut rest = Object::new();
    for (key, value) in block {
        let implied = severity_in(key);
        match value {
            _ if is_empty(value) || (words::is_in(ASIDES, key) && !holds_a_severity(value)) => {}
            _ if words::is_in(accounts::EARLIER, key) => accounts::list(value, &mut earlier)?,
            _ if words::is_in(FINDINGS, key) || implied.is_some() => {
                list(&without_closed(value, &mut earlier), implied, &mut findings)?;
            }
            Value::Array(_) | Value::Object(_) => {
                return Err(format!("has {key:?}, which could hold findings; put all of them under \"findings\""));
            }
            _ if words::is_in(VERDICT, key) => {}
            _ => drop(rest.insert(key.clone(), value.clone())),
        }
    }
    // A lone finding is sometimes written at the top.
    let worst = findings.iter().map(|finding| finding.severity).min();
    let stated = rest.iter().filter(|(key, _)| words::is_in(SEVERITY, key));
    if stated.filter_map(|(_, value)| words::severity(value.as_str()?)).any(|top| worst.is_none_or(|worst| top < worst))
    {
        findings.push(finding(rest, None)?);
    }
    Ok(Opinion { verdict: verdict(block)?, findings, earlier })
}

/// Models also list a finding that they call fixed or withdrawn among those that they hold.
fn without_closed(findings: &Value, earlier: &mut Vec<Account>) -> Value {
    let Value::Array(items) = findings else { return findings.clone() };
    let mut held = Vec::new();
    for item in items {
        match item.as_object().and_then(accounts::one).filter(|account| account.status != FindingStatus::Open) {
            Some(closed) => earlier.push(closed),
            None => held.push(item.clone()),
        }
    }
    held.into()
}

fn holds_a_severity(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(holds_a_severity),
        Value::Object(members) => members.values().any(holds_a_severity),
        _ => value.as_str().and_then(words::severity).is_some(),
    }
}

fn verdict(block: &Object) -> Result<Verdict, String> {
    let meaning = |(key, value): (&String, &Value)| match value {
        Value::Bool(yes) if key == "approved" => Some(if *yes { Verdict::Approve } else { Verdict::Changes }),
        _ => words::verdict(value.as_str()?),
    };
    let mut given = Vec::new();
    for (key, value) in block {
        match meaning((key, value)) {
            Some(verdict) if words::is_in(VERDICT, key) || words::is_in(MAYBE_VERDICT, key) => given.push(verdict),
            None if words::is_in(VERDICT, key) => {
                return Err(format!("has verdict {}, expected approve, changes, abstain", shown(value)));
            }
            _ => {}
        }
    }
    given.dedup();
    match given.as_slice() {
        [verdict] => Ok(*verdict),
        [] => Err("has no \"verdict\", which is approve, changes or abstain".into()),
        _ => Err("gives two verdicts that disagree".into()),
    }
}

fn shown(value: &Value) -> String {
    text::excerpt(&value.to_string(), 40)
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.is_empty(),
        Value::String(text) => ["", "none", "n_a", "null"].contains(&&*words::key(text)),
        _ => value.is_null() || *value == false || *value == 0,
    }
}

/// The severity of a key such as `critical` or `minor_issues`.
fn severity_in(key: &str) -> Option<Severity> {
    let bare = key.rsplit_once('_').filter(|(_, last)| words::is_in(FINDINGS, last)).map_or(key, |(start, _)| start);
    words::severity(bare).filter(|_| bare != "note")
}

/// Adds the findings of a list, of a table of lists by severity, or of one finding alone.
fn list(value: &Value, implied: Option<Severity>, findings: &mut Vec<Report>) -> Result<(), String> {
    match value {
        Value::Array(items) => items.iter().try_for_each(|item| list(item, implied, findings)),
        Value::Object(members) if members.keys().all(|key| severity_in(key).is_some()) => {
            let mut lists = members.iter().filter(|(_, items)| !is_empty(items));
            lists.try_for_each(|(key, items)| list(items, severity_in(key), findings))
        }
        Value::Object(members) => finding(members.clone(), implied).map(|found| findings.push(found)),
        Value::String(title) if implied.is_some() => list(&serde_json::json!({ "title": title }), implied, findings),
        _ => Err(format!("has the finding {}, expected an object with a severity and a title", shown(value))),
    }
}

/// Takes out the first of these keys whose value `read` understands.
fn take<T>(members: &mut Object, keys: &str, read: impl Fn(&Value) -> Option<T>) -> Option<T> {
    let (key, found) = keys.split(", ").find_map(|key| Some((key, read(members.get(key)?)?)))?;
    members.remove(key);
    Some(found)
}

fn take_text(members: &mut Object, keys: &str) -> Option<String> {
    take(members, keys, |value| value.as_str().filter(|text| !text.trim().is_empty()).map(String::from))
}

fn finding(mut members: Object, implied: Option<Severity>) -> Result<Report, String> {
    // Of two that differ, as a severity and a priority may, the worse counts.
    let mut severities = Vec::from_iter(implied);
    while let Some(severity) = take(&mut members, SEVERITY, |value| words::severity(value.as_str()?)) {
        severities.push(severity);
    }
    let severity = severities.into_iter().min().filter(|_| !members.contains_key("severity")).ok_or_else(|| {
        format!(
            "has severity {}, expected critical, major, minor",
            shown(members.get("severity").unwrap_or(&Value::Null))
        )
    })?;
    let title = take_text(&mut members, TITLE);
    let mut detail = Vec::from_iter(take_text(&mut members, DETAIL));
    let title = title.or_else(|| Some(text::excerpt(detail.first()?, 120))).ok_or("has a finding with no title")?;
    if is_from_the_form(&title) {
        return Err("repeats the example's finding; list only faults that you found".into());
    }
    let mut finding = Report::new(severity, text::one_line(&title));
    finding.quote = take_text(&mut members, QUOTE).filter(|quote| !is_from_the_form(quote));
    // A bare number is the reviewer's own count.
    let cited = |value: &Value| accounts::finding_id(value.as_str().filter(|id| id.contains(['F', 'f']))?);
    finding.id = take(&mut members, accounts::ID, cited);
    match members.remove(PROOF).filter(|given| !is_empty(given)) {
        Some(Value::String(words)) => detail.push(words),
        given => finding.proof = given.map(|given| proof::read(&given).into()),
    }
    locate(&mut members, &mut finding);
    // What has no field of its own stays with the finding.
    for (key, value) in members.iter().filter(|(_, value)| !is_empty(value)) {
        detail.push(format!("{key}: {}", value.as_str().map_or_else(|| value.to_string(), String::from)));
    }
    finding.detail = Some(detail.join("\n\n")).filter(|detail| !detail.is_empty());
    Ok(finding)
}

/// Takes out the keys that say where a finding is.
fn locate(members: &mut Object, finding: &mut Report) {
    while let Some(mut inner) = take(members, PLACE, |value| value.as_object().cloned()) {
        locate(&mut inner, finding);
        members.extend(inner.into_iter().map(|(key, value)| (format!("location_{key}"), value)));
    }
    let given = take(members, LINE, lines).or_else(|| take(members, PLACE, lines));
    let named =
        take_text(members, FILE).or_else(|| finding.file.is_none().then(|| take_text(members, PLACE)).flatten());
    let (file, suffix) = named.as_deref().map(split_place).unzip();
    let (line, end_line) = given.or(suffix.flatten()).unzip();
    finding.file = file.or(finding.file.take());
    finding.line = line.or(finding.line);
    finding.end_line = take(members, END_LINE, lines).map(|(line, _)| line).or(end_line.flatten()).or(finding.end_line);
}

/// A line, and the last of its range.
type Lines = (u64, Option<u64>);

/// `12`, `"L12"`, `"12-15"`, `"lines 12 to 15"` or `[12, 15]`. A list of separate lines is no range, and stays as text.
fn lines(value: &Value) -> Option<Lines> {
    let written = value.as_str().map_or_else(|| value.to_string().replace(',', "-"), String::from);
    let mut numbers = Vec::new();
    for word in words::split(written.strip_suffix(".0").unwrap_or(&written)) {
        if !["l", "line", "lines", "to", "through", "around", "near"].contains(&&*word) {
            numbers.push(word.trim_start_matches('l').parse::<u64>().ok()?);
        }
    }
    match numbers.as_slice() {
        _ if written.starts_with('-') || written.contains(',') => None,
        [line] => Some((*line, None)),
        [line, _column] if written.contains(':') => Some((*line, None)),
        [line, end] if line <= end => Some((*line, Some(*end))),
        _ => None,
    }
}

/// `src/a.py:12`, `src/a.py:12:5`, `src/a.py#L12-L15`, `src/a.py (line 12)` or `src/a.py, line 12`.
fn split_place(typed: &str) -> (String, Option<Lines>) {
    let typed = text::one_line(typed);
    let typed = typed.trim_matches(['`', '\'', '"']);
    let split_at = |(at, _): (usize, &str)| {
        let (path, suffix) = typed.split_at(at);
        Some((path.trim_end().trim_matches('`'), Some(lines(&suffix.trim_start_matches([':', ',']).into())?)))
    };
    let (path, lines) = typed.match_indices([':', '#', '(', ',']).take(8).find_map(split_at).unwrap_or((typed, None));
    (path.into(), lines)
}
