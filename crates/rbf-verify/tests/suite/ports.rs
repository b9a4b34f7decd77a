use crate::{assert_agrees, export};
use rbf_codegen::{Language, Precision};
use rbf_core::{BlockSpec, Matrix, Network};
use rbf_hdl::PortFormat;

#[test]
fn quantizing_rounds_ties_away_from_zero_and_saturates() {
    let ports: PortFormat = "Q4.2".parse().unwrap();
    let values = [0.125, -0.125, 0.375, 0.625, 0.124, 7.87, 7.875, 1e300, -8.0, -8.125, -1e300];
    assert_eq!(
        values.map(|value| ports.quantize(value)),
        [1, -1, 2, 3, 0, 31, 31, 31, -32, -32, -32]
    );
}

#[test]
fn half_an_lsb_and_overflow_give_the_same_bits_in_all_three() {
    for format in ["Q16.16", "Q3.10", "Q40.33"] {
        let ports: PortFormat = format.parse().unwrap();
        let limit = 2f64.powi(ports.width() as i32 - 1);
        let steps = [
            0.5,
            1.5,
            2.5,
            0.5f64.next_down(),
            65535.5,
            limit - 1.5,
            limit - 0.5,
            limit,
            limit + 0.5,
            1e30,
        ];
        let bias: Vec<f64> =
            steps.iter().flat_map(|steps| [steps * ports.lsb(), -steps * ports.lsb()]).collect();
        let model =
            Network::from(BlockSpec::linear(Matrix::zeros(bias.len(), 1), bias).check().unwrap());
        for language in Language::all().filter(|language| language.is_hdl()) {
            assert_agrees(language, &export(&model, language, "edges", Precision::F64, ports), 0.0);
        }
    }
}
