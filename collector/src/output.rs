//! Writes results to files and to standard output.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};

/// Raised only when a name in any command's JSON changes its meaning; new names may come without it.
pub const JSON_SCHEMA: u32 = 1;

/// Prints the object `report`, after the two names that every command's JSON has.
pub fn print_json(warnings: &[String], report: serde_json::Value) -> Result<()> {
    #[derive(serde::Serialize)]
    struct Document<'a> {
        schema: u32,
        warnings: &'a [String],
        #[serde(flatten)]
        report: serde_json::Value,
    }
    let text = serde_json::to_string_pretty(&Document { schema: JSON_SCHEMA, warnings, report })?;
    write_whole(Path::new("-"), |out| Ok(writeln!(out, "{text}")?))
}

/// Writes `path` so that a failure leaves whatever was there before. `-` is standard output.
pub fn write_whole(path: &Path, write: impl FnOnce(&mut (dyn Write + Send)) -> Result<()>) -> Result<()> {
    if path == Path::new("-") {
        return write_through(io::stdout(), write);
    }
    // A link is written through, and a device or pipe such as /dev/stdout is written to, not replaced.
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let written = match fs::metadata(path) {
        Ok(existing) if !existing.is_file() => {
            File::create(path).map_err(Into::into).and_then(|file| write_through(file, write))
        }
        existing => replace(&target, existing.ok().map(|existing| existing.permissions()), write),
    };
    written.with_context(|| format!("cannot write {}", path.display()))
}

fn replace(
    target: &Path,
    permissions: Option<fs::Permissions>,
    write: impl FnOnce(&mut (dyn Write + Send)) -> Result<()>,
) -> Result<()> {
    let draft = draft_beside(target, permissions)?;
    write_through(draft.as_file(), write)?;
    draft.as_file().sync_all()?;
    draft.persist(target)?;
    Ok(())
}

/// A new file that can take the place of `target`, and is removed unless it does.
pub fn draft_beside(target: &Path, permissions: Option<fs::Permissions>) -> Result<tempfile::NamedTempFile> {
    let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // Made with File::create_new, the draft gets the permissions of any new file rather than private ones.
    let draft =
        tempfile::Builder::new().prefix(".perfolio-").make_in(folder, |path| File::create_new(path))?;
    if let Some(permissions) = permissions {
        draft.as_file().set_permissions(permissions)?;
    }
    Ok(draft)
}

fn write_through(
    output: impl Write + Send,
    write: impl FnOnce(&mut (dyn Write + Send)) -> Result<()>,
) -> Result<()> {
    let mut output = BufWriter::new(output);
    write(&mut output)?;
    Ok(output.flush()?)
}
