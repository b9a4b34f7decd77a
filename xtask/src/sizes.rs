//! Measures the routines of the layout `tables`, from which an export reckons its flash.

use crate::shell::{command_in, output, root, run as run_command, scratch, write_files};
use anyhow::{Context, Result};
use rbf_codegen::{Layout, Options, Precision, export};
use rbf_core::{Activation, Network, Shape};
use rbf_fixtures::{Kind, Random, mixed_network};
use std::collections::BTreeMap;
use std::path::Path;

pub const GCC: &str = "arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16 -O2 \
    -Wall -Wextra -Wdouble-promotion -Werror --specs=nano.specs -nostartfiles";

/// The flash that the linker gives `model.c` alone, with its library routines.
pub fn linked_flash(folder: &Path) -> Result<usize> {
    linked_flash_with(GCC, folder)
}

pub fn linked_flash_with(gcc: &str, folder: &Path) -> Result<usize> {
    run_command(&mut command_in(
        folder,
        &format!("{gcc} model.c -lm -Wl,-e,model,--gc-sections -o alone.elf"),
    ))?;
    let sizes = output(&mut command_in(folder, "arm-none-eabi-size alone.elf"))?;
    let flash = sizes
        .lines()
        .nth(1)
        .context("no sizes")?
        .split_whitespace()
        .take(2)
        .map(str::parse::<usize>);
    Ok(flash.sum::<Result<_, _>>()?)
}

/// Between them they call every routine.
pub fn models() -> Result<Vec<Network>> {
    let (random, mut models) =
        (&mut Random::new(1), vec![mixed_network(false), mixed_network(true)]);
    let mut spec = mixed_network(false).into_spec();
    // With every signal shown, the flags of unseen levels are computed too.
    let shown = |signal: usize| rbf_core::Output {
        name: signal.to_string(),
        range: Some([0.0, 1.0]),
        signal,
    };
    spec.outputs = (spec.inputs.len()..models[0].signal_count()).map(shown).collect();
    models.push(spec.check()?);
    for (shape, normalize, outputs) in
        (0..8).map(|bits| ([Shape::Round, Shape::Rotated][bits & 1], bits & 2 > 0, 1 + bits / 4))
    {
        for warp in [false, true] {
            let kind =
                Kind { shape, normalize, outputs, warp, input_limits: warp, ..Kind::neuron(12, 4) };
            let model = random.single(kind);
            let mut spec = model.clone().into_spec();
            let block = spec.nodes[0].operation.bumps().context("no bumps")?.clone();
            spec.nodes.push(rbf_core::Node::new(
                "distance",
                (0..4).collect(),
                rbf_core::Distance::to(block.into_spec())?,
            ));
            spec.outputs.push(rbf_core::Output {
                name: "distance".into(),
                range: None,
                signal: 4 + outputs,
            });
            models.extend([model, spec.check()?]);
        }
    }
    models.extend(
        Activation::ALL
            .iter()
            .map(|&activation| random.single(Kind { activation, ..Kind::neuron(3, 2) })),
    );
    Ok(models)
}

pub fn run() -> Result<()> {
    let (folder, mut sizes) = (scratch("sizes")?, BTreeMap::<String, [usize; 2]>::new());
    for model in models()? {
        for (column, precision) in [Precision::F32, Precision::F64].into_iter().enumerate() {
            let export = export(
                &model,
                "c".parse()?,
                &Options { precision, layout: Layout::Tables, ..Options::named("model") },
            )?;
            write_files(&folder, &export)?;
            let (mut library, has_several) = (
                linked_flash(&folder)?,
                !export.files[0].text.contains("sums[1]") && export.files[0].text.contains("sums["),
            );
            let mut keep = |name: String, size: usize| {
                let known = &mut sizes.entry(name).or_default()[column];
                *known = size.max(*known);
            };
            for line in
                output(&mut command_in(&folder, "arm-none-eabi-nm -S -t d alone.elf"))?.lines()
            {
                let [_, size, _, name] = line.split(' ').collect::<Vec<_>>()[..] else { continue };
                let size = size.parse::<usize>()?.next_multiple_of(4);
                if name == "__divdf3" {
                    keep("division".into(), size);
                }
                if ["model", "table.", "steps.", "__divdf3"]
                    .iter()
                    .any(|start| name.starts_with(start))
                {
                    library = library.saturating_sub(size);
                }
                if let Some(name) =
                    name.strip_prefix("model_").and_then(|name| name.split('.').next())
                {
                    let is_bumps = name.ends_with("_round") || name.ends_with("_axes");
                    keep(
                        format!("{name}{}", if is_bumps && has_several { "_several" } else { "" }),
                        size,
                    );
                }
            }
            keep("library".into(), library);
        }
    }
    let lines: String = sizes
        .iter()
        .map(|(name, [single, double])| format!("{name} {single} {double}\n"))
        .collect();
    Ok(std::fs::write(root().join("crates/rbf-codegen/src/tables/sizes.txt"), lines)?)
}
