use crate::{dataset, on_threads, ripple, rmse};
use rbf_core::{Network, NeuronConfig, Placement, Shape};
use rbf_fixtures::Random;
use rbf_train::{Column, Dataset, Dev, Score, SearchConfig, SearchReport};

fn search(table: &[Vec<f64>], config: SearchConfig) -> (Network, SearchReport) {
    config.check().unwrap().run(&dataset(table), None, &|_| {}).unwrap()
}

fn fit(table: &[Vec<f64>]) -> Network {
    search(table, SearchConfig::default()).0
}

#[test]
fn on_noiseless_functions_the_error_keeps_falling_with_rows() {
    type Function = fn(&[f64]) -> f64;
    let functions: [(usize, [usize; 3], Function); 3] = [
        (1, [20, 60, 400], |x| (9.0 * x[0]).sin() / (1.0 + 9.0 * x[0] * x[0])),
        (2, [60, 300, 2500], |x| (x[0] * (4.0 * x[1]).cos()).exp()),
        (8, [100, 400, 8000], |x| {
            (x[0] + x[1] * x[2]).tanh() + x[3] * x[4] / (2.0 + x[5]) + (x[6] - x[7]).cos()
        }),
    ];
    for (inputs, sizes, function) in functions {
        let test = Random::new(1).table(2000, inputs, 0.0, function);
        // One small table can be lucky by a factor of two, and rounding can decide that luck, so
        // each size is judged by the geometric mean over several.
        let errors = sizes.map(|rows| {
            let draws = (4000 / rows).clamp(1, 4) as u64;
            let error =
                |seed| rmse(&fit(&Random::new(seed).table(rows, inputs, 0.0, function)), &test);
            (2..2 + draws).map(error).product::<f64>().powf(1.0 / draws as f64)
        });
        eprintln!("{inputs} inputs, {sizes:?} rows: {errors:?}");
        assert!(
            errors[1] < errors[0] / 2.0 && errors[2] < errors[1] / 2.0,
            "{inputs} inputs: {errors:?}"
        );
    }
}

#[test]
fn pure_noise_gives_about_the_mean() {
    for (seed, rows) in [(3, 100), (4, 500), (5, 4000)] {
        let model = fit(&Random::new(seed).table(rows, 5, 1.0, |_| 7.0));
        let error = rmse(&model, &Random::new(6).table(1000, 5, 0.0, |_| 7.0));
        assert!(error < 3.5 / (rows as f64).sqrt(), "{rows} rows: {error}");
    }
}

#[test]
fn thirty_rows_give_a_sensible_model_and_fewer_a_finite_one() {
    let bowl = |x: &[f64]| x[0] * x[0] + 0.5 * x[1];
    let test = Random::new(7).table(500, 2, 0.0, bowl);
    for seed in 10..15 {
        let error = rmse(&fit(&Random::new(seed).table(30, 2, 0.05, bowl)), &test);
        assert!(error < 0.15, "{error}");
    }
    assert!((2..6).all(|rows| rmse(&fit(&Random::new(8).table(rows, 2, 0.0, bowl)), &test) < 3.0));
    let (constant, identical) = (
        Random::new(9).table(100, 2, 0.0, |_| 42.5),
        [vec![1.0; 20], vec![2.0; 20], vec![3.0; 20]],
    );
    assert_eq!([rmse(&fit(&constant), &constant), rmse(&fit(&identical), &identical)], [0.0; 2]);
}

#[test]
fn eight_noise_inputs_barely_raise_the_error() {
    let [train, test] =
        [(16, 1000), (17, 2000)].map(|(seed, rows)| Random::new(seed).table(rows, 10, 0.1, ripple));
    let real = |table: &[Vec<f64>]| [0, 1, 10].map(|j| table[j].clone());
    let model = fit(&train);
    assert!(rmse(&model, &test) < 1.05 * rmse(&fit(&real(&train)), &real(&test)));
    let shares = rbf_train::Importance::of(&model, &dataset(&train)).unwrap().shares();
    assert!(shares[0] + shares[1] > 0.99, "{shares:?}");
}

#[test]
fn heavy_tails_outliers_and_odd_units_need_no_preparation() {
    let [train, test] = [18, 19].map(|seed| Random::new(seed).table(1500, 2, 0.05, ripple));
    let clean = rmse(&fit(&train), &test);
    type Change = fn(f64) -> f64;
    let changes: [(Change, Change, f64); 3] = [
        (|x| (6.0 * x * x * x + 2.0 * x).exp(), |x| x, 2.0),
        (|x| x + 1e8, |x| x * 1e-9, 1.03),
        (|x| x, |x| x, 1.2),
    ];
    for (case, (first, second, limit)) in changes.into_iter().enumerate() {
        let [mut train, test] = [&train, &test].map(|t| {
            [
                t[0].iter().map(|&x| first(x)).collect(),
                t[1].iter().map(|&x| second(x)).collect(),
                t[2].clone(),
            ]
        });
        if case == 2 {
            (train[0][5], train[1][77]) = (1e6, -9999.0);
        }
        let error = rmse(&fit(&train), &test);
        assert!(error < limit * clean, "case {case}: {error} against {clean}");
    }
}

#[test]
fn what_the_user_sets_is_respected() {
    let (table, free) = (Random::new(20).table(2500, 2, 0.1, ripple), SearchConfig::default());
    let (model, _) =
        search(&table, SearchConfig { centers: Some(11), normalize: Some(false), ..free });
    assert!(
        matches!(&model.nodes[..], [node] if node.operation.center_count() == 11 && !node.operation.bumps().unwrap().normalize)
    );
    let (model, report) =
        search(&table, SearchConfig { shape: Some(Shape::Round), ridge_alpha: Some(1e-4), ..free });
    assert!(
        !model.nodes[0].operation.bumps().unwrap().has_axis_widths()
            && report.attempts.iter().all(|attempt| attempt.ridge_alpha == Some(1e-4))
    );
    let grid =
        NeuronConfig { placement: Placement::Grid, linear: false, ..NeuronConfig::default() };
    let (model, report) = search(&table, SearchConfig { neuron: Some(grid), ..free });
    assert!(
        model.nodes[0].operation.bumps().unwrap().linear_weights.is_none()
            && report.attempts.iter().all(|a| a.centers.isqrt().pow(2) == a.centers)
    );
}

#[test]
fn budgets_bound_the_size_and_goals_stop_the_growth() {
    let free = SearchConfig::default();
    for rows in [600, 3000] {
        let table = Random::new(21).table(rows, 2, 0.01, ripple);
        for most in [12, 30, 75, 200] {
            assert!(
                search(&table, SearchConfig { max_parameters: Some(most), ..free })
                    .0
                    .parameter_count()
                    <= most
            );
        }
        let (model, report) = search(&table, SearchConfig { goal_rmse: Some(0.05), ..free });
        assert!(
            report.held_out.unwrap().rmse[0] <= 0.05
                && model.parameter_count() < fit(&table).parameter_count()
        );
    }
}

#[test]
fn the_held_out_error_is_that_of_fresh_rows_or_of_the_given_dev_rows() {
    let [train, dev, test] = [22, 23, 24].map(|seed| Random::new(seed).table(1200, 3, 0.3, ripple));
    let (model, report) = search(&train, SearchConfig::default());
    assert!((report.held_out.unwrap().rmse[0] / rmse(&model, &test) - 1.0).abs() < 0.08);
    let search = SearchConfig::default().check().unwrap();
    let (model, report) =
        search.run(&dataset(&train), Some(&Dev::Rows(dataset(&dev))), &|_| {}).unwrap();
    assert!(
        report
            .held_out
            .is_some_and(|held| !held.refitted && (held.rmse[0] - rmse(&model, &dev)).abs() < 1e-9)
    );
}

#[test]
fn several_weighted_targets_are_searched_together() {
    let mut table = Random::new(25).table(3000, 2, 0.05, ripple);
    let other: Vec<f64> = table[0].iter().zip(&table[1]).map(|(a, b)| 100.0 * a * b).collect();
    let (clean, weights): (_, Vec<f64>) =
        (table[2].clone(), (0..3000).map(|row| if row % 3 == 0 { 1e-6 } else { 2.0 }).collect());
    table[2].iter_mut().step_by(3).for_each(|y| *y = 3.0);
    let data = |first| {
        Dataset::new(
            vec![Column::new("a", &table[0]), Column::new("b", &table[1])],
            vec![Column::new("y", first), Column::new("z", &other)],
        )
        .unwrap()
    };
    let weighted = data(&table[2]).with_weights(Column::new("w", &weights)).unwrap();
    let (model, _) =
        SearchConfig::default().check().unwrap().run(&weighted, None, &|_| {}).unwrap();
    assert!(
        Score::of(&model, &data(&clean)).unwrap().iter().all(|score| score.r2().unwrap() > 0.98)
    );
}

#[test]
fn the_thread_count_changes_nothing() {
    for rows in [300, 5000] {
        let table = Random::new(26).table(rows, 3, 0.2, ripple);
        let [one, two, eight] = [1, 2, 8]
            .map(|threads| on_threads(threads, || search(&table, SearchConfig::default())));
        assert!(one == two && one == eight);
    }
}

#[test]
fn an_exact_table_just_too_large_to_krige_whole_is_no_worse_for_it() {
    let function = |x: &[f64]| (x[0] + x[1] * x[2]).tanh() + (x[3] - x[4]).cos();
    let [small, large, test] = [(27, 700), (28, 2100), (29, 2000)]
        .map(|(seed, rows)| Random::new(seed).table(rows, 5, 0.0, function));
    let [small, large] = [small, large].map(|table| rmse(&fit(&table), &test));
    assert!(large < small, "{large} against {small}");
}
