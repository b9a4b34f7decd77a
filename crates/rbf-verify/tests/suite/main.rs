//! Every kind of model in every language, run in the real tools.
//!
//! A language whose tool is missing is skipped, and `cargo xtask test` says so. With
//! `RBF_REQUIRE_TOOLS` set, that fails instead, except for Structured Text, whose compiler no
//! package registry has.

mod callers;
mod forms;
mod integers;
mod models;
mod names;
mod ports;

use rbf_codegen::{Export, Language, Layout, Options, Precision, Testbench};
use rbf_core::Network;
use rbf_hdl::PortFormat;
use rbf_verify::{Status, Verdict};
use std::time::Duration;

const LIMIT: Duration = Duration::from_secs(1500);

fn export(
    model: &Network,
    language: Language,
    name: &str,
    precision: Precision,
    ports: PortFormat,
) -> Export {
    export_as(model, (language, Layout::Unrolled), name, precision, ports)
}

fn export_as(
    model: &Network,
    (language, layout): (Language, Layout),
    name: &str,
    precision: Precision,
    ports: PortFormat,
) -> Export {
    let options =
        Options { precision, layout, testbench: Testbench::Quick, ..Options::named(name) };
    rbf_hdl::export(model, language, &options, ports).unwrap()
}

/// The verdict, unless the language is skipped.
fn run(language: Language, export: &Export) -> Option<Verdict> {
    let verdict = rbf_verify::verify(language, export, LIMIT).unwrap();
    if std::env::var_os("RBF_REQUIRE_TOOLS").is_some() {
        assert!(verdict.status != Status::Skipped || language.name() == "st", "{verdict:?}");
        assert!(verdict.skipped_linters.is_empty() || export.name == "huge", "{verdict:?}");
    }
    if verdict.status == Status::Skipped {
        eprintln!("SKIPPED: {}", verdict.reason.as_deref().unwrap());
    }
    assert_eq!(verdict.warnings, [""; 0], "{} in {language}", export.name);
    (verdict.status != Status::Skipped).then_some(verdict)
}

#[track_caller]
fn assert_agrees(language: Language, export: &Export, tolerance: f64) {
    if let Some(verdict) = run(language, export) {
        let within = verdict.max_error.is_some_and(|error| error <= tolerance);
        assert!(
            verdict.status == Status::Pass && within,
            "{} in {language}: {verdict:?}",
            export.name
        );
        eprintln!("{language} {} {:e}", export.name, verdict.max_error.unwrap());
    }
}

fn parity(language: Language) -> f64 {
    if language.is_hdl() { 1.0 } else { 1e-12 }
}

fn assert_agrees_in_f64(language: Language, name: &str, model: &Network, ports: PortFormat) {
    assert_agrees(
        language,
        &export(model, language, name, Precision::F64, ports),
        parity(language),
    );
}

fn every_model_agrees(language: Language, layout: Layout) {
    for (name, model, ports) in models::matrix() {
        assert_agrees(
            language,
            &export_as(&model, (language, layout), name, Precision::F64, ports),
            parity(language),
        );
    }
    for (name, model) in models::for_f32().iter().filter(|_| language.supports_f32()) {
        assert_agrees(
            language,
            &export_as(model, (language, layout), name, Precision::F32, PortFormat::default()),
            2e-5,
        );
    }
}

/// The source of a model with one weight changed, under the testbench of the original.
fn a_changed_weight_fails(language: Language, layout: Layout) {
    let model = models::shared_width();
    for precision in
        [Precision::F64, Precision::F32].into_iter().take(1 + usize::from(language.supports_f32()))
    {
        let [mut original, mut changed] =
            [&model, &models::with_changed_weight(&model)].map(|model| {
                export_as(model, (language, layout), "gain", precision, PortFormat::default())
            });
        *changed.files.last_mut().unwrap() = original.files.pop().unwrap();
        if let Some(verdict) = run(language, &changed) {
            assert!(
                verdict.status == Status::Fail
                    && verdict.max_error.is_some_and(|error| error > 1e-4),
                "{verdict:?}"
            );
        }
    }
}

macro_rules! in_each_language {
    ($($language:ident)+) => {
        $(mod $language {
            fn language() -> rbf_codegen::Language {
                stringify!($language).parse().unwrap()
            }

            #[test]
            fn every_model_agrees() {
                crate::every_model_agrees(language(), Default::default());
            }

            #[test]
            fn a_changed_weight_fails() {
                crate::a_changed_weight_fails(language(), Default::default());
            }

            #[test]
            fn names_that_the_tools_claim_are_avoided() {
                crate::names::claimed_names_are_avoided(language());
            }

            #[test]
            #[ignore = "minutes of compiling; .ci/run includes it"]
            fn two_thousand_centres_of_twenty_inputs_agree() {
                crate::assert_agrees_in_f64(language(), "huge", &crate::models::huge(), Default::default());
            }
        })+

        #[test]
        fn no_language_is_left_out() {
            assert!(Language::all().map(Language::name).eq([$(stringify!($language)),+]));
        }
    };
}
in_each_language!(python matlab java rust c cpp vhdl verilog systemverilog st);

#[test]
fn a_weight_changed_in_its_sixth_digit_fails_in_any_block_of_a_grown_network() {
    let (model, language) = (models::grown(), "python".parse().unwrap());
    let exported =
        |model: &Network| export(model, language, "grown", Precision::F64, PortFormat::default());
    let original = exported(&model);
    assert_agrees(language, &original, 1e-12);
    assert!(model.nodes.len() > 4);
    for node in
        (0..model.nodes.len()).filter(|&node| model.nodes[node].operation.center_count() > 0)
    {
        let mut spec = model.clone().into_spec();
        let mut block = spec.nodes[node].operation.bumps().unwrap().clone().into_spec();
        let weights = block.output_weights[0].iter_mut();
        *weights.max_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap() *= 1.0 + 1e-5;
        spec.nodes[node].operation = block.check().unwrap().into();
        let mut changed = exported(&spec.check().unwrap());
        changed.files[1] = original.files[1].clone();
        if let Some(verdict) = run(language, &changed) {
            assert!(
                verdict.status == Status::Fail && verdict.max_error.is_some(),
                "{node}: {verdict:?}"
            );
            eprintln!("block {node}: {:e}", verdict.max_error.unwrap());
        }
    }
}

#[test]
fn a_run_past_the_time_limit_fails() {
    let language = "rust".parse().unwrap();
    let mut export =
        export(&models::shared_width(), language, "gain", Precision::F64, PortFormat::default());
    export.files[1].text = "fn main() { loop { std::thread::park(); } }".into();
    let verdict = rbf_verify::verify(language, &export, Duration::from_secs(2)).unwrap();
    assert!(verdict.status == Status::Fail && verdict.reason.unwrap().contains("ran out of time"));
}

#[test]
fn two_exports_link_into_one_program_and_run_from_two_threads() {
    let language = "c".parse().unwrap();
    let [mut one, two] = ["one", "two"].map(|name| {
        export(&models::split(), language, name, Precision::F64, PortFormat::default())
    });
    one.files[0].text += "#include \"two.c\"\n";
    one.files.extend(two.files);
    one.files[2].text = r#"#include "one.h"
#include "two.h"
#include <pthread.h>
#include <stdio.h>
static void *sweep(void *total) {
    for (int i = 0; i < 20000; i++) {
        double u[8] = {i * 1e-4}, a[2], b[2];
        one(u, a);
        two(u, b);
        *(double *)total += a[0] + b[1];
    }
    return NULL;
}
int main(void) {
    double totals[3] = {0};
    pthread_t other;
    sweep(&totals[0]);
    pthread_create(&other, NULL, sweep, &totals[1]);
    sweep(&totals[2]);
    pthread_join(other, NULL);
    puts(totals[0] == totals[1] && totals[0] == totals[2] ? "max_error 0 PASS" : "max_error 1 FAIL");
}
"#
    .into();
    assert_agrees(language, &one, 0.0);
}
