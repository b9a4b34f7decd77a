//! A few small models in every language. Each is read from the JSON file beside its exports, so the
//! files are the same on any processor.

use crate::shell::root;
use anyhow::{Result, bail};
use rbf_codegen::{CheckVectors, Language, Layout, Options, Precision, Testbench};
use rbf_core::Network;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

type Files = BTreeMap<PathBuf, Vec<u8>>;

pub fn run(check: bool) -> Result<()> {
    let folder = root().join("testdata/golden");
    let (fresh, mut present) = (generate(&folder)?, Files::new());
    read_all(&folder, &mut present)?;
    let mut stale: Vec<&PathBuf> =
        fresh.keys().filter(|path| present.get(*path) != fresh.get(*path)).collect();
    stale.extend(present.keys().filter(|path| !fresh.contains_key(*path)));
    if check && !stale.is_empty() {
        let names: Vec<_> = stale
            .iter()
            .map(|path| path.strip_prefix(root()).unwrap_or(path).display().to_string())
            .collect();
        bail!(
            "these differ from what is generated now; run `cargo xtask golden` to mend them:\n{}",
            names.join("\n")
        );
    }
    for path in stale {
        std::fs::create_dir_all(path.parent().unwrap_or(&folder))?;
        fresh
            .get(path)
            .map_or_else(|| std::fs::remove_file(path), |bytes| std::fs::write(path, bytes))?;
    }
    println!("{} golden files are up to date", fresh.len());
    Ok(())
}

fn generate(folder: &Path) -> Result<Files> {
    let mut files = Files::new();
    for name in ["plain", "tilted", "layered"] {
        let (folder, saved) = (folder.join(name), format!("{name}.json"));
        let model = rbf_io::load_model(&folder.join(&saved))?;
        files.insert(folder.join(&saved), std::fs::read(folder.join(&saved))?);
        files.insert(folder.join("expected.csv"), expected(&model)?);
        let testbench = if name == "plain" { Testbench::Complete } else { Testbench::None };
        let options = Options { testbench, ..Options::named(name) };
        let mut forms: Vec<_> =
            Language::all().map(|language| (language, options.clone(), "")).collect();
        // The others have activations with no integer form.
        let in_integers = Language::all()
            .filter(|language| name == "plain" && language.supports(Precision::Fixed));
        forms.extend(in_integers.map(|language| {
            (language, Options { precision: Precision::Fixed, ..options.clone() }, "fixed")
        }));
        let in_tables =
            Language::all().filter(|language| name == "tilted" && language.supports_tables());
        forms.extend(in_tables.map(|language| {
            (language, Options { layout: Layout::Tables, ..options.clone() }, "tables")
        }));
        for (language, options, form) in forms {
            let export = rbf_hdl::export(&model, language, &options, Default::default())?;
            files.extend(
                export
                    .files
                    .into_iter()
                    .map(|file| (folder.join(form).join(file.name), file.text.into_bytes())),
            );
        }
    }
    Ok(files)
}

fn expected(model: &Network) -> Result<Vec<u8>> {
    let vectors = CheckVectors::new(model, Testbench::Complete, |x| x)?;
    let names: Vec<_> =
        model.inputs.iter().map(|c| &c.name).chain(model.outputs.iter().map(|c| &c.name)).collect();
    let rows = vectors.inputs.iter().zip(&vectors.expected).flat_map(|(x, y)| x.iter().chain(y));
    let mut text = Vec::new();
    rbf_io::write_header(&names, &mut text)?;
    rbf_io::write_rows(&rows.copied().collect::<Vec<_>>(), names.len(), &mut text);
    Ok(text)
}

fn read_all(path: &Path, files: &mut Files) -> Result<()> {
    if path.is_dir() {
        std::fs::read_dir(path)?.try_for_each(|entry| read_all(&entry?.path(), files))?;
    } else if path.is_file() {
        files.insert(path.into(), std::fs::read(path)?);
    }
    Ok(())
}
