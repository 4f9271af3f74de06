//! Files that are generated from the core and committed. `make generate` rewrites them.

#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "the files are outside the core")]

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use onrecord_core::{Code, RefusalKind};

/// Requires that these are the files of a folder with this extension, or makes them so.
pub fn assert_current(folder: &str, extension: &str, files: &BTreeMap<String, String>) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(folder);
    let present = || {
        let names =
            fs::read_dir(&folder).into_iter().flatten().map(|entry| entry.unwrap().file_name().into_string().unwrap());
        names.filter(|name| name.ends_with(extension))
    };
    if std::env::var_os("GENERATE").is_some() {
        for name in present() {
            fs::remove_file(folder.join(name)).unwrap();
        }
        fs::create_dir_all(&folder).unwrap();
        for (name, text) in files {
            fs::write(folder.join(name), text).unwrap();
        }
    }
    for name in present().chain(files.keys().cloned()) {
        let is_current = fs::read_to_string(folder.join(&name)).ok().as_ref() == files.get(&name);
        assert!(is_current, "{} is out of date; run: make generate", folder.join(name).display());
    }
}

#[test]
fn the_schemas_are_those_of_the_types() {
    let pretty = |(name, schema)| (name, serde_json::to_string_pretty(&schema).unwrap() + "\n");
    assert_current("schemas", ".json", &onrecord_core::schemas().into_iter().map(pretty).collect());
}

#[test]
fn the_openapi_document_is_that_of_the_routes() {
    let document = serde_json::to_string_pretty(&onrecord_core::openapi()).unwrap() + "\n";
    assert_current("hosts/cli/web", "openapi.json", &[("openapi.json".into(), document)].into());
}

#[test]
fn the_docs_give_the_effect_of_every_obstacle() {
    let page = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/what-blocks.md")).unwrap();
    let (before, rest) = page.split_once("| Obstacle |").unwrap();
    let (_, after) = rest.split_once("|\n\n").unwrap();
    let page = format!("{before}{}\n{after}", onrecord_core::what_blocks());
    assert_current("docs", "what-blocks.md", &[("what-blocks.md".into(), page)].into());
}

#[test]
fn the_docs_list_every_refusal() {
    let row = |(code, kind, meaning): &(&str, RefusalKind, &str)| {
        let exit = match kind {
            RefusalKind::Refused => 1,
            RefusalKind::Usage => 2,
            RefusalKind::Runtime => 3,
            RefusalKind::Cancelled => 130,
        };
        format!("| `{code}` | {exit} | {meaning} |\n")
    };
    let page = "# Refusals\n\n\
        A refusal has a stable `code`, a `message` and usually a `hint` with the next command. Where one value is at\n\
        fault it also has `field`, `expected` and `observed`. `validate` lists broken rules under the same codes.\n\
        The `madp` command exits 1 for all but bad usage and Ctrl-C.\n\n\
        | Code | Exit | Meaning |\n|---|--:|---|\n";
    let page = page.to_owned() + &Code::ALL.iter().map(row).collect::<String>();
    assert_current("docs", "refusals.md", &[("refusals.md".into(), page)].into());
}
