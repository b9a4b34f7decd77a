//! The commands and configurations in the manual work. Its Rust runs as doc tests of `xtask`.

use crate::{Folder, Run};
use std::process::Command;

fn fenced<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language))
}

#[test]
fn every_command_and_config_in_the_manual_runs() {
    let root = std::path::Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."));
    let pages = std::fs::read_dir(root.join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .chain([root.join("README.md")]);
    // Without one, `cargo xtask test` names the C exports as skipped.
    let has_compiler =
        ["sh", "cc"].iter().all(|tool| Command::new(tool).arg("--version").output().is_ok());
    let mut count = 0;
    for page in pages.filter(|path| path.extension().is_some_and(|extension| extension == "md")) {
        let (page, folder) = (std::fs::read_to_string(page).unwrap(), Folder::new());
        for example in std::fs::read_dir(root.join("docs/examples")).unwrap().flatten() {
            std::fs::copy(example.path(), folder.0.path().join(example.file_name())).unwrap();
        }
        fenced(&page, "c\n").for_each(|program| folder.write("main.c", program));
        for line in fenced(&page, "sh\n").flat_map(str::lines) {
            let (command, remark) = line.split_once(" #").unwrap_or((line, ""));
            if let Some(arguments) = command.trim().strip_prefix("rbf ") {
                folder.ok(arguments);
                count += 1;
            } else if has_compiler && (command.starts_with("cc ") || command.starts_with("./")) {
                let run =
                    Run::of(Command::new("sh").args(["-c", command]).current_dir(folder.0.path()));
                assert!(run.success, "{command}\n{}", run.log);
                if let Some(promised) =
                    remark.strip_prefix(" prints ").and_then(|own| own.parse::<f64>().ok())
                {
                    assert!(
                        (run.out.trim().parse::<f64>().unwrap() - promised).abs() < 0.15,
                        "{}",
                        run.out
                    );
                }
            }
        }
        for config in fenced(&page, "yaml\n") {
            folder.write("config.yaml", config);
            folder.ok("grow train.csv -t y -o configured.json --config config.yaml");
        }
    }
    assert!(count >= 15, "only {count} commands were found");
}

#[test]
fn every_command_has_an_example_and_completions() {
    let folder = Folder::new();
    let completions = folder.ok("completions bash").out;
    for command in [
        "fit", "grow", "predict", "score", "show", "export", "verify", "explain", "bounds",
        "report",
    ] {
        assert!(folder.ok(&format!("{command} --help")).out.contains(&format!("  rbf {command} ")));
        assert!(completions.contains(command));
    }
}
