//! Builds the component, and compiles it to machine code so that no call has to.

use std::env;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const TARGET: &str = "wasm32-unknown-unknown";

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../..").canonicalize()?;
    for input in [
        "core/src",
        "core/Cargo.toml",
        "bindings/component",
        "wit",
        "vectors/dmp",
        "scripts/build-component",
        "scripts/cargo-wasm",
        "Cargo.toml",
        "Cargo.lock",
    ] {
        println!("cargo::rerun-if-changed={}", root.join(input).display());
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    println!("cargo::rustc-check-cfg=cfg(linked)");
    if !has_target(&root)? {
        println!("cargo::rustc-cfg=linked");
        println!("cargo::warning=linking the core natively; for the component, run `rustup target add {TARGET}`");
        // A path that never exists, so that the next build looks for the target again.
        println!("cargo::rerun-if-changed={}", out.join("never").display());
        return Ok(());
    }
    let component = std::fs::read(build_component(&root, &out)?)?;
    let mut config = wasmtime::Config::new();
    config.target(&env::var("TARGET")?)?.generate_address_map(false).native_unwind_info(false).debug_symbols(false);
    let code = wasmtime::Engine::new(&config)?.precompile_component(&component)?;
    println!("cargo::rustc-env=COPY_ON_WRITE_FLAG={}", copy_on_write_flag(&code, config)?);
    std::fs::write(out.join("onrecord.cwasm"), code)?;
    Ok(())
}

/// Where the compiled file says that its memory starts as a copy-on-write image. `src/limited.rs` has the use of it.
///
/// It is the one byte in which two compilations of an empty component differ, with that setting and without it.
fn copy_on_write_flag(code: &[u8], mut config: wasmtime::Config) -> Result<usize> {
    const EMPTY_COMPONENT: &[u8] = b"\0asm\x0d\0\x01\0";
    const CONTEXT_BYTES: usize = 64;
    let with = wasmtime::Engine::new(&config)?.precompile_component(EMPTY_COMPONENT)?;
    let without = wasmtime::Engine::new(config.memory_init_cow(false))?.precompile_component(EMPTY_COMPONENT)?;
    let differing = Vec::from_iter((0..with.len()).filter(|&index| with.get(index) != without.get(index)));
    let [flag] = differing[..] else { return Err("wasmtime no longer stores that setting as one byte".into()) };
    let context = with.get(flag.saturating_sub(CONTEXT_BYTES)..flag).ok_or("the setting lies outside the file")?;
    let start = code.windows(context.len()).position(|bytes| bytes == context);
    Ok(start.ok_or("the component was compiled with other settings")? + context.len())
}

fn build_component(root: &Path, out: &Path) -> Result<PathBuf> {
    // The outer cargo holds the lock on its own directory. One beside it serves every profile.
    let beside = out.ancestors().nth(4).filter(|target| target.join("CACHEDIR.TAG").exists());
    let directory = beside.unwrap_or(out).join("wasm");
    if !script(root, "build-component").env("WASM_TARGET_DIR", &directory).status()?.success() {
        return Err("the component did not build".into());
    }
    Ok(directory.join(TARGET).join("guest/onrecord_component.wasm"))
}

/// Whether Rust has the target's standard library, or could be given it.
fn has_target(root: &Path) -> Result<bool> {
    Ok(script(root, "wasm-sysroot").stdout(Stdio::null()).status()?.success())
}

fn script(root: &Path, name: &str) -> Command {
    let mut command = Command::new("sh");
    command.arg(root.join("scripts").join(name));
    command.env_remove("CARGO_ENCODED_RUSTFLAGS").env_remove("RUSTC_WORKSPACE_WRAPPER");
    command
}
