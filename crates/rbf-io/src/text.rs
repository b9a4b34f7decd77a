use crate::Cause;
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// The same text as UTF-8, whatever its byte-order mark says it was.
pub(crate) fn decoded<'a>(bytes: impl Read + Send + 'a) -> impl Read + Send + 'a {
    encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

pub(crate) fn to_text(bytes: &[u8]) -> Result<String, Cause> {
    let mut utf8 = Vec::with_capacity(bytes.len());
    decoded(bytes).read_to_end(&mut utf8)?;
    Ok(String::from_utf8_lossy(&utf8).into_owned())
}

pub(crate) fn require_within(len: usize, limit: usize) -> Result<(), Cause> {
    if len > limit { Err(Cause::TooLarge { what: "bytes", limit }) } else { Ok(()) }
}

/// A whole file, unless it is longer than `limit`.
pub(crate) fn read_bytes(path: &Path, limit: usize) -> Result<Vec<u8>, Cause> {
    let file = File::open(path)?;
    require_within(usize::try_from(file.metadata()?.len()).unwrap_or(usize::MAX), limit)?;
    let mut bytes = Vec::new();
    // A pipe has no length to check beforehand.
    file.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    require_within(bytes.len(), limit)?;
    Ok(bytes)
}
