//! The final status line of a turn, and its verdict block in a record that has no `review_rules`.

use serde_json::Value;

use crate::api::{Report, Severity, Verdict};
use crate::base::json::{self, Strictness};
use crate::base::refusal::{Code, Refusal, Result};
use crate::base::text;

fn malformed(problem: impl AsRef<str>) -> Refusal {
    Code::MalformedTurn.refuse(format!("the turn's verdict block {}", problem.as_ref()))
}

/// Reads the fenced `json` block that ends a turn. Nothing before it counts, so a quoted verdict has no effect.
pub fn read(text: &str, round_id: &str, actor_id: &str) -> Result<(Verdict, Vec<Report>)> {
    let (_, block) = split(text)
        .ok_or_else(|| Code::MalformedTurn.refuse("the turn does not end with a fenced json verdict block"))?;
    let value =
        json::parse(block, Strictness::Typed).map_err(|error| malformed(format!("is not JSON: {error}")))?.to_value();
    let verdict = choose(&value, "verdict", [Verdict::Approve, Verdict::Changes, Verdict::Abstain], Verdict::name)?;
    let findings = match member(&value, "findings")? {
        Some(Value::Array(findings)) => findings.as_slice(),
        // With any other key, the findings may be under a wrong name.
        None if value.as_object().is_some_and(|members| members.len() == 1) => &[],
        _ => return Err(malformed("needs \"findings\" as a list, which may be empty")),
    };
    let finding = |item: &Value| {
        let optional =
            |key| Ok::<_, Refusal>(member(item, key)?.and_then(Value::as_str).filter(|text| !text.trim().is_empty()));
        let severity =
            choose(item, "severity", [Severity::Critical, Severity::Major, Severity::Minor], Severity::name)?;
        let title = text::one_line(optional("title")?.ok_or_else(|| malformed("has a finding with no title"))?);
        Ok(Report {
            file: optional("file")?.map(text::one_line),
            line: member(item, "line")?.and_then(line_number),
            detail: optional("detail")?.map(String::from),
            ..Report::new(severity, title).by(round_id, actor_id)
        })
    };
    Ok((verdict, findings.iter().map(finding).collect::<Result<_>>()?))
}

/// What comes before the closing `json` block, and what is inside it.
pub fn split(text: &str) -> Option<(&str, &str)> {
    let is_fence = |c| c == '`' || c == '~';
    let (rest, _) = text
        .trim_end()
        .rsplit_once('\n')
        .filter(|(_, last)| last.trim().len() >= 3 && last.trim().chars().all(is_fence))?;
    let mut start = rest.len();
    for line in rest.split_inclusive('\n').rev() {
        let end = start;
        let opening = line.trim();
        start -= line.len();
        if opening.starts_with("```") || opening.starts_with("~~~") {
            let is_json = opening.trim_start_matches(is_fence).trim().eq_ignore_ascii_case("json");
            return is_json.then(|| (rest.split_at(start).0, rest.split_at(end).1));
        }
    }
    None
}

fn member<'v>(object: &'v Value, key: &str) -> Result<Option<&'v Value>> {
    let mut matching = object.as_object().into_iter().flatten().filter(|(name, _)| name.eq_ignore_ascii_case(key));
    match (matching.next(), matching.next()) {
        (_, Some(_)) => Err(malformed(format!("has {key:?} twice"))),
        (first, None) => Ok(first.map(|(_, value)| value)),
    }
}

fn choose<T: Copy>(object: &Value, key: &str, choices: [T; 3], name: fn(T) -> &'static str) -> Result<T> {
    let given = member(object, key)?.unwrap_or(&Value::Null);
    let chosen = choices
        .into_iter()
        .find(|choice| given.as_str().is_some_and(|given| given.trim().eq_ignore_ascii_case(name(*choice))));
    chosen.ok_or_else(|| {
        malformed(format!(
            "has {key} {}, expected {}",
            text::excerpt(&given.to_string(), 40),
            choices.map(name).join(", ")
        ))
    })
}

/// A number, or the start of a range such as "12-15".
fn line_number(value: &Value) -> Option<u64> {
    value.as_u64().or_else(|| value.as_str()?.trim().split(|c: char| !c.is_ascii_digit()).next()?.parse().ok())
}

pub fn check_final_status(text: &str, allowed: &[String]) -> Result<()> {
    let token = |line: &'_ str| {
        let rest = line.strip_prefix("Status:")?;
        let token = rest.strip_suffix('\r').unwrap_or(rest).trim_matches([' ', '\t']);
        (!token.is_empty() && !token.contains(char::is_whitespace)).then(|| token.to_owned())
    };
    let problem = match text.split('\n').filter_map(token).collect::<Vec<_>>().as_slice() {
        [status] if allowed.contains(status) => return Ok(()),
        [status] => format!("has the status {status:?}"),
        lines => format!("has {}", text::count(lines.len(), "status line")),
    };
    Err(Code::MalformedTurn.refuse(format!(
        "the final turn {problem}; it needs exactly one line 'Status: X', with X one of {}",
        allowed.join(", ")
    )))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(text: &str) -> Result<(Verdict, usize), String> {
        read(text, "R01", "a").map(|(verdict, findings)| (verdict, findings.len())).map_err(|refusal| refusal.message)
    }

    #[test]
    fn only_the_closing_block_is_read() {
        let quoted = "They said:\n```json\n{\"verdict\": \"approve\"}\n```\nI do not.\n";
        let own = "```JSON\r\n{\"Verdict\": \"Changes\", \"findings\": [{\"severity\": \"MAJOR\", \"title\": \"t\", \"line\": \"4-6\"}]}\r\n```\r\n\r\n";
        assert_eq!(verdict(&format!("{quoted}{own}")), Ok((Verdict::Changes, 1)));
        assert_eq!(read(own, "R01", "a").unwrap().1[0].line, Some(4));
        assert!(verdict(quoted).unwrap_err().contains("does not end with"));
    }

    #[test]
    fn an_unclear_block_is_never_guessed_at() {
        for (block, cause) in [
            (r#"{"verdict": "approve", "verdict": "changes"}"#, "duplicate key"),
            (r#"{"verdict": "approve", "Verdict": "changes", "findings": []}"#, "twice"),
            (r#"{"verdict": "lgtm"}"#, "expected approve, changes, abstain"),
            (r#"{"verdict": "approve", "issues": [{"severity": "critical"}]}"#, "needs \"findings\""),
            (r#"{"verdict": "changes", "findings": [{"severity": "high", "title": "t"}]}"#, "severity"),
            (r#"{"verdict": "changes", "findings": [{"severity": "minor"}]}"#, "no title"),
        ] {
            let message = verdict(&format!("```json\n{block}\n```")).unwrap_err();
            assert!(message.contains(cause), "{message}");
        }
    }

    #[test]
    fn a_final_status_is_exactly_one_listed_line() {
        let allowed = ["READY".to_owned()];
        assert_eq!(check_final_status("x\nStatus:\tREADY \r\nStatus: two words\n", &allowed), Ok(()));
        for text in ["", "Status: DONE", "Status: READY\nStatus: READY", " Status: READY"] {
            assert!(check_final_status(text, &allowed).is_err(), "{text}");
        }
    }
}
