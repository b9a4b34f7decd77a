use super::kernels::{ROWS, random_block};
use super::peers::{Peers, number};
use super::print_table;
use crate::shell::{command_in, output, root, run as run_command, scratch, write_files};
use anyhow::{Context, Result};
use rbf_codegen::{Language, Layout, Options, Precision, export};
use rbf_core::Network;
use rbf_fixtures::Random;
use std::path::Path;
use std::time::Instant;

fn with_harnesses() -> Result<std::path::PathBuf> {
    let folder = scratch("bench/exports")?;
    for harness in ["time.c", "Time.java"] {
        std::fs::copy(root().join("xtask/harness").join(harness), folder.join(harness))?;
    }
    Ok(folder)
}

pub fn run(peers: &Peers) -> Result<()> {
    let folder = with_harnesses()?;
    c(peers, &folder)?;

    java(&folder)?;
    let large = model(2000, 20)?;
    let mut table = Vec::new();
    for language in Language::all() {
        let start = Instant::now();
        rbf_hdl::export(&large, language, &Options::named("model"), Default::default())?;
        table.push(format!("{language} | {:.2}", start.elapsed().as_secs_f64()));
    }
    print_table("Exporting 2,000 x 20 | Seconds", &table);
    Ok(())
}

fn model(centers: usize, inputs: usize) -> Result<Network> {
    Ok(random_block(centers, inputs, &mut Random::new(0))?.into())
}

fn c(peers: &Peers, folder: &Path) -> Result<()> {
    let peer = || peers.run("kernels.py", &["predict"], true);
    let (theirs, mut table) = ([peer()?, peer()?].concat(), Vec::new());
    for (centers, inputs) in [(16, 2), (64, 8)] {
        write_rows(folder, inputs)?;
        for (precision, name) in [(Precision::F32, "float32"), (Precision::F64, "float64")] {
            let ours =
                time_c(folder, &model(centers, inputs)?, (precision, Layout::Unrolled), "-O2")?;
            let same = theirs.iter().filter(|line| {
                line["centres"] == centers && line["precision"] == name && line["peer"] == "c -O2"
            });
            let times = same.map(|line| number(line, "ns_per_row")).collect::<Result<Vec<_>>>()?;
            let peer = times.into_iter().reduce(f64::min).context("the loop did not run")?;
            table.push(format!(
                "{centers} x {inputs} | {name} | {ours:.0} | {peer:.0} | {:.2}x",
                peer / ours
            ));
        }
    }
    print_table("Centres x inputs | Precision | Exported C, ns a call | The loop | Ratio", &table);
    Ok(())
}

fn write_rows(folder: &Path, inputs: usize) -> Result<()> {
    let mut random = Random::new(1);
    let rows: Vec<u8> = (0..ROWS * inputs).flat_map(|_| random.normal().to_ne_bytes()).collect();
    Ok(std::fs::write(folder.join("rows.bin"), rows)?)
}

/// Nanoseconds a call.
fn time_c(
    folder: &Path,
    model: &Network,
    (precision, layout): (Precision, Layout),
    flags: &str,
) -> Result<f64> {
    write_files(
        folder,
        &export(model, "c".parse()?, &Options { precision, layout, ..Options::named("model") })?,
    )?;
    let (real, inputs) =
        (if precision == Precision::F32 { "float" } else { "double" }, model.inputs.len());
    run_command(&mut command_in(
        folder,
        &format!("gcc {flags} -DREAL={real} -DINPUTS={inputs} model.c time.c -lm -o time"),
    ))?;
    // Long enough to outlast a slow spell of the machine, as the peer's two runs are.
    let once = |_| Ok(output(&mut command_in(folder, "./time"))?.trim().parse()?);
    (0..25)
        .map(once)
        .try_fold(f64::INFINITY, |best, time: Result<f64>| time.map(|time| best.min(time)))
}

pub fn layouts() -> Result<()> {
    let folder = &with_harnesses()?;
    let (model, mut table) = (model(64, 8)?, Vec::new());
    write_rows(folder, 8)?;
    for precision in [Precision::F32, Precision::F64] {
        for flags in ["-O2", "-O3 -march=native"] {
            let time = |layout| time_c(folder, &model, (precision, layout), flags);
            let (unrolled, tables) = (time(Layout::Unrolled)?, time(Layout::Tables)?);
            table.push(format!(
                "{precision} | `{flags}` | {unrolled:.0} | {tables:.0} | {:.1}x",
                unrolled / tables
            ));
        }
    }
    print_table("64 x 8 | GCC | Unrolled, ns a call | Tables | Ratio", &table);
    Ok(())
}

fn java(folder: &Path) -> Result<()> {
    let mut table = Vec::new();
    for centers in [4, 8, 16, 27, 64, 256, 1000, 2000] {
        write_files(
            folder,
            &export(&model(centers, 16)?, "java".parse()?, &Options::named("model"))?,
        )?;
        run_command(&mut command_in(folder, "javac model.java Time.java"))?;
        let time: f64 =
            output(&mut command_in(folder, &format!("java -cp . Time 16 {}", 2 + centers / 150)))?
                .trim()
                .parse()?;
        table.push(format!("{centers} | {:.1}", time / centers as f64));
    }
    print_table("Centres, of 16 inputs | Java, ns a centre", &table);
    Ok(())
}
