//! How far two evaluations of one network in f64 may differ.

use crate::{Activation, Block, Error, InstructionSet, Kernel, Network, Operation, Rows, Scratch};
use alloc::{vec, vec::Vec};

/// Evaluations in f64 agree to this share of an output's [scale](Network::rounding_scales).
pub const PARITY: f64 = 1e-12;

/// The value of a signal at one row, and the magnitude that its rounding error is in proportion to.
#[derive(Clone, Copy)]
struct Signal {
    value: f64,
    scale: f64,
}

impl Network {
    /// For each row of inputs, the magnitude that each output's rounding error is in proportion to.
    ///
    /// It is the largest value, weight or linear term of any block, times the slope of the output
    /// over that block at the row. The result is finite, and the same on every processor.
    pub fn rounding_scales(&self, rows: &[Vec<f64>]) -> Result<Vec<Vec<f64>>, Error> {
        let kernels =
            self.nodes.iter().map(|node| node.operation.kernel()).collect::<Result<Vec<_>, _>>()?;
        let mut scratch = Scratch::on(InstructionSet::portable());
        let of_row = |row: &Vec<f64>| {
            Error::require_size("inputs", self.inputs.len(), row.len())?;
            // Every evaluation starts from the same inputs, so they carry no error.
            let mut signals: Vec<_> =
                row.iter().map(|&value| Signal { value, scale: 0.0 }).collect();
            for (node, kernel) in self.nodes.iter().zip(&kernels) {
                let sources: Vec<_> = node.sources.iter().map(|&source| signals[source]).collect();
                signals.extend(propagate(&node.operation, kernel, &sources, &mut scratch)?);
            }
            Ok(self.outputs.iter().map(|output| signals[output.signal].scale).collect())
        };
        rows.iter().map(of_row).collect()
    }
}

/// The outputs of an operation, with their scales. The error inherited from a source is measured by
/// perturbing that source as far as it may be off: a bound from the weights alone would grow with
/// every layer.
fn propagate(
    operation: &Operation,
    kernel: &Kernel<f64>,
    sources: &[Signal],
    scratch: &mut Scratch<f64>,
) -> Result<Vec<Signal>, Error> {
    let mut x: Vec<f64> = sources.iter().map(|source| source.value).collect();
    let mut y = vec![0.0; operation.output_count()];
    kernel.predict(Rows::one(&x), &mut y, scratch)?;
    let block = operation.bumps();
    let u: Vec<f64> = x
        .iter()
        .enumerate()
        .map(|(j, &x)| block.map_or(x, |block| block.standardized(j, x)))
        .collect();
    let own = |(k, &value): (usize, &f64)| {
        let scale = match (operation, block) {
            (_, Some(block)) => largest_term(block, k, &u, value).max(value.abs()),
            (Operation::Softmax(_), _) => 1.0,
            // Filling and looking up only copy.
            _ => 0.0,
        };
        Signal { value, scale }
    };
    let mut outputs: Vec<Signal> = y.iter().enumerate().map(own).collect();
    for (j, source) in sources.iter().enumerate().filter(|(_, source)| source.scale > 0.0) {
        x[j] += PARITY * source.scale;
        match block.and_then(|block| Some((block, block.linear_weights.as_ref()?))) {
            // A final linear layer may have a thousand sources: too many to run its kernel again for each.
            Some((block, weights)) if block.center_count() == 0 => {
                let step = block.standardized(j, x[j]) - u[j];
                for (k, moved) in y.iter_mut().enumerate() {
                    let gain =
                        if block.activation == Activation::Exp { outputs[k].value } else { 1.0 };
                    *moved = outputs[k].value + gain * weights[k][j] * step;
                }
            }
            _ => kernel.predict(Rows::one(&x), &mut y, scratch)?,
        }
        x[j] = source.value;
        for (output, moved) in outputs.iter_mut().zip(&y) {
            output.scale = output.scale.max((moved - output.value).abs() / PARITY);
        }
    }
    outputs.iter_mut().for_each(|output| output.scale = output.scale.min(f64::MAX));
    Ok(outputs)
}

/// The largest magnitude that goes into one output. Terms may cancel, but their rounding stays.
fn largest_term(block: &Block, output: usize, u: &[f64], value: f64) -> f64 {
    use Activation::{Hardtanh, Identity, LeakyRelu, Relu};
    // The other activations add or subtract 1 on the way, however small their argument is.
    let least = f64::from(!matches!(block.activation, Identity | Relu | LeakyRelu | Hardtanh));
    let linear = block.linear_weights.iter().flat_map(|weights| &weights[output]);
    let linear = linear.zip(u).map(|(weight, u)| weight * u.abs().max(1.0));
    let terms = block.output_weights[output].iter().copied().chain(linear);
    let largest = terms.fold(least, |most, term| term.abs().max(most));
    // An error in an exponent is a relative error of the power.
    if block.activation == Activation::Exp { largest * value.abs() } else { largest }
}
