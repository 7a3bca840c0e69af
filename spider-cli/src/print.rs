//! Results, for a person or as JSON.

use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};

use clap::Args;

use crate::Fault;

#[derive(Args)]
pub struct Printer {
    /// Print one JSON value
    #[arg(long)]
    pub json: bool,
}

impl Printer {
    /// One value a line.
    pub fn list(&self, values: impl Iterator<Item = String>) -> Result<(), Fault> {
        self.list_or(values, None)
    }

    /// With the reason, if there are none.
    pub fn list_or(
        &self,
        values: impl Iterator<Item = String>,
        reason: Option<String>,
    ) -> Result<(), Fault> {
        let mut count = 0;
        let values = values.inspect(|_| count += 1);
        write(|out| {
            if self.json {
                serde::Serializer::collect_seq(
                    &mut serde_json::Serializer::new(&mut *out),
                    values,
                )?;
                return writeln!(out);
            }
            let is_terminal = io::stdout().is_terminal();
            values.into_iter().try_for_each(|value| {
                if !is_terminal {
                    return writeln!(out, "{value}");
                }
                value.split('\n').try_for_each(|line| writeln!(out, "{}", inert(line)))
            })
        })?;
        if count == 0 && !self.json {
            eprintln!(
                "Nothing found{}.",
                reason.map(|reason| format!(": {reason}")).unwrap_or_default()
            );
        }
        Ok(())
    }

    pub fn one(&self, value: &(impl serde::Serialize + std::fmt::Display)) -> Result<(), Fault> {
        write(|out| match self.json {
            true => writeln!(out, "{}", serde_json::to_string(value)?),
            false => write!(out, "{value}"),
        })
    }

    pub fn json(&self, value: &impl serde::Serialize) -> Result<(), Fault> {
        write(|out| {
            serde_json::to_writer(&mut *out, value)?;
            writeln!(out)
        })
    }

    pub fn verdict(&self, is_allowed: bool) -> Result<(), Fault> {
        write(|out| match self.json {
            true => writeln!(out, "{is_allowed}"),
            false => writeln!(out, "{}", if is_allowed { "allowed" } else { "disallowed" }),
        })
    }
}

/// Scraped text on one line, with nothing in it that a terminal would obey.
pub fn inert(text: &str) -> String {
    text.chars()
        .map(|c| if c.is_control() { c.escape_default().to_string() } else { c.into() })
        .collect()
}

/// A reader that stops early, such as `head`, is no error.
pub fn write(print: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Fault> {
    let mut out = BufWriter::new(io::stdout().lock());
    match print(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Fault::failed(format!("cannot write: {error}")))
        }
        _ => Ok(()),
    }
}
