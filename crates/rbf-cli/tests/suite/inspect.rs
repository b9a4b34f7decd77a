use crate::{Folder, Run};
use rbf_fixtures::{Random, to_csv};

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
    let text = folder.ok("explain m.json new.csv --row 2 --centers").out;
    assert!(
        ["OUTSIDE", "slope", "90% interval", "centre "].iter().all(|words| text.contains(words)),
        "{text}"
    );
}

#[test]
fn an_explanation_fits_on_one_screen_and_adds_up_as_printed() {
    let folder = fitted();
    let wide = Random::new(1).table(300, 40, 0.01, |x| x.iter().sum());
    folder.write(
        "wide.csv",
        to_csv(&wide).replacen("x1,", &format!("{},", "a long name ".repeat(9).trim()), 1),
    );
    folder.ok("fit wide.csv -t y -o wide.json");
    folder.ok("fit wide.csv -t y,x2,x3,x4,x5 -o many.json --effort quick");
    for (model, table) in [("m", "test"), ("wide", "wide"), ("many", "wide")] {
        let text = folder.ok(&format!("explain {model}.json {table}.csv --row 7")).out;
        assert!(
            text.lines().count() <= 24
                && text.lines().all(|line| line.chars().count() <= 80)
                && !text.contains("centre"),
            "{text}"
        );
        let amounts = text.lines().skip(2).take_while(|line| !line.contains("interval"));
        let sum: f64 = amounts
            .map(|line| {
                line.split("  ")
                    .filter(|cell| !cell.is_empty())
                    .nth(1)
                    .unwrap()
                    .trim()
                    .parse::<f64>()
                    .unwrap()
            })
            .sum();
        let output: f64 = text.lines().next().unwrap().rsplit(' ').next().unwrap().parse().unwrap();
        assert!((sum - output).abs() < 6e-4, "{text}");
    }
}

#[test]
fn intervals_are_columns_and_exported_outputs() {
    let folder = fitted();
    let run = folder.ok("predict m.json test.csv --interval 0.9");
    assert!(
        run.out.starts_with("y,y_low,y_high\n")
            && run.numbers().chunks(3).all(|row| row[1] < row[0] && row[0] < row[2])
    );
    folder.ok("export m.json --lang c --interval 0.9 --coverage");
    assert!(
        ["y[1]: \"y_low\"", "y[3]: \"coverage\""]
            .iter()
            .all(|line| folder.text("m.h").contains(line))
    );
    folder.ok("verify m.json --lang rust --interval 0.9 --coverage");
    folder.fails("predict m.json test.csv --interval 90", &["interval", "such as 0.9"]);
    folder.fails("predict block.yaml new.csv --interval 0.9", &["block.yaml", "no intervals"]);
}

#[test]
fn score_gives_the_greatest_error_and_the_bias() {
    let folder = Folder::new();
    // Far from its centres the block gives 0.5.
    folder.write("far.csv", "a,b,y1\n99,99,0\n99,99,2.5\n99,99,0.5\n");
    let score = &folder.json("score block.yaml far.csv --json")["outputs"][0];
    assert!(score["max_error"] == 2.0 && score["bias"] == -0.5, "{score}");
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
    folder.ok("bounds m.json --require-within -2:");
    assert!(!Run::of(&mut folder.command("bounds m.json --require-within -2:0.5")).success);
    folder.fails("bounds m.json --range x3=0:1", &["x3", "nearest"]);
    folder.fails("bounds m.json --range x1=1:0", &["range", "1:0"]);
}

#[test]
fn a_report_is_written() {
    let folder = fitted();
    folder.ok("report m.json test.csv -o r.html");
    let (page, sections) = (
        folder.text("r.html"),
        [
            "<h1>m.json on test.csv</h1>",
            "class='band'",
            "the worst rows",
            "5-fold cross-validation",
            "<td>train.csv<td>training<td>400",
        ],
    );
    sections.iter().for_each(|words| assert!(page.contains(words), "{words}"));
}
