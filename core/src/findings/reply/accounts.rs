//! What a reply says of the findings that its seat was shown. An error completes "the turn's verdict block ...".

use serde_json::Value;

use super::blocks::Object;
use super::words;
use crate::api::Account;
use crate::base::text;

pub const EARLIER: &str = "earlier, earlier_findings, previous, previous_findings, prior, prior_findings";
pub const ID: &str = "id, finding_id, ref";
const STATUS: &str = "status, state, resolution";
const FILE: &str = "file, path, file_path, fixed_in";
const LINE: &str = "line, line_number";
const QUOTE: &str = "quote, code, snippet, code_snippet, excerpt";
const SAME_AS: &str = "same_as, duplicate_of, same";
const WHY: &str = "why, reason, explanation, detail, note, comment";

/// `F3`, from `f3`, `#3`, `F-03` or `3`.
pub fn finding_id(typed: &str) -> Option<String> {
    let digits = typed.trim().trim_start_matches(['#', '`', '[']).trim_start_matches(['F', 'f', '-', ' ']);
    digits.trim_end_matches([']', '`']).parse::<u32>().ok().map(|number| format!("F{number}"))
}

fn text_of(members: &Object, keys: &str) -> Option<String> {
    match keys.split(", ").find_map(|key| members.get(key))? {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

/// The account that an object gives, if it has an id and a status.
pub fn one(members: &Object) -> Option<Account> {
    Some(Account {
        id: finding_id(&text_of(members, ID)?)?,
        status: words::status(&text_of(members, STATUS)?)?,
        why: text_of(members, WHY).filter(|why| !words::is_from_the_form(why)).map(|why| text::excerpt(&why, 500)),
        severity: text_of(members, words::SEVERITY).and_then(|severity| words::severity(&severity)),
        quote: text_of(members, QUOTE).filter(|quote| !quote.trim().is_empty()),
        code: None,
        same_as: text_of(members, SAME_AS).and_then(|other| finding_id(&other)),
        file: text_of(members, FILE)
            .filter(|file| !words::is_from_the_form(file))
            .map(|file| text::excerpt(&file, 1000)),
        line: text_of(members, LINE).and_then(|line| line.trim().parse().ok()),
    })
}

/// Rewrites each status such as "same" or "duplicate of F1": who says so holds the finding.
pub fn read_sameness(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(read_sameness),
        Value::Object(members) => {
            let status = words::split(&text_of(members, STATUS).unwrap_or_default());
            if !status.first().is_some_and(|first| ["same", "duplicate", "duplicates"].contains(&first.as_str())) {
                return members.values_mut().for_each(read_sameness);
            }
            if let Some(other) = status.last().and_then(|last| finding_id(last)) {
                members.insert("same_as".into(), other.into());
            }
            members.insert("status".into(), "open".into());
        }
        _ => {}
    }
}

/// Adds the accounts of a list, of a table by id, or one alone.
pub fn list(value: &Value, accounts: &mut Vec<Account>) -> Result<(), String> {
    match value {
        Value::Array(items) => return items.iter().try_for_each(|item| list(item, accounts)),
        Value::Object(members) if text_of(members, ID).is_some_and(|id| words::is_from_the_form(&id)) => return Ok(()),
        Value::Object(members) if members.keys().all(|key| finding_id(key).is_some()) => {
            return members.iter().try_for_each(|(id, said)| {
                let mut members = said
                    .as_object()
                    .cloned()
                    .unwrap_or_else(|| [("status".into(), said.clone())].into_iter().collect());
                members.insert("id".into(), id.as_str().into());
                list(&members.into(), accounts)
            });
        }
        _ => {}
    }
    let account = value.as_object().and_then(one).ok_or_else(|| {
        let shown = text::excerpt(&value.to_string(), 60);
        format!("has {shown} under \"earlier\", expected an id such as F1 and a status of open, fixed or withdrawn")
    })?;
    if accounts.iter().any(|other| other.id == account.id && other.status != account.status) {
        return Err(format!("gives {} two statuses", account.id));
    }
    accounts.push(account);
    Ok(())
}
