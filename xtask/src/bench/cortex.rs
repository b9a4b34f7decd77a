use super::board::{M4, frames, links};
use super::print_table;
use crate::shell::{scratch, write_files};
use crate::sizes::{GCC, linked_flash};
use anyhow::{Context, Result, ensure};
use rbf_codegen::{CheckVectors, Layout, Options, Precision, Testbench, export};
use rbf_core::Shape;
use rbf_fixtures::{Kind, Random};

pub fn run() -> Result<()> {
    let folder = scratch("bench/cortex")?;

    let kinds = [
        ("3 x 2, plain", Kind::plain(3, 2)),
        ("16 x 2, normalized", Kind::neuron(16, 2)),
        ("64 x 8, normalized", Kind::neuron(64, 8)),
        (
            "64 x 8, rotated and warped",
            Kind { shape: Shape::Rotated, warp: true, ..Kind::neuron(64, 8) },
        ),
    ];
    let mut table = Vec::new();
    for ((name, kind), layout) in
        kinds.into_iter().flat_map(|kind| [(kind, Layout::Unrolled), (kind, Layout::Tables)])
    {
        let model = Random::new(1).single(kind);
        write_files(
            &folder,
            &export(
                &model,
                "c".parse()?,
                &Options { precision: Precision::F32, layout, ..Options::named("model") },
            )?,
        )?;
        let vectors = CheckVectors::new(&model, Testbench::Complete, |x| x)?;
        let pairs = vectors.inputs.iter().zip(&vectors.expected).take(vectors.near);
        let rows: Vec<_> = pairs.map(|(x, y)| [&x[..], y].concat()).collect();
        let instructions =
            M4.run(&folder, "float", &rows, 1e-5 * vectors.scales[0]).context(name)?.mean;
        ensure!(
            !links(&folder, &["__aeabi_d", "__aeabi_f2d"])?,
            "{name}: double arithmetic is linked in"
        );

        let (parameters, flash) = (model.parameter_count(), linked_flash(&folder)?);
        table.push(format!("{name} | {layout} | {parameters} | {flash} | {instructions}"));
    }
    print_table(
        "Centres x inputs | Layout | Parameters | Flash, bytes | Instructions a call",
        &table,
    );
    check_footprints(&folder)
}

/// The flash that an export prints must cover the linker's. These models are not those it was measured on.
fn check_footprints(folder: &std::path::Path) -> Result<()> {
    let (random, mut table) = (&mut Random::new(2), Vec::new());
    let models: Vec<_> = (0..30).map(|_| random.network()).collect();
    for precision in [Precision::F32, Precision::F64] {
        let mut ratios = Vec::new();
        for model in &models {
            let export = export(
                model,
                "c".parse()?,
                &Options { precision, layout: Layout::Tables, ..Options::named("model") },
            )?;
            write_files(folder, &export)?;
            let footprint = export.footprint.context("no footprint")?;
            ratios.push(footprint.flash as f64 / linked_flash(folder)? as f64);
            ensure!(deepest_stack(folder)? <= footprint.stack, "the printed stack is too low");
        }
        ratios.sort_by(f64::total_cmp);
        let [least, median, greatest] =
            [0, ratios.len() / 2, ratios.len() - 1].map(|at| ratios[at]);
        ensure!(least >= 1.0, "the printed flash is too low: run `cargo xtask sizes`");
        table.push(format!("{precision} | {least:.3} | {median:.3} | {greatest:.3}"));
    }
    print_table("Printed over linked flash | Least | Median | Greatest", &table);
    Ok(())
}

/// The frames of the batch and of the row, of the greatest routine, and of the functions below that.
fn deepest_stack(folder: &std::path::Path) -> Result<usize> {
    /// What libgcc's arithmetic in f64 pushes.
    const LIBRARY: usize = 32;
    let (mut nested, mut greatest) = (LIBRARY, 0);
    for (name, bytes) in frames(folder, GCC)? {
        match ["model", "model_batch", "model_exp", "model_exp2", "model_ln"].contains(&&*name) {
            true => nested += bytes,
            false => greatest = greatest.max(bytes),
        }
    }
    Ok(nested + greatest)
}
