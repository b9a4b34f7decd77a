use rbf_codegen::Language;

/// Why a job was refused, or stopped.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written, or a table lacks what is needed. It names the place.
    #[error(transparent)]
    File(#[from] rbf_io::Error),
    /// An option or an argument is not valid.
    #[error(transparent)]
    Invalid(#[from] rbf_core::Error),
    /// A configuration's file or one of its overrides is at fault.
    #[error("{origin}: {cause}")]
    Config {
        /// The file's name, or the override.
        origin: String,
        /// What is wrong.
        cause: rbf_io::Cause,
    },
    /// A name is none of the model's inputs.
    #[error(transparent)]
    UnknownInput(rbf_io::Cause),
    /// The rows of a table cannot be fitted or measured.
    #[error("{table}: {cause}")]
    Rows {
        /// The table's name.
        table: String,
        /// What is wrong.
        cause: rbf_train::Error,
    },
    /// The model has no coverage score.
    #[error("the model has no coverage score; only a fitted one has")]
    NoCoverage,
    /// The model has no prediction intervals.
    #[error(
        "the model has no intervals; only a regression that was fitted with held-out rows has, from format 2 on"
    )]
    NoIntervals,
    /// The model cannot be written in a language.
    #[error("it cannot be written as {language}: {cause}")]
    Export {
        /// The language.
        language: Language,
        /// Why not.
        cause: rbf_hdl::Error,
    },
    /// The model cannot run in the precision that was asked for.
    #[error("the model does not suit the precision {precision}: {cause}")]
    Arithmetic {
        /// That precision.
        precision: rbf_codegen::Precision,
        /// Why not.
        cause: rbf_codegen::Error,
    },
    /// A language's tools could not be started.
    #[error("verifying {language}: {cause}")]
    Tool {
        /// The language.
        language: Language,
        /// Why not.
        cause: std::io::Error,
    },
    /// The work was [cancelled](crate::Cancel).
    #[error("the work was cancelled")]
    Cancelled,
}

impl Error {
    pub(crate) fn in_rows(table: &str, cause: impl Into<rbf_train::Error>) -> Self {
        match cause.into() {
            rbf_train::Error::Cancelled => Self::Cancelled,
            cause => Self::Rows { table: table.into(), cause },
        }
    }

    pub(crate) fn in_table(table: &str, reason: impl Into<String>) -> Self {
        rbf_io::Cause::Malformed(reason.into()).in_file(table).into()
    }

    /// The ports that would fit, if an HDL export was refused for its ports.
    pub fn fitting_ports(&self) -> Option<rbf_hdl::PortFormat> {
        match self {
            Self::Export { cause: rbf_hdl::Error::Ports { suggestion, .. }, .. } => *suggestion,
            _ => None,
        }
    }
}
