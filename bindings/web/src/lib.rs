//! The core in a browser. Its whole world is the files that a person dropped on the page.

#![cfg(target_arch = "wasm32")]
#![allow(unsafe_code, reason = "wasm-bindgen writes the exported glue")]

use std::collections::BTreeMap;

use onrecord_core::api::mail::CheckRequest;
use onrecord_core::api::{ExportRequest, ValidateRequest};
use onrecord_core::world::*;
use onrecord_core::{Refusal, call_one};
use serde_json::json;
use wasm_bindgen::prelude::wasm_bindgen;

/// One folder of files, and no repository.
#[wasm_bindgen]
#[derive(Default)]
pub struct Folder(BTreeMap<String, Vec<u8>>);

#[wasm_bindgen]
impl Folder {
    /// An empty one.
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Puts a file in it.
    pub fn add(&mut self, name: &str, bytes: Vec<u8>) {
        self.0.insert(format!("/{name}"), bytes);
    }

    /// `onrecord validate`, from a JSON request to the JSON that the CLI would print.
    pub fn validate(&self, request: &str) -> String {
        printed(call_one::<ValidateRequest>(self, request))
    }

    /// `onrecord export`, likewise.
    pub fn export(&self, request: &str) -> String {
        printed(call_one::<ExportRequest>(self, request))
    }

    /// Checks a mail envelope or send input, as the operation `mail.check` does.
    pub fn check(&self, request: &str) -> String {
        printed(call_one::<CheckRequest>(self, request))
    }
}

fn printed(outcome: Result<String, Refusal>) -> String {
    outcome.unwrap_or_else(|refusal| json!({ "error": refusal }).to_string())
}

impl Env for Folder {
    fn describe(&self) -> Context {
        Context { directory: "/".into(), ..Context::default() }
    }
}

impl Files for Folder {
    fn read(&self, path: &str, limit: u64, _: bool) -> Effect<Vec<u8>> {
        match self.0.get(path) {
            Some(bytes) if bytes.len() as u64 <= limit => Ok(bytes.clone()),
            Some(_) => Err(Fault::new(FaultKind::TooLarge, "it is too large")),
            None => Err(Fault::new(FaultKind::NotFound, "it was not dropped here")),
        }
    }

    fn inspect(&self, path: &str) -> Effect<Option<FileInfo>> {
        Ok(self.0.get(path).map(|bytes| FileInfo {
            kind: FileKind::File,
            size: bytes.len() as u64,
            executable: false,
            target: None,
        }))
    }

    fn resolve(&self, path: &str) -> Effect<String> {
        Ok(path.into())
    }
}

impl Git for Folder {}
impl Process for Folder {}
impl Sqlite for Folder {}
impl Store for Folder {}
impl Hooks for Folder {}
