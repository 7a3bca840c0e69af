//! Compiles what the command prints, against the libraries that these tests are built with.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

use crate::support::run;

/// Puts the program in `folder`, which stands for its project's.
pub fn compile(folder: &Path, program: &Path) {
    let compile = |serde: &PathBuf| {
        let mut rustc = Command::new(Path::new(env!("CARGO")).with_file_name("rustc"));
        rustc.arg(program).args(["--edition=2024", "-Dwarnings", "-Cstrip=debuginfo", "--out-dir"]);
        rustc.arg(folder).arg("-L").arg(serde.parent().unwrap());
        rustc.arg(format!("--extern=serde={}", serde.display()));
        for name in ["tokio", "typed_spider"] {
            rustc.arg(format!("--extern={name}={}", libraries(name)[0].display()));
        }
        rustc.env("CARGO_MANIFEST_DIR", folder);
        run(&mut rustc)
    };
    // Cargo may build serde for the macros too, and does not say which is which.
    let mut errors = String::new();
    let mut attempts = libraries("serde").into_iter().map(|serde| compile(&serde));
    let is_built = attempts.any(|ran| {
        errors += &ran.err;
        ran.status == Some(0)
    });
    assert!(is_built, "{errors}");
}

/// The builds of a library that these tests use. Cargo names them, and has nothing to compile.
fn libraries(name: &str) -> Vec<PathBuf> {
    static MESSAGES: LazyLock<String> = LazyLock::new(|| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap());
        cargo.args(["test", "--no-run", "--locked", "--test", "command", "--message-format=json"]);
        cargo.args(cfg!(all(feature = "browser", feature = "redis")).then_some("--all-features"));
        cargo.args((!cfg!(debug_assertions)).then_some("--release"));
        run(&mut cargo).expect(0, "").out
    });
    let library = |line| {
        let message: Value = serde_json::from_str(line).ok()?;
        let files =
            message["filenames"].as_array().filter(|_| message["target"]["name"] == name)?;
        files
            .iter()
            .filter_map(Value::as_str)
            .find(|file| file.ends_with(".rlib"))
            .map(PathBuf::from)
    };
    MESSAGES.lines().filter_map(library).collect()
}
