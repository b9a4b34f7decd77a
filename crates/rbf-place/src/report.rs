use crate::{Method, Placed, median};
use rbf_core::NeuronOptions;
use std::fmt;

/// How the neurons of one family were placed. It prints as one line of the log.
#[derive(Clone, Debug, PartialEq)]
pub struct PlacementReport {
    /// The family's short name.
    pub name: String,
    /// How its centres were placed.
    pub method: Method,
    /// The number of rows in the smallest, the median and the largest cluster.
    pub cluster_sizes: [usize; 3],
    /// The number of clusters, over all its neurons.
    pub clusters: usize,
    /// How many of them hold no row.
    pub empty_clusters: usize,
    /// The median starting width.
    pub median_width: f64,
    /// The median radius, if centres are bounded.
    pub median_radius: Option<f64>,
}

impl PlacementReport {
    /// Sums up the neurons that share `options`, if there are any.
    pub fn of(options: &NeuronOptions, placed: &[Placed]) -> Option<Self> {
        let mut sizes: Vec<usize> = placed.iter().flat_map(|p| p.sizes.iter().copied()).collect();
        sizes.sort_unstable();
        let starts = || placed.iter().map(|placed| &placed.start);
        let widths: Vec<f64> = starts().flat_map(|start| &start.widths).copied().collect();
        let radii: Vec<f64> =
            starts().flat_map(|start| start.radii.iter().flatten()).copied().collect();
        Some(Self {
            name: options.short_name(),
            method: placed.first()?.method,
            cluster_sizes: [*sizes.first()?, sizes[sizes.len() / 2], *sizes.last()?],
            clusters: sizes.len(),
            empty_clusters: sizes.partition_point(|&size| size == 0),
            median_width: median(&widths)?,
            median_radius: median(&radii),
        })
    }
}

impl fmt::Display for PlacementReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} placed by ", self.name)?;
        match self.method {
            Method::Sample(seeding) => write!(f, "kmeans on the sample, from {seeding}")?,
            Method::Stream(seeding) => write!(f, "kmeans on the stream, from {seeding}")?,
            Method::Grid => write!(f, "grid")?,
        }
        let [least, median, most] = self.cluster_sizes;
        write!(f, ": cluster sizes {least} to {most} (median {median}), ")?;
        write!(f, "{} of {} empty, ", self.empty_clusters, self.clusters)?;
        write!(f, "median width {:.3}, ", self.median_width)?;
        match self.median_radius {
            Some(radius) => write!(f, "median radius {radius:.3}"),
            None => write!(f, "no radius"),
        }
    }
}
