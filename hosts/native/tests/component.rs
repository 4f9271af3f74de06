//! Reads the built component, and holds it to wit/.

#![allow(clippy::unwrap_used, clippy::indexing_slicing, clippy::panic, reason = "all of this is test code")]

use std::collections::{BTreeMap, BTreeSet};

use wit_parser::decoding::{DecodedWasm, decode};
use wit_parser::{Resolve, WorldId, WorldItem, WorldKey};

/// Each interface's name, with those of its functions.
type Interfaces = BTreeMap<String, BTreeSet<String>>;

fn imports_and_exports(resolve: &Resolve, world: WorldId) -> [Interfaces; 2] {
    let interface = |(key, item): (&WorldKey, &WorldItem)| match item {
        WorldItem::Interface { id, .. } => {
            (resolve.name_world_key(key), resolve.interfaces[*id].functions.keys().cloned().collect())
        }
        other => panic!("{other:?} is not an interface"),
    };
    [&resolve.worlds[world].imports, &resolve.worlds[world].exports].map(|items| items.iter().map(interface).collect())
}

fn built() -> [Interfaces; 2] {
    match decode(include_bytes!(concat!(env!("OUT_DIR"), "/onrecord.wasm"))).unwrap() {
        DecodedWasm::Component(resolve, world) => imports_and_exports(&resolve, world),
        DecodedWasm::WitPackage(..) => panic!("it is not a component"),
    }
}

#[test]
fn it_imports_and_exports_exactly_what_the_wit_names() {
    let mut resolve = Resolve::new();
    let (package, _) = resolve.push_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../wit")).unwrap();
    assert_eq!(built(), imports_and_exports(&resolve, resolve.select_world(&[package], None).unwrap()));
}

#[test]
fn all_it_takes_from_wasi_is_time_and_randomness() {
    let [imports, _] = built();
    let foreign: Vec<_> = imports.keys().filter(|name| !name.starts_with("onrecord:")).collect();
    assert_eq!(
        foreign,
        ["wasi:clocks/monotonic-clock@0.2.6", "wasi:clocks/wall-clock@0.2.6", "wasi:random/random@0.2.6"]
    );
}

#[test]
fn every_operation_of_the_core_is_exported() {
    let [_, exports] = built();
    let operations = exports.iter().flat_map(|(interface, functions)| {
        let area = interface.split(['/', '@']).nth(1).unwrap();
        functions.iter().map(move |function| format!("{area}.{function}"))
    });
    assert_eq!(
        operations.collect::<BTreeSet<_>>(),
        onrecord_core::OPERATIONS.iter().map(|name| name.to_string()).collect()
    );
}
