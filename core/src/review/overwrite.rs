//! An export replaces only an earlier export.

use serde_json::Value;

use crate::base::json::Lookup;
use crate::base::limits;
use crate::base::refusal::{Code, Result};
use crate::world::{FileKind, World};

pub fn check(world: &dyn World, output: &str) -> Result<()> {
    let path = world.real_path(&world.absolute(output))?;
    if world.kind_of(&path)? != Some(FileKind::File) {
        return Ok(());
    }
    if world.read(&path, 128 * limits::MIB, false).is_ok_and(|bytes| is_export(String::from_utf8_lossy(&bytes).trim()))
    {
        return Ok(());
    }
    Err(Code::AlreadyExists
        .refuse(format!("{output} is there already, and is no earlier export"))
        .hint("Choose another name, or to replace it, add: --force"))
}

fn is_export(text: &str) -> bool {
    let is_markdown = text.starts_with("# ") && text.ends_with("`onrecord validate` checks the record.");
    let is_page = text.starts_with("<!DOCTYPE html>")
        && text.ends_with("</footer></main></body></html>")
        && text.contains("This page is not the proof: <code>onrecord ");
    if text.is_empty() || is_markdown || is_page {
        return true;
    }
    let document: Value = serde_json::from_str(text).unwrap_or_default();
    let is_ours = |run: &Value| run.text_at("/tool/driver/name") == Some("onrecord");
    let is_sarif = matches!(document.list_at("/runs"), [only] if is_ours(only));
    let is_review = document.text_at("/body").is_some_and(|body| body.starts_with("**onrecord: "));
    is_sarif || is_review || document.count_at("/onrecord_record").is_some()
}
