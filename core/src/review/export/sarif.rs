//! A review's findings as SARIF 2.1.0.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::Contents;
use crate::api::{Anchor, Finding, FindingStatus, Severity, Standing, display};
use crate::base::{digest, json, paths, text};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');
const RULES: [(Severity, &str, &str); 3] = [
    (Severity::Critical, "error", "A fault that must not ship"),
    (Severity::Major, "warning", "A fault that should be fixed"),
    (Severity::Minor, "note", "What works, but could be better"),
];

/// SARIF reads `[words](target)` as a link, even in plain text.
fn message(words: &str) -> Value {
    json!({ "text": text::harmless(words).replace("](", "] (") })
}

pub fn render(contents: &Contents<'_>) -> String {
    let summary = &contents.show.summary;
    let rule = |(severity, level, meaning): (Severity, _, _)| json!({ "id": severity.name(), "shortDescription": { "text": meaning }, "defaultConfiguration": { "level": level } });
    let invalid = contents.validation.errors.iter().map(|problem| ("error", &problem.error.message));
    let caveats = contents.caveats();
    let notes = invalid.chain(caveats.iter().map(|caveat| ("warning", caveat)));
    let assessment = &contents.show.assessment;
    let current =
        summary.findings.iter().filter(|finding| finding.is_open() || finding.status == FindingStatus::Dismissed);
    let run = json!({
        "tool": { "driver": { "name": "onrecord", "version": env!("CARGO_PKG_VERSION"), "rules": RULES.map(rule) } },
        // An empty list of results must not pass for a clean review when there was none.
        "invocations": [{
            "executionSuccessful": contents.validation.ok && assessment.standing != Standing::InDoubt,
            "toolExecutionNotifications": Vec::from_iter(notes.map(|(level, note)| json!({ "level": level, "message": message(note) }))),
        }],
        "results": Vec::from_iter(current.map(|finding| result(contents, finding))),
        "properties": { "review": contents.show.status.dialogue, "outcome": summary.outcome, "standing": assessment.standing },
    });
    json::pretty(&json!({ "$schema": SCHEMA, "version": "2.1.0", "runs": [run] }))
}

fn result(contents: &Contents<'_>, finding: &Finding) -> Value {
    let level = RULES.iter().find(|(severity, ..)| *severity == finding.severity).map(|(_, level, _)| level);
    let file = finding.file.as_ref().filter(|path| finding.anchor != Anchor::Missing && paths::is_contained(path));
    let unplaced = display::place(finding).filter(|_| file.is_none());
    let words = Vec::from_iter([Some(finding.title.clone()), finding.detail.clone(), unplaced].into_iter().flatten());
    let fingerprint = json!({ "onrecord/v1": digest::sha256(format!("{}\n{}", contents.first_digest, finding.id)) });
    let mut result = json!({
        "ruleId": finding.severity.name(),
        "level": level,
        "message": message(&words.join("\n\n")),
        "fingerprints": fingerprint,
        "partialFingerprints": fingerprint,
        "properties": { "id": finding.id, "severity": finding.severity, "seats": finding.seats },
    });
    if let Some(file) = file {
        let mut place = json!({ "artifactLocation": { "uri": utf8_percent_encode(file, IN_A_PATH).to_string() } });
        // Only as far as its lines are known to exist.
        let further = finding.code.iter().flat_map(|code| code.lines()).skip(1).count() as u64;
        if let Some(line) = finding.line.filter(|line| *line > 0) {
            json::extend(&mut place, json!({ "region": { "startLine": line, "endLine": line + further } }));
        }
        json::extend(&mut result, json!({ "locations": [{ "physicalLocation": place }] }));
    } else {
        // GitHub refuses a whole file for one result that has no location.
        let changed = contents.show.change.iter().flat_map(|change| &change.files).filter(|file| file.after.is_some());
        let first = changed.map(|file| &file.path).chain(contents.show.subject.iter().map(|file| &file.path)).next();
        let uri = utf8_percent_encode(first.map_or(".", String::as_str), IN_A_PATH).to_string();
        let place = json!({ "artifactLocation": { "uri": uri }, "region": { "startLine": 1 } });
        let note = message("The finding has no place of its own.");
        json::extend(&mut result, json!({ "locations": [{ "physicalLocation": place, "message": note }] }));
    }
    if let Some(ruling) = finding.ruling.as_ref().filter(|_| !finding.is_open()) {
        let suppression = json!({ "kind": "external", "status": "accepted", "justification": text::harmless(&display::ruling(ruling)) });
        json::extend(&mut result, json!({ "suppressions": [suppression] }));
    }
    result
}
