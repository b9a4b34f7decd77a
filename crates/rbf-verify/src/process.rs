use std::io::{self, Read, Seek};
use std::process::{Command, Stdio};
use std::time::Instant;
use wait_timeout::ChildExt;

/// How a command ended, and all that it printed.
#[derive(Clone, Debug)]
pub struct Finished {
    /// Whether it exited with success.
    pub success: bool,
    /// Whether it was killed at the deadline.
    pub timed_out: bool,
    /// Its standard output and standard error, together.
    pub output: String,
}

/// Runs a command to its end, or kills it at the deadline.
pub fn run_until(command: &mut Command, deadline: Instant) -> io::Result<Finished> {
    // A file, unlike a pipe, cannot fill up and block the child.
    let mut log = tempfile::tempfile()?;
    let mut child =
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?).spawn()?;
    let status = child.wait_timeout(deadline.saturating_duration_since(Instant::now()))?;
    if status.is_none() {
        child.kill()?;
        child.wait()?;
    }
    let mut bytes = Vec::new();
    log.rewind()?;
    log.take(1 << 20).read_to_end(&mut bytes)?;
    let output = String::from_utf8_lossy(&bytes).into_owned();
    Ok(Finished {
        success: status.is_some_and(|status| status.success()),
        timed_out: status.is_none(),
        output,
    })
}
