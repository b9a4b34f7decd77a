use crate::fixed::WordBits;

/// Why a model was not exported.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An option is not valid, or a parameter does not fit the precision.
    #[error(transparent)]
    Invalid(#[from] rbf_core::Error),
    /// Simulink was asked for.
    #[error(
        "an RBF block has no Simulink counterpart: Simulink's library has no such block, so there \
         is no source and no testbench. Export to `fmu` for its FMU block, or to `matlab` for a MATLAB Function block"
    )]
    Simulink,
    /// The language is exported in f64 only.
    #[error("{0} has no f32 export")]
    NoSinglePrecision(&'static str),
    /// The language has no integer form.
    #[error("{0} has no integer export: C, Verilog, SystemVerilog and VHDL have")]
    NoIntegers(&'static str),
    /// The model holds an operation that the integer form lacks.
    #[error("{0} has no integer form")]
    NotInIntegers(String),
    /// In integers the model would lose too much accuracy.
    #[error(
        "with words of {bits} bits, the output {output:?} is off by {error:.1e}, which is {reason}; {}",
        if *bits < WordBits::MOST { "use longer words" } else { "fit with `--precision fixed`" }
    )]
    TooCoarse {
        /// The word length.
        bits: WordBits,
        /// The output's name.
        output: String,
        /// The output's error, in its own units.
        error: f64,
        /// The limit that the error exceeds, in words.
        reason: &'static str,
    },
    /// The language is always unrolled.
    #[error("{0} has no layout `tables`: C, C++ and Rust have")]
    NoTables(&'static str),
    /// The archive of an FMU could not be made.
    #[error("the FMU could not be packed: {0}")]
    Packing(String),
    /// In f32 the model would lose too much accuracy.
    #[error(
        "in f32, the output {output:?} is off by {:.0}% of its scale; an input or a weight needs \
         more digits than f32 has, so use f64, or fit with `--precision f32`",
        100.0 * share
    )]
    TooInexact {
        /// The output's name.
        output: String,
        /// The worst error, as a share of the output's fitted range, or of its scale if it has none.
        share: f64,
    },
    /// An HDL was asked for without ports.
    #[error("{0} needs a port format: export it with `rbf_hdl::export`")]
    NoPorts(&'static str),
    /// The model exceeds a limit of the language.
    #[error("the model is too large for {language}: {reason}")]
    TooLarge {
        /// The language.
        language: &'static str,
        /// Its limit.
        reason: &'static str,
    },
}
