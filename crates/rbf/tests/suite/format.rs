//! The frozen files of format 2. Never write them afresh: users hold such files.

use rbf::{Model, ModelFormat, PredictOptions, Table};
use std::path::{Path, PathBuf};

const MODELS: [&str; 7] =
    ["mixed", "constrained", "two_targets", "logarithm", "classes", "grown", "block"];

fn frozen(name: &str) -> PathBuf {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata/format-v2")).join(name)
}

/// Whatever a reader lost would be missing from the bytes that it writes again.
#[test]
fn version_2_files_open_whole() {
    let forms = [("json", ModelFormat::Json), ("rbf", ModelFormat::Binary)];
    for name in MODELS {
        let files = forms.map(|form| std::fs::read(frozen(name).with_extension(form.0)).unwrap());
        for model in files.iter().map(|bytes| Model::from_bytes(bytes).unwrap()) {
            assert!(forms.map(|form| model.to_bytes(form.1).unwrap()) == files, "{name}");
        }
    }
}

#[test]
fn version_2_models_give_their_outputs_intervals_and_coverage() {
    for name in MODELS {
        let model = Model::load(frozen(name).with_extension("rbf")).unwrap();
        let interval = model.network().intervals.first().map(|_| 0.9);
        let options = PredictOptions { time: None, coverage: name != "block", interval };
        let found = model.predict_with(&Table::file(frozen("rows.csv")), &options).unwrap();
        let text = std::fs::read_to_string(frozen(&format!("{name}_outputs.csv"))).unwrap();
        for (row, line) in text.lines().skip(1).enumerate() {
            let mut cells = line.split(',');
            if let Some(class) = found.classes.get(row) {
                assert_eq!(class.as_deref(), cells.next());
            }
            let expected: Vec<f64> = cells.map(|cell| cell.parse().unwrap()).collect();
            let own: Vec<f64> = found.columns.iter().map(|column| column[row]).collect();
            rbf_fixtures::assert_close(&own, &expected, 1e-9, (name, row));
        }
        assert_eq!(text.lines().count(), 11);
    }
}
