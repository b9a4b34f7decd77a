//! What the generated text holds. `rbf-verify` tests that it runs.

mod fixed;

use rbf_codegen::{Error, Export, Language, Options, PortBits, Precision, export};
use rbf_core::{Network, Shape};
use rbf_fixtures::{Kind, Random};

fn exported(model: &Network, language: Language) -> Export {
    let ports = Some(PortBits { integer: 16, fraction: 16 });
    export(model, language, &Options { ports, ..Options::named("gain") }).unwrap()
}

/// The source without its comments, in lower case.
fn code(model: &Network, language: Language) -> String {
    let text = exported(model, language).files.swap_remove(0).text;
    let text = if text.starts_with("(*") { text.split_once("*)").unwrap().1 } else { &text };
    let marks = ["#", "%", "//", "--", "(*", "/*", "*", "\"\"\"", "`timescale"];
    let lines = text
        .lines()
        .map(|line| line.split(" // ").next().unwrap().trim())
        .filter(|line| !marks.iter().any(|mark| line.starts_with(mark)));
    lines.collect::<Vec<_>>().join("\n").to_lowercase()
}

#[test]
fn bodies_hold_no_loop_index_root_or_division_per_centre() {
    for language in Language::all() {
        for (centers, normalize) in [(3, false), (3, true), (200, false), (200, true)] {
            let kind =
                Kind { normalize, shape: Shape::Rotated, warp: true, ..Kind::neuron(centers, 4) };
            let code = code(&Random::new(1).single(kind), language);
            for word in code.split(|c: char| !c.is_alphanumeric() && c != '_') {
                let banned = [
                    "for", "while", "loop", "repeat", "do", "goto", "sqrt", "sqrtf", "pow",
                    "malloc",
                ];
                assert!(!banned.contains(&word), "{language} has `{word}`");
            }
            let openings: &[&str] = if ["matlab", "vhdl"].contains(&language.name()) {
                &[" s(", "\ns(", "(u(", "\ny("]
            } else {
                &["s[", "u[", "y[", "work["]
            };
            for (at, opening) in openings.iter().flat_map(|opening| code.match_indices(opening)) {
                let index = code[at + opening.len()..].split([']', ')']).next().unwrap();
                assert!(
                    index.chars().all(|c| c.is_ascii_digit() || c == ':'),
                    "{language} has the index `{index}`"
                );
            }
            // Rust brings its own logarithm, which divides once per warped input.
            let divisions = usize::from(normalize) + usize::from(language.name() == "rust");
            assert_eq!(code.matches('/').count(), divisions, "{language}");
        }
    }
}

#[test]
fn literals_round_trip_and_the_bytes_repeat() {
    let model = Random::new(2).single(Kind::neuron(60, 5));
    let block = model.nodes[0].operation.bumps().unwrap();
    for language in Language::all() {
        assert_eq!(exported(&model, language), exported(&model, language));
        let code = code(&model, language);
        let literals: Vec<f64> = code
            .split([' ', '\n', '(', ')', ';'])
            .filter_map(|word| word.parse().ok().map(f64::abs))
            .collect();
        for value in block.centers.values().iter().chain(block.output_weights.values()) {
            assert!(literals.contains(&value.abs()), "{language} lacks {value}");
        }
    }
}

#[test]
fn the_header_gives_columns_ranges_rate_and_cost() {
    let mut spec = Random::new(3).single(Kind::plain(3, 2)).into_spec();
    (spec.inputs[1].name, spec.sample_time) = ("Temp °C */".into(), Some(0.01));
    for language in Language::all() {
        let text = exported(&spec.clone().check().unwrap(), language).files.swap_remove(0).text;
        let expected = [
            r#""Temp <U+00B0>C <U+002A>/", fitted from -2.0 to 2.0"#,
            "Sample time: 0.01 s",
            "12 add, 12 multiply, 0 divide, 4 compare, 3 exp",
        ];
        assert!(text.is_ascii() && expected.iter().all(|part| text.contains(part)), "{text}");
        assert_eq!(text.contains("not synthesis"), language.is_hdl());
    }
}

#[test]
fn what_cannot_be_exported_is_refused_with_the_reason() {
    assert_eq!("Simulink".parse::<Language>(), Err(Error::Simulink));
    let refusal = |model: &Network, language: &str| {
        export(
            model,
            language.parse().unwrap(),
            &Options { precision: Precision::F32, ..Options::named("gain") },
        )
        .unwrap_err()
    };
    let mut spec = Random::new(4).block(Kind::neuron(3, 2)).into_spec();
    spec.mean = Some(vec![1e8, 0.0]);
    let offset = spec.clone().check().unwrap().into();
    assert_eq!(refusal(&offset, "python"), Error::NoSinglePrecision("python"));
    assert!(matches!(refusal(&offset, "c"), Error::TooInexact { .. }));
    spec.output_weights[0][0] = 1e39;
    assert!(
        refusal(&spec.check().unwrap().into(), "c")
            .to_string()
            .contains("`output_weights` is out of the range of f32")
    );
}
