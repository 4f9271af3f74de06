//! Reads the test that comes with a finding. One that cannot be read spoils only itself, and not the reply.

use std::collections::BTreeMap;

use serde_json::Value;

use super::blocks::{Object, PROOF};
use super::fences::Fences;
use super::words;
use crate::api::{FindingProof, ProofTest};
use crate::base::{paths, text};

const RUN: &str = "run, command, cmd, run_command, test_command";
const FILES: &str = "files, file, test_files, tests";
const FIX: &str = "fix, patch, diff";
const PATH: &str = "path, file, name, filename, file_path";
const CONTENT: &str = "content, contents, text, code, source, body";
const MOST_BYTES: usize = 256 * 1024;
const MOST_FILES: usize = 20;
/// Linux refuses a much longer argument.
const LONGEST_COMMAND: usize = 32 * 1024;

/// The key under which a test keeps why a block that it names was not found.
const LACKING: &str = "\0lacking";

/// Puts the text of each fenced block that a test in this verdict block names in the place of that name.
pub fn fill_in(block: &mut Object, fences: &Fences) {
    for (key, value) in block {
        match value {
            Value::Object(test) if key == PROOF => {
                if let Err(problem) = fill_in_test(test, fences) {
                    test.insert(LACKING.into(), problem.into());
                }
            }
            Value::Object(members) => fill_in(members, fences),
            Value::Array(items) => {
                items.iter_mut().filter_map(Value::as_object_mut).for_each(|item| fill_in(item, fences))
            }
            _ => {}
        }
    }
}

fn fill_in_test(test: &mut Object, fences: &Fences) -> Result<(), String> {
    for (key, value) in test {
        let key = words::key(key);
        let names: Option<Vec<&str>> = match &*value {
            Value::String(name) => Some(vec![name]),
            Value::Array(items) => items.iter().map(Value::as_str).collect(),
            _ => None,
        };
        let is_name = |name: &&str| !name.trim().is_empty() && !name.trim().contains('\n');
        let Some(names) = names.filter(|names| names.iter().all(is_name)) else { continue };
        if words::is_in(FILES, &key) {
            let file = |name: &&str| Ok(((*name).to_owned(), fences.named(name)?.into()));
            *value = Value::Object(names.iter().map(file).collect::<Result<_, String>>()?);
        } else if let ([name], true) = (names.as_slice(), words::is_in(FIX, &key)) {
            // A name that no block has stays, and is refused as a fix. The base may still serve as the control.
            *value = fences.named(name).unwrap_or(name).to_owned().into();
        }
    }
    Ok(())
}

/// Whatever it says of its own result is passed over.
pub fn read(given: &Value) -> FindingProof {
    let (test, reason) = match test(given) {
        Ok(test) => (Some(test), "it was not run".into()),
        Err(problem) => (None, format!("it cannot be run: {problem}")),
    };
    FindingProof { reason, test, ..FindingProof::default() }
}

fn member<'v>(object: &'v Value, keys: &str) -> &'v Value {
    let found = object.as_object().into_iter().flatten().find(|(key, _)| words::is_in(keys, &words::key(key)));
    found.map_or(&Value::Null, |(_, value)| value)
}

/// A text, or a list of its lines.
fn lines(value: &Value) -> Option<String> {
    match value {
        Value::Array(lines) => {
            lines.iter().map(|line| Some(format!("{}\n", line.as_str()?.trim_end_matches('\n')))).collect()
        }
        _ => value.as_str().map(String::from),
    }
}

/// A list holds whole commands, or the words of one.
fn command(items: &[&str]) -> String {
    if items.first().is_some_and(|first| first.trim().contains(' ')) {
        return items.join(" && ");
    }
    let is_operator = |word: &str| ["&&", "||", "|", ";", "2>&1"].contains(&word);
    Vec::from_iter(items.iter().map(|word| if is_operator(word) { (*word).into() } else { text::shell_word(word) }))
        .join(" ")
}

fn test(given: &Value) -> Result<ProofTest, String> {
    if let Some(problem) = given.get(LACKING).and_then(Value::as_str) {
        return Err(text::excerpt(problem, 200));
    }
    if given.to_string().len() > MOST_BYTES {
        return Err(format!("it is over {} KiB", MOST_BYTES / 1024));
    }
    let run = match member(given, RUN) {
        Value::Array(items) => items.iter().map(Value::as_str).collect::<Option<Vec<_>>>().map(|items| command(&items)),
        run => run.as_str().map(String::from),
    };
    let run = run
        .map(|run| run.trim().to_owned())
        .filter(|run| !run.is_empty() && run.len() <= LONGEST_COMMAND && !run.contains('\0'));
    let run = run.filter(|run| !words::is_from_the_form(run)).ok_or("it has no \"run\" that is one shell command")?;
    let fix = lines(member(given, FIX)).filter(|fix| !fix.trim().is_empty());
    Ok(ProofTest { files: files(member(given, FILES))?, run, fix })
}

fn files(given: &Value) -> Result<BTreeMap<String, String>, String> {
    let listed: Option<Vec<_>> = match given {
        Value::Null => Some(Vec::new()),
        Value::Object(files) => files.iter().map(|(path, content)| Some((path.as_str(), lines(content)?))).collect(),
        Value::Array(files) => {
            files.iter().map(|file| member(file, PATH).as_str().zip(lines(member(file, CONTENT)))).collect()
        }
        _ => None,
    };
    let listed = listed.ok_or("its \"files\" are not texts by their paths")?;
    let files = BTreeMap::from_iter(listed.iter().map(|(path, content)| (paths::tidy(path.trim()), content.clone())));
    let is_unfit = |path: &&String| {
        let is_too_long = path.len() > 1000 || path.split('/').any(|part| part.len() > 255);
        !paths::is_contained(path)
            || is_too_long
            || path.contains(char::is_control)
            || paths::folders(path).any(|folder| files.contains_key(folder))
    };
    match files.keys().find(is_unfit) {
        Some(path) => Err(format!("{:?} is no path for a file of the project", text::excerpt(path, 100))),
        None if files.len() != listed.len() || files.len() > MOST_FILES => {
            Err(format!("it names a file twice, or more than {MOST_FILES}"))
        }
        None => Ok(files),
    }
}
