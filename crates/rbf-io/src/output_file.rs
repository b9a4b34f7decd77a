use crate::{Cause, Error};
use atomic_write_file::AtomicWriteFile;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// A file that takes its new content at [`OutputFile::commit`], all at once. Until then, and if
/// anything fails or the process is killed, an earlier file of that name stays whole.
#[derive(Debug)]
pub struct OutputFile {
    path: PathBuf,
    sink: Sink,
}

#[derive(Debug)]
enum Sink {
    Staged(AtomicWriteFile),
    /// A device or a pipe, which must not be replaced by a file.
    Direct(File),
}

impl OutputFile {
    /// Starts a file at `path`, or at what a link there points to.
    pub fn create(path: &Path) -> Result<Self, Error> {
        let sink = match path.metadata() {
            Ok(existing) if !existing.is_file() => {
                File::options().write(true).open(path).map(Sink::Direct)
            }
            Ok(_) => path.canonicalize().and_then(AtomicWriteFile::open).map(Sink::Staged),
            Err(_) => AtomicWriteFile::open(path).map(Sink::Staged),
        };
        Ok(Self { path: path.into(), sink: sink.map_err(|error| failed(path, error))? })
    }

    /// Replaces the file at `path` with `bytes`.
    pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Error> {
        let mut file = Self::create(path)?;
        file.append(bytes)?;
        file.commit()
    }

    /// Adds to the new content.
    pub fn append(&mut self, bytes: &[u8]) -> Result<(), Error> {
        match &mut self.sink {
            Sink::Staged(file) => file.write_all(bytes),
            Sink::Direct(file) => file.write_all(bytes),
        }
        .map_err(|error| failed(&self.path, error))
    }

    /// Puts the new content in place.
    pub fn commit(self) -> Result<(), Error> {
        let Sink::Staged(file) = self.sink else { return Ok(()) };
        file.commit().map_err(|error| failed(&self.path, error))
    }
}

fn failed(path: &Path, error: io::Error) -> Error {
    Cause::Io(error).in_file(path.display())
}
