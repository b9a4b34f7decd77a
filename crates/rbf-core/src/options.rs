use crate::{Activation, Error, MAX_CENTERS, MAX_COLUMNS};
use alloc::{format, string::String};
use core::ops::Deref;

/// Declares an enum whose variants users spell by name, in any letter case.
#[doc(hidden)]
#[macro_export]
macro_rules! named_choices {
    ($(#[$doc:meta])* $type:ident, $key:literal {
        $($(#[$attribute:meta])* $variant:ident = $name:literal,)+
    }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
        pub enum $type {
            $($(#[$attribute])* #[cfg_attr(feature = "serde", serde(rename = $name))] $variant,)+
        }

        impl $type {
            /// Every choice.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The name that options and files use.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)+
                }
            }
        }

        impl core::fmt::Display for $type {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.pad(self.name())
            }
        }

        impl core::str::FromStr for $type {
            type Err = $crate::Error;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                $crate::Error::choose($key, text, &[$(($name, Self::$variant)),+])
            }
        }
    };
}

named_choices! {
    /// How the centres are initialized.
    Placement, "placement" {
        /// Lloyd's k-means.
        #[default]
        KMeans = "kmeans",
        /// A grid of quantiles.
        Grid = "grid",
    }
}

named_choices! {
    /// Where k-means starts.
    Seeding, "seeding" {
        /// Rows at even quantiles along the first principal axis. No seed changes them.
        #[default]
        PcaQuantiles = "pca_quantiles",
        /// Random rows, each likely to be far from those before it.
        KMeansPlusPlus = "kmeans++",
    }
}

named_choices! {
    /// The form of a bump.
    Shape, "shape" {
        /// One width per centre.
        #[default]
        Round = "round",
        /// A width per centre and input, on top of a shared scale per input.
        Axes = "axes",
        /// [`Shape::Axes`] after a linear map that all centres share.
        Rotated = "rotated",
    }
}

/// A neuron's options as typed. [`NeuronConfig::check`] turns them into [`NeuronOptions`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NeuronConfig {
    /// The number of bumps, at least 2.
    pub centers: usize,
    /// The number of inputs.
    pub dim: usize,
    /// How the centres are initialized.
    pub placement: Placement,
    /// Where k-means starts.
    pub seeding: Seeding,
    /// The starting width, as a multiple of the local spacing of centres.
    pub width: f64,
    /// Whether training moves the centres.
    pub learn_centers: bool,
    /// Whether training changes the widths, and the shared scale and map.
    pub learn_widths: bool,
    /// How far a centre may move, as a multiple of the local spacing of centres. `None` sets no bound.
    pub center_radius: Option<f64>,
    /// The factor by which a width may grow or shrink, above 1.
    pub width_band: f64,
    /// Whether the bumps are divided by their sum.
    pub normalize: bool,
    /// Whether the inputs themselves are in the design row.
    pub linear: bool,
    /// Whether inputs are shifted and scaled to mean 0 and deviation 1.
    pub standardize: bool,
    /// The function applied to the weighted sum.
    pub activation: Activation,
    /// The form of a bump.
    pub shape: Shape,
}

impl Default for NeuronConfig {
    fn default() -> Self {
        Self {
            centers: 16,
            dim: 2,
            placement: Placement::KMeans,
            seeding: Seeding::PcaQuantiles,
            width: 1.0,
            learn_centers: true,
            learn_widths: true,
            center_radius: Some(2.0),
            width_band: 4.0,
            normalize: true,
            linear: true,
            standardize: true,
            activation: Activation::Identity,
            shape: Shape::Round,
        }
    }
}

impl NeuronConfig {
    /// Checks every rule, and names the first option that breaks one.
    pub fn check(self) -> Result<NeuronOptions, Error> {
        Error::require_count("centers", 2, MAX_CENTERS, self.centers)?;
        Error::require_count("dim", 1, MAX_COLUMNS, self.dim)?;
        Error::require_above("width", 0.0, self.width)?;
        Error::require_above("width_band", 1.0, self.width_band)?;
        if let Some(radius) = self.center_radius {
            Error::require_above("center_radius", 0.0, radius)?;
        }
        let options = NeuronOptions(self);
        if self.placement == Placement::Grid {
            let rule = format_args!("a whole number to the power {} for a grid", self.dim);
            let full = options.grid_side().checked_pow(self.dim as u32) == Some(self.centers);
            Error::require(full, "centers", rule, self.centers)?;
        }
        Ok(options)
    }
}

/// Options that are known to be valid. Read them as a [`NeuronConfig`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct NeuronOptions(NeuronConfig);

impl NeuronOptions {
    /// `RBF16`, or `RBF8x3` when `dim` is not 2.
    pub fn short_name(&self) -> String {
        match self.dim {
            2 => format!("RBF{}", self.centers),
            dim => format!("RBF{}x{dim}", self.centers),
        }
    }

    /// The number of grid points along each input.
    pub fn grid_side(&self) -> usize {
        libm::round(libm::pow(self.centers as f64, 1.0 / self.dim as f64)) as usize
    }

    /// The length of the design row, which is the number of weights per output.
    pub fn design_len(&self) -> usize {
        self.centers + if self.linear { self.dim } else { 0 } + usize::from(!self.normalize)
    }
}

impl Deref for NeuronOptions {
    type Target = NeuronConfig;

    fn deref(&self) -> &NeuronConfig {
        &self.0
    }
}
