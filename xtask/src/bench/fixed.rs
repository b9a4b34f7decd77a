//! Models in integers: their accuracy, their cost on a Cortex-M0, and the core on an iCE40 UP5K.

use super::board::{M0, M4, frames, links};
use super::print_table;
use super::product::{fit_with, read, sets_in};
use super::summary::summaries;
use crate::shell::{scratch, write_files};
use crate::sizes::linked_flash_with;
use anyhow::{Context, Result, ensure};
use rbf::fixed::{Machine, Quantized, WordBits};
use rbf::{CoreOptions, ExportOptions, Lanes, Layout, Model, Precision, SearchOptions, rounded};
use rbf_codegen::{CheckVectors, Testbench};
use rbf_core::{Network, Rows, Shape};
use rbf_fixtures::{Kind, Random};
use std::path::Path;

const SETS: [&str; 5] = ["power", "concrete", "kin8nm", "california", "small/ntc34"];
/// The test rows that instructions are counted on.
const COUNTED: usize = 100;

fn for_integers() -> SearchOptions {
    SearchOptions { precision: Some(Precision::Fixed), ..SearchOptions::default() }
}

pub fn run(data: &Path) -> Result<()> {
    let (mut accuracy, mut costs) = (Vec::new(), Vec::new());
    for name in SETS {
        let trial = Trial::new(data, name)?;
        let [over_own, over_default] = trial.ratios;
        accuracy.push(format!(
            "{name} | {} | {} | {over_own:.4} | {over_default:.3}",
            trial.model.network().parameter_count(),
            trial.bits
        ));
        costs.push(format!("{name} | {}", cost(&trial.model, &trial.rows[..COUNTED])?));
    }
    let small = sets_in(&data.join("small"))?;
    let trials = small
        .iter()
        .map(|name| Trial::new(data, &format!("small/{name}")))
        .collect::<Result<Vec<_>>>()?;
    accuracy.extend(small.iter().zip(&trials).filter(|(_, trial)| trial.ratios[0] > 1.02).map(
        |(name, trial)| {
            format!("{name} | | {} | {:.4} | {:.3}", trial.bits, trial.ratios[0], trial.ratios[1])
        },
    ));
    let ratios: Vec<_> = trials.iter().map(|trial| trial.ratios).collect();
    accuracy.extend(summaries(&ratios).map(|(name, [own, default])| {
        format!("{} small tables, {name} | | | {own:.4} | {default:.3}", small.len())
    }));
    print_table(
        "Data | Parameters | Bits | Test RMSE over the same model's in f64 | over the default fit's",
        &accuracy,
    );
    print_table(COST_HEADER, &costs);
    Ok(())
}

/// A fit for integers.
struct Trial {
    model: Model,
    bits: WordBits,
    /// The inputs of the test rows.
    rows: Vec<Vec<f64>>,
    /// Its test RMSE in integers, over its own in f64 and over the default fit's.
    ratios: [f64; 2],
}

impl Trial {
    fn new(data: &Path, name: &str) -> Result<Self> {
        let (model, default) = (
            fit_with(data, name, for_integers()).context(name.to_owned())?,
            fit_with(data, name, SearchOptions::default())?,
        );
        let mut table = read(&data.join(format!("{name}_test.csv")))?.columns;
        let targets = table.pop().context("no columns")?;
        let rows: Vec<Vec<f64>> = (0..targets.len())
            .map(|row| table.iter().map(|column| column[row]).collect())
            .collect();
        let machine = Quantized::new(model.network(), None)?.machine;
        let in_integers = rows
            .iter()
            .map(|row| Ok(machine.outputs()[0].value(machine.run(&codes(&machine, row))?[0])));
        let norm = |found: Vec<f64>| {
            found.iter().zip(&targets).map(|(found, y)| (found - y).powi(2)).sum::<f64>().sqrt()
        };
        let error = norm(in_integers.collect::<Result<_>>()?);
        let ratios = [
            error / norm(in_f64(model.network(), &rows)?),
            error / norm(in_f64(default.network(), &rows)?),
        ];
        Ok(Self { model, bits: machine.bits(), rows, ratios })
    }
}

fn codes(machine: &Machine, row: &[f64]) -> Vec<i32> {
    machine.inputs().iter().zip(row).map(|(port, &x)| port.code(x)).collect()
}

fn in_f64(network: &Network, rows: &[Vec<f64>]) -> Result<Vec<f64>> {
    let mut outputs = vec![0.0; rows.len()];
    network
        .evaluator()?
        .predict(Rows::by_row(&rows.concat(), network.inputs.len())?, &mut outputs)?;
    Ok(outputs)
}

const COST_HEADER: &str = "Model | Flash, bytes | Instructions on a Cortex-M0: mean | most | Default C, in f64 | over integers | Tables in f32 | over integers";

/// It also checks the bits on the Cortex-M0, and that the printed footprint covers the real one.
fn cost(model: &Model, rows: &[Vec<f64>]) -> Result<String> {
    let (folder, network) = (scratch("bench/fixed")?, model.network());
    let write = |precision, layout| -> Result<rbf::Export> {
        let export = model.export(
            "c".parse()?,
            &ExportOptions { precision, layout, ..ExportOptions::named("model") },
        )?;
        write_files(&folder, &export)?;
        Ok(export)
    };
    let export = write(Precision::Fixed, Layout::Unrolled)?;
    let (machine, printed) =
        (export.fixed.context("no integers")?.machine, export.footprint.context("no footprint")?);
    let with_answer = |row: &Vec<f64>| {
        let inputs = codes(&machine, row);
        Ok(inputs.iter().chain(&machine.run(&inputs)?).map(|&code| f64::from(code)).collect())
    };
    let integers = M0.run(
        &folder,
        "int32_t",
        &rows.iter().map(with_answer).collect::<Result<Vec<_>>>()?,
        0.0,
    )?;
    ensure!(!links(&folder, &["__aeabi_d", "__aeabi_f"])?, "floating point is linked in");
    for gcc in [M0.gcc, M4.gcc] {
        // The entry point calls a sum or the bumps, and those call one more function at most.
        let frames = frames(&folder, gcc)?;
        let of = |names: &[&str]| {
            frames.iter().filter(|own| names.contains(&&*own.0)).map(|own| own.1).sum::<usize>()
        };
        let below = frames
            .iter()
            .filter(|own| !["model", "model_sum", "model_bumps"].contains(&&*own.0))
            .map(|own| own.1)
            .max();
        let stack =
            of(&["model"]) + of(&["model_sum"]).max(of(&["model_bumps"])) + below.unwrap_or(0);
        let flash = linked_flash_with(gcc, &folder)?;
        ensure!(
            flash <= printed.flash && stack <= printed.stack,
            "{flash} bytes of flash and {stack} of stack, but it prints {printed}"
        );
    }
    let mut line =
        format!("{} | {} | {}", linked_flash_with(M0.gcc, &folder)?, integers.mean, integers.most);

    let answers = in_f64(network, rows)?;
    let tolerance = 1e-3 * answers.iter().fold(0.0, |most: f64, y| most.max(y.abs()));
    let rows: Vec<_> = rows.iter().zip(answers).map(|(row, y)| [&row[..], &[y]].concat()).collect();
    for (precision, layout, number) in
        [(Precision::F64, Layout::Unrolled, "double"), (Precision::F32, Layout::Tables, "float")]
    {
        write(precision, layout)?;
        let soft = M0.run(&folder, number, &rows, tolerance)?.mean;
        line += &format!(" | {soft} | {:.1}", soft / integers.mean);
    }
    Ok(line)
}

/// The same on random models, which needs no data.
pub fn on_random_models() -> Result<()> {
    let kinds = [
        ("3 x 2, plain", Kind::plain(3, 2)),
        ("16 x 2, normalized", Kind::neuron(16, 2)),
        (
            "64 x 8, rotated and warped",
            Kind { shape: Shape::Rotated, warp: true, ..Kind::neuron(64, 8) },
        ),
    ];
    let line = |(name, kind)| {
        let model = Model::from(Random::new(1).single(kind));
        let vectors = CheckVectors::new(model.network(), Testbench::Quick, |x| x)?;
        Ok(format!("{name} | {}", cost(&model, &vectors.inputs[..vectors.near])?))
    };
    print_table(COST_HEADER, &kinds.into_iter().map(line).collect::<Result<Vec<_>>>()?);
    Ok(())
}

/// One neuron of 64 normalized centres on the four inputs of `power`.
pub fn fpga(data: &Path) -> Result<()> {
    let mut options = rbf::Options { search: for_integers(), ..rbf::Options::for_target("PE") };
    options.families =
        vec![rbf::Family { centers: Some(64), shape: Some(Shape::Axes), ..rbf::Family::default() }];
    let (model, mut table) =
        (rbf::fit(&rbf::Table::file(data.join("power_train.csv")), &options)?.0, Vec::new());
    for (bits, lanes) in [(16, 1), (16, 2), (24, 1)] {
        let core = CoreOptions { lanes: Lanes::new(lanes).context("lanes")?, byte_ports: true };
        let options = ExportOptions {
            precision: Precision::Fixed,
            word_bits: WordBits::new(bits),
            core,
            testbench: Testbench::Quick,
            ..ExportOptions::named("model")
        };
        let export = model.export("verilog".parse()?, &options)?;
        let (placed, period) = (
            rbf_fixtures::ice40::place(&export.contents().collect::<Vec<_>>(), "model"),
            export.timing.context("no timing")?.period,
        );
        let placed = placed.map_err(anyhow::Error::msg)?;
        let (megahertz, rows) =
            (placed.megahertz, rounded(placed.megahertz * 1e6 / period as f64, 2));
        table.push(format!(
            "{bits} | {lanes} | {} | {} | {} | {megahertz} | {period} | {rows}",
            placed.cells, placed.rams, placed.multipliers
        ));
    }
    print_table(
        "Bits | Lanes | Logic cells of 5,280 | RAM blocks of 30 | Multipliers of 8 | MHz | Clocks a row | Rows a second",
        &table,
    );
    Ok(())
}
