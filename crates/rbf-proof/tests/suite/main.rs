//! Proofs, through the public interface and against the plain formula.

use proptest::prelude::*;
use rbf_core::{BlockSpec, Matrix, Network, Node, Shape};
use rbf_fixtures::{Kind, Random, assert_close, finite_differences, plain_outputs};
use rbf_proof::{Limits, Monotonicity, bounds, direction, monotonicity};

fn bumps(centers: &[[f64; 2]], widths: &[f64], weights: &[f64], linear: [f64; 2]) -> Network {
    let spec = BlockSpec {
        centers: Matrix::from_rows(centers).unwrap(),
        widths: Matrix::column(widths.into()),
        output_weights: Matrix::from_rows(&[weights]).unwrap(),
        linear_weights: Some(Matrix::from_rows(&[linear]).unwrap()),
        bias: vec![0.0],
        ..BlockSpec::default()
    };
    spec.check().unwrap().into()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_point_ever_leaves_the_bounds(seed: u64, boxes in prop::sample::select(vec![1, 10, 400]), size in -4..3) {
        let random = &mut Random::new(seed);
        let network = random.network();
        let region: Vec<[f64; 2]> = network.inputs.iter().map(|_| random.uniform(-3.0, 2.0)).map(|low| [low, low + 4f64.powi(size)]).collect();
        let proven = bounds(&network, &region, Limits { tolerance: 1e-6, boxes: Some(boxes) }).unwrap();
        for _ in 0..500 {
            let point: Vec<f64> = region.iter().map(|&[low, high]| (low + (high - low) * random.uniform(-0.2, 1.2)).clamp(low, high)).collect();
            for (y, bounds) in plain_outputs(&network, &point).into_iter().zip(&proven) {
                prop_assert!(bounds.lower <= y && y <= bounds.upper, "{y} is outside {bounds:?}");
            }
        }
        assert_close(&[proven[0].max.value], &plain_outputs(&network, &proven[0].max.at)[..1], 1e-11, "the extreme point");
    }

    #[test]
    fn a_proven_direction_holds_at_every_point(seed: u64) {
        let random = &mut Random::new(seed);
        let network = random.network();
        let region: Vec<[f64; 2]> = network.inputs.iter().map(|_| random.uniform(-2.0, 1.0)).map(|low| [low, low + 0.6]).collect();
        let slope = |point: &[f64]| finite_differences(point, |x| plain_outputs(&network, x)[0])[0];
        let slopes: Vec<f64> = (0..100).map(|_| slope(&region.iter().map(|r| random.uniform(r[0], r[1])).collect::<Vec<_>>())).collect();
        match monotonicity(&network, &region, 0, 0, Limits { boxes: Some(3000), ..Limits::default() }).unwrap() {
            Monotonicity::Rises => prop_assert!(slopes.iter().all(|&slope| slope >= -1e-8)),
            Monotonicity::Falls => prop_assert!(slopes.iter().all(|&slope| slope <= 1e-8)),
            Monotonicity::Constant => prop_assert!(slopes.iter().all(|&slope| slope.abs() <= 1e-8), "{slopes:?}"),
            Monotonicity::Neither { rises_at, falls_at } => prop_assert!(slope(&rises_at) > -1e-8 && slope(&falls_at) < 1e-8),
            // Slopes that keep well clear of zero must not be left open.
            Monotonicity::Undecided => prop_assert!(slopes.iter().any(|slope| slope.abs() < 0.05), "{slopes:?}"),
        }
    }
}

/// The two bumps cancel at their common centre and leave a narrow ring, so neither sampling nor a
/// look at the centres finds it.
#[test]
fn a_narrow_spike_is_bounded_and_found() {
    let network = bumps(&[[0.31, -0.77]; 2], &[2e-5, 1e-5], &[100.0, -100.0], [0.1, 0.0]);
    let random = &mut Random::new(1);
    assert!((0..100_000).all(|_| plain_outputs(&network, &random.vector(2, -1.0, 1.0))[0] < 0.2));
    let proven = &bounds(&network, &[[-1.0, 1.0]; 2], Limits::default()).unwrap()[0];
    // The ring's height is 100 (4^(-1/3) - 4^(-4/3)).
    assert!(
        proven.converged && proven.max.value > 47.0 && (47.27..47.8).contains(&proven.upper),
        "{proven:?}"
    );
}

#[test]
fn the_room_for_rounding_follows_the_weights_of_earlier_blocks() {
    for gain in [1e-3, 1.0, 1e3] {
        let network = rbf_fixtures::cancelling_network(gain);
        let proven = &bounds(&network, &[[1.0, 1.0]], Limits::default()).unwrap()[0];
        let room = (proven.upper - proven.max.value) / (1e-12 * 1e6 * gain);
        assert!((0.9..1.1).contains(&room), "{gain}: {proven:?}");
    }
}

#[test]
fn sixty_four_centres_on_two_inputs_reach_one_percent() {
    for kind in [Kind::plain(64, 2), Kind::neuron(64, 2)] {
        let proven =
            &bounds(&Random::new(2).single(kind), &[[-2.0, 2.0]; 2], Limits::default()).unwrap()[0];
        assert!(
            proven.upper - proven.lower <= 1.01 * (proven.max.value - proven.min.value),
            "{proven:?}"
        );
    }
}

#[test]
fn monotonicity_is_proven_refuted_or_left_open() {
    let verdict = |width: f64, input, boxes| {
        let network = bumps(&[[0.3, 0.2]], &[width], &[0.1], [-1.0, 0.0]);
        monotonicity(&network, &[[-1.0, 1.0]; 2], input, 0, Limits { boxes, ..Limits::default() })
            .unwrap()
    };
    assert_eq!(verdict(0.1, 0, None), Monotonicity::Falls);
    assert_eq!(verdict(0.1, 0, Some(2)), Monotonicity::Undecided);
    assert!(
        matches!(verdict(1e-4, 0, None), Monotonicity::Neither { rises_at, .. } if (rises_at[0] - 0.3).abs() < 1e-3)
    );
}

/// Wide bumps whose weights cancel a millionfold, as kriging's do: they interpolate a smooth function.
fn interpolant(dim: usize, count: usize, truth: fn(&[f64]) -> f64) -> Network {
    let random = &mut Random::new(dim as u64);
    let centers = Matrix::from_fn(count, dim, |_, _| random.uniform(-1.0, 1.0));
    let bump = |a: &[f64], b: &[f64]| {
        (-a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>() / 200.0).exp()
    };
    let mut system: Vec<Vec<f64>> = centers
        .iter()
        .map(|a| centers.iter().map(|b| bump(a, b)).chain([truth(a)]).collect())
        .collect();
    for at in 0..count {
        system[at][at] += 1e-11;
        let pivot = system[at].clone();
        for row in system.iter_mut().enumerate().filter(|row| row.0 != at).map(|row| row.1) {
            let factor = row[at] / pivot[at];
            row.iter_mut().zip(&pivot).for_each(|(own, other)| *own -= factor * other);
        }
    }
    let output_weights = Matrix::from_fn(1, count, |_, i| system[i][count] / system[i][i]);
    assert!(output_weights.values().iter().map(|weight| weight.abs()).sum::<f64>() > 1e5);
    let spec = BlockSpec {
        centers,
        widths: Matrix::column(vec![10.0]),
        output_weights,
        bias: vec![0.0],
        ..BlockSpec::default()
    };
    spec.check().unwrap().into()
}

fn assert_sound_and_within(network: &Network, region: &[[f64; 2]], boxes: usize, excess: f64) {
    let proven = &bounds(network, region, Limits { tolerance: excess / 2.0, boxes: Some(boxes) })
        .unwrap()[0];
    assert!(
        proven.upper - proven.lower <= (1.0 + excess) * (proven.max.value - proven.min.value),
        "{proven:?}"
    );
    let random = &mut Random::new(9);
    for _ in 0..20_000 {
        let point: Vec<f64> = region
            .iter()
            .map(|&[low, high]| random.uniform(1.3 * low, 1.3 * high).clamp(low, high))
            .collect();
        assert!(
            (proven.lower..=proven.upper).contains(&plain_outputs(network, &point)[0]),
            "{point:?}"
        );
    }
}

#[test]
fn eight_inputs_are_bounded_closely_however_the_weights_cancel() {
    for kind in [
        Kind::plain(64, 8),
        Kind::neuron(64, 8),
        Kind { shape: Shape::Rotated, ..Kind::neuron(24, 8) },
    ] {
        assert_sound_and_within(&Random::new(2).single(kind), &[[-1.0, 1.0]; 8], 100_000, 0.25);
    }
    let network = interpolant(8, 100, |x| (x.iter().sum::<f64>() / 4.0).exp() + x[0] * x[0] / 20.0);
    assert_sound_and_within(&network, &[[-1.0, 1.0]; 8], 5000, 0.25);
    assert_eq!(
        direction(&network, &[[-0.5, 0.5]; 8], 0, 0, 1.0).unwrap().verdict,
        Monotonicity::Rises
    );
}

/// Sampling only comes near the bounds of small boxes, so only those would show a remainder that is too small.
#[test]
fn a_single_expansion_holds_at_the_corners_of_boxes_of_every_size() {
    let random = &mut Random::new(4);
    let networks = [
        interpolant(1, 12, |x| (3.0 * x[0]).sin()),
        interpolant(3, 60, |x| x[0] * x[1] * x[2]),
        interpolant(8, 100, |x| x[0] * x[1] * x[7]),
    ];
    for (network, size) in networks
        .iter()
        .flat_map(|network| (0..14).map(move |size| (network, 0.5f64.powi(size - 2))))
    {
        let region: Vec<[f64; 2]> = network
            .inputs
            .iter()
            .map(|_| random.uniform(-1.0, 1.0))
            .map(|low| [low, low + size])
            .collect();
        let proven =
            &bounds(network, &region, Limits { tolerance: 0.0, boxes: Some(1) }).unwrap()[0];
        for _ in 0..300 {
            let corner: Vec<f64> = region.iter().map(|side| side[random.below(2)]).collect();
            assert!(
                (proven.lower..=proven.upper).contains(&plain_outputs(network, &corner)[0]),
                "{size}"
            );
        }
    }
}

#[test]
fn ordered_weights_rise_by_their_form_and_one_out_of_order_does_not() {
    let verdict = |weights: [f64; 4]| {
        let curve = BlockSpec {
            centers: Matrix::column(vec![0.0, 3.0, 1.0, 2.0]),
            widths: Matrix::column(vec![0.3]),
            output_weights: Matrix::from_rows(&[weights]).unwrap(),
            bias: vec![0.0],
            normalize: true,
            ..BlockSpec::default()
        };
        let mut spec = Network::from(curve.check().unwrap()).into_spec();
        spec.nodes.push(Node::new(
            "turned",
            vec![1],
            BlockSpec::linear(Matrix::column(vec![-2.0]), vec![0.0]).check().unwrap(),
        ));
        spec.outputs[0].signal = 2;
        direction(&spec.check().unwrap(), &[[-1.0, 4.0]], 0, 0, 1.0).unwrap()
    };
    let ordered = verdict([0.0, 2.0, 1.0, 1.0]);
    assert_eq!((ordered.verdict, ordered.boxes), (Monotonicity::Falls, 0));
    assert!(matches!(verdict([0.0, 2.0, 1.0, 0.9]).verdict, Monotonicity::Neither { .. }));
}
