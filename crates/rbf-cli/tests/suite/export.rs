use crate::{Folder, Run};
use rbf_fixtures::{Random, to_csv};

#[test]
fn a_fit_goes_straight_to_source_that_verifies() {
    let folder = Folder::new();
    folder.ok("fit train.csv -t y -o gain.json --set centers=4 --set shape=round --export c,rust");
    assert!(folder.text("gain.h").contains("void gain(const double u[2], double y[1]);"));
    let verdict = &folder.json("verify gain.json --lang rust --json")[0];
    assert!(
        verdict["status"] == "pass"
            && verdict["tool"] == "rustc"
            && verdict["max_error"].as_f64().unwrap() < 1e-12
    );
}

#[test]
fn a_missing_tool_is_skipped_and_named() {
    let folder = Folder::new();
    let run = Run::of(folder.command("verify block.yaml --json").env("PATH", folder.path("")));
    let verdicts: Vec<serde_json::Value> = serde_json::from_str(&run.out).unwrap();
    assert_eq!(verdicts.len(), 10);
    assert!(verdicts.iter().all(|v| v["status"] == "skipped"
        && v["max_error"].is_null()
        && v["reason"].as_str().unwrap().contains("install")));
}

#[test]
fn f32_prints_its_sampled_error() {
    let out = Folder::new().ok("export block.yaml --lang c --precision f32 -o out --testbench").out;
    let error: f64 = out.split_whitespace().last().unwrap().parse().unwrap();
    assert!(out.contains("sample") && error > 1e-9 && error < 1e-6, "{out}");
}

#[test]
fn a_fit_for_a_budget_exports_tables_in_f32_where_a_language_has_them() {
    let folder = Folder::new();
    let out = folder
        .ok("fit train.csv -t y -o gain.json --max-flash 3000 --effort quick --export c,python")
        .out;
    assert!(out.contains("bytes of flash") && out.contains("proven"), "{out}");
    assert!(
        folder.text("gain.h").contains("void gain_batch(const float *u")
            && folder.path("gain.py").exists()
    );
    folder.fails("export gain.json --lang java --layout tables", &["no layout `tables`"]);
}

#[test]
fn onnx_and_an_fmu_replace_only_earlier_exports_and_an_fmu_needs_no_compiler() {
    let (folder, export) = (Folder::new(), "export block.yaml --lang onnx,fmu");
    let run = Run::of(folder.command(export).env("PATH", folder.path("")));
    assert!(
        run.log.contains("only its sources") && folder.path("block.fmu").exists(),
        "{}",
        run.log
    );
    folder.ok(export);
    folder.ok(export);
    folder.write("block.onnx", "another model");
    folder.fails(export, &["no export of rbf"]);
}

#[test]
fn a_refusal_writes_nothing() {
    let folder = Folder::new();
    folder.fails(
        "export block.yaml --lang c,simulink -o out --testbench",
        &["no Simulink counterpart", "`fmu`", "matlab"],
    );
    folder.write("wide.yaml", "{centers: [[100000], [101000]], widths: 500, output_weights: [[1, 2]], bias: [0], inputs: [Pa]}");
    folder.fails(
        "export wide.yaml --lang c,vhdl -o out",
        &["\"Pa\"", "cannot hold", "--port-format Q20.16"],
    );
    assert!(!folder.path("out").exists());
    folder.ok("export wide.yaml --lang vhdl -o out --port-format Q20.16");
    folder.write(
        "fine.yaml",
        "{centers: [[0]], widths: 1e-5, output_weights: [[1]], bias: [0], inputs: [strain]}",
    );
    folder.fails("export fine.yaml --lang verilog", &["\"strain\"", "too coarse", "--port-format"]);
}

#[test]
fn an_export_replaces_only_earlier_exports() {
    let folder = Folder::new();
    folder.ok("export block.yaml --lang all --testbench");
    folder.ok("export block.yaml --lang all --testbench");
    folder.write("block.py", "print('mine')");
    folder.fails("export block.yaml --lang python", &["block.py", "no export of rbf"]);
    assert_eq!(folder.text("block.py"), "print('mine')");
}

#[test]
fn a_refused_export_keeps_the_summary_and_advises_a_command_that_works() {
    let folder = Folder::new();
    folder.write("big.csv", to_csv(&Random::new(3).table(60, 2, 0.0, |x| 1e6 + 1e3 * x[0] * x[1])));
    std::fs::create_dir(folder.path("out")).unwrap();
    for command in ["fit", "grow"] {
        let train = format!("{command} big.csv -t y -o out/{command}.json --set centers=4");
        let summary = folder.ok(&train).out;
        let run = Run::of(&mut folder.command(&format!("{train} --export c,vhdl")));
        assert!(
            !run.success && run.out == summary && !summary.is_empty(),
            "{}{}",
            run.out,
            run.log
        );
        folder.ok(run.log.split_once("run: rbf ").unwrap().1.trim());
        assert!(
            ["c", "vhd"].iter().all(|end| folder.path(&format!("out/{command}.{end}")).exists())
        );
    }
}

#[test]
fn a_java_package_is_declared_or_refused() {
    let folder = Folder::new();
    folder.fails("export block.yaml --lang java --package a;b", &["--package", "com.example"]);
    folder.ok("export block.yaml --lang java --package com.acme");
    assert!(folder.text("block.java").contains("\npackage com.acme;\n"));
}

/// Verifies with a stand-in for `gcc`. Its child waits for the file `go`, which is written only
/// after `rbf` has ended, and then leaves a trace if it is still alive.
#[cfg(unix)]
fn verify_with_a_slow_compiler(timeout: u32, meanwhile: fn(&Folder, u32)) -> std::process::Output {
    use std::os::unix::fs::PermissionsExt;
    let folder = Folder::new();
    let script = r#"#!/bin/sh
cd "$(dirname "$0")"
(touch started; while [ -e gcc ] && [ ! -e go ]; do sleep 0.05; done; touch survived) &
wait
"#;
    folder.write("gcc", script);
    std::fs::set_permissions(folder.path("gcc"), PermissionsExt::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", folder.path("").display(), std::env::var("PATH").unwrap());
    let mut command = folder.command(&format!("verify block.yaml --lang c --timeout {timeout}"));
    let rbf = command.env("PATH", path).stdout(std::process::Stdio::piped()).spawn().unwrap();
    meanwhile(&folder, rbf.id());
    let output = rbf.wait_with_output().unwrap();
    folder.write("go", "");
    std::thread::sleep(std::time::Duration::from_secs(1));
    assert!(!folder.path("survived").exists());
    output
}

#[test]
#[cfg(unix)]
fn a_timeout_ends_what_the_compiler_started() {
    let output = verify_with_a_slow_compiler(1, |_, _| {});
    assert!(String::from_utf8(output.stdout).unwrap().contains("gcc ran out of time"));
}

#[test]
#[cfg(unix)]
fn ctrl_c_ends_the_compilers_and_then_rbf() {
    use std::os::unix::process::ExitStatusExt;
    let output = verify_with_a_slow_compiler(100, |folder, rbf| {
        let waits = (0..2000).take_while(|_| !folder.path("started").exists());
        waits.for_each(|_| std::thread::sleep(std::time::Duration::from_millis(50)));
        std::process::Command::new("sh")
            .args(["-c", &format!("kill -INT {rbf}")])
            .status()
            .unwrap();
    });
    assert_eq!(output.status.signal(), Some(signal_hook::consts::SIGINT));
}
