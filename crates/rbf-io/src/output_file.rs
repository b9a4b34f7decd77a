use crate::destination::Destination;
use crate::{Cause, Error};
use atomic_write_file::AtomicWriteFile;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};

/// After this many bytes, a background thread syncs the file to disk, so that the commit has little
/// to wait for.
const FLUSH_BYTES: usize = 16 << 20;

/// A file that takes its new content at [`OutputFile::commit`], all at once. Until then, and if
/// anything fails or the process is killed, an earlier file of that name stays whole.
pub struct OutputFile {
    path: PathBuf,
    sink: Sink,
}

enum Sink {
    Staged(Staged),
    /// A device, a pipe or an open stream, which must not be replaced by a file.
    Direct(Box<dyn Write + Send>),
}

#[derive(Debug)]
struct Staged {
    file: AtomicWriteFile,
    unflushed: usize,
    flushing: Option<JoinHandle<io::Result<()>>>,
}

impl Staged {
    fn open(path: &Path) -> io::Result<Sink> {
        Ok(Sink::Staged(Self { file: AtomicWriteFile::open(path)?, unflushed: 0, flushing: None }))
    }

    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all(bytes)?;
        self.unflushed += bytes.len();
        if self.unflushed >= FLUSH_BYTES
            && self.flushing.as_ref().is_none_or(JoinHandle::is_finished)
        {
            self.finish_flushing()?;
            let file = self.file.as_file().try_clone()?;
            self.flushing = Some(thread::Builder::new().spawn(move || file.sync_data())?);
            self.unflushed = 0;
        }
        Ok(())
    }

    /// Waits for the background sync. The system reports a failed write only once, so no result may be dropped.
    fn finish_flushing(&mut self) -> io::Result<()> {
        let lost = |_| Err(io::Error::other("the flush to disk stopped"));
        self.flushing.take().map_or(Ok(()), |flush| flush.join().unwrap_or_else(lost))
    }
}

impl OutputFile {
    /// Starts a file at `path`, or at what a link there points to. Standard output and other open
    /// streams are added to, and a read-only file is refused.
    pub fn create(path: &Path) -> Result<Self, Error> {
        let sink = Destination::of(path).and_then(|destination| match destination {
            Destination::File(target) => Staged::open(&target),
            Destination::StandardOutput => Ok(Sink::Direct(Box::new(io::stdout()))),
            Destination::StandardError => Ok(Sink::Direct(Box::new(io::stderr()))),
            Destination::Stream => {
                Ok(Sink::Direct(Box::new(File::options().append(true).open(path)?)))
            }
        });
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
            Sink::Staged(staged) => staged.append(bytes),
            Sink::Direct(stream) => stream.write_all(bytes).and_then(|()| stream.flush()),
        }
        .map_err(|error| failed(&self.path, error))
    }

    /// Puts the new content in place.
    pub fn commit(self) -> Result<(), Error> {
        let Sink::Staged(mut staged) = self.sink else { return Ok(()) };
        let committed = staged.finish_flushing().and_then(|()| staged.file.commit());
        committed.map_err(|error| failed(&self.path, error))
    }
}

fn failed(path: &Path, error: io::Error) -> Error {
    Cause::Io(error).in_file(path.display())
}
