//! Tables with more rows than are held in memory.

use crate::table;
use rbf::{Draw, Effort, Model, Options, RefitSums, Remark, Report, RowCounts, Table, Weights};
use rbf_fixtures::Random;
use std::num::NonZeroUsize;

const ROWS: usize = 40_000;

fn surface(x: &[f64]) -> f64 {
    (3.0 * x[0]).sin() * x[1]
}

fn noisy() -> Vec<Vec<f64>> {
    Random::new(1).table(ROWS, 2, 0.3, surface)
}

/// One row in 16 is held.
fn options() -> Options {
    let mut options =
        Options { rows_in_memory: NonZeroUsize::new(2500), ..Options::for_target("y") };
    options.search.effort = Effort::Quick;
    options
}

fn counts(report: &Report) -> RowCounts {
    match report.long_table.as_ref().map(|long| &long.weights) {
        Some(Weights::OfAllRows(counts)) => *counts,
        other => panic!("{other:?}"),
    }
}

/// The model of the sample alone, and its report.
fn of_sample(columns: &[Vec<f64>], options: &Options) -> (Model, Report) {
    let rows = options.draw(ROWS, columns.len()).among(0..ROWS);
    let sample: Vec<Vec<f64>> =
        columns.iter().map(|own| rows.clone().map(|at| own[at]).collect()).collect();
    rbf::fit(&table(&sample).drawn_from(ROWS), options).unwrap()
}

/// The RMS distance of a model's last output from the `truth`.
fn miss(model: &Model, truth: impl Fn(&[f64]) -> f64) -> f64 {
    let test = Random::new(2).table(2000, 2, 0.0, truth);
    let outputs = model.predict(&table(&test)).unwrap().columns.pop().unwrap();
    (outputs.iter().zip(&test[2]).map(|(y, truth)| (y - truth).powi(2)).sum::<f64>() / 2000.0)
        .sqrt()
}

#[test]
fn a_draw_has_one_row_of_each_run_however_the_table_is_parted() {
    let within = |most| Draw::within(10_001, NonZeroUsize::new(most).unwrap());
    let [dense, sparse] = [1300, 100].map(|most| within(most).among(0..10_001).collect::<Vec<_>>());
    assert!(dense.iter().enumerate().all(|(run, row)| row / 8 == run) && dense.len() >= 1250);
    assert!(sparse.len() <= 100 && sparse.iter().all(|row| dense.contains(row)));
    // A fixed stride would see one phase of a cycle.
    assert!((0..8).all(|phase| dense.iter().filter(|&row| row % 8 == phase).count() > 100));
    let parted = [0..77, 77..77, 77..10_001].into_iter().flat_map(|rows| within(1300).among(rows));
    assert!(parted.eq(dense) && within(10_001).is_whole());
}

#[test]
fn a_file_and_its_columns_give_the_same_model_from_all_sound_rows() {
    let (mut columns, folder) = (noisy(), tempfile::tempdir().unwrap());
    let held: Vec<usize> = options().draw(ROWS, 3).among(0..ROWS).collect();
    let others: Vec<usize> = (0..100).filter(|row| !held.contains(row)).collect();
    (columns[2][others[0]], columns[0][others[1]]) = (f64::NAN, f64::NAN);
    others[2..5].iter().for_each(|&row| columns[2][row] = 99_999.0);
    let path = folder.path().join("long.csv");
    std::fs::write(&path, rbf_fixtures::to_csv(&columns)).unwrap();
    let [(file, report), (memory, _)] =
        [Table::file(&path), table(&columns)].map(|table| rbf::fit(&table, &options()).unwrap());
    assert_eq!(file.network().nodes, memory.network().nodes);
    assert_eq!(counts(&report), RowCounts { fitted: ROWS - 5, incomplete: 2, glitches: 3 });
    assert!(report.rows == 2500 && report.to_string().contains("read 40000 rows"));
    assert!(miss(&file, surface) < miss(&of_sample(&columns, &options()).0, surface));
}

#[test]
fn the_sums_of_parts_give_the_model_of_the_whole() {
    let columns = noisy();
    let (_, mut report) = of_sample(&columns, &options());
    let Weights::Pending(pass) = report.long_table.clone().unwrap().weights else { panic!() };
    let pass: rbf::SecondPass =
        serde_json::from_str(&serde_json::to_string(&pass).unwrap()).unwrap();
    let sums =
        [0..1, 1..1, 1..9000, 9000..ROWS].into_iter().fold(RefitSums::default(), |all, rows| {
            let part: Vec<Vec<f64>> =
                columns.iter().map(|column| column[rows.clone()].into()).collect();
            all.merge(&pass.sum(&table(&part)).unwrap()).unwrap()
        });
    let [parted, whole] = [
        pass.finish(&sums, &mut report).unwrap(),
        rbf::fit(&table(&columns), &options()).unwrap().0,
    ]
    .map(|model| model.outputs(&table(&columns)).unwrap());
    rbf_fixtures::assert_close(&parted, &whole, 1e-6, "outputs");
    assert_eq!(counts(&report).fitted, ROWS);
}

#[test]
fn classes_and_logarithms_gain_from_the_other_rows() {
    let chance: fn(&[f64]) -> f64 = |x| 1.0 / (1.0 + (-3.0 * surface(x)).exp());
    let growth: fn(&[f64]) -> f64 = |x| (2.0 * x[0] + x[1]).exp();
    for (classify, truth) in [(true, chance), (false, growth)] {
        let (mut columns, random) =
            (Random::new(3).table(ROWS, 2, 0.0, truth), &mut Random::new(4));
        for y in &mut columns[2] {
            *y = match classify {
                true => f64::from(random.uniform(0.0, 1.0) < *y),
                false => *y * (0.3 * random.normal() - 0.045).exp(),
            };
        }
        let options = Options { classify, ..options() };
        let (model, report) = rbf::fit(&table(&columns), &options).unwrap();
        let [all, sample] =
            [model, of_sample(&columns, &options).0].map(|model| miss(&model, truth));
        assert!(all < sample && counts(&report).fitted == ROWS, "{all} {sample} {report}");
    }
}

#[test]
fn weights_levels_gaps_and_counters_mean_what_they_do_in_memory() {
    let (mut columns, levels) = (noisy(), (0..ROWS).map(|row| row * row % 7 % 3));
    let counter: Vec<f64> = (0..ROWS).map(|row| row as f64).collect();
    let weights: Vec<f64> = (0..ROWS).map(|row| f64::from(row % 5 != 0)).collect();
    for (row, level) in levels.clone().enumerate() {
        // The rows without weight would lift the model by 0.2.
        columns[2][row] += level as f64 + 1.0 - weights[row];
    }
    columns[0].iter_mut().step_by(11).for_each(|x| *x = f64::NAN);
    let long = table(&columns).with_coded_text("site", &["a", "b", "c"], levels);
    let long = long.with_numbers("id", &counter).with_numbers("w", &weights);
    let (model, report) =
        rbf::fit(&long, &Options { weight: Some("w".into()), ..options() }).unwrap();
    assert!(report.notes.iter().any(|note| note.remark == Remark::Counter("id".into())));
    assert_eq!(counts(&report).fitted, ROWS / 5 * 4);
    let row = Table::default().with_rows(&["x1", "x2"], &[0.5, 0.5]).with_text("site", &["c"]);
    assert!((model.outputs(&row).unwrap()[0] - surface(&[0.5, 0.5]) - 2.0).abs() < 0.1);
}

#[test]
fn weights_that_were_proven_or_judged_stay() {
    let columns = Random::new(5).table(ROWS, 2, 0.1, |x| x[0] + x[1]);
    let rising = Options { rises: vec!["x1".into()], ..options() };
    for (options, word) in
        [(rising, "proven"), (Options { dev_fraction: Some(0.2), ..options() }, "dev")]
    {
        let (model, report) = rbf::fit(&table(&columns), &options).unwrap();
        assert!(
            matches!(report.long_table.unwrap().weights, Weights::OfSample(why) if why.contains(word))
        );
        assert_eq!(model.network().nodes, of_sample(&columns, &options).0.network().nodes);
    }
}
