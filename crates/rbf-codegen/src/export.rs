use crate::arrays::{Arrays, Base};
use crate::check::{Sample, outputs_of};
use crate::fixed::{self, Quantized, WordBits};
use crate::languages::Product;
use crate::module::{BinaryFile, Checks, Module, PortBits, SourceFile};
use crate::names::Names;
use crate::program::Program;
use crate::tables::{Footprint, Tables};
use crate::{
    CheckVectors, Error, JavaPackage, Language, OperationCount, Testbench, f32_error_bounds,
    interpret, scalar, split,
};
use rbf_core::{Network, PARITY};

/// The most points that the error of f32 is sampled at.
const F32_SAMPLE: usize = 20_000;
/// The budget for sampling the error of f32, in parameters times points. It takes a fraction of a second.
const F32_SAMPLE_WORK: usize = 20_000_000;

rbf_core::named_choices! {
    /// The arithmetic of exported code.
    Precision, "precision" {
        /// Double precision.
        #[default]
        F64 = "f64",
        /// Single precision: for C, C++, Rust, Java, Structured Text and ONNX.
        F32 = "f32",
        /// [Integers](crate::fixed): for C, and for a synthesizable core in each HDL.
        Fixed = "fixed",
    }
}

rbf_core::named_choices! {
    /// The shape of exported source.
    Layout, "layout" {
        /// A statement for each term, which is easy to read.
        #[default]
        Unrolled = "unrolled",
        /// Loops over constant arrays, with no maths library: smaller, and faster with vectors. For C, C++ and Rust.
        Tables = "tables",
    }
}

/// How to export.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    /// The name of the entry point and the files. It is made legal where it is not.
    pub name: String,
    /// The arithmetic.
    pub precision: Precision,
    /// The word length in integers. If `None`, the shortest that keeps the model's accuracy.
    pub word_bits: Option<WordBits>,
    /// The shape of the source. ONNX, the FMU and integers ignore it.
    pub layout: Layout,
    /// Whether to add a self-checking program.
    pub testbench: Testbench,
    /// The ports, which only the HDLs have.
    pub ports: Option<PortBits>,
    /// The package of a Java class. Other languages ignore it.
    pub package: Option<JavaPackage>,
}

impl Options {
    /// Double precision, and no testbench.
    pub fn named(name: &str) -> Self {
        Self {
            name: name.into(),
            precision: Precision::F64,
            word_bits: None,
            layout: Layout::Unrolled,
            testbench: Testbench::None,
            ports: None,
            package: None,
        }
    }
}

/// A model as source code.
#[derive(Clone, Debug, PartialEq)]
pub struct Export {
    /// The name that the entry point got.
    pub name: String,
    /// The package that was asked for, which only Java uses.
    pub package: Option<JavaPackage>,
    /// The model's source, and then its testbench.
    pub files: Vec<SourceFile>,
    /// The file of ONNX or of an FMU. Then `files` has only the testbench.
    pub binary: Option<BinaryFile>,
    /// The flash and stack needed on a microcontroller: for integer C, and for C or C++ in the layout `tables`.
    pub footprint: Option<Footprint>,
    /// The identifier of each input, in the languages that name them.
    pub input_ports: Vec<String>,
    /// The identifier of each output, in the languages that name them.
    pub output_ports: Vec<String>,
    /// What one call costs.
    pub operations: OperationCount,
    /// In f32: each output's largest error against f64 in a sample of the fitted ranges, in its
    /// own units. It is no bound: other inputs may give more.
    pub f32_errors: Option<Vec<f64>>,
    /// In f32 source: a proven bound on each output's error in the fitted ranges. See [`f32_error_bounds`].
    pub f32_bounds: Option<Vec<f64>>,
    /// In integers: the scales of the ports, the interpreter, and the error against f64.
    pub fixed: Option<Quantized>,
    /// For a clocked core: how many clocks it takes.
    pub timing: Option<Timing>,
}

/// The timing of a core in clock cycles, while neither handshake stalls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timing {
    /// From the edge that takes the last of a row's inputs to the one that gives the first of its outputs.
    pub latency: usize,
    /// From one row to the next.
    pub period: usize,
}

impl Export {
    pub(crate) fn new(names: Names, files: Vec<SourceFile>, operations: OperationCount) -> Self {
        Self {
            name: names.entry_point,
            package: None,
            files,
            binary: None,
            footprint: None,
            input_ports: names.inputs,
            output_ports: names.outputs,
            operations,
            f32_errors: None,
            f32_bounds: None,
            fixed: None,
            timing: None,
        }
    }

    /// The name and the content of every file.
    pub fn contents(&self) -> impl Iterator<Item = (&str, &[u8])> {
        let binary = self.binary.iter().map(|file| (&*file.name, &*file.bytes));
        binary.chain(self.files.iter().map(|file| (&*file.name, file.text.as_bytes())))
    }
}

/// Writes `network` in `language`. The same model and options give the same bytes.
pub fn export(network: &Network, language: Language, options: &Options) -> Result<Export, Error> {
    let single = options.precision == Precision::F32;
    match options.precision {
        Precision::F32 if !language.supports_f32() => {
            return Err(Error::NoSinglePrecision(language.name()));
        }
        Precision::Fixed if !language.supports(Precision::Fixed) => {
            return Err(Error::NoIntegers(language.name()));
        }
        Precision::Fixed if language.is_hdl() => return Err(Error::NoPorts(language.name())),
        Precision::Fixed => return fixed::export_c(network, language, options),
        _ => {}
    }
    let ports = match options.ports {
        Some(ports) if ports.integer > 0 => ports,
        _ if language.is_hdl() => return Err(Error::NoPorts(language.name())),
        _ => PortBits { integer: 0, fraction: 0 },
    };
    let backend = language.backend();
    let has_tables = Layout::Tables
        == match backend.product {
            Product::Unrolled(_) if options.layout == Layout::Tables => {
                return Err(Error::NoTables(language.name()));
            }
            Product::Package(layout, _) => layout,
            _ => options.layout,
        };
    // In f64, C libraries have a faster `exp2` than `exp`. In f32, newlib's `exp2f` would call `powf`.
    let base = if has_tables || backend.has_exp2 && !single { Base::Two } else { Base::Natural };
    let arrays = Arrays::new(network, options.precision, base)?;
    let program = scalar::unroll(
        &arrays,
        options.precision,
        language.is_hdl().then(|| ports.missing_below()),
    );
    let tables = has_tables.then(|| Tables::new(&arrays));
    let is_c = ["c", "cpp"].contains(&language.name());
    let footprint =
        tables.as_ref().filter(|_| is_c).map(|tables| Footprint::of_tables(tables, single));
    let f32_errors = single.then(|| f32_errors(network, &program)).transpose()?;
    let names = Names::new(network, &options.name, |name| language.reserves(name));
    let operations = OperationCount::of(&program);

    let module = Module {
        network,
        arrays: &arrays,
        tables,
        name: &names.entry_point,
        package: options.package.as_ref(),
        input_ports: &names.inputs,
        output_ports: &names.outputs,
        operations,
        single,
        ports,
        plan: split::plan(&program),
    };
    let (mut files, binary) = match backend.product {
        Product::Unrolled(source) | Product::AnyLayout(source) => (source(&module)?, None),
        Product::Package(_, file) => (Vec::new(), Some(file(&module)?)),
    };
    if let Some(testbench) = backend.testbench.filter(|_| options.testbench != Testbench::None) {
        let mut vectors = CheckVectors::new(network, options.testbench, |x| {
            if single { f64::from(x as f32) } else { x }
        })?;
        // Another maths library or a fused multiply-add rounds differently from our f32 interpreter,
        // but by about as much, so the tolerance is a multiple of the interpreter's error.
        let tolerance = if single { 8.0 * worst_share(&program, &vectors) + 2e-6 } else { PARITY };
        if backend.has_nan {
            vectors.add_nan(network)?;
        }
        files.push(testbench(&module, &Checks { vectors, tolerance }));
    }
    // A binary export gets no bound, because an ONNX runtime chooses its own order of summation.
    let f32_bounds = (single && binary.is_none())
        .then(|| f32_error_bounds(network, &network.input_ranges()))
        .transpose()?;
    let package = options.package.clone();
    Ok(Export {
        package,
        binary,
        footprint,
        f32_errors,
        f32_bounds,
        ..Export::new(names, files, operations)
    })
}

/// What [`Export::f32_errors`] holds, without writing any source. It refuses what an export would.
pub fn sampled_f32_errors(network: &Network) -> Result<Vec<f64>, Error> {
    f32_errors(
        network,
        &scalar::unroll(
            &Arrays::new(network, Precision::F32, Base::Natural)?,
            Precision::F32,
            None,
        ),
    )
}

/// Each output's largest sampled error in f32. The f64 reference gets the unrounded inputs, so the
/// error includes their rounding to f32.
fn f32_errors(network: &Network, program: &Program) -> Result<Vec<f64>, Error> {
    let Sample { rows, spreads } =
        Sample::new(network, F32_SAMPLE.min(F32_SAMPLE_WORK / network.parameter_count()))?;
    let (found, expected) = (interpret::run_in_f32(program, &rows), outputs_of(network, &rows)?);
    let worst = |(k, found): (usize, &Vec<f32>)| {
        let errors =
            found.iter().zip(&expected).map(|(&found, row)| (f64::from(found) - row[k]).abs());
        let worst = errors
            .map(|error| if error.is_nan() { f64::INFINITY } else { error })
            .fold(0.0, f64::max);
        let output = &network.outputs[k];
        match worst / spreads[k] {
            share if share > Sample::LIMIT && worst > 1e-37 => {
                Err(Error::TooInexact { output: output.name.clone(), share })
            }
            _ => Ok(worst),
        }
    };
    found.iter().enumerate().map(worst).collect()
}

fn worst_share(program: &Program, vectors: &CheckVectors) -> f64 {
    let found = interpret::run_in_f32(program, &vectors.inputs);
    let share = |row: usize, k: usize| {
        (f64::from(found[k][row]) - vectors.expected[row][k]).abs() / vectors.scale(row, k)
    };
    (0..found.len())
        .flat_map(|k| (0..vectors.inputs.len()).map(move |row| share(row, k)))
        .fold(0.0, f64::max)
}
