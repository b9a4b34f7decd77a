//! Fits for a microcontroller.

use rbf::{ExportOptions, Layout, Model, Options, Precision, ProofOptions, Table};
use rbf_fixtures::{Random, to_csv};

fn fitted(
    columns: &[Vec<f64>],
    change: impl Fn(&mut rbf::SearchOptions),
) -> Result<(Model, rbf::Report), rbf::Error> {
    let (folder, mut options) = (tempfile::tempdir().unwrap(), Options::for_target("y"));
    let path = folder.path().join("table.csv");
    std::fs::write(&path, to_csv(columns)).unwrap();
    change(&mut options.search);
    rbf::fit(&Table::file(&path), &options)
}

#[test]
fn a_model_fits_its_flash_or_the_budget_is_refused() {
    let table = Random::new(1)
        .table(300, 3, 0.01, |x| (3.0 * x[0]).sin() * (2.0 * x[1]).cos() + x[2] * x[0]);
    let tables = ExportOptions {
        precision: Precision::F32,
        layout: Layout::Tables,
        ..ExportOptions::named("model")
    };
    let flash = |model: &Model| {
        model.export("c".parse().unwrap(), &tables).unwrap().footprint.unwrap().flash
    };
    let budget = flash(&fitted(&table, |_| {}).unwrap().0) - 300;
    let (model, report) = fitted(&table, |search| search.max_flash = Some(budget)).unwrap();
    assert!(flash(&model) <= budget && report.footprint.unwrap().flash == flash(&model));
    assert!(report.errors[0].rmse < 0.2, "{report}");
    let refusal = fitted(&table, |search| search.max_flash = Some(0)).unwrap_err().to_string();
    let least: usize = refusal.split([' ', ',']).find_map(|word| word.parse().ok()).unwrap();
    assert!(refusal.contains("max_flash") && least < 500, "{refusal}");
    assert!(fitted(&table, |search| search.max_flash = Some(least)).is_ok());
}

#[test]
fn a_fit_for_f32_keeps_its_digits_and_its_bounds_allow_for_the_rest() {
    let table = Random::new(2).table(120, 2, 0.0, |x| (x[0] + 0.5 * x[1]).sin() + x[0] * x[1]);
    let (model, report) = fitted(&table, |search| search.precision = Some(Precision::F32)).unwrap();
    let sampled = report.f32_errors.unwrap()[0];
    assert!(sampled < 1e-3 && report.errors[0].rmse < 1e-3, "{sampled} {:?}", report.errors);
    let [double, single] = [Precision::F64, Precision::F32].map(|precision| {
        model
            .prove(&ProofOptions { precision, ..ProofOptions::default() })
            .unwrap()
            .outputs
            .remove(0)
    });
    assert!(single.rounding.unwrap() >= sampled && double.rounding.is_none());
    assert!(
        single.bounds.upper >= double.bounds.upper + sampled
            && single.bounds.lower <= double.bounds.lower - sampled
    );
}

#[test]
fn a_fit_for_integers_exports_where_the_default_one_is_refused() {
    let truth = |x: &[f64]| (x[0] + 0.5 * x[1]).sin() + x[0] * x[1];
    let table = Random::new(2).table(120, 2, 0.0, truth);
    let (options, c) = (
        ExportOptions { precision: Precision::Fixed, ..ExportOptions::named("model") },
        "c".parse().unwrap(),
    );
    let refusal = fitted(&table, |_| {}).unwrap().0.export(c, &options).unwrap_err().to_string();
    assert!(refusal.contains("fit with `--precision fixed`"), "{refusal}");

    let (model, report) =
        fitted(&table, |search| search.precision = Some(Precision::Fixed)).unwrap();
    let quantized = model.export(c, &options).unwrap().fixed.unwrap();
    assert_eq!(report.fixed_errors, Some((quantized.machine.bits(), quantized.errors)));
    let (machine, random) = (quantized.machine, &mut Random::new(3));
    for _ in 0..100 {
        let row = random.vector(2, 0.1, 0.9);
        let codes: Vec<i32> =
            machine.inputs().iter().zip(&row).map(|(port, &x)| port.code(x)).collect();
        let found = machine.outputs()[0].value(machine.run(&codes).unwrap()[0]);
        assert!((found - truth(&row)).abs() < 2e-3, "{found} at {row:?}");
    }
}

#[test]
fn integer_c_keeps_to_its_flash_and_refuses_intervals() {
    let table = Random::new(1)
        .table(300, 3, 0.05, |x| (3.0 * x[0]).sin() * (2.0 * x[1]).cos() + x[2] * x[0]);
    let (model, _) = fitted(&table, |search| {
        (search.precision, search.max_flash) = (Some(Precision::Fixed), Some(3500))
    })
    .unwrap();
    let (options, c) = (
        ExportOptions { precision: Precision::Fixed, ..ExportOptions::named("model") },
        "c".parse().unwrap(),
    );
    assert!(model.export(c, &options).unwrap().footprint.unwrap().flash <= 3500);
    let extended =
        model.network().with_extras(rbf::Extras { interval: Some(0.9), coverage: false }).unwrap();
    assert!(
        Model::from(extended).export(c, &options).unwrap_err().to_string().contains("intervals")
    );
}
