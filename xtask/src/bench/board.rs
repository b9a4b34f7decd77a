//! Exported C on an emulated microcontroller.

use crate::shell::{command_in, output, root, run};
use crate::sizes::GCC;
use anyhow::{Result, ensure};
use std::path::Path;
use std::time::{Duration, Instant};

pub struct Board {
    pub gcc: &'static str,
    /// QEMU's options for it.
    machine: &'static str,
    megahertz: u32,
}

pub const M4: Board = Board { gcc: GCC, machine: "-M mps2-an386", megahertz: 25 };
/// With more flash than a real one has, for unrolled code in f64.
pub const M0: Board = Board {
    gcc: "arm-none-eabi-gcc -mcpu=cortex-m0 -mthumb -O2 -Wall -Wextra -Werror --specs=nano.specs -nostartfiles",
    machine: "-M microbit -global nrf51-soc.flash-size=2097152",
    megahertz: 16,
};

/// What one call takes.
pub struct Instructions {
    pub mean: f64,
    pub most: f64,
}

impl Board {
    /// Runs `model.c` on rows of inputs, each followed by its expected output. `number` is their type in C.
    pub fn run(
        &self,
        folder: &Path,
        number: &str,
        rows: &[Vec<f64>],
        tolerance: f64,
    ) -> Result<Instructions> {
        std::fs::copy(root().join("xtask/harness/cortex.c"), folder.join("cortex.c"))?;
        let row = |row: &Vec<f64>| {
            format!("{{{}}},\n", row.iter().map(|x| format!("(number){x:e},")).collect::<String>())
        };
        let (inputs, megahertz, rows) =
            (rows[0].len() - 1, self.megahertz, rows.iter().map(row).collect::<String>());
        let header = format!(
            "typedef {number} number;\n#define INPUTS {inputs}\n#define MEGAHERTZ {megahertz}\n\
             #define TOLERANCE (number){tolerance:e}\nstatic const number vectors[][INPUTS + 1] = {{\n{rows}}};\n"
        );
        std::fs::write(folder.join("vectors.h"), header)?;
        let sections = "-Wl,-e,reset,--section-start=.boot=0,-Tdata=0x20000000";
        run(&mut command_in(
            folder,
            &format!("{} model.c cortex.c -lm {sections} -o run.elf", self.gcc),
        ))?;
        let qemu = format!(
            "qemu-system-arm {} -nographic -semihosting -icount shift=0 -kernel run.elf",
            self.machine
        );
        let finished = rbf_verify::run_until(
            command_in(folder, &qemu),
            Instant::now() + Duration::from_secs(60),
            &Default::default(),
        )?;
        ensure!(
            finished.success,
            "the emulated processor disagrees with the model\n{}",
            finished.output
        );
        let counts =
            finished.output.split_whitespace().map(str::parse).collect::<Result<Vec<f64>, _>>()?;
        Ok(Instructions { mean: counts[0], most: counts[1] })
    }
}

/// Whether the program that was run last has a routine whose name holds one of these parts.
pub fn links(folder: &Path, parts: &[&str]) -> Result<bool> {
    let symbols = output(&mut command_in(folder, "arm-none-eabi-nm run.elf"))?;
    Ok(parts.iter().any(|part| symbols.contains(part)))
}

/// The name and the bytes of each function's frame in `model.c`.
pub fn frames(folder: &Path, gcc: &str) -> Result<Vec<(String, usize)>> {
    run(&mut command_in(folder, &format!("{gcc} -fstack-usage -c model.c")))?;
    let frame = |line: &str| {
        let [place, bytes, _] = line.split('\t').collect::<Vec<_>>()[..] else { return None };
        Some((place.rsplit(':').next()?.to_owned(), bytes.parse().ok()?))
    };
    Ok(std::fs::read_to_string(folder.join("model.su"))?.lines().filter_map(frame).collect())
}
