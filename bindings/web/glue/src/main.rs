//! Makes the page that checks a record: one file, with the module, its glue and its script inside.
//!
//! usage: onrecord-web-glue MODULE.wasm CHECK.js PAGE.html

use base64ct::{Base64, Encoding};
use sha2::{Digest, Sha256};

const PAGE: &str = include_str!("../../page/check.html");
const STYLE: &str = include_str!("../../../../core/src/review/export/page.css");

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments = <[String; 4]>::try_from(Vec::from_iter(std::env::args()));
    let [_, module, script, page] = arguments.map_err(|_| "usage: MODULE.wasm CHECK.js PAGE.html")?;
    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    bindgen.input_path(module).no_modules(true)?.omit_default_module_path(true).remove_name_section(true);
    let mut output = bindgen.generate_output()?;
    let script = format!("{}\n{}", output.js(), std::fs::read_to_string(script)?);
    let parts = [
        ("@HASH@", Base64::encode_string(&Sha256::digest(&script))),
        ("@STYLE@", STYLE.into()),
        ("@SCRIPT@", script),
        ("@WASM@", Base64::encode_string(&output.wasm_mut().emit_wasm())),
    ];
    Ok(std::fs::write(page, parts.iter().fold(PAGE.to_owned(), |page, (mark, part)| page.replacen(mark, part, 1)))?)
}
