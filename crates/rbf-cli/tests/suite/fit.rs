use crate::{Folder, Run};
use serde_json::json;

const FIT: &str = "fit train.csv --target y --set centers=12 --set shape=round";

#[test]
fn a_fit_logs_placement_and_movement_and_predicts_well() {
    let folder = Folder::new();
    let log = folder.ok(&format!("{FIT} -o m.json")).log;
    assert!(log.contains("RBF12 placed by kmeans") && log.contains("RBF12 centres moved"), "{log}");
    assert!(folder.test_rmse("m.json") < 0.02);
    let shown = folder.json("show m.json --json");
    assert_eq!((&shown["inputs"], &shown["outputs"]), (&json!(["x1", "x2"]), &json!(["y"])));
    // Centres, widths, weights, linear weights, bias, means and deviations.
    assert_eq!(shown["parameters"], 24 + 12 + 12 + 2 + 1 + 4);
    assert!(folder.ok("show m.json").out.contains("RBF12 reads x1, x2"));
}

#[test]
fn json_binary_and_a_pasted_block_predict_the_same_bits() {
    let folder = Folder::new();
    folder.ok(&format!("{FIT} -o m.json --set shape=rotated"));
    folder.ok(&format!("{FIT} -o m.rbf --set shape=rotated --threads 8 --set train.seed=99"));
    folder.write("pasted.json", folder.json("show m.rbf --json")["blocks"][0].to_string());
    let [json, binary, pasted] =
        ["m.json", "m.rbf", "pasted.json"].map(|m| folder.ok(&format!("predict {m} test.csv")).out);
    assert!(json.lines().count() == 101 && json == binary && json == pasted);
}

#[test]
fn set_overrides_the_config_file() {
    let folder = Folder::new();
    folder.write("c.yaml", "model:\n  ref_functions:\n    - rbf: {centers: 5, shape: round, linear: False}\ntrain: {steps: 3}\n");
    let log = folder.ok("fit train.csv -t y -o m.json --config c.yaml --set centers=7").log;
    let block = &folder.json("show m.json --json")["blocks"][0];
    assert!(block["name"] == "RBF7" && block["linear_weights"].is_null());
    assert!(log.contains("3 iterations: reached the iteration limit"), "{log}");
}

#[test]
fn bad_input_is_named_and_leaves_the_model_untouched() {
    let folder = Folder::new();
    folder.write("m.json", "earlier");
    folder.write("word.csv", "a,b,y\n1,2,3\n4,five,6\n7,8,9\n");
    folder.write("negative.csv", "a,w,y\n1,2,3\n4,-5,6\n7,8,9\n");
    folder.write("typo.yaml", "train:\n  stepz: 3\n");
    let cases: [(&str, &[&str]); 13] = [
        ("nowhere.csv -t y", &["nowhere.csv"]),
        ("word.csv -t y", &["word.csv", "line 3", "\"b\"", "five"]),
        ("negative.csv -t y --weight w", &["negative.csv", "\"w\"", "-5"]),
        ("train.csv -t yy", &["train.csv", "\"yy\"", "nearest is \"y\""]),
        ("train.csv -t y --inputs x1,y", &["\"y\"", "twice"]),
        ("train.csv -t y --set centers=1", &["centers"]),
        ("train.csv -t y --set width=nan", &["width", "NaN"]),
        ("train.csv -t y --set center_radius=.nan", &["center_radius", "NaN"]),
        ("train.csv -t y --set train.ridge_alpha=-1", &["ridge_alpha"]),
        ("train.csv -t y --set shape=square", &["shape", "round, axes, rotated"]),
        ("train.csv -t y --set dim=3", &["dim", "number of inputs"]),
        ("train.csv -t y --dev-fraction 1", &["dev_fraction"]),
        ("train.csv -t y --config typo.yaml", &["typo.yaml", "train.stepz", "\"train.steps\""]),
    ];
    for (arguments, words) in cases {
        folder.fails(&format!("fit {arguments} -o m.json"), words);
        assert_eq!(folder.text("m.json"), "earlier");
    }
    folder.fails("fit train.csv -t y -o m.txt", &[".json or .rbf"]);
}

#[test]
fn without_a_name_the_model_takes_the_tables_and_replaces_nothing() {
    let folder = Folder::new();
    folder.ok(FIT);
    assert!(folder.test_rmse("train.json") < 0.02);
    folder.fails(FIT, &["train.json", "exists already"]);
}

#[test]
fn the_default_fit_says_what_it_tried_and_how_well_it_does() {
    let folder = Folder::new();
    let out = folder.ok("fit train.csv -t y -o m.json --verbose").out;
    for words in [
        "tried",
        "chose",
        "held-out RMSE",
        "a linear model has",
        "cross-validation",
        "inputs by importance: x",
    ] {
        assert!(out.contains(words), "no {words:?} in\n{out}");
    }
    assert!(folder.test_rmse("m.json") < 0.01);
    let out = folder.ok(&format!("{FIT} -o m.json --dev-fraction 0")).out;
    assert!(out.contains("on the fitted rows") && !out.contains("held-out"), "{out}");
    folder.ok("fit train.csv -t y -o m.json --max-parameters 50 --effort quick");
    assert!(folder.json("show m.json --json")["parameters"].as_u64().unwrap() <= 50);
    assert!(folder.ok("fit train.csv -t y -o m.json --goal-rmse 1e-6").out.contains("not reached"));
    folder
        .fails("fit train.csv -t y -o m.json --max-parameters 1", &["max_parameters", "at least"]);
}

#[test]
fn the_library_gives_the_same_bytes() {
    let folder = Folder::new();
    let (table, mut options) =
        (rbf::Table::file(folder.path("train.csv")), rbf::Options::for_target("y"));
    folder.ok("fit train.csv -t y -o m.json");
    let fitted = rbf::fit(&table, &options).unwrap().0;
    assert!(fitted.to_bytes(rbf::ModelFormat::Json).unwrap() == folder.read("m.json"));
    folder.ok(
        "grow train.csv -t y -o m.rbf --set train.max_layer_count=1 --set train.finetune_steps=50",
    );
    (options.growth.max_layer_count, options.growth.finetune_steps) = (1, 50);
    let grown = rbf::grow(&table, &options).unwrap().0;
    assert!(grown.to_bytes(rbf::ModelFormat::Binary).unwrap() == folder.read("m.rbf"));
}

#[test]
fn the_summary_names_glitches_counters_and_groups_and_comes_as_json() {
    let folder = Folder::new();
    let row = |(at, row): (usize, &str)| {
        let row = if at == 30 { "0.1,0.2,65535" } else { row };
        format!("{},lot {},{row}\n", at + 1, char::from(b'a' + (at % 20) as u8))
    };
    let rows: String = folder.text("train.csv").lines().skip(1).enumerate().map(row).collect();
    folder.write("plant.csv", format!("Plant 2\nn,lot,x1,x2,y\n{rows}"));
    for command in ["fit", "grow --set train.max_layer_count=1 --set train.finetune_steps=50"] {
        let run = folder.ok(&format!("{command} plant.csv -t y -o m.json --group lot"));
        let expected = [
            "1 suspect row(s), which look like glitches: line 33",
            "20 whole groups",
            "held-out RMSE",
            "a linear model has",
        ];
        assert!(
            expected.iter().all(|words| run.out.contains(words)) && !run.out.contains("tried"),
            "{}",
            run.out
        );
        assert!(run.log.contains("\"n\" (it counts the rows"), "{}", run.log);
    }
    assert!(
        folder.ok("fit plant.csv -t y -o m.json --verbose --inputs n,x1,x2").out.contains("tried")
    );
    let json = |options: &str| -> serde_json::Value {
        folder
            .ok(&format!("fit plant.csv -t y -o m.json --inputs x1,x2 --json {options}"))
            .out
            .parse()
            .unwrap()
    };
    let (all, log) = (json("--keep-outliers"), json("--row-order time"));
    assert!(
        all["outputs"][0]["rmse"].as_f64().unwrap() > 100.0
            && all["suspect_lines"] == serde_json::json!([])
    );
    assert!(log["held_out"]["plan"] == "stretches" && log["suspect_lines"][0] == 33);

    folder.write("far.csv", "x1,x2\n0,0\n300,0\n");
    assert!(
        folder.ok("predict m.json far.csv").log.contains("1 of 2 rows were changed by a limit")
    );
    let run = Run::of(&mut folder.command("bounds m.json --monotone x1 --require-monotone"));
    assert!(!run.success && run.log.contains("not proven to be monotone"), "{}", run.log);
}

#[test]
fn a_long_file_is_read_twice_and_a_long_pipe_says_that_it_is_not() {
    let (folder, fit) = (Folder::new(), "-t y -o long.json --rows-in-memory 100 --effort quick");
    let summary = folder.json(&format!("fit train.csv {fit} --json"));
    assert!(summary["rows"] == 100 && summary["long_table"]["rows"] == 400, "{summary}");
    assert!(summary["long_table"]["second_pass"]["fitted"].as_u64().unwrap() > 390, "{summary}");
    let table = std::fs::File::open(folder.path("train.csv")).unwrap();
    let piped = crate::Run::of(folder.command(&format!("fit - {fit}")).stdin(table));
    assert!(piped.out.contains("those of the sample, as a pipe"), "{}{}", piped.out, piped.log);
}
