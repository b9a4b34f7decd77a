use crate::table;
use rbf::{Error, Model, Options, PredictOptions, Table};
use rbf_fixtures::Random;

/// The output, the ends of its interval, and the coverage score.
fn answers(model: &Model, table: &Table<'_>, level: f64) -> [Vec<f64>; 4] {
    let options =
        PredictOptions { interval: Some(level), coverage: true, ..PredictOptions::default() };
    let predicted = model.predict_with(table, &options).unwrap();
    assert_eq!(predicted.names, ["y", "y_low", "y_high", "coverage"]);
    predicted.columns.try_into().unwrap()
}

/// The share of the rows that pass `is_counted` whose target is in its interval.
fn held(
    model: &Model,
    columns: &[Vec<f64>],
    level: f64,
    is_counted: impl Fn(usize) -> bool,
) -> f64 {
    let ([_, low, high, _], target) =
        (answers(model, &table(columns), level), &columns[columns.len() - 1]);
    let rows = || (0..target.len()).filter(|&row| is_counted(row));
    rows().filter(|&row| (low[row]..=high[row]).contains(&target[row])).count() as f64
        / rows().count() as f64
}

fn fitted(columns: &[Vec<f64>]) -> Model {
    rbf::fit(&table(columns), &Options::for_target("y")).unwrap().0
}

/// The noise grows tenfold along `x2`, which has no effect on the mean.
fn fanned(seed: u64, rows: usize) -> Vec<Vec<f64>> {
    let random = &mut Random::new(seed);
    let mut columns = random.table(rows, 2, 0.0, |x| (3.0 * x[0]).sin());
    (0..rows)
        .for_each(|row| columns[2][row] += 0.02 * (5.5 + 4.5 * columns[1][row]) * random.normal());
    columns
}

#[test]
fn intervals_follow_noise_that_grows_tenfold() {
    let (model, test) = (fitted(&fanned(1, 8000)), fanned(2, 20_000));
    for fifth in 0..5 {
        let share = held(&model, &test, 0.9, |row| ((test[1][row] + 1.0) * 2.5) as usize == fifth);
        assert!((0.85..0.95).contains(&share), "fifth {fifth}: {share}");
    }
    for (level, room) in [(0.3, 0.04), (0.75, 0.04), (0.97, 0.015)] {
        assert!((held(&model, &test, level, |_| true) - level).abs() < room, "{level}");
    }
}

#[test]
fn a_table_may_lack_an_input_that_only_the_noise_follows() {
    let (mut options, mut columns) = (Options::for_target("y"), fanned(1, 2000));
    (0..2000).for_each(|row| columns[2][row] += columns[0][row] - (3.0 * columns[0][row]).sin());
    options.search.max_parameters = Some(5);
    let (model, _) = rbf::fit(&table(&columns), &options).unwrap();
    assert!(!model.network().reads(1) && model.network().watches(1));
    let [_, low, high, _] =
        answers(&model, &table(&[vec![0.1; 2], vec![-0.9, 0.9], vec![0.0; 2]]), 0.9);
    let [_, usual_low, usual_high, _] = answers(&model, &Table::columns([("x1", &vec![0.1])]), 0.9);
    assert!((high[0] - low[0]..high[1] - low[1]).contains(&(usual_high[0] - usual_low[0])));
}

#[test]
fn grown_networks_exact_neurons_and_repeated_rows_have_true_intervals() {
    let rows = |seed, count| Random::new(seed).table(count, 3, 0.1, |x| (3.0 * x[0]).sin() * x[1]);
    let (mut options, test) = (Options::for_target("y"), rows(2, 5000));
    options.growth.max_layer_count = 3;
    let grown = rbf::grow(&table(&rows(1, 8000)), &options).unwrap().0;
    (options.families[0].centers, options.families[0].shape) = (Some(12), Some(rbf::Shape::Round));
    let exact = rbf::fit(&table(&rows(1, 600)), &options).unwrap().0;
    // The interval is for one new measurement, and not for the mean of ten.
    let (random, mut repeated) =
        (&mut Random::new(3), Random::new(4).table(300, 3, 0.0, |x| (3.0 * x[0]).sin() * x[1]));
    repeated.iter_mut().for_each(|column| *column = column.repeat(10));
    repeated[3].iter_mut().for_each(|y| *y += 0.1 * random.normal());
    for model in [grown, exact, fitted(&repeated)] {
        let share = held(&model, &test, 0.9, |_| true);
        assert!((0.85..0.95).contains(&share), "{share}");
    }

    let unjudged =
        rbf::fit(&table(&rows(1, 100)), &Options { dev_fraction: Some(0.0), ..options }).unwrap().0;
    let asked = PredictOptions { interval: Some(0.9), ..PredictOptions::default() };
    assert!(matches!(unjudged.predict_with(&table(&test), &asked), Err(Error::NoIntervals)));
}

#[test]
fn intervals_widen_beyond_the_rows_in_holes_and_between_levels() {
    let width = |model: &Model, row: &[f64]| {
        let columns: Vec<Vec<f64>> = row.iter().chain(&[0.0]).map(|&x| vec![x]).collect();
        let [_, low, high, _] = answers(model, &table(&columns), 0.9);
        high[0] - low[0]
    };
    let random = &mut Random::new(1);
    let x: Vec<f64> = (0..400).map(|row| random.uniform(0.5, 1.0) * [-1.0, 1.0][row % 2]).collect();
    let model =
        fitted(&[x.clone(), x.iter().map(|x| (4.0 * x).sin() + 0.01 * random.normal()).collect()]);
    let widths = [0.75, 0.0, 1.3, 2.0].map(|x| width(&model, &[x]));
    assert!(
        widths[0] < 0.05 && widths[1].min(widths[2]) > 10.0 * widths[0] && widths[3] >= widths[2],
        "{widths:?}"
    );

    let truth = |a: f64, b: f64| (2.0 * a).sin() + (5.0 * b).cos();
    let (a, b): (Vec<f64>, Vec<f64>) =
        (0..120).map(|row| (f64::from(row / 40) / 2.0, f64::from(row % 40) / 39.0)).unzip();
    let model =
        fitted(&[a.clone(), b.clone(), a.iter().zip(&b).map(|(&a, &b)| truth(a, b)).collect()]);
    let widths = [0.5, 0.25].map(|a| width(&model, &[a, 0.4]));
    assert!(widths[0] < 0.01 && widths[1] > 0.05, "{widths:?}");
    assert_eq!(held(&model, &[vec![0.25], vec![0.4], vec![truth(0.25, 0.4)]], 0.9, |_| true), 1.0);
}

#[test]
fn a_shorted_or_open_thermistor_is_outside_the_coverage() {
    let counts =
        |celsius: f64| 4095.0 / (1.0 + (3950.0 * (1.0 / 298.15 - 1.0 / (celsius + 273.15))).exp());
    let celsius: Vec<f64> = (0..34).map(|step| f64::from(step) * 5.0 - 40.0).collect();
    let model = fitted(&[celsius.iter().map(|&t| counts(t)).collect(), celsius]);
    let readings =
        vec![0.0, 4095.0, counts(140.0), counts(-45.0), counts(-38.0), counts(22.0), counts(123.0)];
    let [_, _, _, coverage] = answers(&model, &Table::columns([("x1", &readings)]), 0.9);
    assert!(
        coverage[..4].iter().all(|&score| score > 1.0)
            && coverage[4..].iter().all(|&score| score < 1.0),
        "{coverage:?}"
    );
}

#[test]
fn a_dropped_copy_that_is_none_any_more_is_outside_and_may_be_left_out() {
    let mut columns = Random::new(1).table(300, 2, 0.01, |x| (2.0 * x[0]).sin());
    columns[1] = columns[0].iter().map(|a| 32.0 - 18.0 * a).collect();
    let model = fitted(&columns);
    let read = (0..2).filter(|&input| model.network().reads(input)).collect::<Vec<_>>();
    assert_eq!(read.len(), 1);
    let new = [vec![0.5, 0.5], vec![23.0, 26.0], vec![0.0; 2]];
    let [_, _, _, coverage] = answers(&model, &table(&new), 0.9);
    assert!(coverage[0] < 1.0 && coverage[1] > 1.0, "{coverage:?}");
    let alone = Table::columns([(["x1", "x2"][read[0]], &new[read[0]])]);
    assert!(answers(&model, &alone, 0.9)[3].iter().all(|&score| score < 1.0));
}
