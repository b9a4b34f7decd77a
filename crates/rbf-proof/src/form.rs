//! Directions that follow from a network's form alone, and so hold for every input.

use rbf_core::{Block, Network, Operation};

/// Whether a signal may rise, and whether it may fall, as another one rises.
pub type Signs = [bool; 2];

const NEITHER: Signs = [false; 2];
const BOTH: Signs = [true; 2];

pub fn signs(network: &Network, input: usize, output: usize) -> Signs {
    let mut signals = vec![NEITHER; network.inputs.len()];
    signals[input] = [true, false];
    for node in &network.nodes {
        let own = |k: usize| {
            let path = |(j, &source): (usize, &usize)| {
                let [rises, falls] = signals[source];
                let local = if rises || falls { local(&node.operation, k, j) } else { NEITHER };
                [rises && local[0] || falls && local[1], rises && local[1] || falls && local[0]]
            };
            node.sources.iter().enumerate().map(path).fold(NEITHER, either)
        };
        let written: Vec<Signs> = (0..node.operation.output_count()).map(own).collect();
        signals.extend(written);
    }
    signals[network.outputs[output].signal]
}

fn either(a: Signs, b: Signs) -> Signs {
    [a[0] || b[0], a[1] || b[1]]
}

fn of_change(change: f64) -> Signs {
    [change > 0.0, change < 0.0]
}

/// Whether one output of an operation may rise or fall with one source. Limits, warps and scaling are
/// monotone, so they change neither.
fn local(operation: &Operation, output: usize, source: usize) -> Signs {
    match operation {
        Operation::Block(block) if block.activation.is_monotone() => {
            let linear =
                block.linear_weights.as_ref().map_or(0.0, |weights| weights[output][source]);
            either(of_change(linear), of_bumps(block, output))
        }
        Operation::Fill(_) => [output == 0, false],
        Operation::Softmax(_) => [output == source, output != source],
        _ => BOTH,
    }
}

/// Along one input, normalized bumps of equal width pass their shares on from centre to centre in
/// order. So their sum can rise or fall only if their weights do from one centre to the next.
fn of_bumps(block: &Block, output: usize) -> Signs {
    let is_curve = block.normalize && block.input_count() == 1;
    match block.center_count() {
        0 => NEITHER,
        count if is_curve && (0..count).all(|i| block.width(i, 0) == block.width(0, 0)) => {
            let mut knots: Vec<_> =
                block.centers.values().iter().zip(&block.output_weights[output]).collect();
            knots.sort_by(|a, b| a.0.total_cmp(b.0));
            knots.windows(2).map(|pair| of_change(pair[1].1 - pair[0].1)).fold(NEITHER, either)
        }
        _ => BOTH,
    }
}
