//! Passes the facts of this build on to the library, which reports them in each record.

use std::{env, error::Error, fs, process::Command};

fn main() -> Result<(), Box<dyn Error>> {
    let compiler = Command::new(env::var("RUSTC")?).arg("--version").output()?;
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS")?.replace('\x1f', " ");
    let lock = fs::read_to_string("Cargo.lock")?;
    let version = lock
        .split_once("name = \"tfhe\"\nversion = \"")
        .and_then(|(_, rest)| rest.split('"').next())
        .ok_or("Cargo.lock does not name tfhe")?;
    println!("cargo::rustc-env=FLAGS={flags}");
    println!("cargo::rustc-env=PROFILE={}", env::var("PROFILE")?);
    println!("cargo::rustc-env=TFHE_VERSION={version}");
    println!(
        "cargo::rustc-env=COMPILER={}",
        String::from_utf8(compiler.stdout)?.trim()
    );
    println!("cargo::rerun-if-changed=Cargo.lock");
    Ok(())
}
