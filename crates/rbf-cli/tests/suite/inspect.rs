use crate::Folder;

fn fitted() -> Folder {
    let folder = Folder::new();
    folder.ok("fit train.csv -t y -o m.json --set centers=8 --set shape=axes");
    folder.write("new.csv", "x1,x2\n0.1,0.2\n5,5\n,1\n");
    folder
}

#[test]
fn predict_counts_the_rows_outside_and_can_add_their_score() {
    let folder = fitted();
    assert!(folder.ok("predict m.json new.csv").log.contains("1 of 3 rows are outside"));
    let out = folder.ok("predict m.json new.csv --coverage").out;
    let scores: Vec<&str> = out.lines().map(|line| line.split_once(',').unwrap().1).collect();
    assert!(
        scores[0] == "coverage"
            && scores[1].parse::<f64>().unwrap() < 1.0
            && scores[2].parse::<f64>().unwrap() > 1.0
            && scores[3].is_empty()
    );
    folder.ok("export m.json --lang c --coverage");
    assert!(folder.text("m.h").contains("y[1]: \"coverage\""));
    folder.fails("predict block.yaml new.csv --coverage", &["block.yaml", "no coverage"]);
}

#[test]
fn an_input_that_the_model_does_not_read_may_be_missing_in_every_command() {
    let folder = Folder::new();
    let rows: String = (0..40).map(|row| format!("{row},7,{}\n", 2 * row)).collect();
    folder.write("line.csv", format!("x,constant,y\n{rows}"));
    folder.write("gap.csv", "x,constant,y\n3,,6\n");
    folder.ok("fit line.csv -t y -o m.json");
    let predicted: f64 = folder.ok("predict m.json gap.csv").out[2..].trim().parse().unwrap();
    assert!((predicted - 6.0).abs() < 1e-3);
    assert_eq!(folder.json("explain m.json gap.csv --json")[0]["outputs"][0]["value"], predicted);
    assert_eq!(folder.json("score m.json gap.csv --json")["rows"], 1);
    folder.fails("explain m.json gap.csv --row 1,2", &["gap.csv", "no row 2"]);
}

#[test]
fn a_long_table_is_explained_row_for_row() {
    let folder = fitted();
    let (rows, predicted) =
        (folder.json("explain m.json train.csv --json"), folder.ok("predict m.json train.csv").out);
    let explained = rows.as_array().unwrap().iter().map(|row| row["outputs"][0]["value"].as_f64());
    assert!(explained.eq(predicted.lines().skip(1).map(|line| line.parse().ok())));
}

#[test]
fn an_explanation_adds_up_to_the_prediction() {
    let folder = fitted();
    let rows = folder.json("explain m.json new.csv --json");
    let block = &rows[0]["blocks"][0];
    let centers =
        block["centers"].as_array().unwrap().iter().map(|center| &center["contributions"][0]);
    let terms =
        centers.chain(block["linear"][0].as_object().unwrap().values()).chain([&block["bias"][0]]);
    let sum: f64 = terms.map(|term| term.as_f64().unwrap()).sum();
    assert!(
        (sum - rows[0]["outputs"][0]["value"].as_f64().unwrap()).abs() < 1e-10
            && rows[2]["missing"] == true
    );
    let text = folder.ok("explain m.json new.csv --row 2").out;
    assert!(
        text.starts_with("row 2: coverage")
            && text.contains("OUTSIDE")
            && text.contains("slope along x1"),
        "{text}"
    );
}

#[test]
fn bounds_hold_every_prediction_and_ranges_narrow_them() {
    let folder = fitted();
    let proven = &folder.json("bounds m.json --json")["outputs"][0];
    let range = proven["lower"].as_f64().unwrap()..=proven["upper"].as_f64().unwrap();
    assert!(
        folder.ok("predict m.json train.csv").numbers().iter().all(|y| range.contains(y))
            && *range.end() < 1.2
    );
    let narrow = &folder
        .json("bounds m.json --range X1=0.3:0.7 --range x2=-0.5:0.5 --monotone x2 --json")["outputs"]
        [0];
    assert!(
        narrow["upper"].as_f64().unwrap() < 0.6 && narrow["monotone"]["verdict"] == "rises",
        "{narrow}"
    );
    assert!(folder.ok("bounds m.json --monotone x2").out.contains("counterexample"));
    folder.fails("bounds m.json --range x3=0:1", &["x3", "nearest"]);
    folder.fails("bounds m.json --range x1=1:0", &["range", "1:0"]);
}

#[test]
fn a_report_is_written() {
    let folder = fitted();
    folder.ok("report m.json test.csv -o r.html");
    assert!(folder.text("r.html").contains("<h1>m.json on test.csv</h1>"));
}
