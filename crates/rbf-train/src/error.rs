/// Why a fit was refused.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An option, a size or a parameter is not valid.
    #[error(transparent)]
    Invalid(#[from] rbf_core::Error),
    /// The rows cannot be fitted.
    #[error(transparent)]
    Data(#[from] rbf_data::Error),
    /// The caller has [cancelled](crate::Cancel) the work.
    #[error("the work was cancelled")]
    Cancelled,
    /// No model of the kind that was asked for could be proven to rise or fall as it must.
    #[error(
        "no model with these options could be proven to rise or fall as asked; leave its size and shape to the search"
    )]
    Unproven,
    /// The numbers overflowed.
    #[error("the loss is not finite: the data's magnitudes are too extreme for these options")]
    NotFinite,
}
