//! One file per language. Each holds that language's syntax, and how its tools are run.

pub mod c_family;
mod limbs;

use crate::module::{Checks, Module};
use crate::{BinaryFile, Error, Layout, Precision, SourceFile};
use std::fmt;

/// Each language is a module with a `BACKEND`.
macro_rules! languages {
    ($($module:ident),+) => {
        $(pub mod $module;)+
        const BACKENDS: &[&Backend] = &[$(&$module::BACKEND),+];
    };
}

languages!(python, matlab, java, rust, c, cpp, vhdl, verilog, systemverilog, st);

/// The formats that are one binary file. `Language::all` leaves them out, so they are asked for by name.
const PACKAGES: &[&Backend] = &[
    #[cfg(feature = "onnx")]
    &crate::onnx::BACKEND,
    #[cfg(feature = "fmu")]
    &crate::fmu::BACKEND,
];

pub(crate) struct Backend {
    /// The language's name, and then its aliases.
    pub names: &'static [&'static str],
    pub has_f32: bool,
    pub has_nan: bool,
    pub has_exp2: bool,
    /// Lists of words, separated by blanks, that cannot name the entry point. The files in
    /// `reserved/` come from `xtask/reserved_names.py`.
    pub reserved: &'static [&'static str],
    pub ignores_case: bool,
    /// Whether the entry point's name must differ from those of its variables.
    pub one_namespace: bool,
    pub product: Product,
    /// `None` for an HDL, whose testbench `rbf-hdl` writes.
    pub testbench: Option<fn(&Module<'_>, &Checks) -> SourceFile>,
    pub recipe: Recipe,
}

/// What a back end writes.
#[derive(Clone, Copy)]
pub(crate) enum Product {
    /// Source that is always unrolled.
    Unrolled(fn(&Module<'_>) -> Result<Vec<SourceFile>, Error>),
    /// Source in either layout.
    AnyLayout(fn(&Module<'_>) -> Result<Vec<SourceFile>, Error>),
    /// One binary file, which holds the model in this layout whatever is asked for.
    #[cfg_attr(not(any(feature = "onnx", feature = "fmu")), expect(dead_code))]
    Package(Layout, fn(&Module<'_>) -> Result<BinaryFile, Error>),
}

/// How to build and run an export with its testbench, in the folder that holds them.
///
/// A command's words are separated by spaces. In them `{name}` stands for [`crate::Export::name`],
/// `{package}` for its package and a dot if it has one, and `{matiec}` for matiec's library.
/// The run prints `max_error`, a number, and `PASS` or `FAIL`.
#[derive(Clone, Copy, Debug)]
pub struct Recipe {
    /// The commands, in order.
    pub steps: &'static [&'static str],
    /// Checks of the source alone, each worth running if it is installed.
    pub linters: &'static [&'static str],
    /// The name and the text of each further file that the commands need. `{NAME}` is the name in capitals.
    /// A file with an export's extension has a hyphen in its name, so that it cannot clash with an export.
    pub drivers: &'static [(&'static str, &'static str)],
    /// The modules that `python3` must have.
    pub python_modules: &'static [&'static str],
    /// What to install for the steps.
    pub install: &'static str,
}

/// A language to export to. Parse one from its name, or take [`Language::all`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Language(usize);

impl Language {
    /// The ten languages of source code.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..BACKENDS.len()).map(Self)
    }

    /// ONNX and the FMU, as far as the crate's features `onnx` and `fmu` are on.
    pub fn packages() -> impl Iterator<Item = Self> {
        (BACKENDS.len()..).take(PACKAGES.len()).map(Self)
    }

    /// Whether it has the layout [`Layout::Tables`].
    pub fn supports_tables(self) -> bool {
        matches!(self.backend().product, Product::AnyLayout(_))
    }

    /// Its name, such as `cpp`.
    pub fn name(self) -> &'static str {
        self.backend().names[0]
    }

    /// Whether it can be exported in single precision.
    pub fn supports_f32(self) -> bool {
        self.backend().has_f32
    }

    /// Whether it can be exported in this arithmetic.
    pub fn supports(self, precision: Precision) -> bool {
        match precision {
            Precision::F64 => true,
            Precision::F32 => self.supports_f32(),
            Precision::Fixed => self.is_hdl() || self.name() == "c",
        }
    }

    /// Whether it is a hardware description language, with fixed-point ports.
    pub fn is_hdl(self) -> bool {
        self.backend().testbench.is_none()
    }

    /// How its tools are run.
    pub fn recipe(self) -> Recipe {
        self.backend().recipe
    }

    pub(crate) fn backend(self) -> &'static Backend {
        BACKENDS.get(self.0).unwrap_or_else(|| &PACKAGES[self.0 - BACKENDS.len()])
    }

    pub(crate) fn reserves(self, name: &str) -> bool {
        const STEMS: &str = "x y u v r d h t s least bump total part";
        let Backend { reserved, ignores_case, one_namespace, .. } = *self.backend();
        let name = if ignores_case { name.to_lowercase() } else { name.into() };
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        // File names ignore case on Windows and macOS, where a model's `Math.h` would hide `math.h`.
        let claims = |word: &str| match word.strip_suffix(".h") {
            Some(header) => header.eq_ignore_ascii_case(&name),
            None => word == name,
        };
        reserved.iter().flat_map(|list| list.split_whitespace()).any(claims)
            || one_namespace && STEMS.split(' ').any(|word| word == stem)
    }
}

impl std::str::FromStr for Language {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let name = text.trim().to_lowercase();
        if name == "simulink" {
            return Err(Error::Simulink);
        }
        let every = || Self::all().chain(Self::packages());
        let names: Vec<_> = every().map(|language| (language.name(), language)).collect();
        let known = every().find(|language| language.backend().names.contains(&&*name));
        Ok(known.map_or_else(|| rbf_core::Error::choose("lang", text, &names), Ok)?)
    }
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
