use crate::table;
use rbf::{Model, ModelFormat, Monotonicity, Options, ProofOptions, Table};
use rbf_fixtures::Random;

fn under(rises: &str, falls: &str) -> Options {
    let list = |names: &str| names.split_whitespace().map(String::from).collect();
    Options { rises: list(rises), falls: list(falls), ..Options::for_target("y") }
}

/// By a fresh proof, and along dense lines that go far beyond the rows.
fn assert_keeps(model: &Model, input: usize, sign: f64) {
    let (network, random) = (model.network(), &mut Random::new(7));
    let asked = ProofOptions {
        monotone: Some(network.inputs[input].name.clone()),
        tolerance: 1e9,
        ..ProofOptions::default()
    };
    let verdict = model.prove(&asked).unwrap().outputs.pop().unwrap().direction.unwrap();
    let wanted = if sign > 0.0 { Monotonicity::Rises } else { Monotonicity::Falls };
    assert!(verdict == wanted || verdict == Monotonicity::Constant, "{verdict:?}");
    assert!(worst_step(model, input, sign, random) > -1e-9);
}

fn worst_step(model: &Model, input: usize, sign: f64, random: &mut Random) -> f64 {
    let (mut evaluator, mut worst) = (model.network().evaluator().unwrap(), 0.0f64);
    let mut outputs = vec![0.0; evaluator.output_count()];
    for _ in 0..100 {
        let (mut row, mut before) =
            (random.vector(model.network().inputs.len(), -1.5, 1.5), f64::NAN);
        for step in 0..400 {
            row[input] = f64::from(step) / 100.0 - 2.0;
            evaluator.predict_row(&row, &mut outputs).unwrap();
            let now = outputs[outputs.len() - 1];
            worst = worst.min(sign * (now - std::mem::replace(&mut before, now)));
        }
    }
    worst
}

#[test]
fn monotone_truths_are_kept_by_proof_at_no_cost_in_error() {
    type Truth = fn(&[f64]) -> f64;
    let truths: [(usize, Truth); 4] = [
        (1, |x| (8.0 * x[0]).tanh()),
        (2, |x| (x[0] + 1.0) * (1.0 - x[1]) / 2.0 + (5.0 * x[0]).tanh()),
        (4, |x| (2.0 * (x[0] - x[1] + x[2])).tanh() + x[3].max(0.0)),
        (8, |x| (5.0 * x[0]).tanh() - x[1] + x[2..].iter().sum::<f64>().exp().ln_1p() / 2.0),
    ];
    for (dim, truth) in truths {
        let [train, test] = [(1, 300), (2, 4000)]
            .map(|(seed, rows)| Random::new(seed).table(rows, dim, 0.1, truth));
        let rises: Vec<String> = (1..=dim).filter(|&j| j != 2).map(|j| format!("X{j}")).collect();
        let (free, _) = rbf::fit(&table(&train), &Options::for_target("y")).unwrap();
        let (model, report) =
            rbf::fit(&table(&train), &under(&rises.join(","), if dim > 1 { "x2" } else { "" }))
                .unwrap();
        assert!(
            worst_step(&free, 0, 1.0, &mut Random::new(7)) < -1e-5,
            "the free fit needs no constraint"
        );
        (0..dim).for_each(|input| assert_keeps(&model, input, if input == 1 { -1.0 } else { 1.0 }));
        let [free_error, error] =
            [&free, &model].map(|model| model.score(&table(&test)).unwrap().outputs[0].rmse);
        assert!(error < 1.05 * free_error, "{dim} inputs: {error} against {free_error}");
        assert!(
            report.to_string().contains("y never falls as x1 rises")
                && model.network().guarantees.len() == dim
        );
        for format in [ModelFormat::Json, ModelFormat::Binary] {
            assert_eq!(Model::from_bytes(&model.to_bytes(format).unwrap()).unwrap(), model);
        }
    }
}

#[test]
fn a_constraint_that_the_rows_deny_is_kept_all_the_same_and_its_cost_is_told() {
    let [train, test] = [1, 2]
        .map(|seed| Random::new(seed).table(400, 2, 0.02, |x| (4.0 * x[0]).sin() + x[1] * x[1]));
    let mut exact = under("x1", "");
    (exact.families[0].centers, exact.families[0].shape) = (Some(12), Some(rbf::Shape::Round));
    let mut small = under("x1", "");
    small.search.max_parameters = Some(30);
    for options in [under("x1", ""), small, exact] {
        let (model, report) = rbf::fit(&table(&train), &options).unwrap();
        let asked = ProofOptions { monotone: Some("x1".into()), ..ProofOptions::default() };
        let verdict = model.prove(&asked).unwrap().outputs.remove(0).direction;
        assert!(
            matches!(verdict, Some(Monotonicity::Rises | Monotonicity::Constant)),
            "{verdict:?}"
        );
        let error = model.score(&table(&test)).unwrap().outputs[0].rmse;
        assert!(
            error > 0.5 && (report.errors[0].rmse / error - 1.0).abs() < 0.2,
            "{error}: {report}"
        );
        assert!(options.search.max_parameters.is_none_or(|most| report.parameters <= most));
    }
}

#[test]
fn classes_categories_gaps_and_several_targets_keep_their_directions() {
    let random = &mut Random::new(1);
    let mut columns =
        random.table(600, 3, 0.3, |x| (5.0 * x[0]).tanh() + x[1] * x[1] + f64::from(x[2] > 0.0));
    columns[2].iter_mut().for_each(|x| *x = (2.0 * (*x + 1.0)).floor());
    columns[0].iter_mut().step_by(15).for_each(|x| *x = f64::NAN);
    let coded = Options { categorical: vec!["x3".into()], ..under("x1", "") };
    assert_keeps(&rbf::fit(&table(&columns), &coded).unwrap().0, 0, 1.0);
    let refused =
        rbf::fit(&table(&columns), &Options { falls: vec!["x3".into()], ..coded.clone() });
    assert!(refused.unwrap_err().to_string().contains("\"x3\" is a category"));

    let doubled: Vec<f64> = columns[3].iter().map(|y| 2.0 * y).collect();
    let both = Table::columns([
        ("x1", &columns[0]),
        ("x2", &columns[1]),
        ("y", &columns[3]),
        ("z", &doubled),
    ]);
    let (model, _) =
        rbf::fit(&both, &Options { targets: vec!["y,z".into()], ..under("x1", "") }).unwrap();
    assert_keeps(&model, 0, 1.0);
    assert_eq!(model.network().guarantees.iter().map(|own| own.output).collect::<Vec<_>>(), [0, 1]);

    columns[3].iter_mut().for_each(|y| *y = f64::from(*y > 0.8));
    let (model, report) = rbf::fit(&table(&columns), &Options { classify: true, ..coded }).unwrap();
    assert_keeps(&model, 0, 1.0);
    assert!(
        report.guarantees[0].starts_with("p_1 never falls as x1") && report.errors[0].rmse < 0.35,
        "{report}"
    );
}

#[test]
fn limits_hold_everywhere_for_planes_and_intervals_too() {
    let far = [vec![-50.0, 0.0, 50.0], vec![0.0; 3]];
    for (truth, limits) in [
        ((|x| x[0]) as fn(&[f64]) -> f64, [Some(-0.5), None]),
        (|x| (3.0 * x[0]).tanh(), [Some(-0.9), Some(0.9)]),
    ] {
        let train = Random::new(1).table(200, 1, 0.05, truth);
        let (model, report) =
            rbf::fit(&table(&train), &Options { limits, ..Options::for_target("y") }).unwrap();
        let asked = rbf::PredictOptions { interval: Some(0.99), ..Default::default() };
        let values = model.predict_with(&table(&far), &asked).unwrap().columns.concat();
        assert!(
            values.iter().all(|&y| limits[0] <= Some(y) && limits[1].is_none_or(|high| y <= high)),
            "{values:?}"
        );
        assert!(
            model.prove(&ProofOptions::default()).unwrap().is_within(limits)
                && report.guarantees[0].contains("is at least")
        );
    }
}

#[test]
fn constraints_that_cannot_be_meant_are_refused() {
    let train = Random::new(1).table(50, 2, 0.05, |x| x[0]);
    let reversed = Options { limits: [Some(1.0), Some(0.0)], ..under("", "") };
    for (options, words) in [
        (under("x1", "x1"), "\"x1\" too"),
        (under("x9", ""), "x9"),
        (under("y", ""), "no input"),
        (reversed, "1:0"),
    ] {
        let error = rbf::fit(&table(&train), &options).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
    assert!(
        rbf::grow(&table(&train), &under("x1", ""))
            .unwrap_err()
            .to_string()
            .contains("`fit` takes them")
    );
}
