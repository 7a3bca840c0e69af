//! The examples as programs. Cargo builds each before its first use, since `cargo test --test it`
//! builds none, and a test must never run an old one.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, OnceLock};

use serde_json::Value;

use super::run;

const FEATURES: &[(&str, bool)] = &[
    ("browser", cfg!(feature = "browser")),
    ("metrics", cfg!(feature = "metrics")),
    ("native-tls", cfg!(feature = "native-tls")),
    ("parquet", cfg!(feature = "parquet")),
    ("postgres", cfg!(feature = "postgres")),
    ("redis", cfg!(feature = "redis")),
    ("repair", cfg!(feature = "repair")),
    ("scraper", cfg!(feature = "scraper")),
];

/// `words` are split at spaces.
pub fn example(name: &str, folder: &Path, words: &str) -> Command {
    // Each has its own cell, so that a test never waits for an example that it does not run.
    static PROGRAMS: Mutex<BTreeMap<String, Arc<OnceLock<PathBuf>>>> = Mutex::new(BTreeMap::new());
    let program = Arc::clone(PROGRAMS.lock().unwrap().entry(name.into()).or_default());
    let mut command = Command::new(program.get_or_init(|| build(name)));
    command
        .current_dir(folder)
        .args(words.split_whitespace())
        .env_remove("RUST_LOG")
        .stdin(Stdio::null());
    command
}

/// Uses the features, profile and target folder of these tests, so that nothing is compiled twice.
fn build(name: &str) -> PathBuf {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    let features = FEATURES.iter().filter(|(_, is_on)| *is_on);
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .args(["build", "--locked", "--message-format=json-render-diagnostics"])
        .args(["--example", name, "--profile", &profile()])
        .args(features.flat_map(|(feature, _)| ["--features", feature]))
        .arg("--target-dir")
        .arg(target);
    let messages = run(&mut cargo).expect(0, "").out;
    let executable = |line| {
        let message: Value = serde_json::from_str(line).ok()?;
        message["executable"].as_str().map(PathBuf::from)
    };
    messages.lines().find_map(executable).expect("cargo names the program that it built")
}

/// A test program is in `PROFILE/deps`, except that `debug` stands for the profile `test`.
fn profile() -> String {
    let test = std::env::current_exe().unwrap();
    let folder = test.iter().nth_back(2).unwrap().to_str().unwrap();
    if folder == "debug" { "test" } else { folder }.into()
}
