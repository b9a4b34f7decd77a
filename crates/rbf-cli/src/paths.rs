use anyhow::{Result, bail};
use same_file::Handle;
use std::path::Path;

/// Refuses an output that would overwrite one of the command's inputs, under any name, or that
/// could not be written after the work is done.
pub fn check_output<'a>(output: &Path, inputs: impl IntoIterator<Item = &'a Path>) -> Result<()> {
    let folder = output.parent().filter(|folder| !folder.as_os_str().is_empty());
    if let Some(folder) = folder.filter(|folder| !folder.is_dir()) {
        bail!("{}: the folder {} does not exist", output.display(), folder.display());
    }
    if output.is_dir() {
        bail!("{}: this is a folder; name a file", output.display());
    }
    // Opening a named pipe to compare it would block.
    let handle = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok()).flatten();
    let Some(existing) = handle(output) else { return Ok(()) };
    for input in inputs {
        let read = if input == Path::new("-") { Handle::stdin().ok() } else { handle(input) };
        if read.as_ref() == Some(&existing) {
            bail!("{}: this is also an input, and would be overwritten", output.display());
        }
    }
    Ok(())
}
