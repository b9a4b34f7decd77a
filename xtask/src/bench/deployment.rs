//! Fits for a microcontroller: what a budget of flash and f32 cost, and how tight the proven rounding error is.

use super::print_table;
use super::product::{DATA_SETS, fit_with, read, sets_in};
use super::summary::summaries;
use crate::shell::{command_in, root, run as run_command, scratch, write_files};
use crate::sizes::linked_flash;
use anyhow::{Context, Result, ensure};
use rbf::{Export, Layout, Model, Precision, SearchOptions, rounded};
use rbf_codegen::Options;
use rbf_core::Rows;
use rbf_fixtures::Random;
use std::path::Path;

const BUDGET: usize = 16_000;
const SWEEP: usize = 200_000;
/// So many default fits of small tables, those that lose most in f32, join the sweep.
const ILL_CONDITIONED: usize = 4;
pub fn run(data: &Path) -> Result<()> {
    let (folder, small, mut models) =
        (scratch("bench/deployment")?, data.join("small"), Vec::new());
    std::fs::copy(root().join("xtask/harness/rows.c"), folder.join("rows.c"))?;
    let (mut rows, mut ratios) = (Vec::new(), Vec::new());
    for name in DATA_SETS {
        let (free, within, ratio) = compared(
            &folder,
            data,
            name,
            SearchOptions { max_flash: Some(BUDGET), ..SearchOptions::default() },
        )?;
        let printed =
            write_c(&folder, &within, Layout::Tables)?.footprint.context("no footprint")?.flash;
        let (linked, [before, after]) = (
            linked_flash(&folder)?,
            [&free, &within].map(|model| model.network().parameter_count()),
        );
        ensure!(
            linked <= printed && printed <= BUDGET,
            "{name}: {linked} bytes are linked, and {printed} printed"
        );
        rows.push(format!("{name} | {before} | {after} | {printed} | {linked} | {ratio:.3}"));
        ratios.push([ratio]);
        models.push((data, name, within));
    }
    rows.extend(summaries(&ratios).map(|(name, [ratio])| format!("{name} | | | | | {ratio:.3}")));
    print_table(
        "Data | Parameters, free | within the budget | Flash, printed | linked | Test RMSE over the free fit's",
        &rows,
    );

    let (mut refused, mut ratios, mut kept) = (Vec::new(), Vec::new(), Vec::new());
    for name in sets_in(&small)? {
        let (free, _, ratio) = compared(
            &folder,
            &small,
            &name,
            SearchOptions { precision: Some(Precision::F32), ..SearchOptions::default() },
        )?;
        match rbf_codegen::sampled_f32_errors(free.network()) {
            Ok(errors) => {
                ratios.push([ratio]);
                kept.push((errors[0] / spread(&free)?, name, free));
            }
            Err(_) => {
                let share = rmse_in_f64(&free, &small, &name)? / spread(&free)?;
                refused.push(format!(
                    "{name} | {} | {}",
                    rounded(share, 2),
                    rounded(share * ratio, 2)
                ));
            }
        }
    }
    print_table(
        "Default fits that f32 refuses | Test RMSE over the target's range: in f64 | `fit --precision f32`, in f32",
        &refused,
    );
    let rows: Vec<_> =
        summaries(&ratios).map(|(name, [ratio])| format!("{name} | {ratio:.2}")).collect();
    print_table("The other small tables | The second over the first", &rows);
    kept.sort_by(|a, b| b.0.total_cmp(&a.0));
    models.extend(
        kept.iter()
            .take(ILL_CONDITIONED)
            .map(|(_, name, model)| (&*small, name.as_str(), model.clone())),
    );
    rounding(&folder, &models)
}

/// The default fit, the fit with these options, and the test RMSE of the second in f32 C over the first's.
fn compared(
    folder: &Path,
    data: &Path,
    name: &str,
    search: SearchOptions,
) -> Result<(Model, Model, f64)> {
    let (free, own) =
        (fit_with(data, name, SearchOptions::default())?, fit_with(data, name, search)?);
    write_c(folder, &own, Layout::Tables)?;
    let ratio = rmse_in_f32(folder, data, name)? / rmse_in_f64(&free, data, name)?;
    Ok((free, own, ratio))
}

fn rounding(folder: &Path, models: &[(&Path, &str, Model)]) -> Result<()> {
    let (mut rows, mut ratios) = (Vec::new(), Vec::new());
    for (data, name, model) in models {
        let (network, random) = (model.network(), &mut Random::new(1));
        let ranges = network.input_ranges();
        let draw = |&[low, high]: &[f64; 2]| {
            (low + (high - low) * random.uniform(-0.1, 1.1)).clamp(low, high)
        };
        let mut sweep: Vec<f64> = (0..SWEEP).flat_map(|_| &ranges).map(draw).collect();
        // On many inputs, hardly any random point comes near the bumps, as the test rows do.
        let test = test_rows(data, name)?.0;
        sweep.extend(
            test.iter().zip(ranges.iter().cycle()).map(|(x, &[low, high])| x.clamp(low, high)),
        );
        let (exact, mut worst, mut bound) =
            (rbf_train::predict(network, Rows::by_row(&sweep, ranges.len())?)?, 0.0f64, 0.0);
        for &layout in Layout::ALL {
            bound = write_c(folder, model, layout)?.f32_bounds.context("no bound")?[0];
            worst = run_c(folder, &sweep, ranges.len())?
                .iter()
                .zip(&exact)
                .fold(worst, |worst, (a, b)| worst.max((a - b).abs()));
        }
        ensure!(worst <= bound, "{name}: an error of {worst} exceeds the bound of {bound}");
        let spread = spread(model)?;
        let [seen, proven] = [worst, bound].map(|error| rounded(error / spread, 2));
        rows.push(format!("{name} | {seen} | {proven} | {:.0}", bound / worst));
        ratios.push([bound / worst]);
    }
    rows.extend(summaries(&ratios).map(|(name, [ratio])| format!("{name} | | | {ratio:.0}")));
    print_table("Model | Error of f32 over the target's range: seen | proven | Ratio", &rows);
    Ok(())
}

fn spread(model: &Model) -> Result<f64> {
    model.network().outputs[0].range.map(|[low, high]| high - low).context("no range")
}

fn write_c(folder: &Path, model: &Model, layout: Layout) -> Result<Export> {
    let export = rbf_codegen::export(
        model.network(),
        "c".parse()?,
        &Options { precision: Precision::F32, layout, ..Options::named("model") },
    )?;
    write_files(folder, &export)?;
    Ok(export)
}

/// The outputs of the C that was last written.
fn run_c(folder: &Path, rows: &[f64], inputs: usize) -> Result<Vec<f64>> {
    std::fs::write(
        folder.join("rows.bin"),
        rows.iter().flat_map(|&x| (x as f32).to_ne_bytes()).collect::<Vec<_>>(),
    )?;
    run_command(&mut command_in(
        folder,
        &format!("gcc -O1 -DINPUTS={inputs} model.c rows.c -lm -o rows"),
    ))?;
    run_command(&mut command_in(folder, "./rows"))?;
    Ok(std::fs::read(folder.join("outputs.bin"))?
        .as_chunks()
        .0
        .iter()
        .map(|&bytes| f32::from_ne_bytes(bytes).into())
        .collect())
}

fn rmse_in_f32(folder: &Path, data: &Path, name: &str) -> Result<f64> {
    rmse(data, name, |rows, inputs| run_c(folder, rows, inputs))
}

fn rmse_in_f64(model: &Model, data: &Path, name: &str) -> Result<f64> {
    rmse(data, name, |rows, inputs| {
        Ok(rbf_train::predict(model.network(), Rows::by_row(rows, inputs)?)?)
    })
}

fn rmse(
    data: &Path,
    name: &str,
    predict: impl Fn(&[f64], usize) -> Result<Vec<f64>>,
) -> Result<f64> {
    let (rows, target) = test_rows(data, name)?;
    let squares: f64 = predict(&rows, rows.len() / target.len())?
        .iter()
        .zip(&target)
        .map(|(a, b)| (a - b).powi(2))
        .sum();
    Ok((squares / target.len() as f64).sqrt())
}

/// The inputs row by row, and the target.
fn test_rows(data: &Path, name: &str) -> Result<(Vec<f64>, Vec<f64>)> {
    let mut columns = read(&data.join(format!("{name}_test.csv")))?.columns;
    let target = columns.pop().context("no target")?;
    Ok((
        (0..target.len()).flat_map(|row| columns.iter().map(move |column| column[row])).collect(),
        target,
    ))
}
