//! Explanations and the report, through the public interface.

use proptest::prelude::*;
use rbf_core::{Activation, BlockSpec, Matrix, Network, Node};
use rbf_data::{Column, Dataset};
use rbf_fixtures::{Kind, Random, assert_close, finite_differences, plain_outputs};
use rbf_inspect::{Explainer, Explanation, Limits, bounds, report};
use std::collections::HashSet;

fn dataset(table: &[Vec<f64>]) -> Dataset<'_> {
    let mut columns: Vec<_> = table.iter().map(|values| Column::new("", values)).collect();
    let target = columns.split_off(table.len() - 1);
    Dataset::new(columns, target).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn contributions_add_up_and_slopes_match_finite_differences(seed: u64) {
        let random = &mut Random::new(seed);
        let network = random.network();
        let row = random.vector(network.inputs.len(), -2.0, 2.0);
        let explanation = Explainer::new(&network).unwrap().explain(&row).unwrap();
        for (k, output) in network.outputs.iter().enumerate() {
            let (node, written) = network.wiring().last().unwrap();
            let (terms, own) = (explanation.blocks.last().unwrap(), output.signal - written.start);
            let sum = node.operation.bumps().unwrap().bias[own] + terms.from_centers[own].iter().chain(&terms.from_inputs[own]).sum::<f64>();
            let [low, high] = node.operation.bumps().unwrap().clip.as_ref().map_or([f64::MIN, f64::MAX], |clip| clip[own]);
            assert_close(&[node.operation.bumps().unwrap().activation.apply(sum).clamp(low, high)], &plain_outputs(&network, &row)[k..=k], 1e-12, "sum");
            assert_close(&explanation.slopes[k], &finite_differences(&row, |x| plain_outputs(&network, x)[k]), 1e-6, "slopes");
        }
        assert_close(&[explanation.blocks[0].shares.iter().sum()], &[1.0], 1e-12, "shares");
    }

    #[test]
    fn what_the_inputs_contribute_adds_up_to_the_output(seed: u64, inputs in 1..14usize) {
        let random = &mut Random::new(seed);
        let kind = Kind { inputs, ..random.kind() };
        let (network, row) = (random.single(kind), random.vector(inputs, -2.0, 2.0));
        let Explanation { baselines, contributions, .. } = Explainer::new(&network).unwrap().explain(&row).unwrap();
        let sums: Vec<f64> = contributions.iter().zip(&baselines).map(|(parts, baseline)| baseline + parts.iter().sum::<f64>()).collect();
        assert_close(&sums, &plain_outputs(&network, &row), 1e-11, "sum");
        assert_close(&baselines, &plain_outputs(&network, &vec![0.0; inputs]), 1e-11, "baseline");
    }
}

/// `exp(x1 + x2)`, plus a line along each other input: the two share what they do together.
#[test]
fn contributions_are_shapley_values() {
    for inputs in [3, 8, 20] {
        let mut spec =
            Network::from(BlockSpec::linear(Matrix::zeros(1, inputs), vec![0.0]).check().unwrap())
                .into_spec();
        let power = BlockSpec {
            activation: Activation::Exp,
            ..BlockSpec::linear(Matrix::from_fn(1, 2, |_, _| 1.0), vec![0.0])
        };
        let sum = BlockSpec::linear(
            Matrix::from_fn(1, inputs - 1, |_, j| if j + 2 == inputs { 1.0 } else { 3.0 }),
            vec![0.0],
        );
        spec.nodes = vec![
            Node::new("power", vec![0, 1], power.check().unwrap()),
            Node::new("sum", (2..=inputs).collect(), sum.check().unwrap()),
        ];
        (spec.outputs[0].signal, spec.typical) = (inputs + 1, Some(vec![0.0; inputs]));
        let mut row = vec![0.5; inputs];
        row[..2].copy_from_slice(&[2f64.ln(), 5f64.ln()]);
        let found = Explainer::new(&spec.check().unwrap())
            .unwrap()
            .explain(&row)
            .unwrap()
            .contributions
            .remove(0);
        assert_close(&found, &[vec![3.0, 6.0], vec![1.5; inputs - 2]].concat(), 1e-12, inputs);
    }
}

#[test]
fn every_axis_has_three_labelled_ticks() {
    let random = &mut Random::new(6);
    for _ in 0..20 {
        let mut table = random.table(60, 3, 0.1, |x| x[0]);
        for column in &mut table {
            let (scale, offset) =
                (10f64.powf(random.uniform(-3.0, 1.0)), random.uniform(-2.0, 2.0));
            column.iter_mut().for_each(|x| *x = *x * scale + offset);
        }
        let page = report(&random.layered(), &dataset(&table), "").unwrap();
        let charts: Vec<&str> =
            page.split("<svg role='img'").filter(|chart| chart.contains("class='axis'")).collect();
        assert!(charts.len() >= 11);
        for frame in charts.iter().map(|chart| chart.split("<svg x=").next().unwrap()) {
            for anchor in ["'middle'>", "'end'>"] {
                let labels: HashSet<&str> = frame
                    .split(anchor)
                    .skip(1)
                    .map(|label| label.split('<').next().unwrap())
                    .collect();
                assert!(labels.len() >= 3, "{frame}");
            }
        }
    }
}

#[test]
fn the_report_is_small_self_contained_and_keeps_names_as_text() {
    let mut spec = Random::new(3).layered().into_spec();
    (spec.inputs[0].name, spec.outputs[0].name, spec.nodes[0].name) =
        ("<script>".into(), "'><img src=x>".into(), "</svg><script>".into());
    let table = Random::new(4).table(1_000_000, 3, 0.1, |x| x[0]);
    let page = report(&spec.check().unwrap(), &dataset(&table), "<script>").unwrap();
    assert!(
        page.len() < 2_000_000
            && page.contains("&#60;script&#62;")
            && page.contains("The graph of the network")
    );
    for forbidden in ["<script", "<img", "http:", "https:", "href", "url(", "NaN"] {
        assert!(!page.contains(forbidden), "{forbidden}");
    }
}

#[test]
fn slopes_and_bounds_hold_through_gaps_levels_and_the_softmax() {
    let random = &mut Random::new(3);
    for network in [false, true].map(rbf_fixtures::mixed_network) {
        let (mut explainer, region) = (Explainer::new(&network).unwrap(), network.input_ranges());
        let [coarse, fine] = [20, 20_000].map(|boxes| {
            bounds(&network, &region, Limits { tolerance: 0.01, boxes: Some(boxes) }).unwrap()
        });
        assert!(fine.iter().all(|bounds| bounds.converged), "{fine:?}");
        for _ in 0..3000 {
            let mut row = [
                random.uniform(-2.0, 2.0),
                random.uniform(-1.0, 3.0),
                random.below(8) as f64,
                random.below(5) as f64,
            ];
            [1, 3]
                .into_iter()
                .filter(|_| random.below(4) == 0)
                .for_each(|input| row[input] = f64::NAN);
            let explanation = explainer.explain(&row).unwrap();
            for (k, y) in plain_outputs(&network, &row).into_iter().enumerate() {
                assert!(
                    [&coarse[k], &fine[k]]
                        .iter()
                        .all(|bounds| (bounds.lower..=bounds.upper).contains(&y)),
                    "{row:?}"
                );
                let along = |offsets: &[f64]| {
                    plain_outputs(
                        &network,
                        &row.iter().zip(offsets).map(|(x, offset)| x + offset).collect::<Vec<_>>(),
                    )[k]
                };
                assert_close(
                    &explanation.slopes[k],
                    &finite_differences(&[0.0; 4], along),
                    1e-6,
                    "slopes",
                );
            }
        }
    }
}
