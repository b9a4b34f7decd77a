//! Against numbers that TorchSONN's own neuron computed.

use rbf_core::{Loss, Matrix, Neuron, NeuronConfig, Rows, Scratch, Start};
use rbf_place::{
    ColumnStatistics, PlaceOptions, StreamingLloyd, pca_quantile_seeds, place, spacing,
};
use serde_json::Value;

fn flat(value: &Value) -> Vec<f64> {
    value.as_array().map_or_else(
        || vec![value.as_f64().unwrap()],
        |items| items.iter().flat_map(flat).collect(),
    )
}

#[track_caller]
fn assert_matches(found: &[f64], expected: &Value, what: (&str, &str)) {
    let expected = flat(expected);
    let scale = expected.iter().fold(1e-300, |most, x| x.abs().max(most));
    let relative = |values: &[f64]| values.iter().map(|x| x / scale).collect::<Vec<_>>();
    rbf_fixtures::assert_close(&relative(found), &relative(&expected), 1e-9, what);
}

#[test]
fn every_case_matches() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata/reference");
    let files = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let cases = files.filter(|path| path.extension().is_some_and(|extension| extension == "json"));
    let checked =
        cases.map(|path| check(&serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()));
    assert_eq!(checked.count(), 20);
}

fn check(case: &Value) {
    let (name, given, expected) =
        (case["name"].as_str().unwrap(), &case["options"], &case["expected"]);
    let config = NeuronConfig {
        centers: given["centers"].as_u64().unwrap() as usize,
        dim: given["dim"].as_u64().unwrap() as usize,
        placement: given["placement"].as_str().unwrap().parse().unwrap(),
        seeding: given["seeding"].as_str().unwrap().parse().unwrap(),
        width: given["width"].as_f64().unwrap(),
        center_radius: given["center_radius"].as_f64(),
        width_band: given["width_band"].as_f64().unwrap(),
        normalize: given["normalize"] == true,
        linear: given["linear"] == true,
        standardize: given["standardize"] == true,
        ..NeuronConfig::default()
    };
    let (options, dim, x) = (config.check().unwrap(), config.dim, flat(&case["x"]));
    let column = |x: &[f64], j: usize| x.iter().skip(j).step_by(dim).copied().collect::<Vec<_>>();
    let statistics: Vec<_> = (0..dim).map(|j| ColumnStatistics::of(&column(&x, j))).collect();
    let stds: Vec<f64> = statistics.iter().map(|s| s.std).collect();
    assert_matches(
        &statistics.iter().map(|s| s.mean).collect::<Vec<_>>(),
        &expected["mean"],
        (name, "mean"),
    );
    assert_matches(&stds, &expected["std"], (name, "std"));
    let to_u = |x: &[f64]| -> Vec<f64> {
        let scaled = |(x, s): (&f64, &ColumnStatistics)| {
            if config.standardize { (x - s.mean) / s.std } else { *x }
        };
        x.iter().zip(statistics.iter().cycle()).map(scaled).collect()
    };
    let u = to_u(&x);
    let rows = Rows::by_row(&u, dim).unwrap();

    // Rounding chose the sign of the reference's axis in one case.
    let reversed = case["notes"]["axis_sign_is_a_tie"] == true;
    let ordered = |values: &[f64]| -> Vec<f64> {
        let rows = values.chunks(values.len() / config.centers);
        if reversed { rows.rev().flatten().copied().collect() } else { values.to_vec() }
    };
    let seeds = pca_quantile_seeds(rows, config.centers).unwrap();
    if given["placement"] == "kmeans" {
        assert_matches(&ordered(seeds.values()), &expected["seeds"], (name, "seeds"));
    }
    let start = if let Some(batch) = case["kmeans"]["batch_rows"].as_u64() {
        let mut stream = StreamingLloyd::new(seeds);
        for _ in 0..case["kmeans"]["passes"].as_u64().unwrap() {
            u.chunks(batch as usize * dim)
                .for_each(|batch| stream.update(Rows::by_row(batch, dim).unwrap()).unwrap());
        }
        let widths = spacing(stream.centers());
        Start {
            centers: stream.centers().clone(),
            radii: Some(widths.iter().map(|s| 2.0 * s).collect()),
            widths,
        }
    } else {
        let columns: Vec<Vec<f64>> = (0..dim).map(|j| column(&u, j)).collect();
        let unit = if config.standardize { 1.0 } else { stds.iter().sum::<f64>() / dim as f64 };
        place(
            &columns.iter().map(Vec::as_slice).collect::<Vec<_>>(),
            &options,
            unit,
            &PlaceOptions::default(),
        )
        .unwrap()
        .start
    };
    let start = Start {
        centers: Matrix::new(config.centers, dim, ordered(start.centers.values())).unwrap(),
        widths: ordered(&start.widths),
        radii: start.radii.as_deref().map(ordered),
    };
    assert_matches(start.centers.values(), &expected["centers0"], (name, "centers0"));
    assert_matches(&start.widths, &expected["width0"], (name, "width0"));
    start
        .radii
        .iter()
        .for_each(|radii| assert_matches(radii, &expected["radius"], (name, "radius")));

    let neuron = Neuron::new(options, start, 1).unwrap();
    for probe in [&case["probe"], &case["probe_start"]] {
        check_probe(name, &neuron, probe, &to_u(&flat(&probe["x"])), rows, &flat(&case["y"]));
    }
}

fn check_probe(
    name: &str,
    neuron: &Neuron,
    probe: &Value,
    at: &[f64],
    rows: Rows<'_, f64>,
    y: &[f64],
) {
    let parameters = ["delta", "rho", "weights"].map(|key| flat(&probe[key])).concat();
    let block = neuron.bake(&parameters).unwrap();
    let (kernel, scratch) = (block.kernel().unwrap(), &mut Scratch::new());
    let at = Rows::by_row(at, rows.width()).unwrap();
    let (mut design, mut output) = (vec![0.0; at.len() * kernel.design_len()], vec![0.0; at.len()]);
    kernel.design(at, &mut design, scratch).unwrap();
    kernel.predict(at, &mut output, scratch).unwrap();
    let sums =
        kernel.gradient(rows, Loss::squared(Rows::by_row(y, 1).unwrap()), None, scratch).unwrap();
    let gradient: Vec<f64> =
        neuron.pull_back(&parameters, &sums).unwrap().iter().map(|g| g / y.len() as f64).collect();
    let layout = neuron.layout().clone();
    let found = [
        ("centers", block.centers.values()),
        ("widths", block.widths.values()),
        ("design", &design),
        ("output", &output),
        ("mse", &[sums.loss / y.len() as f64]),
        ("grad_delta", &gradient[layout.delta]),
        ("grad_rho", &gradient[layout.rho]),
        ("grad_weights", &gradient[layout.weights]),
    ];
    found.into_iter().for_each(|(key, values)| assert_matches(values, &probe[key], (name, key)));
}
