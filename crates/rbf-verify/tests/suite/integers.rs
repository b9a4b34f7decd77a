//! The integer C and the three cores give the interpreter's bits, in the real tools.

use crate::callers::{Project, skip};
use crate::{assert_agrees, models};
use rbf_codegen::fixed::WordBits;
use rbf_codegen::{Export, Language, Options, Precision, Testbench};
use rbf_core::{Activation, BlockSpec, Matrix, Network, Shape};
use rbf_fixtures::{Kind, Random, ice40, mixed_network};
use rbf_hdl::{CoreOptions, Lanes};
use rbf_verify::Status;

/// The word length, the lanes, and whether the ports are bytes.
type Build = (u32, usize, bool);

fn export(
    model: &Network,
    language: Language,
    name: &str,
    (bits, lanes, byte_ports): Build,
) -> Export {
    let options = Options {
        precision: Precision::Fixed,
        word_bits: WordBits::new(bits),
        testbench: Testbench::Quick,
        ..Options::named(name)
    };
    match language.is_hdl() {
        true => rbf_hdl::export_core(
            model,
            language,
            &options,
            CoreOptions { lanes: Lanes::new(lanes).unwrap(), byte_ports },
        )
        .unwrap(),
        false => rbf_codegen::export(model, language, &options).unwrap(),
    }
}

/// Many of the names are taken in the core or its testbench.
fn matrix() -> Vec<(&'static str, Network, Build)> {
    let random = &mut Random::new(1);
    let tilted = Kind {
        shape: Shape::Rotated,
        warp: true,
        clip: true,
        input_limits: true,
        outputs: 2,
        ..Kind::neuron(5, 3)
    };
    let line = BlockSpec::linear(Matrix::column(vec![-2.0]), vec![0.5]).check().unwrap();
    vec![
        ("choose", line.into(), (16, 1, false)),
        ("clk", models::shared_width(), (17, 2, true)),
        ("rows", random.single(Kind::neuron(6, 1)), (16, 1, true)),
        ("least", random.single(tilted), (26, 3, false)),
        (
            "run",
            random.single(Kind { activation: Activation::Exp, clip: true, ..Kind::plain(3, 2) }),
            (24, 1, true),
        ),
        ("found", mixed_network(false), (20, 4, true)),
        ("tick", mixed_network(true), (22, 1, false)),
        ("Names", models::awkward_names(), (18, 5, false)),
    ]
}

fn every_model_gives_the_same_bits(language: &str) {
    let language = language.parse().unwrap();
    for (name, model, build) in matrix() {
        assert_agrees(language, &export(&model, language, name, build), 0.0);
    }
}

#[test]
fn in_c() {
    every_model_gives_the_same_bits("c");
}

#[test]
fn in_verilog() {
    every_model_gives_the_same_bits("verilog");
}

#[test]
fn in_systemverilog() {
    every_model_gives_the_same_bits("systemverilog");
}

#[test]
fn in_vhdl() {
    every_model_gives_the_same_bits("vhdl");
}

#[test]
fn a_grown_network_gives_the_same_bits() {
    let model = models::grown();
    for language in ["c", "verilog"].map(|name| name.parse().unwrap()) {
        assert_agrees(language, &export(&model, language, "grown", (24, 2, false)), 0.0);
    }
}

/// The testbench must run to its end, and fail there.
#[track_caller]
fn assert_fails(language: Language, export: &Export) {
    if let Some(reason) = rbf_verify::why_skipped(language) {
        return skip(&reason);
    }
    let verdict = rbf_verify::verify(language, export, crate::LIMIT).unwrap();
    assert!(verdict.status == Status::Fail && verdict.max_error.is_some(), "{verdict:?}");
}

#[test]
fn a_changed_weight_fails() {
    let model = models::shared_width();
    let changed = models::with_changed_weight(&model);
    for language in Language::all().filter(|language| language.supports(Precision::Fixed)) {
        let [mut original, mut changed] =
            [&model, &changed].map(|model| export(model, language, "gain", (16, 1, false)));
        *changed.files.last_mut().unwrap() = original.files.pop().unwrap();
        assert_fails(language, &changed);
    }
}

/// Each fault shows only under a stall or after a reset in mid-row.
#[test]
fn a_core_that_ignores_a_handshake_or_the_reset_fails() {
    let faults = [
        ("verilog", "m_ready & full", "full"),
        ("verilog", "s_valid & (~busy)", "~busy"),
        ("verilog", "full <= rst ? 1'h0 :", "full <= rst & full !== 1'h1 ? 1'h0 :"),
        ("vhdl", "to_bits(m_ready = '1') and full", "full"),
        ("vhdl", "to_bits(s_valid = '1') and (not busy)", "not busy"),
        ("vhdl", "running <= choose(to_bits(rst = '1')", "running <= choose(to_bits(false)"),
    ];
    for (language, right, wrong) in faults {
        let language = language.parse().unwrap();
        let mut export = export(&models::shared_width(), language, "gain", (16, 1, true));
        assert!(export.files[0].text.contains(right), "{right}");
        export.files[0].text = export.files[0].text.replace(right, wrong);
        assert_fails(language, &export);
    }
}

#[test]
fn the_c_has_no_undefined_behaviour_at_any_input() {
    if !rbf_verify::can_run("gcc") {
        return skip("gcc");
    }
    for (_, model, build) in matrix() {
        let (inputs, outputs) = (model.inputs.len(), model.outputs.len());
        let caller = format!(
            r#"#include "gain.h"
int main(void) {{
    uint64_t state = 1;
    for (int row = 0; row < 20000; row++) {{
        int32_t u[{inputs}], y[{outputs}];
        for (int j = 0; j < {inputs}; j++) {{
            state = state * 6364136223846793005u + 1;
            u[j] = (state >> 20) % 16 ? (int32_t)(state >> 32) / (1 << (state >> 26) % 31) : INT32_MIN;
        }}
        gain(u, y);
    }}
}}
"#
        );
        let project =
            Project::new(&export(&model, "c".parse().unwrap(), "gain", build), "caller.c", &caller);
        project.output("gcc", "-Wconversion -Werror -fsanitize=undefined,address -fno-sanitize-recover=all gain.c caller.c -o checked");
        project.output("env", "./checked");
    }
}

/// An AVR's `int` has 16 bits, and its constants are read from flash.
#[test]
fn the_c_gives_the_same_bits_on_an_arduino_uno() {
    if let Some(missing) = ["avr-gcc", "simavr"].iter().find(|tool| !rbf_verify::can_run(tool)) {
        return skip(missing);
    }
    let caller = r#"#include <avr/interrupt.h>
#include <avr/sleep.h>
#include <stdio.h>
static int put(char c, FILE *stream) {
    loop_until_bit_is_set(UCSR0A, UDRE0);
    UDR0 = c;
    return 0;
}
#define main check
#include "gain_tb.c"
#undef main
int main(void) {
    UCSR0B = _BV(TXEN0);
    fdevopen(put, 0);
    check();
    cli();
    sleep_mode();
}
"#;
    let model = Random::new(2).single(Kind { warp: true, ..Kind::neuron(4, 2) });
    let project = Project::new(
        &export(&model, "c".parse().unwrap(), "gain", (22, 1, false)),
        "caller.c",
        caller,
    );
    project.output("avr-gcc", "-mmcu=atmega328p -Os -Wall -Werror gain.c caller.c -o uno.elf");
    assert!(
        project.output("simavr", "-m atmega328p -f 16000000 uno.elf").contains("max_error 0 PASS")
    );
}

#[test]
fn the_verilog_becomes_a_bitstream_whose_netlist_passes() {
    if let Some(missing) = ice40::TOOLS.iter().find(|tool| !rbf_verify::can_run(tool)) {
        return skip(missing);
    }
    let model = Random::new(3).single(Kind::neuron(24, 2));
    let export = export(&model, "verilog".parse().unwrap(), "gain", (20, 1, true));
    let placed = ice40::place(&export.contents().collect::<Vec<_>>(), "gain").unwrap();
    // The words and the table of the functions take six blocks, and the program more.
    assert!(placed.rams > 6.0 && placed.multipliers == 7.0, "{placed:?}");
}

#[test]
fn ghdl_synthesizes_the_vhdl_with_its_memories() {
    if !rbf_verify::can_run("ghdl") {
        return skip("ghdl");
    }
    for build in [(16, 1, false), (20, 2, true)] {
        let project = Project::new(
            &export(&mixed_network(true), "vhdl".parse().unwrap(), "gain", build),
            "none",
            "",
        );
        let log = project.output("ghdl", "--synth --std=08 --out=none gain.vhd -e gain");
        assert_eq!(
            [log.matches("found RAM").count(), log.matches("found ROM").count()],
            [build.1, build.1 + 2],
            "{log}"
        );
    }
}
