//! The input pass: from a table to the start of one neuron, or of many.

use crate::{
    StreamingLloyd, kmeans_plus_plus_seeds, lloyd, mixed_order, pca_quantile_seeds, quantile_grid,
    sample_rows, spacing,
};
use rayon::prelude::*;
use rbf_core::{Error, Matrix, NeuronOptions, Placement, Real, Rows, Seeding, Start};
use std::num::NonZeroUsize;

/// No starting width or radius is below this many standard deviations.
const FLOOR: f64 = 0.05;
/// A streamed pass moves the centres this many times, if the batches then hold enough rows.
const BATCHES: usize = 256;

rbf_core::named_choices! {
    /// Which rows k-means sees.
    KMeansMode, "rbf_kmeans_mode" {
        /// [`KMeansMode::Stream`] if the table is larger than the sample, else [`KMeansMode::Sample`].
        #[default]
        Auto = "auto",
        /// Lloyd's iterations on the sample.
        Sample = "sample",
        /// Seeds from the sample, then passes over every row.
        Stream = "stream",
    }
}

/// What the input pass does for every neuron alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PlaceOptions {
    /// The most rows in the sample.
    pub sample_rows: NonZeroUsize,
    /// Which rows k-means sees.
    pub mode: KMeansMode,
    /// The most Lloyd iterations on the sample.
    pub iterations: usize,
    /// The number of streamed passes.
    pub passes: NonZeroUsize,
    /// The seed of k-means++. No other part of placement depends on it.
    pub seed: u64,
}

impl Default for PlaceOptions {
    fn default() -> Self {
        Self {
            sample_rows: const { NonZeroUsize::new(65_536).unwrap() },
            mode: KMeansMode::Auto,
            iterations: 20,
            passes: NonZeroUsize::MIN,
            seed: 10,
        }
    }
}

/// One neuron to place.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// Its options.
    pub options: &'a NeuronOptions,
    /// The columns that it reads.
    pub columns: &'a [usize],
    /// The mean standard deviation of those columns: 1 if they are standardized.
    pub unit: f64,
}

/// How centres were placed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// Lloyd's iterations on the sample.
    Sample(Seeding),
    /// Passes over every row.
    Stream(Seeding),
    /// A grid of quantiles.
    Grid,
}

/// A neuron's start, and how it came about.
#[derive(Clone, Debug, PartialEq)]
pub struct Placed {
    /// Centres, widths and radii.
    pub start: Start,
    /// How the centres were placed.
    pub method: Method,
    /// The number of rows per centre: of the sample, or of a streamed pass.
    pub sizes: Vec<usize>,
}

/// Places one neuron that reads every one of `columns`, which are in the neuron's working units (warped
/// and standardized, if it uses those). `unit` is their mean standard deviation.
pub fn place<T: Real>(
    columns: &[&[T]],
    neuron: &NeuronOptions,
    unit: f64,
    options: &PlaceOptions,
) -> Result<Placed, Error> {
    let all: Vec<usize> = (0..columns.len()).collect();
    let request = Request { options: neuron, columns: &all, unit };
    Ok(place_all(columns, &[request], options)?.swap_remove(0))
}

/// Places many neurons over the columns of one table, with one sample and shared passes.
pub fn place_all<T: Real>(
    columns: &[&[T]],
    requests: &[Request<'_>],
    options: &PlaceOptions,
) -> Result<Vec<Placed>, Error> {
    let rows = Rows::by_column(columns)?.len();
    for request in requests {
        Error::require_size("columns", request.options.dim, request.columns.len())?;
        let exists = |&column: &usize| {
            Error::require(column < columns.len(), "columns", "in the table", column)
        };
        request.columns.iter().try_for_each(exists)?;
    }
    let outgrown = rows > options.sample_rows.get();
    let streams =
        options.mode == KMeansMode::Stream || options.mode == KMeansMode::Auto && outgrown;
    let drawn = outgrown.then(|| gather(columns, &sample_rows(rows, options.sample_rows.get())));

    let on_sample = |request: &Request<'_>| {
        let columns =
            drawn.as_ref().map_or_else(|| pick(columns, request), |drawn| pick(drawn, request));
        place_on_sample(Rows::by_column(&columns)?, request.options, streams, options)
    };
    let mut found = requests.par_iter().map(on_sample).collect::<Result<Vec<_>, Error>>()?;
    stream(columns, requests, &mut found, options.passes.get())?;
    Ok(found
        .into_par_iter()
        .zip(requests)
        .map(|(found, request)| found.with_widths(request))
        .collect())
}

struct Centers {
    centers: Matrix,
    method: Method,
    sizes: Vec<usize>,
}

impl Centers {
    fn with_widths(self, request: &Request<'_>) -> Placed {
        let spacing = spacing(&self.centers);
        let scaled = |by: f64| spacing.iter().map(|s| (by * s).max(FLOOR * request.unit)).collect();
        let (widths, radii) =
            (scaled(request.options.width), request.options.center_radius.map(scaled));
        Placed {
            start: Start { centers: self.centers, widths, radii },
            method: self.method,
            sizes: self.sizes,
        }
    }
}

fn place_on_sample<T: Real>(
    sample: Rows<'_, T>,
    neuron: &NeuronOptions,
    streams: bool,
    options: &PlaceOptions,
) -> Result<Centers, Error> {
    let (seeds, method, iterations) = if neuron.placement == Placement::Grid {
        (quantile_grid(sample, neuron.grid_side())?, Method::Grid, 0)
    } else {
        let seeds = match neuron.seeding {
            Seeding::PcaQuantiles => pca_quantile_seeds(sample, neuron.centers)?,
            Seeding::KMeansPlusPlus => {
                kmeans_plus_plus_seeds(sample, neuron.centers, options.seed)?
            }
        };
        if streams {
            return Ok(Centers {
                centers: seeds,
                method: Method::Stream(neuron.seeding),
                sizes: Vec::new(),
            });
        }
        (seeds, Method::Sample(neuron.seeding), options.iterations)
    };
    let clusters = lloyd(sample, seeds, iterations)?;
    Ok(Centers { centers: clusters.centers, method, sizes: clusters.sizes })
}

/// Runs the streamed neurons through mixed batches, one batch in memory at a time.
fn stream<T: Real>(
    columns: &[&[T]],
    requests: &[Request<'_>],
    found: &mut [Centers],
    passes: usize,
) -> Result<(), Error> {
    let streamed = found
        .iter_mut()
        .zip(requests)
        .filter(|(found, _)| matches!(found.method, Method::Stream(_)));
    let mut streams: Vec<_> = streamed
        .map(|(found, request)| (StreamingLloyd::new(found.centers.clone()), found, request))
        .collect();
    if streams.is_empty() {
        return Ok(());
    }
    let rows = columns[0].len();
    for _ in 0..passes {
        let mut order = mixed_order(rows).peekable();
        while order.peek().is_some() {
            let chosen: Vec<usize> =
                order.by_ref().take((rows / BATCHES).clamp(64, 8192)).collect();
            let batch = gather(columns, &chosen);
            streams.par_iter_mut().try_for_each(|(stream, _, request)| {
                stream.update(Rows::by_column(&pick(&batch, request))?)
            })?;
        }
    }
    for (stream, found, _) in streams {
        found.centers = stream.centers().clone();
        found.sizes = stream.counts().iter().map(|count| count.div_ceil(passes)).collect();
    }
    Ok(())
}

fn gather<T: Real>(columns: &[&[T]], rows: &[usize]) -> Vec<Vec<T>> {
    columns.par_iter().map(|column| rows.iter().map(|&row| column[row]).collect()).collect()
}

fn pick<'a, T>(columns: &'a [impl AsRef<[T]>], request: &Request<'_>) -> Vec<&'a [T]> {
    request.columns.iter().map(|&column| columns[column].as_ref()).collect()
}
