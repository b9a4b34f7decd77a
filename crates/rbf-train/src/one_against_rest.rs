//! One classifier from a regression model for each class.

use crate::model::Model;
use crate::study::Logits;
use crate::tuning::classes::LEAST_TRUSTED;
use crate::{Dataset, Error};
use rbf_core::{BlockSpec, Matrix, Network, Node, Warp};

/// The nodes of a classifier, from a model of each of the [indicators](Dataset::class_indicators)
/// of `dev`, on whose rows it is calibrated. The last node of each model gives its one output.
pub fn classifier_from(models: Vec<Network>, dev: &Dataset<'_>) -> Result<Vec<Node>, Error> {
    let count = dev.class_count().unwrap_or(0);
    rbf_core::Error::require_count("classes", 2, rbf_core::MAX_CLASSES, count)?;
    rbf_core::Error::require_size(
        "models, one per indicator",
        if count == 2 { 1 } else { count },
        models.len(),
    )?;
    rbf_core::Error::require(!dev.is_empty(), "dev", "at least one row", "empty")?;
    let shares = models.iter().map(|model| dev.predict(model)).collect::<Result<Vec<_>, _>>()?;
    let classes: Vec<usize> = dev.target(0).iter().map(|&class| class as usize).collect();
    let weights = dev.weights().map_or(vec![1.0; dev.len()], Into::into);
    let total: f64 = weights.iter().sum();
    let rows: Vec<(usize, f64)> = weights.iter().map(|weight| (0, weight / total)).collect();

    // A logit is the logarithm of a predicted probability. Of two classes only the second has a model,
    // and the first's probability is 1 minus that model's output.
    let is_rest = |class: usize| count == 2 && class == 0;
    let (model_of, sign) =
        (|class: usize| class % shares.len(), |class| if is_rest(class) { -1.0 } else { 1.0 });
    let warp = |class, scale| Warp { center: f64::from(is_rest(class)), scale };
    let calibrated = |&scale: &f64| {
        let logit = |at: usize| {
            sign(at % count)
                * warp(at % count, scale).apply(shares[model_of(at % count)][at / count])
        };
        let mut values: Vec<f64> = (0..dev.len() * count).map(logit).collect();
        let factor = Logits { values: &values, classes: &classes, rows: &rows }.sharpening();
        values.iter_mut().for_each(|logit| *logit *= factor);
        let loss: f64 = Logits { values: &values, classes: &classes, rows: &rows }
            .losses()
            .zip(&weights)
            .map(|(loss, weight)| loss * weight)
            .sum();
        (loss, scale, factor)
    };
    let (_, scale, factor) = LEAST_TRUSTED
        .iter()
        .map(calibrated)
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .ok_or(Error::NotFinite)?;

    let (mut all, signals) = Model::joined(models.into_iter().map(Model::of_network).collect());
    let weights =
        Matrix::from_fn(
            count,
            count,
            |k, class| if k == class { factor * sign(class) } else { 0.0 },
        );
    let spec = BlockSpec {
        warp: Some((0..count).map(|class| Some(warp(class, scale))).collect()),
        ..BlockSpec::linear(weights, vec![0.0; count])
    };
    all.nodes.push(Node::new(
        "logits",
        (0..count).map(|class| signals[model_of(class)]).collect(),
        spec.check()?,
    ));
    Ok(all.softmax()?.nodes)
}
