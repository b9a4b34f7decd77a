use crate::{assert_mentions, encodings};
use rbf_core::{
    Block, BlockSpec, Input, InputKind, InstructionSet, Matrix, Network, Provenance, Rows, Shape,
    TableRecord,
};
use rbf_fixtures::{Kind, Random, assert_close};
use rbf_io::{
    ModelFormat, TableOptions, TableReader, decode_model, encode_model, load_model, parse_settings,
};
use serde_json::json;
use std::path::Path;

#[test]
fn version_1_files_open_whole() {
    let folder = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata/format-v1"));
    let columns = |name: &str| {
        TableReader::open(&folder.join(name), &TableOptions::default())
            .unwrap()
            .read_measurements(&[], true)
            .unwrap()
            .columns
    };
    let [json, binary, block] = ["network.json", "network.rbf", "block.yaml"]
        .map(|name| load_model(&folder.join(name)).unwrap());
    assert_eq!(json, binary);
    let inputs = columns("inputs.csv");
    for (model, name) in [
        (json.with_coverage_output().unwrap(), "network_outputs.csv"),
        (block, "block_outputs.csv"),
    ] {
        let (x, expected): (Vec<&[f64]>, _) =
            (inputs[..model.inputs.len()].iter().map(Vec::as_slice).collect(), columns(name));
        let expected: Vec<f64> = (0..x[0].len())
            .flat_map(|row| expected.iter().map(move |column| column[row]))
            .collect();
        let mut found = vec![0.0; expected.len()];
        model.evaluator().unwrap().predict(Rows::by_column(&x).unwrap(), &mut found).unwrap();
        assert_close(&found, &expected, 1e-12, name);
    }
}

/// Models that the first release fitted and grew, with its outputs on plain arithmetic.
#[test]
fn fitted_and_grown_version_1_models_predict_the_same_bits() {
    let folder = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata/format-v1"));
    let numbers = |name: &str| -> Vec<f64> {
        let text = std::fs::read_to_string(folder.join(name)).unwrap();
        text.lines().skip(1).flat_map(|row| row.split(',')).map(|x| x.parse().unwrap()).collect()
    };
    for name in [
        "searched",
        "averaged",
        "fixed_basis",
        "linear",
        "two_targets",
        "raw_softplus",
        "grown",
        "headless",
    ] {
        let [json, binary] = ["json", "rbf"].map(|form| folder.join(name).with_extension(form));
        let model = load_model(&json).unwrap();
        assert_eq!(load_model(&binary).unwrap(), model, "{name}");
        for format in [ModelFormat::Json, ModelFormat::Binary] {
            assert_eq!(
                decode_model(&encode_model(&model, format).unwrap()).unwrap(),
                model,
                "{name}"
            );
        }

        let saved: serde_json::Value =
            serde_json::from_slice(&std::fs::read(json).unwrap()).unwrap();
        let inputs =
            model.inputs.iter().map(|input| json!({"name": input.name, "range": input.range}));
        assert_eq!(inputs.collect::<serde_json::Value>(), saved["model"]["inputs"], "{name}");
        for (list, key, found) in [
            (
                "outputs",
                "range",
                model.outputs.iter().map(|output| json!(output.range)).collect::<Vec<_>>(),
            ),
            ("nodes", "name", model.nodes.iter().map(|node| json!(node.name)).collect()),
        ] {
            assert!(
                saved["model"][list].as_array().unwrap().iter().map(|item| &item[key]).eq(&found),
                "{name}"
            );
        }

        let (inputs, expected) = (numbers("rows.csv"), numbers(&format!("{name}_outputs.csv")));
        let mut evaluator = model
            .with_coverage_output()
            .unwrap_or(model)
            .evaluator()
            .unwrap()
            .on(InstructionSet::portable());
        let mut found = vec![0.0; expected.len()];
        evaluator.predict(Rows::by_row(&inputs, 4).unwrap(), &mut found).unwrap();
        assert_eq!(found, expected, "{name}");
    }
}

#[test]
fn any_model_comes_back_bit_for_bit() {
    let random = &mut Random::new(1);
    for _ in 0..50 {
        let kind = random.kind();
        let model = random.single(kind);
        for format in [ModelFormat::Json, ModelFormat::Binary] {
            assert_eq!(decode_model(&encode_model(&model, format).unwrap()).unwrap(), model);
        }
    }
}

#[test]
fn typed_inputs_provenance_and_shared_widths_come_back_and_those_widths_are_stored_once() {
    let spec = Random::new(4).block(Kind { shape: Shape::Axes, ..Kind::neuron(50, 3) }).into_spec();
    let [shared, repeated] = [1, 50].map(|rows| {
        let widths = Matrix::from_fn(rows, 3, |_, axis| spec.widths[0][axis]);
        let mut model =
            Network::from(BlockSpec { widths, ..spec.clone() }.check().unwrap()).into_spec();
        let kind = InputKind::Category { levels: vec!["idle".into(), "run".into()] };
        model.inputs.push(Input { kind, may_be_missing: true, ..Input::number("mode", None) });
        model.outputs[0].signal += 1;
        let tables =
            vec![TableRecord { name: "t.csv".into(), rows: 7, bytes: 99, crc32: u32::MAX }];
        model.provenance = Some(Provenance {
            version: "0.1.0".into(),
            options: r#"{"seed":1}"#.into(),
            tables,
            validation: None,
        });
        model.check().unwrap()
    });
    for format in [ModelFormat::Json, ModelFormat::Binary] {
        assert_eq!(decode_model(&encode_model(&shared, format).unwrap()).unwrap(), shared);
    }
    let [(small, one), (large, other)] = [shared, repeated].map(|model| {
        let mut y = [0.0];
        model.evaluator().unwrap().predict_row(&[0.1, 0.2, 0.3, f64::NAN], &mut y).unwrap();
        (encode_model(&model, ModelFormat::Binary).unwrap().len(), y[0])
    });
    assert_eq!((large - small, one), (49 * 4 * 8, other));
}

#[test]
fn a_cut_corrupt_hostile_or_newer_file_is_refused() {
    let model = Random::new(2).layered();
    let [json, binary] = [ModelFormat::Json, ModelFormat::Binary]
        .map(|format| encode_model(&model, format).unwrap());
    assert!((0..json.len() - 1).all(|len| decode_model(&json[..len]).is_err()));
    for at in 0..binary.len() {
        let mut flipped = binary.clone();
        flipped[at] ^= 4;
        assert!(
            decode_model(&binary[..at]).is_err() && decode_model(&flipped).is_err(),
            "byte {at}"
        );
    }
    let mut hostile = binary.clone();
    for at in [17, 25] {
        hostile[at..at + 8].copy_from_slice(&(1u64 << 40).to_le_bytes());
        let checksum = crc32fast::hash(&hostile[16..]);
        hostile[12..16].copy_from_slice(&checksum.to_le_bytes());
        assert_mentions(decode_model(&hostile).unwrap_err(), &["corrupt"]);
    }
    let (json, width) = (
        String::from_utf8(json).unwrap(),
        model.nodes[0].operation.bumps().unwrap().widths[0][0].to_string(),
    );
    let edits: [(&str, &str, &[&str]); 5] = [
        ("\"version\": 2", "\"version\": 3", &["version 3", "upgrade"]),
        ("\"may_be_missing\": false", "\"may_be_missing\": true", &["never missing"]),
        (
            "\"intervals\": []",
            r#""intervals": [{"noise": 3, "unit": 1, "widening": 0, "multiples": [[0.9, 2], [0.5, 1]]}]"#,
            &["multiples", "rising"],
        ),
        (&width, "0", &["widths"]),
        (&width, "NaN", &["widths"]),
    ];
    for (from, to, words) in edits {
        assert_mentions(decode_model(json.replace(from, to).as_bytes()).unwrap_err(), words);
    }
}

#[test]
fn deserializing_validates() {
    let model = Random::new(3).layered();
    let (mut block, mut network) = (
        serde_json::to_value(model.nodes[0].operation.bumps().unwrap()).unwrap(),
        serde_json::to_value(&model).unwrap(),
    );
    (block["widths"][0][0], network["nodes"][0]["sources"][0]) = ((-1).into(), 99.into());
    assert_mentions(serde_json::from_value::<Block>(block).unwrap_err(), &["widths"]);
    assert_mentions(serde_json::from_value::<Network>(network).unwrap_err(), &["sources"]);
}

#[test]
fn a_block_reads_the_same_however_it_is_typed() {
    let clean =
        "centers: [[0, 1], [2, 3]]\nwidths: [0.5, 0.1]\noutput_weights: [[2, -1]]\nbias: [3]\n";
    let forms = [
        clean,
        "# mine\n---\nCentres:\n  - [0, 1.]\n  - [+2, 3e0]\nWIDTHS: [[.5], [1e-1]]\noutput_weights: [2, -1]  # flat\nbias: 3\nsample_time: -1\n",
        "{\n\t\"centers\": [[0, 1], [2, 3]],\n\t\"widths\": [\"0.5\", 0.1],\n\t\"output_weights\": [[2, -1]],\n\t\"bias\": [[3]],\n\t\"normalize\": false,\n\t\"activation\": \"\",\n}\n",
    ];
    for bytes in forms.into_iter().flat_map(encodings) {
        assert_eq!(decode_model(&bytes).unwrap(), decode_model(clean.as_bytes()).unwrap());
    }
    let edits: [(&str, &str, &[&str]); 7] = [
        ("0.5, 0.1", "0.5", &["widths"]),
        ("0.5, 0.1", "0,5, 0,1", &["widths"]),
        ("0.1", ".nan", &["widths", "NaN"]),
        ("[2, 3]", "[2]", &["centers", "equal length"]),
        ("[[2, -1]]", "[[2], [-1]]", &["output_weights"]),
        ("bias", "biases", &["biases", "\"bias\""]),
        ("bias: [3]", "bias: [3]\nBias: [4]", &["twice"]),
    ];
    for (from, to, words) in edits {
        assert_mentions(decode_model(clean.replace(from, to).as_bytes()).unwrap_err(), words);
    }
}

#[test]
fn a_block_from_pyyaml_or_from_a_dialog_is_read_as_written() {
    let centers = format!("centers:\n- &id001 [0.5, 1]\n{}", "- *id001\n".repeat(150));
    let rest = format!(
        "Widths: 1\nOutput Weights: [{}]\nBias: 0\nSampling Time (s): 0.1\n",
        "1,".repeat(151)
    );
    let model =
        decode_model(format!("{centers}{rest}inputs: [1.50, 007]\noutputs: 1e3\n").as_bytes())
            .unwrap();
    assert_eq!(
        [&model.inputs[0].name, &model.inputs[1].name, &model.outputs[0].name],
        ["1.50", "007", "1e3"]
    );
    assert_eq!((model.parameter_count(), model.sample_time), (151 * 3 + 2, Some(0.1)));
    let in_milliseconds = format!("{centers}{}", rest.replace("(s)", "(ms)"));
    assert_mentions(decode_model(in_milliseconds.as_bytes()).unwrap_err(), &["Sampling Time (ms)"]);
}

#[test]
fn a_config_reads_the_same_however_it_is_typed() {
    let forms = [
        "train:\n  ridge_alpha: 0.1\n",
        "Train: {Ridge_Alpha: 1e-1}  # why\n",
        "train.ridge_alpha: .1\n",
        "{\"train\": {\"ridge_alpha\": 0.1}}\n",
    ];
    for bytes in forms.into_iter().flat_map(encodings) {
        let settings = parse_settings(&bytes).unwrap();
        assert_eq!(
            (&*settings[0].key, &settings[0].value, settings.len()),
            ("train.ridge_alpha", &json!(0.1), 1)
        );
    }
    assert_eq!(parse_settings(b"# nothing yet\n").unwrap(), []);
    assert_mentions(parse_settings(b"train:\n  steps: 1\n seed: 2\n").unwrap_err(), &["line 3"]);
}

#[test]
fn a_classifier_with_levels_and_gaps_is_saved_whole() {
    let model = rbf_fixtures::mixed_network(true);
    for format in [rbf_io::ModelFormat::Json, rbf_io::ModelFormat::Binary] {
        assert_eq!(
            rbf_io::decode_model(&rbf_io::encode_model(&model, format).unwrap()).unwrap(),
            model
        );
    }
    let json = String::from_utf8(rbf_io::encode_model(&model, rbf_io::ModelFormat::Json).unwrap())
        .unwrap();
    let mut broken: serde_json::Value = json.parse().unwrap();
    broken["model"]["nodes"][1]["operation"]["lookup"]["pooled"] = serde_json::json!([1.0]);
    assert!(
        rbf_io::decode_model(broken.to_string().as_bytes())
            .unwrap_err()
            .to_string()
            .contains("place")
    );
}
