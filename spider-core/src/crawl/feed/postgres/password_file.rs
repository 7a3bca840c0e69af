//! libpq's password file: <https://www.postgresql.org/docs/current/libpq-pgpass.html>.

use std::path::PathBuf;

use super::options::{self, Options};

/// The text of the file. As in libpq, one that is missing or that others may use counts for nothing.
pub(super) fn read(options: &Options) -> Option<String> {
    let named = options.get("passfile").map(PathBuf::from);
    let path = named.or_else(|| options::own_file(".pgpass", "pgpass.conf"))?;
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(&path.metadata().ok()?) & 0o077 != 0 {
        let name = path.display();
        tracing::warn!("{name} is not used, since others have access to it; chmod 600 it");
        return None;
    }
    Some(String::from_utf8_lossy(&std::fs::read(path).ok()?).into())
}

/// The password of the first line that matches a host, port, database and user.
pub(super) fn find(text: &str, wanted: [&str; 4]) -> Option<String> {
    text.lines().filter(|line| !line.starts_with('#')).find_map(|mut line| {
        for wanted in wanted {
            let is_wildcard = line.starts_with("*:");
            let (field, rest) = first_field(line);
            line = rest.filter(|_| is_wildcard || field == wanted)?;
        }
        Some(first_field(line).0)
    })
}

/// The field without its escapes, and what follows its colon.
fn first_field(line: &str) -> (String, Option<&str>) {
    let mut field = String::new();
    let mut rest = line.chars();
    while let Some(c) = rest.next() {
        match c {
            ':' => return (field, Some(rest.as_str())),
            '\\' => field.push(rest.next().unwrap_or(c)),
            _ => field.push(c),
        }
    }
    (field, None)
}
