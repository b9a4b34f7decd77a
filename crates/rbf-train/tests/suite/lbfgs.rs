use rbf_fixtures::assert_close;
use rbf_train::{LbfgsConfig, Stop, Summary};

fn minimize(
    config: LbfgsConfig,
    start: &[f64],
    steps: usize,
    mut f: impl FnMut(&[f64], &mut [f64]) -> f64,
) -> (Vec<f64>, Summary) {
    let mut x = start.to_vec();
    let summary = config.check().unwrap().minimize(&mut f, &mut x, steps);
    (x, summary)
}

fn rosenbrock(x: &[f64], gradient: &mut [f64]) -> f64 {
    let valley = x[1] - x[0] * x[0];
    gradient.copy_from_slice(&[-400.0 * x[0] * valley - 2.0 * (1.0 - x[0]), 200.0 * valley]);
    100.0 * valley * valley + (1.0 - x[0]).powi(2)
}

#[test]
fn it_crosses_a_curved_valley() {
    let (x, summary) = minimize(LbfgsConfig::default(), &[-1.2, 1.0], 80, rosenbrock);
    assert_close(&x, &[1.0, 1.0], 1e-7, summary);
}

#[test]
fn one_iteration_gives_a_better_point_and_the_reason() {
    let (_, summary) = minimize(LbfgsConfig::default(), &[-1.2, 1.0], 1, rosenbrock);
    assert_eq!((summary.iterations, summary.stop), (1, Stop::IterationLimit));
    assert!(summary.value < 24.2);
}

#[test]
fn flat_and_undefined_objectives_end_at_the_best_finite_point() {
    let (x, summary) = minimize(LbfgsConfig::default(), &[3.0], 50, |_, _| 7.0);
    assert_eq!((x[0], summary.value, summary.stop), (3.0, 7.0, Stop::Converged));
    let (x, summary) = minimize(LbfgsConfig::default(), &[3.0], 50, |_, _| f64::NAN);
    assert_eq!((x[0], summary.stop), (3.0, Stop::NotFinite));
    let (x, summary) = minimize(LbfgsConfig::default(), &[0.0], 200, |x, gradient| {
        gradient[0] = 2.0 * (x[0] - 5.0);
        if x[0] > 2.5 { f64::NAN } else { (x[0] - 5.0).powi(2) }
    });
    assert!(
        (2.499..=2.5).contains(&x[0]) && summary.value == (x[0] - 5.0).powi(2),
        "{x:?} {summary:?}"
    );
}

/// A long slope leads into a well at 6; beyond it is a plateau that is lower than the start.
#[test]
fn without_max_step_a_step_leaps_over_the_well() {
    let landscape = |x: &[f64], gradient: &mut [f64]| {
        let (well, slope) = ((-(x[0] - 6.0).powi(2)).exp(), (x[0] / 40.0).tanh());
        gradient[0] = 2.0 * (x[0] - 6.0) * well * 4.0 - (1.0 - slope * slope) / 40.0;
        -4.0 * well - slope
    };
    let (guarded, summary) = minimize(LbfgsConfig::default(), &[-4.0], 50, landscape);
    assert!(
        (guarded[0] - 6.0).abs() < 0.01 && summary.capped_steps >= 8,
        "{guarded:?} {summary:?}"
    );
    let (free, summary) =
        minimize(LbfgsConfig { max_step: None, ..LbfgsConfig::default() }, &[-4.0], 50, landscape);
    assert!(free[0] > 50.0 && summary.capped_steps == 0, "{free:?}");
}

/// The floor of a stiff valley curves downward. A pair from along it has negative curvature, which
/// turns the next direction uphill and costs all that the history knows of the walls.
#[test]
fn without_curvature_eps_concave_ground_ruins_the_history() {
    let [(guarded, summary), (free, _)] = [Some(1e-8), None].map(|curvature_eps| {
        let mut values = Vec::new();
        let valley = |x: &[f64], gradient: &mut [f64]| {
            gradient.copy_from_slice(&[-(x[0] / 15.0).sin(), 100.0 * x[1], 1000.0 * x[2]]);
            values.push(
                15.0 * ((x[0] / 15.0).cos() + 1.0) + 50.0 * x[1] * x[1] + 500.0 * x[2] * x[2],
            );
            values[values.len() - 1]
        };
        let config = LbfgsConfig { curvature_eps, ..LbfgsConfig::default() };
        let (_, summary) = minimize(config, &[0.01, 0.5, 0.5], 200, valley);
        (values.into_iter().take(80).fold(f64::INFINITY, f64::min), summary)
    });
    assert!(guarded < 1e-8 && summary.rejected_pairs > 0, "{guarded} {summary:?}");
    assert!(free > 1.0, "after 80 evaluations the unguarded run is at {free}");
}

#[test]
fn bad_options_are_refused() {
    let good = LbfgsConfig::default();
    assert!(LbfgsConfig { history_size: 0, ..good }.check().is_err());
    assert!(LbfgsConfig { max_step: Some(f64::NAN), ..good }.check().is_err());
    assert!(LbfgsConfig { curvature_eps: Some(f64::NAN), ..good }.check().is_err());
}
