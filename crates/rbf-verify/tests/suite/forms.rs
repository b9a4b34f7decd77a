//! The forms that are asked for by name: loops over tables, ONNX and the FMU.

use crate::callers::{Project, skip};
use crate::{assert_agrees, export, models};
use rbf_codegen::{Export, Language, Layout, Options, Precision, Testbench};
use rbf_core::Network;
use rbf_fixtures::plain_outputs;

fn named(language: &str) -> Language {
    language.parse().unwrap()
}

macro_rules! in_each_form {
    ($($form:ident: $language:literal $layout:ident),+) => {
        $(mod $form {
            use super::*;

            #[test]
            fn every_model_agrees() {
                crate::every_model_agrees(named($language), Layout::$layout);
            }

            #[test]
            fn a_changed_weight_fails() {
                crate::a_changed_weight_fails(named($language), Layout::$layout);
            }
        })+
    };
}
in_each_form!(c: "c" Tables, cpp: "cpp" Tables, rust: "rust" Tables, onnx: "onnx" Unrolled, fmu: "fmu" Unrolled);

pub fn in_tables(model: &Network, name: &str, precision: Precision) -> Export {
    let options = Options {
        precision,
        layout: Layout::Tables,
        testbench: Testbench::Quick,
        ..Options::named(name)
    };
    rbf_codegen::export(model, named("c"), &options).unwrap()
}

#[test]
fn the_loops_are_clean_under_the_sanitizers_in_lanes_and_one_by_one() {
    if !rbf_verify::can_run("gcc") {
        return skip("gcc");
    }
    let double = models::matrix().into_iter().map(|(_, model, _)| (model, Precision::F64));
    for (model, precision) in
        double.chain(models::for_f32().map(|(_, model)| (model, Precision::F32)))
    {
        let project = Project::new(&in_tables(&model, "gain", precision), "none.txt", "");
        for lanes in ["-O0", "-U__SSE2__ -U__ARM_NEON"] {
            let checks =
                "-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all";
            project
                .output("gcc", &format!("-std=c99 {checks} {lanes} gain.c gain_tb.c -lm -o bench"));
            // The leak detector cannot run in every container, and the loops have no heap.
            assert!(project.output("env", "ASAN_OPTIONS=detect_leaks=0 ./bench").contains("PASS"));
        }
    }
}

#[test]
fn a_batch_gives_what_its_rows_give_and_needs_no_maths_library() {
    if !rbf_verify::can_run("gcc") {
        return skip("gcc");
    }
    let caller = r#"#include "gain.h"
int main(void) {
    double u[3][8] = {{0.1, 0.2}, {-1, 0, 0.5}, {0, 0, 0, 2}}, y[4][2] = {{0}}, one[2];
    gain_batch(u[0], y[0], 3);
    for (int row = 0; row < 3; row++) {
        gain(u[row], one);
        if (one[0] != y[row][0] || one[1] != y[row][1] || one[0] == y[row + 1][0]) return 1;
    }
    return y[3][0] != 0;
}
"#;
    let project =
        Project::new(&in_tables(&models::split(), "gain", Precision::F64), "caller.c", caller);
    project.output("gcc", "-std=c99 -Wall -Wextra -Werror gain.c caller.c -o caller");
    project.output("env", "./caller");
}

#[test]
fn the_loops_in_rust_build_in_every_edition() {
    let options = Options { layout: Layout::Tables, ..Options::named("gain") };
    let model = models::matrix().into_iter().find(|own| own.0 == "fitted").unwrap().1;
    for model in [model, models::split(), rbf_fixtures::mixed_network(true)] {
        let project = Project::new(
            &rbf_codegen::export(&model, named("rust"), &options).unwrap(),
            "none.txt",
            "",
        );
        for edition in [2015, 2018, 2021, 2024] {
            project.output(
                "rustc",
                &format!(
                    "--edition {edition} --crate-type lib --emit metadata -D warnings gain.rs"
                ),
            );
        }
    }
}

#[test]
fn a_grown_network_agrees_in_each_form() {
    let model = models::grown();
    // The batch has a count of rows, which must not hide a model of that name.
    assert_agrees(named("c"), &in_tables(&model, "rows", Precision::F64), 1e-12);
    for language in ["onnx", "fmu"].map(named) {
        assert_agrees(
            language,
            &export(&model, language, "grown", Precision::F64, Default::default()),
            1e-12,
        );
    }
}

#[test]
fn an_fmu_has_the_names_and_ranges_and_holds_its_output_between_samples() {
    let Some(python) = rbf_verify::python_with(&["fmpy"]).filter(|_| rbf_verify::can_run("cc"))
    else {
        return skip("FMPy or cc");
    };
    let mut spec = models::shared_width().into_spec();
    (spec.sample_time, spec.inputs[0].name, spec.inputs[0].range) =
        (Some(0.5), "p <bar> & \"°C\"".into(), Some([-2.0, 3.0]));
    (spec.inputs[1].name, spec.inputs[1].range) = ("time".into(), Some([-1.0, 1.0]));
    let model = spec.check().unwrap();
    let mut fmu = export(&model, named("fmu"), "gain", Precision::F64, Default::default());
    assert!(rbf_verify::add_fmu_binary(&mut fmu).unwrap());
    let caller = r#"import fmpy, numpy
description = fmpy.read_model_description("gain.fmu")
first, second, _ = description.modelVariables
assert (first.name, float(first.min), float(first.max), second.name) == ('p <bar> & "°C"', -2, 3, "time_")
assert float(description.defaultExperiment.stepSize) == 0.5
ramp = numpy.array([(0, 0, 0), (2, 2, 0)], [("time", float), (first.name, float), (second.name, float)])
for mode in ["ModelExchange", "CoSimulation"]:
    result = fmpy.simulate_fmu("gain.fmu", fmi_type=mode, input=ramp, stop_time=1.5, output_interval=0.125)
    print(*(row[1] for row in result if row[0] % 0.5 == 0.375))
"#;
    let output = Project::new(&fmu, "caller.py", caller).output(python, "caller.py");
    let found: Vec<f64> =
        output.split_whitespace().map(|number| number.parse().expect(&output)).collect();
    let held = [0.0, 0.5, 1.0].map(|x| plain_outputs(&model, &[x, 0.0])[0]);
    rbf_fixtures::assert_close(&found, &held.repeat(2), 1e-9, output);
}

#[test]
fn the_error_of_f32_in_real_code_is_within_its_proven_bound() {
    if !rbf_verify::can_run("gcc") {
        return skip("gcc");
    }
    let mut random = rbf_fixtures::Random::new(9);
    let usual = models::matrix().into_iter().map(|(_, model, _)| model).chain([models::grown()]);
    let mut checked = 0;
    for (model, layout) in usual.zip([Layout::Tables, Layout::Unrolled].into_iter().cycle()) {
        let options = Options { precision: Precision::F32, layout, ..Options::named("gain") };
        let Ok(export) = rbf_codegen::export(&model, named("c"), &options) else { continue };
        let (ranges, (inputs, outputs)) =
            (model.input_ranges(), (model.inputs.len(), model.outputs.len()));
        let mut draw = |j: usize| {
            let x = random.uniform(ranges[j][0], ranges[j][1]);
            if model.inputs[j].levels().is_some() { x.round() } else { x }
        };
        let rows: Vec<Vec<f64>> = (0..300).map(|_| (0..inputs).map(&mut draw).collect()).collect();
        let numbers: String = rows.concat().iter().map(|x| format!("{x:e},")).collect();
        let caller = format!(
            "#include \"gain.h\"\n#include <stdio.h>\nfloat u[] = {{{numbers}}}, y[{outputs}];\nint main(void) {{
    for (int i = 0; i < 300; i++) {{ gain(u + i * {inputs}, y); for (int k = 0; k < {outputs}; k++) printf(\"%.17g \", y[k]); }}\n}}\n"
        );
        let project = Project::new(&export, "caller.c", &caller);
        project.output("gcc", "gain.c caller.c -lm -o caller");
        let found: Vec<f64> = project
            .output("env", "./caller")
            .split_whitespace()
            .map(|number| number.parse().unwrap())
            .collect();
        let expected: Vec<f64> =
            rbf_train::predict(&model, rbf_core::Rows::by_row(&rows.concat(), inputs).unwrap())
                .unwrap();
        for (k, bound) in export.f32_bounds.unwrap().into_iter().enumerate() {
            let worst = found
                .iter()
                .zip(&expected)
                .skip(k)
                .step_by(outputs)
                .map(|(a, b)| (a - b).abs())
                .fold(0.0, f64::max);
            // Each layer of a deep network loosens the bound.
            let is_useful =
                bound < 1e4 * worst.max(1e-7) || model.nodes.len() > 4 && bound.is_finite();
            eprintln!("{checked} {k}: {worst:e} and {bound:e}");
            assert!(worst <= bound && is_useful);
        }
        checked += 1;
    }
    assert!(checked >= 12, "{checked}");
}
