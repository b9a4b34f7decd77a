//! An FMU of FMI 2.0, for model exchange and co-simulation, around the C of the layout `tables`.

mod description;

use crate::languages::{Backend, Product, Recipe, c, python};
use crate::module::{BinaryFile, Checks, Module, SourceFile};
use crate::print::filled;
use crate::{Error, Layout};
use std::io::{self, Cursor, Write};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, ZipWriter};

/// The one file to compile. Its hyphen keeps it from clashing with a model's name, which cannot have one.
const INTERFACE: &str = "fmi-interface.c";

pub const BACKEND: Backend = Backend {
    names: &["fmu"],
    has_f32: false,
    product: Product::Package(Layout::Tables, file),
    testbench: Some(testbench),
    recipe: Recipe {
        steps: &["python3 {name}_tb.py"],
        linters: &[],
        drivers: &[],
        python_modules: &["fmpy"],
        install: "a C compiler, and FMPy with `pip install fmpy`",
    },
    ..c::BACKEND
};

fn file(module: &Module<'_>) -> Result<BinaryFile, Error> {
    let mut sources = c::source(module)?;
    // An importing tool compares the GUID to check that the description and the code belong together.
    let guid = format!("{{rbf-{:08x}}}", crc32fast::hash(sources[0].text.as_bytes()));
    let starts: Vec<_> =
        description::starts(module.network).map(|start| format!("{start:?}")).collect();
    let words = [
        ("NAME", module.name.into()),
        ("GUID", guid.clone()),
        ("INPUTS", module.sizes().0.to_string()),
        ("OUTPUTS", module.sizes().1.to_string()),
        ("PERIOD", format!("{:?}", module.network.sample_time.unwrap_or(0.0))),
        ("STARTS", starts.join(", ")),
    ];
    sources.push(SourceFile {
        name: INTERFACE.into(),
        text: filled(include_str!("interface.c.txt"), &[], &words),
    });
    let bytes = description::xml(module, &guid).and_then(|xml| archive(&xml, &sources));
    Ok(BinaryFile {
        name: format!("{}.fmu", module.name),
        bytes: bytes.map_err(|error| Error::Packing(error.to_string()))?,
    })
}

fn archive(description: &[u8], sources: &[SourceFile]) -> io::Result<Vec<u8>> {
    let (mut zip, options) = (
        ZipWriter::new(Cursor::new(Vec::new())),
        SimpleFileOptions::default().last_modified_time(DateTime::default()),
    );
    // The description is not compressed, so that the file's first bytes show it to be an export,
    // which a later export may replace.
    zip.start_file("modelDescription.xml", options.compression_method(CompressionMethod::Stored))?;
    zip.write_all(description)?;
    for file in sources {
        zip.start_file(
            format!("sources/{}", file.name),
            options.compression_method(CompressionMethod::Deflated),
        )?;
        zip.write_all(file.text.as_bytes())?;
    }
    Ok(zip.finish()?.into_inner())
}

fn testbench(module: &Module<'_>, checks: &Checks) -> SourceFile {
    let words = [
        ("NAME", module.name.into()),
        ("PERIOD", format!("{:?}", module.network.sample_time.unwrap_or(1.0))),
    ];
    let imports = "import tempfile\nfrom pathlib import Path\n\nimport fmpy\nfrom fmpy.validation import validate_fmu";
    python::testbench_of(
        module,
        checks,
        imports,
        filled(include_str!("simulation.py.txt"), &[], &words).trim_end(),
    )
}
