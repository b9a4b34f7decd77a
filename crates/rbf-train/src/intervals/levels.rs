//! Errors between the levels of an input that has only a few, where no held-out row lies.

use crate::tuning::intervals::BEND_ROWS;
use crate::{Dataset, Error};
use rbf_core::{Activation, BlockSpec, Matrix, Network, NetworkSpec, Node};

/// Subtracted from the bumps between the levels, so that nothing is added on a level itself. There, two
/// neighbouring bumps, each a quarter of its gap wide, add up to less than this.
const AT_LEVELS: f64 = 0.3;

/// Widens each interval between the levels of these inputs, by how far the model bends away from
/// a straight line there, or a parabola through three levels if that bends more. The rows say
/// nothing for or against either bend.
pub fn widen_between_levels(
    spec: NetworkSpec,
    data: &Dataset<'_>,
    inputs: impl Iterator<Item = usize>,
) -> Result<Network, Error> {
    let (network, sample) = (spec.check()?, data.sample(BEND_ROWS));
    let mut spec = network.clone().into_spec();
    let mut terms: Vec<Vec<(usize, f64)>> =
        spec.intervals.iter().map(|own| vec![(own.noise, 1.0)]).collect();
    for input in inputs.filter(|&input| network.reads(input) && !network.intervals.is_empty()) {
        let mut levels = data.sample(100 * BEND_ROWS).input(input).into_owned();
        levels.sort_unstable_by(f64::total_cmp);
        levels.dedup();
        let at = |value: f64| sample.predict_holding(&network, input, value);
        let (gaps, mut bends) = (levels.len() - 1, vec![0.0; terms.len()]);
        if gaps < 2 {
            continue;
        }
        let outputs = levels.iter().map(|&level| at(level)).collect::<Result<Vec<_>, _>>()?;
        for gap in 0..gaps {
            let (width, from) = (levels[gap + 1] - levels[gap], gap.min(gaps - 2));
            for (place, middle) in at(levels[gap].midpoint(levels[gap + 1]))?.iter().enumerate() {
                let slope = |gap: usize| {
                    (outputs[gap + 1][place] - outputs[gap][place])
                        / (levels[gap + 1] - levels[gap])
                };
                let parabola = (slope(from + 1) - slope(from)) * width
                    / (levels[from + 2] - levels[from])
                    * width
                    / 4.0;
                let own = middle - outputs[gap][place].midpoint(outputs[gap + 1][place]);
                bends[place % terms.len()] +=
                    own.abs().max(parabola.abs()) / (gaps * sample.len()) as f64;
            }
        }
        let (first, span) = (levels[0], levels[gaps] - levels[0]);
        let between = BlockSpec {
            centers: Matrix::from_fn(gaps, 1, |i, _| {
                (levels[i].midpoint(levels[i + 1]) - first) / span
            }),
            widths: Matrix::from_fn(gaps, 1, |i, _| {
                ((levels[i + 1] - levels[i]) / span / 4.0).max(1e-6)
            }),
            output_weights: Matrix::from_fn(1, gaps, |_, _| 1.0),
            bias: vec![-AT_LEVELS],
            mean: Some(vec![first]),
            std: Some(vec![span]),
            activation: Activation::Relu,
            ..BlockSpec::default()
        };
        let Ok(between) = between.check() else { continue };
        let signal = spec.push_auxiliary(Node::new(
            format!("between levels of {}", data.input_name(input)),
            vec![input],
            between,
        ));
        for ((terms, bend), interval) in terms.iter_mut().zip(bends).zip(&network.intervals) {
            terms.push((signal, (bend / (1.0 - AT_LEVELS) / interval.unit).min(1e30)));
        }
    }
    for (k, terms) in terms.into_iter().enumerate().filter(|(_, terms)| terms.len() > 1) {
        let sum =
            BlockSpec::linear(Matrix::from_fn(1, terms.len(), |_, at| terms[at].1), vec![0.0])
                .check()?;
        let node = Node::new(
            format!("doubt of {}", spec.outputs[k].name),
            terms.iter().map(|term| term.0).collect(),
            sum,
        );
        spec.intervals[k].noise = spec.push_auxiliary(node);
    }
    Ok(spec.check()?)
}
