//! Puts a made-up credential into each text input of each operation, and looks for it in all that was stored.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use onrecord_core::OPERATIONS;
use serde_json::{Value, json};

use super::operations;
use crate::world::{Simulation, sha256};

#[derive(Default)]
struct Search {
    schemas: BTreeMap<String, Value>,
    tries: usize,
    operations: BTreeSet<String>,
    leaks: BTreeSet<String>,
}

thread_local!(static SEARCH: RefCell<Option<Search>> = const { RefCell::new(None) });

/// The random part of the credential for a seed, and the whole of it. The kinds take turns.
fn credential(seed: usize) -> (String, String) {
    let shifted = sha256(seed.to_string()).bytes().enumerate().map(|(at, digit)| (at, digit % 16)).collect::<Vec<_>>();
    let letter = |(at, digit): &(usize, u8)| {
        char::from([b'A', b'k', b'0'][at % 3] + if at % 3 == 2 { digit % 10 } else { *digit })
    };
    let random = String::from_iter(shifted.iter().take(40).map(letter));
    let prefix = ["ghp_", "sk-ant-api03-", "GOCSPX-", "glpat-"][seed % 4];
    (random.clone(), format!("{prefix}{random}"))
}

/// Each request that has `secret` in one place at which the schema takes a text.
fn variants(schema: &Value, given: &Value, search: (&str, &Value, u8)) -> Vec<(String, Value)> {
    let (secret, definitions, depth) = search;
    let mut found = Vec::new();
    for branch in ["anyOf", "oneOf"].iter().filter_map(|key| schema[key].as_array()).flatten() {
        found.extend(variants(branch, given, search));
    }
    let allows =
        |kind: &str| schema["type"] == kind || schema["type"].as_array().is_some_and(|all| all.contains(&json!(kind)));
    let is_free = schema == true
        || schema.as_object().is_some_and(|keys| keys.keys().all(|key| key == "description" || key == "default"));
    if (allows("string") && schema["const"].is_null() && schema["enum"].is_null()) || is_free {
        found.push((String::new(), json!(secret)));
        found.extend(given.as_str().map(|text| (String::new(), json!(format!("{text} {secret}")))));
    }
    // A schema may refer to itself.
    if let Some(name) =
        schema["$ref"].as_str().and_then(|pointer| pointer.strip_prefix("#/$defs/")).filter(|_| depth < 5)
    {
        found.extend(variants(&definitions[name], given, (secret, definitions, depth + 1)));
    }
    if allows("array") {
        let mut items = given.as_array().cloned().unwrap_or_default();
        let first = if items.is_empty() { Value::Null } else { items.remove(0) };
        for (place, item) in variants(&schema["items"], &first, search) {
            found.push((place, json!([vec![item], items.clone()].concat())));
        }
    }
    let mut members =
        Vec::from_iter(schema["properties"].as_object().into_iter().flatten().map(|(key, inner)| (key.clone(), inner)));
    if schema["additionalProperties"].is_object() || schema["additionalProperties"] == true {
        let key = given.as_object().and_then(|known| known.keys().next().cloned());
        members.push((key.unwrap_or("all".into()), &schema["additionalProperties"]));
    }
    for (key, inner) in members {
        for (place, value) in variants(inner, &given[&key], search) {
            let mut whole = if given.is_object() { given.clone() } else { json!({}) };
            whole[&key] = value;
            found.push((format!("{key}.{place}"), whole));
        }
    }
    found
}

/// The names of what holds the text: Git's objects and refs, files that the call wrote, and the logs in a store.
fn holders(before: &Simulation, after: &Simulation, text: &str) -> Vec<String> {
    let (before, after) = (before.machine(), after.machine());
    let has = |bytes: &[u8]| String::from_utf8_lossy(bytes).contains(text);
    let mut found = Vec::new();
    for store in after.remotes.values().chain([&after.repository]) {
        found.extend(store.blobs.values().any(|blob| has(blob)).then(|| "a blob".to_owned()));
        found.extend(store.refs.keys().any(|name| name.contains(text)).then(|| "a ref".to_owned()));
        let is_in = |commit: &std::rc::Rc<crate::world::git::Commit>| {
            commit.message.contains(text) || commit.tree.keys().any(|path| path.contains(text))
        };
        found.extend(store.commits.values().any(is_in).then(|| "a commit".to_owned()));
    }
    for (path, bytes) in &after.disk.files {
        if before.disk.files.get(path) != Some(bytes) && has(bytes) {
            found.push(path.replace(text, ""));
        }
    }
    found.extend(after.databases.tables_with(text));
    found
}

/// While the search is on, tries each variant of a call that is about to be recorded.
pub fn search(world: &Simulation, operation: &str, request: &Value) {
    SEARCH.with_borrow_mut(|search| {
        let Some(search) = search else { return };
        search.operations.insert(operation.into());
        let schema = search.schemas[&format!("{operation}.request.json")].clone();
        let inputs = Vec::from_iter(world.machine().disk.files.keys().filter(|path| is_input(request, path)).cloned());
        for number in 0..variants(&schema, request, ("", &schema["$defs"], 0)).len() + inputs.len() {
            search.tries += 1;
            let (random, secret) = credential(search.tries);
            let before = world.clone();
            let (place, request) = match inputs.get(number) {
                Some(path) => {
                    before.machine().disk.files.get_mut(path).unwrap().extend(format!("\n{secret}\n").bytes());
                    (path.clone(), request.clone())
                }
                None => variants(&schema, request, (&secret, &schema["$defs"], 0)).swap_remove(number - inputs.len()),
            };
            let after = before.clone();
            let _ = after.call(operation, &request);
            for holder in holders(&before, &after, &random).iter().filter(|holder| !is_meant(operation, holder)) {
                search.leaks.insert(format!("{operation} {place} in {holder}"));
            }
        }
    });
}

fn is_input(request: &Value, path: &str) -> bool {
    request.to_string().contains(&format!("{path}\"")) || path.ends_with("/design.md")
}

/// What is no record, log or export, and has to be kept as it was given.
fn is_meant(operation: &str, holder: &str) -> bool {
    let is_mail = ["a2a_secrets", "mail_items", "mail_messages"].contains(&holder);
    let is_a_channels_setting =
        ["mesh_channels", "mesh_store"].contains(&holder) || holder.ends_with("mams_channels.json");
    let is_a_copy_of_the_workspace = holder.contains("/baseline/");
    // These are given a folder, and write its path into their own working files there.
    let names_its_folder = ["madp.canary", "mesh.install-skill"].contains(&operation) && holder.starts_with('/');
    is_mail || is_a_channels_setting || is_a_copy_of_the_workspace || names_its_folder
}

#[test]
fn no_text_input_brings_a_credential_into_git_a_log_or_an_export() {
    let schemas = onrecord_core::schemas().into_iter().collect();
    SEARCH.set(Some(Search { schemas, ..Search::default() }));
    operations::all();
    let Search { tries, operations, leaks, .. } = SEARCH.take().unwrap();
    assert_eq!(operations, OPERATIONS.iter().map(|name| (*name).to_owned()).collect());
    assert!(leaks.is_empty(), "{}", Vec::from_iter(leaks).join("\n"));
    assert!(tries > 500, "{tries}");
}
