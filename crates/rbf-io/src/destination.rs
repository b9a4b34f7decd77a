//! What a path leads to, and whether writing there would harm a file.

use crate::{Cause, Error};
use same_file::Handle;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

/// The longest chain of symbolic links that is followed, as in Linux.
const MOST_LINKS: usize = 40;

pub(crate) enum Destination {
    /// A plain file that may be written or made, after every link is followed.
    File(PathBuf),
    StandardOutput,
    StandardError,
    /// A device, a pipe, or a file that the shell has opened, such as `/dev/fd/3`.
    Stream,
}

impl Destination {
    pub fn of(path: &Path) -> io::Result<Self> {
        // Replacing a file that the shell appends our output to would erase what it held.
        if let Some(own) = handle(path) {
            if Handle::stdout().is_ok_and(|stream| stream == own) {
                return Ok(Self::StandardOutput);
            }
            if Handle::stderr().is_ok_and(|stream| stream == own) {
                return Ok(Self::StandardError);
            }
        }
        let mut path = path.to_owned();
        for _ in 0..MOST_LINKS {
            let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
            let folder = folder.unwrap_or(Path::new("."));
            let folder = folder.canonicalize().map_err(|error| match error.kind() {
                ErrorKind::NotFound => io::Error::new(
                    error.kind(),
                    format!("the folder {} does not exist", folder.display()),
                ),
                _ => error,
            })?;
            if folder.starts_with("/proc") || folder == Path::new("/dev/fd") {
                return Ok(Self::Stream);
            }
            match path.read_link() {
                Ok(target) => path = folder.join(target),
                Err(_) => return Self::of_unlinked(path),
            }
        }
        Err(io::Error::other("its links lead in a circle"))
    }

    fn of_unlinked(path: PathBuf) -> io::Result<Self> {
        match path.metadata() {
            Err(_) => Ok(Self::File(path)),
            Ok(existing) if existing.is_dir() => {
                Err(io::Error::other("this is a folder; name a file"))
            }
            Ok(existing) if !existing.is_file() => Ok(Self::Stream),
            Ok(existing) if existing.permissions().readonly() => {
                Err(io::Error::new(ErrorKind::PermissionDenied, "the file is read-only"))
            }
            // Replacing a file by a rename needs no write permission on it, so that permission is tested here.
            Ok(_) => File::options().write(true).open(&path).map(|_| Self::File(path)),
        }
    }
}

/// Refuses an output that is one of `inputs` under any name, or that could not be written after
/// the work is done. `-` is standard output, and among the inputs it is standard input.
pub fn check_output<'a>(
    output: &Path,
    inputs: impl IntoIterator<Item = &'a Path>,
) -> Result<(), Error> {
    let is_standard = |path: &Path| path == Path::new("-");
    let (name, written) = if is_standard(output) {
        let is_file =
            |stream: &Handle| stream.as_file().metadata().is_ok_and(|file| file.is_file());
        ("standard output".into(), Handle::stdout().ok().filter(is_file))
    } else {
        Destination::of(output).map_err(|error| Cause::Io(error).in_file(output.display()))?;
        (output.display().to_string(), handle(output))
    };
    let read = |input: &Path| if is_standard(input) { Handle::stdin().ok() } else { handle(input) };
    if written.is_some() && inputs.into_iter().any(|input| read(input) == written) {
        return Err(Cause::Malformed("this is also an input, and would be overwritten".into())
            .in_file(name));
    }
    Ok(())
}

/// The identity of a plain file. `None` for anything else, since opening a named pipe would block.
fn handle(path: &Path) -> Option<Handle> {
    path.is_file().then(|| Handle::from_path(path).ok()).flatten()
}
