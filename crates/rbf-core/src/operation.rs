//! What a node of a network computes.

use crate::kernel::Mode;
use crate::{Block, BlockSpec, Error, Kernel, MAX_CLASSES, MAX_COLUMNS, Matrix, Real};
use alloc::{vec, vec::Vec};

/// What a node computes from its sources.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
pub enum Operation {
    /// A weighted sum of bumps and of its inputs.
    Block(Block),
    /// How far its inputs lie from some centres.
    Distance(Distance),
    /// Imputes a number that may be missing. It writes two signals: the number, or this value if it
    /// is missing; and an indicator that is 1 if it is missing, and else 0.
    Fill(f64),
    /// Reads a category, and writes its level's place: the coordinates that it is embedded at.
    Lookup(Lookup),
    /// Reads this number of logits, and writes as many probabilities.
    Softmax(usize),
}

impl Operation {
    /// The number of sources that it reads.
    pub fn input_count(&self) -> usize {
        match self {
            Self::Block(bumps) | Self::Distance(Distance(bumps)) => bumps.input_count(),
            Self::Fill(_) | Self::Lookup(_) => 1,
            Self::Softmax(count) => *count,
        }
    }

    /// The number of signals that it writes.
    pub fn output_count(&self) -> usize {
        match self {
            Self::Block(bumps) | Self::Distance(Distance(bumps)) => bumps.output_count(),
            Self::Fill(_) => 2,
            Self::Lookup(lookup) => lookup.pooled.len() + 1,
            Self::Softmax(count) => *count,
        }
    }

    /// How many numbers it holds.
    pub fn parameter_count(&self) -> usize {
        match self {
            Self::Block(block) => block.parameter_count(),
            // A distance's weights and bias are only placeholders, so they are not counted.
            Self::Distance(Distance(bumps)) => bumps.parameter_count() - bumps.center_count() - 1,
            Self::Fill(_) => 1,
            Self::Lookup(lookup) => lookup.all_places().map(<[f64]>::len).sum(),
            Self::Softmax(_) => 0,
        }
    }

    /// The number of its centres.
    pub fn center_count(&self) -> usize {
        self.bumps().map_or(0, Block::center_count)
    }

    /// The block, if it is one.
    pub fn as_block(&self) -> Option<&Block> {
        if let Self::Block(block) = self { Some(block) } else { None }
    }

    /// The scaling, centres and widths of a block or a distance. The weights of a distance are zero.
    pub fn bumps(&self) -> Option<&Block> {
        if let Self::Block(bumps) | Self::Distance(Distance(bumps)) = self {
            Some(bumps)
        } else {
            None
        }
    }

    /// Folds the parameters into the form that the vector kernels read.
    pub fn kernel<T: Real>(&self) -> Result<Kernel<T>, Error> {
        self.check()?;
        let kernel = match self.bumps() {
            Some(bumps) => bumps.kernel()?,
            None => {
                let outputs = self.output_count();
                BlockSpec::linear(Matrix::zeros(outputs, self.input_count()), vec![0.0; outputs])
                    .check()?
                    .kernel()?
            }
        };
        Ok(kernel.in_mode(Mode::of(self)?))
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        match self {
            Self::Block(_) | Self::Distance(_) => Ok(()),
            Self::Fill(value) => Error::require(value.is_finite(), "fill", "finite", value),
            Self::Lookup(lookup) => lookup.check(),
            Self::Softmax(count) => Error::require_count("softmax", 2, MAX_CLASSES, *count),
        }
    }
}

impl From<Block> for Operation {
    fn from(block: Block) -> Self {
        Self::Block(block)
    }
}

/// The embedding of a category: the *place* of each level in a space of one or a few dimensions.
///
/// It reads a level's number, and rounds it to the nearest. It writes the place, and then 1 if
/// there is no such level, or else 0.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub struct Lookup {
    /// The number of levels.
    pub levels: usize,
    /// A row for each of the first levels, which have a place of their own.
    pub places: Matrix,
    /// The place that the remaining levels, which are rare, share with any unseen level.
    pub pooled: Vec<f64>,
    /// The place for NaN. Without one, NaN gives NaN.
    pub missing: Option<Vec<f64>>,
}

impl Lookup {
    /// The place of a level. A rare or unseen level gets the pooled place.
    pub fn place(&self, level: usize) -> &[f64] {
        if level < self.places.rows() { &self.places[level] } else { &self.pooled }
    }

    /// The rows of `places`, the pooled place, and the one for NaN if there is one.
    pub fn all_places(&self) -> impl Iterator<Item = &[f64]> {
        self.places.iter().chain([&self.pooled[..]]).chain(self.missing.as_deref())
    }

    fn check(&self) -> Result<(), Error> {
        Error::require_count("levels", 1, MAX_COLUMNS, self.levels)?;
        Error::require_count("places", 1, self.levels, self.places.rows())?;
        Error::require_count("pooled", 1, MAX_CLASSES, self.pooled.len())?;
        self.all_places().try_for_each(|place| {
            Error::require_size("coordinates of a place", self.pooled.len(), place.len())?;
            place.iter().try_for_each(|x| Error::require(x.is_finite(), "places", "finite", x))
        })
    }
}

/// One output: the least `-ln(phi_i)` of some bumps, or the greatest squared coordinate of
/// `rotation u` if that is more. It is a model's coverage score.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "BlockSpec"))]
pub struct Distance(Block);

impl Distance {
    /// Its scaling, centres and widths, as a block with weights of zero.
    pub fn bumps(&self) -> &Block {
        &self.0
    }

    /// The distance to the bumps of `spec`. Its weights, bias, activation and limits play no part.
    pub fn to(spec: BlockSpec) -> Result<Self, Error> {
        let BlockSpec { centers, widths, mean, std, rotation, warp, .. } = spec;
        Error::require(centers.rows() > 0, "centers", "at least one for a distance", "empty")?;
        let (output_weights, bias) = (Matrix::zeros(1, centers.rows()), vec![0.0]);
        BlockSpec {
            centers,
            widths,
            output_weights,
            bias,
            mean,
            std,
            rotation,
            warp,
            ..BlockSpec::default()
        }
        .check()
        .map(Self)
    }
}

impl TryFrom<BlockSpec> for Distance {
    type Error = Error;

    fn try_from(spec: BlockSpec) -> Result<Self, Error> {
        Self::to(spec)
    }
}

impl From<Distance> for Operation {
    fn from(distance: Distance) -> Self {
        Self::Distance(distance)
    }
}
