//! Builds the component, and compiles it to machine code so that no call has to.

use std::env;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const TARGET: &str = "wasm32-unknown-unknown";

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../..").canonicalize()?;
    for input in ["core/src", "core/Cargo.toml", "bindings/component", "wit", "vectors/dmp", "Cargo.toml", "Cargo.lock"]
    {
        println!("cargo::rerun-if-changed={}", root.join(input).display());
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    println!("cargo::rustc-check-cfg=cfg(linked)");
    let Some(sysroot) = sysroot(&root)? else {
        println!("cargo::rustc-cfg=linked");
        println!("cargo::warning=linking the core natively; for the component, run `rustup target add {TARGET}`");
        // A path that never exists, so that the next build looks for the target again.
        println!("cargo::rerun-if-changed={}", out.join("never").display());
        return Ok(());
    };
    let component = std::fs::read(build_component(&root, &out, &sysroot)?)?;
    let mut config = wasmtime::Config::new();
    config.target(&env::var("TARGET")?)?.generate_address_map(false).native_unwind_info(false);
    std::fs::write(out.join("onrecord.cwasm"), wasmtime::Engine::new(&config)?.precompile_component(&component)?)?;
    Ok(())
}

fn build_component(root: &Path, out: &Path, sysroot: &str) -> Result<PathBuf> {
    // The outer cargo holds the lock on its own directory. One beside it serves every profile.
    let beside = out.ancestors().nth(4).filter(|target| target.join("CACHEDIR.TAG").exists());
    let directory = beside.unwrap_or(out).join("component");
    let mut flags = ["-Clinker=wasm-component-ld", "-Clinker-flavor=wasm-ld", "-Clink-arg=--wasi-adapter=none"]
        .map(String::from)
        .to_vec();
    // Growing the memory is a system call, and a small operation fits in this.
    flags.push("-Clink-arg=--initial-heap=262144".into());
    flags.push(format!("--remap-path-prefix={}=onrecord", root.display()));
    flags.extend(env::var("CARGO_HOME").map(|home| format!("--remap-path-prefix={home}=cargo")));
    flags.extend((!sysroot.is_empty()).then(|| format!("--sysroot={sysroot}")));
    let status = Command::new(env::var("CARGO")?)
        .args([
            "build",
            "--locked",
            "-p",
            "onrecord-component",
            "--profile",
            "guest",
            "--target",
            TARGET,
            "--target-dir",
        ])
        .arg(&directory)
        .current_dir(root)
        .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"))
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status()?;
    if !status.success() {
        return Err("the component did not build".into());
    }
    Ok(directory.join(TARGET).join("guest/onrecord_component.wasm"))
}

/// The private sysroot that holds the target's standard library: empty if rustc's own does, `None` if none does.
fn sysroot(root: &Path) -> Result<Option<String>> {
    let found = Command::new("sh")
        .arg(root.join("scripts/wasm-sysroot"))
        .env_remove("CARGO_ENCODED_RUSTFLAGS")
        .stderr(Stdio::inherit())
        .output()?;
    Ok(Some(String::from_utf8(found.stdout)?.trim().to_owned()).filter(|_| found.status.success()))
}
