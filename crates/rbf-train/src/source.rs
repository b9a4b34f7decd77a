//! What training asks of its rows: sums over them, for a given block.

use crate::Unit;
use rbf_core::{
    Activation, Block, BlockGradient, BlockSpec, Error, LossFunction, Matrix, NormalEquations,
};
use std::borrow::Cow;

/// Rows in working units, wherever they are. Training a neuron reads them through [`Self::sum`] alone.
///
/// Requests and sums serialize under the `serde` feature, and sums [merge](Sums::merge), so a
/// source may pass each request to the parts of a file or to the workers of a cluster.
pub trait RowSource: Sync {
    /// The number of rows. Their weights have a mean of 1.
    fn row_count(&self) -> usize;

    /// The loss that is measured on them.
    fn loss_function(&self) -> LossFunction;

    /// The sums that `request` asks for, over all rows.
    fn sum(&self, request: &Request<'_>) -> Result<Sums, Error>;

    /// The mean loss of `block` over rows and targets.
    fn loss(&self, block: &Block) -> Result<f64, Error> {
        match self.sum(&Request::new(block, Wanted::Loss))? {
            Sums::Loss(sum) => Ok(sum / (self.row_count() * block.output_count()) as f64),
            _ => Err(other_sums()),
        }
    }

    /// The sums that least squares needs to solve the weights of `block`.
    fn normal_equations(&self, block: &Block) -> Result<NormalEquations, Error> {
        match self.sum(&Request::new(block, Wanted::NormalEquations))? {
            Sums::NormalEquations(sums) => Ok(sums),
            _ => Err(other_sums()),
        }
    }

    /// The normal equations of a linear model, whose design row is the inputs and a constant.
    fn linear_equations(&self, inputs: usize) -> Result<NormalEquations, Error> {
        self.normal_equations(&BlockSpec::linear(Matrix::zeros(1, inputs), vec![0.0]).check()?)
    }

    /// The loss of `block` and its gradient, summed over rows and targets.
    fn gradient(&self, block: &Block) -> Result<BlockGradient, Error> {
        match self.sum(&Request::new(block, Wanted::Gradient))? {
            Sums::Gradient(sums) => Ok(sums),
            _ => Err(other_sums()),
        }
    }
}

/// One pass over the rows.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Request<'a> {
    /// The block to run on each row.
    pub block: Cow<'a, Block>,
    /// What to sum.
    pub wanted: Wanted,
    /// If set, the targets go through it, and the loss is the plain squared error.
    pub link: Option<Cow<'a, Link>>,
}

impl<'a> Request<'a> {
    fn new(block: &'a Block, wanted: Wanted) -> Self {
        Self { block: Cow::Borrowed(block), wanted, link: None }
    }
}

/// The kinds of [`Sums`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Wanted {
    /// [`Sums::Loss`]
    Loss,
    /// [`Sums::NormalEquations`]
    NormalEquations,
    /// [`Sums::Gradient`]
    Gradient,
}

/// Weighted sums over rows.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Sums {
    /// Of the loss.
    Loss(f64),
    /// Of the products of design rows and targets.
    NormalEquations(NormalEquations),
    /// Of the loss and its gradient.
    Gradient(BlockGradient),
}

impl Sums {
    /// Adds the answer to the same request over other rows.
    pub fn merge(self, other: &Self) -> Result<Self, Error> {
        match (self, other) {
            (Self::Loss(sum), Self::Loss(other)) => Ok(Self::Loss(sum + other)),
            (Self::NormalEquations(mut sums), Self::NormalEquations(other)) => {
                sums.merge(other);
                Ok(Self::NormalEquations(sums))
            }
            (Self::Gradient(mut sums), Self::Gradient(other)) => {
                sums.merge(other);
                Ok(Self::Gradient(sums))
            }
            _ => Err(other_sums()),
        }
    }
}

fn other_sums() -> Error {
    Error::value("sums", "of the kind that was asked for", "another")
}

/// Takes targets back through an activation, to weighted sums that least squares can fit.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Link {
    /// The activation to undo.
    pub activation: Activation,
    /// The unit of each target, applied after the activation is undone.
    pub units: Vec<Unit>,
}

/// Another source's rows, with their targets taken through a link.
pub(crate) struct Linked<'a> {
    rows: &'a dyn RowSource,
    pub link: Link,
}

impl<'a> Linked<'a> {
    /// Undoes `activation` on the targets of `rows`, and then standardizes each.
    pub fn standardized(
        rows: &'a dyn RowSource,
        activation: Activation,
        inputs: usize,
        targets: usize,
    ) -> Result<Self, Error> {
        let mut linked =
            Self { rows, link: Link { activation, units: vec![Unit::IDENTITY; targets] } };
        // Sums of squares lose their digits far from the mean, so a second pass is centred on the first
        // one's mean.
        for _ in 0..2 {
            let (sums, constant) = (linked.linear_equations(inputs)?, inputs);
            for (target, unit) in (constant + 1..).zip(&mut linked.link.units) {
                let [mean, square] = [constant, target]
                    .map(|other| sums.product(target, other) / sums.product(constant, constant));
                let std = Some((square - mean * mean).sqrt()).filter(|std| std.is_normal());
                *unit = unit.then(Unit { warp: None, mean, std: std.unwrap_or(1.0) });
            }
        }
        Ok(linked)
    }
}

impl RowSource for Linked<'_> {
    fn row_count(&self) -> usize {
        self.rows.row_count()
    }

    fn loss_function(&self) -> LossFunction {
        LossFunction::Squared
    }

    fn sum(&self, request: &Request<'_>) -> Result<Sums, Error> {
        let link = Some(Cow::Borrowed(&self.link));
        self.rows.sum(&Request { link, ..Request::new(&request.block, request.wanted) })
    }
}
