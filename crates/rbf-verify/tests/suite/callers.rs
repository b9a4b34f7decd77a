//! Exports called as users call them: from pandas, from another Java package, and on an Arduino.

use crate::{assert_agrees, export, models};
use rbf_codegen::{Export, JavaPackage, Options, Precision, Testbench};
use rbf_fixtures::{assert_close, plain_outputs};
use rbf_hdl::PortFormat;
use rbf_verify::Finished;
use std::process::Command;
use std::time::{Duration, Instant};

/// The row that every caller passes.
const ROW: [f64; 2] = [0.25, -0.5];

/// A folder that holds an export and the program that calls it.
pub struct Project(tempfile::TempDir);

impl Project {
    pub fn new(export: &Export, caller: &str, text: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let files = export.contents();
        for (name, text) in files.chain([(caller, text.as_bytes())]) {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        Self(folder)
    }

    fn run(&self, program: impl AsRef<std::ffi::OsStr>, arguments: &str) -> Finished {
        let mut command = Command::new(program);
        command.args(arguments.split(' ')).current_dir(self.0.path());
        let deadline = Instant::now() + Duration::from_secs(300);
        rbf_verify::run_until(command, deadline, &Default::default()).unwrap()
    }

    #[track_caller]
    pub fn output(&self, program: impl AsRef<std::ffi::OsStr>, arguments: &str) -> String {
        let finished = self.run(program, arguments);
        assert!(finished.success, "{}", finished.output);
        finished.output
    }
}

pub fn skip(missing: &str) {
    assert!(std::env::var_os("RBF_REQUIRE_TOOLS").is_none(), "{missing} was not found");
    eprintln!("SKIPPED: {missing} was not found");
}

fn gain(language: &str, precision: Precision) -> Export {
    let language = language.parse().unwrap();
    export(&models::shared_width(), language, "gain", precision, PortFormat::default())
}

/// The output must hold `count` results, each between `<` and `>`.
#[track_caller]
fn assert_results(output: &str, count: usize, tolerance: f64) {
    let results = output.split('<').filter_map(|rest| rest.split_once('>')?.0.parse().ok());
    let expected = plain_outputs(&models::shared_width(), &ROW).repeat(count);
    assert_close(&results.collect::<Vec<f64>>(), &expected, tolerance, output);
}

#[test]
fn python_reads_any_row_by_position() {
    let caller = format!(
        r#"import numpy as np
import pandas as pd
from gain import gain

row = {ROW:?}
rows = [tuple(row), np.array(row), np.array(row, np.float32), pd.DataFrame([row], columns=["a", "b"]).iloc[0]]
for each in rows + [pd.Series(row, index) for index in ([0, 1], [1, 0], [7, 9])]:
    print(f"<{{gain(each)[0]!r}}>")
"#
    );
    let project = Project::new(&gain("python", Precision::F64), "caller.py", &caller);
    match rbf_verify::python_with(&["pandas"]) {
        Some(python) => assert_results(&project.output(python, "caller.py"), 7, 1e-12),
        None => skip("a python3 with pandas"),
    }
}

#[test]
fn java_is_called_from_another_package() {
    let (language, package) = ("java".parse().unwrap(), "com.acme.record".parse().ok());
    let options = Options { package, testbench: Testbench::Quick, ..Options::named("Gain") };
    let export = rbf_codegen::export(&models::shared_width(), language, &options).unwrap();
    assert_agrees(language, &export, 1e-12);
    if rbf_verify::why_skipped(language).is_some() {
        return;
    }
    let [a, b] = ROW;
    let caller = format!(
        r#"package app;
import com.acme.record.Gain;
class Caller {{
    public static void main(String[] arguments) {{
        System.out.println("<" + Gain.predict(new double[] {{{a}, {b}}})[0] + ">");
    }}
}}
"#
    );
    let project = Project::new(&export, "Caller.java", &caller);
    project.output("javac", "-d . Gain.java Caller.java");
    assert_results(&project.output("java", "-cp . app.Caller"), 1, 1e-12);
}

#[test]
fn a_java_package_is_only_ever_a_name() {
    for text in [
        "",
        "a..b",
        "a.",
        "a.1b",
        "a.int",
        "a._",
        "java.util",
        "a b",
        "a;class X{}",
        "a\n",
        "\\u0041",
        "é",
    ] {
        assert!(text.parse::<JavaPackage>().is_err(), "{text:?}");
    }
}

#[test]
fn on_an_arduino_uno_f64_stops_with_the_remedy_and_f32_is_right() {
    if let Some(missing) = ["avr-gcc", "simavr"].iter().find(|tool| !rbf_verify::can_run(tool)) {
        return skip(missing);
    }
    let [a, b] = ROW;
    let caller = format!(
        r#"#include "gain.h"
#include <avr/interrupt.h>
#include <avr/sleep.h>
#include <stdlib.h>
static void print(const char *text) {{
    for (; *text; text++) {{
        loop_until_bit_is_set(UCSR0A, UDRE0);
        UDR0 = *text;
    }}
}}
int main(void) {{
    float u[2] = {{{a}, {b}}}, y[1];
    char text[20];
    gain(u, y);
    UCSR0B = _BV(TXEN0);
    print("<");
    print(dtostrf(y[0], 1, 7, text));
    print(">\n");
    // Sleep without interrupts ends the simulation.
    cli();
    sleep_mode();
}}
"#
    );
    let build =
        "-mmcu=atmega328p -std=c99 -Os -Wall -Wextra -Werror gain.c caller.c -lm -o uno.elf";
    let [double, single] = [Precision::F64, Precision::F32]
        .map(|precision| Project::new(&gain("c", precision), "caller.c", &caller));
    let refusal = double.run("avr-gcc", "-mmcu=atmega328p -c gain.c");
    assert!(!refusal.success && refusal.output.contains("--precision f32"), "{refusal:?}");
    let tables = crate::forms::in_tables(&models::shared_width(), "gain", Precision::F32);
    for project in [single, Project::new(&tables, "caller.c", &caller)] {
        project.output("avr-gcc", build);
        assert_results(&project.output("simavr", "-m atmega328p -f 16000000 uno.elf"), 1, 1e-5);
        // The constants stay in flash: nothing is copied to RAM at the start.
        project.output("avr-gcc", "-mmcu=atmega328p -Os -c gain.c");
        assert!(!project.output("avr-nm", "gain.o").contains("__do_copy_data"));
    }
}
