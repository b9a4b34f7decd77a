use crate::{rows, table};
use rbf::{Cancel, Config, Error, Event, Family, Options, Remark, Seeding, Shape, Table, Training};
use std::sync::atomic::{AtomicUsize, Ordering};

fn options(overrides: &[&str]) -> Options {
    Options { targets: vec!["y".into()], ..Config::load(None, overrides).unwrap().options }
}

#[test]
fn a_file_and_the_same_columns_give_the_same_model_with_their_own_provenance() {
    let (mut columns, folder) = (rows(1, 300), tempfile::tempdir().unwrap());
    (columns[2][7], columns[0][8]) = (f64::NAN, f64::NAN);
    let (path, text) = (folder.path().join("bench.csv"), rbf_fixtures::to_csv(&columns));
    std::fs::write(&path, &text).unwrap();
    let [(file, report), (memory, _)] = [Table::file(&path), table(&columns)]
        .map(|table| rbf::fit(&table, &Options::for_target("Y")).unwrap());
    assert_eq!(file.network().nodes, memory.network().nodes);
    assert!(matches!(report.notes[0].remark, Remark::RowsLeftOut { count: 1, rows: 300, .. }));
    assert!(
        report.rows == 299 && report.errors[0].rmse < 0.06 && file.network().coverage.is_some()
    );

    let provenance = file.network().provenance.clone().unwrap();
    let record = &provenance.tables[0];
    assert_eq!((&*record.name, record.rows, record.bytes), ("bench.csv", 300, text.len() as u64));
    assert_eq!(record.crc32, crc32fast::hash(text.as_bytes()));
    assert_eq!(memory.network().provenance.as_ref().unwrap().tables[0].bytes, 300 * 3 * 8);
    // The recorded options are enough to make the model again.
    let again = rbf::fit(&Table::file(&path), &serde_json::from_str(&provenance.options).unwrap());
    assert_eq!(again.unwrap().0, file);
}

#[test]
fn a_default_means_the_same_when_it_is_given() {
    let columns = rows(2, 200);
    let nodes = |method: fn(&Table<'_>, &Options) -> Result<_, _>, overrides: &[&str]| {
        let (model, _): (rbf::Model, _) =
            method(&table(&columns), &options(overrides)).map_err(|error: Error| error).unwrap();
        model.network().nodes.clone()
    };
    assert_eq!(
        nodes(rbf::fit, &["linear=true", "width=1", "train.patience=40"]),
        nodes(rbf::fit, &[])
    );
    let short = "train.max_layer_count=1";
    assert_eq!(
        nodes(rbf::grow, &[short, "centers=16", "model.ref_functions=[rbf]"]),
        nodes(rbf::grow, &[short])
    );
}

#[test]
fn warping_is_obeyed_by_every_method() {
    let mut columns = rows(3, 300);
    columns[1].iter_mut().for_each(|x| *x = (8.0 * *x).exp());
    for (is_grown, setting) in
        [(false, "train.steps=5"), (false, "width=2"), (true, "train.max_layer_count=1")]
    {
        for warp in [true, false] {
            let options = options(&[setting, &format!("model.tame_tails={warp}")]);
            let model =
                if is_grown { rbf::grow } else { rbf::fit }(&table(&columns), &options).unwrap().0;
            assert_eq!(
                model.network().blocks().any(|(_, block, _)| block.warp.is_some()),
                warp,
                "{setting}"
            );
        }
    }
}

#[test]
fn the_seed_reaches_only_random_starts() {
    let columns = rows(4, 200);
    for (seeding, is_same) in [(Seeding::PcaQuantiles, true), (Seeding::KMeansPlusPlus, false)] {
        let family =
            Family { centers: Some(5), shape: Some(Shape::Round), seeding, ..Family::default() };
        let [one, two] = [1, 2].map(|seed| {
            let options =
                Options { seed, families: vec![family.clone()], ..Options::for_target("y") };
            rbf::fit(&table(&columns), &options).unwrap().0.network().nodes.clone()
        });
        assert_eq!(one == two, is_same);
    }
}

#[test]
fn work_stops_at_its_next_step_once_it_is_cancelled() {
    let (columns, options) = (rows(5, 3000), Options::for_target("y"));
    let table = table(&columns);
    for (is_grown, stage) in
        [(false, "fitting"), (true, "fitting candidates"), (true, "fine-tuning")]
    {
        let (cancel, later) = (Cancel::default(), AtomicUsize::new(0));
        let observer = |event: Event<'_>| {
            later.fetch_add(usize::from(cancel.check().is_err()), Ordering::Relaxed);
            if matches!(event, Event::Progress { stage: now, .. } if now == stage) {
                cancel.cancel();
            }
        };
        let training =
            Training::new(&table, &options).observed_by(&observer).cancelled_by(cancel.clone());
        let outcome = if is_grown { training.grow() } else { training.fit() };
        assert!(matches!(outcome, Err(Error::Cancelled)), "{stage}");
        assert!(later.into_inner() <= 2 + rayon::current_num_threads(), "{stage}");
    }
}

#[test]
fn errors_name_the_cause_and_no_flag() {
    let (x, short, gaps) = (vec![1.0, 2.0, 3.0], vec![1.0], vec![f64::NAN; 3]);
    for (columns, words) in [
        ([("x", &x), ("z", &x)], "no column \"y\""),
        ([("x", &x), ("y", &short)], "rows in every column"),
        ([("x", &gaps), ("y", &x)], "no column is left"),
        ([("x", &x), ("y", &gaps)], "no row has"),
        ([("y", &x), ("y", &x)], "both named"),
    ] {
        let message =
            rbf::fit(&Table::columns(columns), &Options::for_target("y")).unwrap_err().to_string();
        assert!(message.contains(words) && !message.contains("--"), "{message}");
    }
    assert!(rbf::fit(&Table::columns::<[f64]>([]), &Options::default()).is_err());
}

/// The dev rows lie at the training rows' inputs, and higher by 1. Fitting them would lift the model by a half.
#[test]
fn given_dev_rows_are_never_fitted() {
    let columns = rows(6, 300);
    let mut lifted = columns.clone();
    lifted[2].iter_mut().for_each(|y| *y += 1.0);
    let (train, dev) = (table(&columns), table(&lifted));
    let short = ["train.max_layer_count=1", "finetune_end_to_end=false"];
    for (is_grown, overrides) in
        [(false, &[][..]), (false, &["centers=8", "shape=round"]), (true, &short)]
    {
        let options = options(overrides);
        let training = Training::new(&train, &options).with_dev(&dev);
        let (model, report) = if is_grown { training.grow() } else { training.fit() }.unwrap();
        let misses =
            model.outputs(&train).unwrap().into_iter().zip(&columns[2]).map(|(own, y)| own - y);
        assert!(misses.sum::<f64>().abs() / 300.0 < 0.02, "{overrides:?}");
        assert!(report.errors[0].rmse > 0.95, "{report}");
    }
}
