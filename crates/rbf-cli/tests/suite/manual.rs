//! The commands and configurations in the manual work. Its Rust runs as doc tests of `xtask`.

use crate::Folder;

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
    let mut count = 0;
    for page in pages.filter(|path| path.extension().is_some_and(|extension| extension == "md")) {
        let (page, folder) = (std::fs::read_to_string(page).unwrap(), Folder::new());
        for command in
            fenced(&page, "sh\n").flat_map(str::lines).filter_map(|line| line.strip_prefix("rbf "))
        {
            folder.ok(command.split(" #").next().unwrap().trim());
            count += 1;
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
