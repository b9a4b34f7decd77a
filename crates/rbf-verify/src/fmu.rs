//! The binary of an FMU.

use crate::run_until;
use rbf_codegen::Export;
use std::env::consts::{DLL_EXTENSION, OS};
use std::io::{self, Cursor, Write};
use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};
use zip::write::SimpleFileOptions;
use zip::{DateTime, ZipArchive, ZipWriter};

pub const COMPILER: &str = "cc";
/// The time limit for compiling. The largest model builds in seconds.
const LIMIT: Duration = Duration::from_secs(300);

/// Builds an FMU's sources for this machine, and adds the shared library to the FMU. Any other
/// export, or an FMU that has the library, is left as it is. Returns `false` if an FMU stays
/// without one because there is no C compiler.
pub fn add_fmu_binary(export: &mut Export) -> io::Result<bool> {
    add_binary_until(export, Instant::now() + LIMIT, &AtomicBool::new(false))
}

/// The same, but the compiler is ended at the `deadline`, or once `stop` is set.
pub(crate) fn add_binary_until(
    export: &mut Export,
    deadline: Instant,
    stop: &AtomicBool,
) -> io::Result<bool> {
    let Some(fmu) = export.binary.as_mut().filter(|file| file.name.ends_with(".fmu")) else {
        return Ok(true);
    };
    let system = match OS {
        "windows" => "win",
        "macos" => "darwin",
        other => other,
    };
    let member = format!("binaries/{system}{}/{}.{DLL_EXTENSION}", usize::BITS, export.name);
    let mut archive = ZipArchive::new(Cursor::new(&fmu.bytes))?;
    let has_binary = archive.index_for_name(&member).is_some();
    if has_binary || !crate::can_run(COMPILER) {
        return Ok(has_binary);
    }
    let folder = tempfile::tempdir()?;
    archive.extract(&folder)?;
    let mut command = Command::new(COMPILER);
    let flags = "-std=c99 -O2 -Wall -Wextra -pedantic -shared -fPIC -fvisibility=hidden sources/fmi-interface.c -o library.out";
    command.args(flags.split(' ')).current_dir(&folder);
    let finished = run_until(command, deadline, stop)?;
    if !finished.success {
        return Err(io::Error::other(crate::complaint(COMPILER, &finished)));
    }
    let mut zip = ZipWriter::new_append(Cursor::new(&mut fmu.bytes))?;
    zip.start_file(
        member,
        SimpleFileOptions::default()
            .last_modified_time(DateTime::default())
            .unix_permissions(0o755),
    )?;
    zip.write_all(&std::fs::read(folder.path().join("library.out"))?)?;
    zip.finish()?;
    Ok(true)
}
