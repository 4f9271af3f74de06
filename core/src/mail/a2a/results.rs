//! A handoff's results as the artifacts `pr`, `diffstat` and `evidence` (§8.6).

use serde_json::{Value, json};

use super::content::without_nulls;
use crate::api::mail::{ChangedFile, CommandRun, PullRequest, WorkResults};
use crate::base::refusal::Result;
use crate::base::text::secrets::Scanner;
use crate::mail::input::invalid;
use crate::mail::terms::{self, KIB};

const MOST_FILES: usize = 200;
const MOST_CHECKS: usize = 50;
/// An artifact is at most 64 KiB, and says each fact twice: as text and as metadata.
const LIST_BYTES: usize = 30 * KIB;

pub struct Artifact {
    pub kind: &'static str,
    pub text: String,
    /// Its members in `work/v1`.
    pub facts: Value,
    pub is_truncated: bool,
}

fn has_url_with_password(text: &str) -> bool {
    let authorities = text.split("://").skip(1).filter_map(|rest| rest.split(['/', '?', '#', ' ']).next());
    authorities.filter_map(|authority| authority.rsplit_once('@')).any(|(user, _)| user.contains(':'))
}

/// All of this leaves the host, so it is held to more than mail is.
pub fn check(results: &WorkResults, scanner: &Scanner) -> Result<()> {
    if terms::size(&json!(results)) > 256 * KIB {
        return Err(invalid("results", "is over 256 KiB as JSON"));
    }
    let url = results.pr.as_ref().map(|pr| &pr.url);
    if url.is_some_and(|url| !(url.starts_with("https://") || url.starts_with("http://")) || url.contains(' ')) {
        return Err(invalid("results.pr.url", "must be an http or https URL"));
    }
    let paths = results.files.iter().enumerate().map(|(index, file)| (format!("files[{index}].path"), &file.path));
    let runs = results.checks.iter().enumerate().flat_map(|(index, run)| {
        let summary = run.summary.as_ref().map(|summary| (format!("checks[{index}].summary"), summary));
        [(format!("checks[{index}].command"), &run.command)].into_iter().chain(summary)
    });
    for (field, text) in url.map(|url| ("pr.url".into(), url)).into_iter().chain(paths).chain(runs) {
        let field = format!("results.{field}");
        if terms::is_blank(text) || !terms::is_line(text, 2 * KIB) {
            return Err(invalid(field, "must be one line of at most 2 KiB that is not blank"));
        }
        if scanner.redact(text) != *text || has_url_with_password(text) {
            return Err(invalid(field, "holds what looks like a credential"));
        }
    }
    Ok(())
}

/// The first entries that fit.
fn listed(entries: impl Iterator<Item = (String, Value)>, most: usize) -> (Vec<String>, Vec<Value>) {
    let mut bytes = 0;
    let fits = |(_, entry): &(String, Value)| {
        bytes += terms::size(entry) + 1;
        bytes <= LIST_BYTES
    };
    entries.take(most).take_while(fits).unzip()
}

fn pull_request(PullRequest { url, number, merged }: &PullRequest) -> Artifact {
    let state = merged.map(|merged| if merged { "merged" } else { "open" });
    let text = format!("Pull request {number}{}: {url}", state.map(|state| format!(", {state}")).unwrap_or_default());
    let facts = without_nulls(json!({ "url": url, "number": number, "state": state }));
    Artifact { kind: "pr", text, facts, is_truncated: false }
}

fn diffstat(files: &[ChangedFile]) -> Artifact {
    let total = |lines: fn(&ChangedFile) -> u32| files.iter().map(|file| u64::from(lines(file))).sum::<u64>();
    let insertions = total(|file| file.insertions);
    let deletions = total(|file| file.deletions);
    let entry =
        |file: &ChangedFile| (format!("- {}: +{} -{}", file.path, file.insertions, file.deletions), json!(file));
    let (lines, shown) = listed(files.iter().map(entry), MOST_FILES);
    Artifact {
        kind: "diffstat",
        text: format!("Files changed: {}, +{insertions} -{deletions}\n\n{}", files.len(), lines.join("\n")),
        is_truncated: shown.len() < files.len(),
        facts: json!({ "files": files.len(), "insertions": insertions, "deletions": deletions, "perFile": shown }),
    }
}

fn evidence(checks: &[CommandRun]) -> Artifact {
    let entry = |CommandRun { command, exit_code, duration_ms, summary }: &CommandRun| {
        let summary = summary.as_deref().unwrap_or_default();
        let line = format!("- {command}: exit {exit_code} after {duration_ms} ms. {summary}");
        let item = json!({ "command": command, "exitCode": exit_code, "durationMs": duration_ms, "summary": summary });
        (line.trim_end().into(), item)
    };
    let (lines, shown) = listed(checks.iter().map(entry), MOST_CHECKS);
    let is_truncated = shown.len() < checks.len();
    Artifact { kind: "evidence", text: lines.join("\n"), facts: json!({ "items": shown }), is_truncated }
}

pub fn artifacts(WorkResults { pr, files, checks }: &WorkResults) -> impl Iterator<Item = Artifact> {
    let lists = [(!files.is_empty()).then(|| diffstat(files)), (!checks.is_empty()).then(|| evidence(checks))];
    pr.as_ref().map(pull_request).into_iter().chain(lists.into_iter().flatten())
}
