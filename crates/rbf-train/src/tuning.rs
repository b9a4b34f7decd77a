//! Every constant of the default fit, each with its reason.
//!
//! A *bump* is one Gaussian basis function, a *neuron* is one RBF model, a *plane* is a linear model,
//! and a *log* is a table in time order. *Dev* rows are validation rows, and a *cell* of a table is one
//! input of one row. *Working units* are the warped and standardized ones that training uses, so an MSE
//! is relative to the target's variance.

/// `[least, k, most]`: an input is clamped `k / rows` of its range beyond the training rows, with that
/// share kept from `least` to `most`. The fewer the rows, the farther new ones fall beyond them.
pub const EDGE_MARGIN: [f64; 3] = [0.05, 5.0, 0.25];
/// The ridge penalties tried for a linear model, from least squares to little more than the mean.
pub const PLANE_RIDGES: [f64; 9] = [1e-14, 1e-6, 1e-4, 1e-3, 1e-2, 0.1, 0.3, 1.0, 5.0];

pub mod warps {
    /// The rows sampled to choose a column's warp, which are enough to show its distribution.
    pub const SAMPLE: usize = 2048;
    /// A column is warped only if its kurtosis is above this. A normal distribution has 3.
    pub const HEAVY: f64 = 6.0;
    /// A rare 0/1 flag is scaled to one working unit if this many rows have it set, which is enough for
    /// them to get bumps of their own. Its height is in proportion to those rows, up to 2.
    pub const ROWS_FOR_UNIT_FLAG: f64 = 50.0;
}

pub mod validation {
    /// A table with fewer observations is cross-validated: one split of it would be mostly luck.
    pub const FEWEST_TO_HOLD_OUT: usize = 2000;
    pub const FOLDS: usize = 5;
    /// A table of up to this many observations has twice the folds, as losing a fifth of them would
    /// change the model.
    pub const MOST_FOR_MORE_FOLDS: usize = 100;
    /// Dev rows that the user gives are sampled down to this many, as more tell models apart no better.
    pub const MOST_DEV_ROWS: usize = 300_000;
    /// Dev errors are summed in this many independent sets of rows ("units"), whose spread gives the
    /// standard error.
    pub const UNITS: usize = 200;
    /// The units of a log, each a stretch of time. They are few, since each must be longer than the
    /// log's autocorrelation lasts.
    pub const STRETCHES: usize = 20;
    /// For `grow`, a log's dev rows come from this many separate stretches of time, so that no one
    /// period of drift decides.
    pub const DEV_STRETCHES: f64 = 4.0;
}

pub mod logs {
    /// A table with fewer rows is not detected as a log, since it cannot show a drift.
    pub const FEWEST_ROWS: usize = 100;
    /// An input changes slowly if its correlation from one row to the next is above 1 minus this.
    pub const SLOW: f64 = 0.25;
    /// In a table that is sorted by an input, a slow input marks a log only if its changes add up like a
    /// random walk's: its mean squared change over one row is under this share of that over `LAG` rows.
    pub const ADDS_UP: f64 = 0.6;
    pub const LAG: usize = 8;
    /// An input is a designed sweep if this share of its changes go one way. A random walk has half.
    pub const ONE_WAY: f64 = 0.8;
    /// The successive values of an input that are enough to show a repeating schedule.
    pub const MOST_STOPS: usize = 10_000;
}

pub mod repeats {
    /// The distances, in standard deviations along every input, at which clusters are looked for.
    pub const RADII: [f32; 5] = [0.002, 0.006, 0.02, 0.06, 0.18];
    /// Rows form clusters if the next of `RADII` multiplies their neighbours by at most this. Along a
    /// line, tripling the radius would triple the neighbours.
    pub const PLATEAU: f64 = 1.25;
    /// The fewest and the most rows ("probes") whose neighbours are counted.
    pub const PROBES: [usize; 2] = [32, 200];
    /// The operations to spend on counting neighbours, which sets the number of probes.
    pub const PROBE_WORK: usize = 20_000_000;
    /// If fewer probes have any neighbour, a plateau in the counts may be chance.
    pub const FEWEST_PROBES_WITH_NEIGHBOURS: usize = 10;
    /// Only this many inputs are compared, as rows that agree in those are taken to agree in the rest.
    pub const MOST_INPUTS: usize = 64;
    /// A row is compared with at most this many clusters, which keeps the time linear in the rows.
    pub const MOST_COMPARED: usize = 2000;
    /// Repeats whose targets differ are not merged into this many observations or fewer, which would be
    /// too few to cross-validate.
    pub const FEWEST_OBSERVATIONS: usize = 6;
    /// Repeated inputs are set points that were measured afresh, and are not merged, if the table
    /// returns to each this many times on average and their targets differ by `REAL_SCATTER`.
    pub const VISITS: usize = 8;
    /// The targets of repeats really differ if they scatter by over this share of the standard deviation.
    pub const REAL_SCATTER: f64 = 0.01;
    /// An input with at most this many distinct values is named in the summary, and intervals are
    /// widened between those values.
    pub const FEW_LEVELS: usize = 8;
}

pub mod suspects {
    /// A table with fewer rows is too small to call any row an outlier.
    pub const FEWEST_ROWS: usize = 8;
    /// If more than this share of the rows stand out, they are a regime of their own and not outliers.
    pub const MOST_SHARE: f64 = 0.1;
    /// A value is "far" if it is this many times as far from its column's median as any usual one.
    pub const FAR_GAP: f64 = 10.0;
    /// A suspect's residual under the pilot model is over this many times the upper quartile of all
    /// absolute residuals, which is 14 standard deviations of normal noise.
    pub const MISS: f64 = 12.0;
    /// A suspect's residual is also over this many times that of any ordinary row.
    pub const MISS_GAP: f64 = 2.5;
    /// A suspect's residual is also over this share of the target's standard deviation. On noise-free
    /// data, a smaller one is the pilot model's own error.
    pub const LEAST_MISS: f64 = 0.5;
    /// This and the next four limits keep the pilot model small enough to fit in a few milliseconds.
    pub const PILOT_ROWS: usize = 2048;
    pub const PILOT_CENTERS: usize = 16;
    pub const PILOT_STEPS: usize = 15;
    pub const PILOT_ROWS_PER_PARAMETER: usize = 10;
    pub const MOST_PILOT_INPUTS: usize = 200;
    /// The nearest rows that a suspect is compared with.
    pub const NEIGHBOURS: usize = 8;
    /// If the pilot misses this many of those neighbours too, the row is in a hard region and is no glitch.
    pub const FELLOWS: usize = 3;
    /// The most operations for finding the neighbours of all suspects.
    pub const NEIGHBOUR_WORK: usize = 1_000_000_000;
    /// A suspect may be the top of a real peak if its nearest neighbour's target lies on the same side
    /// of the median, by this many times the upper quartile of the distances from the median.
    pub const EXTREME: f64 = 3.0;
}

pub mod choice {
    /// The factor of the logarithm of a model's size in the penalized loss: twice the parameters must
    /// lower the RMSE by 2.4%.
    pub const SIZE_PRICE: f64 = 0.035;
    /// Replaces `SIZE_PRICE` at thorough effort, which accepts a larger model for a smaller gain.
    pub const THOROUGH_SIZE_PRICE: f64 = 0.005;
    /// Added to a model's size before it is priced, since nobody minds a size below this.
    pub const FREE_PARAMETERS: f64 = 200.0;
    /// A model of this size is no longer small: on top of `SIZE_PRICE`, it must halve the RMSE at
    /// normal effort. This extra penalty grows with the cube of the size.
    pub const HUGE_PARAMETERS: f64 = 30_000.0;
    /// Another model must beat kriging, or else the linear model, by this many standard errors, since
    /// the best of many is partly lucky.
    pub const MARGIN: f64 = 1.5;
    /// Bootstrap resamples: enough to estimate the winner's selection bias to a tenth of the error's spread.
    pub const RESAMPLES: usize = 100;
    /// Up to this many targets get a model each. More share one, to bound the time.
    pub const MOST_SEPARATE_TARGETS: usize = 8;
    /// The search works on a sample of at most this many rows.
    pub const MOST_ROWS: usize = 300_000;
    /// The most rows times inputs in the search's sample.
    pub const MOST_CELLS: usize = 8_000_000;
    /// However many inputs there are, `MOST_CELLS` does not shrink the sample below this many rows.
    pub const FEWEST_ROWS: usize = 2000;
}

pub mod screening {
    /// With more inputs than this, and fewer than `ROWS_PER_INPUT` rows for each, bumps find nothing.
    /// Stepwise selection then keeps at most this many inputs.
    pub const MOST_INPUTS: usize = 32;
    pub const ROWS_PER_INPUT: usize = 20;
    /// Stepwise selection takes an input if its chi-squared is this far above what the best of as many
    /// pure-noise inputs would reach.
    pub const MARGIN: f64 = 3.0;
    pub const MOST_ROWS: usize = 4000;
}

pub mod kriging {
    /// The most rows to krige at normal effort, since time grows with the cube of the rows.
    pub const MOST_ROWS: usize = 1200;
    /// A larger table is kriged on a sample if the other learners' best MSE is under the first number,
    /// and the estimated noise variance is under the second number times that MSE.
    pub const EXACT: [f64; 2] = [0.01, 0.5];
    /// The rows on which transforms are compared, then those on which covariance structures are. Only
    /// the winner is fitted to all rows.
    pub const RACE_ROWS: [usize; 2] = [128, 320];
    /// L-BFGS iterations for comparing transforms, for comparing structures, and for the winner's fit.
    pub const STEPS: [usize; 3] = [15, 60, 8];
    /// L-BFGS iterations for refitting the hyperparameters on one fold.
    pub const FOLD_STEPS: usize = 8;
    /// On more rows, the folds reuse the hyperparameters of all rows: those few numbers learn too
    /// little from any one row to bias its held-out error.
    pub const MOST_ROWS_TO_REFIT_FOLDS: usize = 250;
    /// The fit stops once three iterations gain less log-likelihood than this, which changes no prediction.
    pub const CONVERGED: f64 = 0.05;
    /// The log-likelihood that each further hyperparameter must gain. The second Gaussian's widths are free.
    pub const PARAMETER_PRICE: f64 = 0.3;
    /// The log-likelihood that taking the logarithm of the target, or of the inputs, must gain.
    pub const LOGARITHM_PRICE: f64 = 2.0;
    /// A column is tried as a logarithm if its greatest value is this many times its least.
    pub const LEAST_RATIO: f64 = 1.1;
    /// The priors of the widths (length scales) of the first Gaussian and of the second. Their middles
    /// also grow with the square root of the number of inputs.
    ///
    /// Each prior from here to `MEMORY` is the `[middle, scale]` of a hyperparameter's logarithm, for
    /// standardized columns.
    pub const WIDTHS: [[f64; 2]; 2] = [[0.7, 1.0], [0.2, 1.0]];
    /// The priors of the amplitudes of the first Gaussian, the second, and the second's narrower copy.
    pub const HEIGHTS: [[f64; 2]; 3] = [[0.0, 1.5], [-2.0, 2.0], [-4.0, 2.0]];
    pub const CURVE_WIDTH: [f64; 2] = [-0.2, 0.7];
    pub const CURVE_HEIGHT: [f64; 2] = [-0.7, 2.0];
    pub const SLOPE: [f64; 2] = [-1.0, 2.0];
    pub const NOISE: [f64; 2] = [-2.5, 4.0];
    /// The prior of the amplitude of a log's drift, which is the autocorrelated part of its noise.
    pub const DRIFT: [f64; 2] = [-1.0, 2.0];
    /// The prior of the drift's correlation length, in rows.
    pub const MEMORY: [f64; 2] = [1.0, 2.0];
    /// This share of the signal's variance always counts as noise, so that rounding cannot decide.
    pub const NUGGET: f64 = 1e-13;
    /// Thinning (dropping terms of the kriged model) is checked at the rows and at this many points
    /// around them, but at no more than 20 for each row.
    pub const PROBES: usize = 500;
    /// The fewest such points for each row, which overrides `PROBES` on a larger table.
    pub const PROBES_PER_ROW: f64 = 1.5;
    /// The nearest of this many random rows stands in for a row's nearest neighbour when probes are drawn.
    pub const NEAR_AMONG: usize = 16;
    /// Thinning's squared error at a probe is divided by the posterior variance there plus a floor: the
    /// first share of the median posterior variance, plus the second share of the noise variance.
    pub const VARIANCE_FLOOR: [f64; 2] = [0.5, 0.1];
    /// Thinning's error is multiplied by this, since on real tables it costs about this many times what
    /// the Gaussian process expects.
    pub const CAUTION: f64 = 3.0;
    /// Inputs are dropped if together they move the posterior mean by under this share of its variance.
    pub const NEEDLESS: f64 = 0.01;
    /// Thinning's ridge: weights as large as the whole model's cost this share of the variance, so that
    /// few probes cannot be overfitted.
    pub const WEIGHT_PRICE: f64 = 0.01;
    /// If thinning's error is above this share of the variance, it is tried again, widest bumps first.
    pub const POOR_THINNING: f64 = 0.06;
    /// Thinning is retried only if it kept fewer terms than this, or the second try would take seconds.
    pub const MOST_ATOMS_TO_RETRY: usize = 500;
    /// Thinning shortlists this many terms, and takes up to a quarter of them before it ranks all again.
    pub const SHORTLIST: usize = 48;
}

pub mod moving {
    /// Pilot neurons of up to this many centres decide which inputs matter.
    pub const PILOT_CENTERS: usize = 14;
    /// The most rounds of dropping inputs and growing the pilot neurons again.
    pub const SCREENING_ROUNDS: usize = 3;
    /// An input matters if shuffling it adds this share to the held-out error.
    pub const RELEVANT: f64 = 0.003;
    /// Dropping fewer than half of the inputs must lower the penalized loss by this (about 5% of the
    /// RMSE), since a weak input may pay only in a larger model.
    pub const CLEAR_GAIN: f64 = 0.05;
    /// The budget of the shuffling test, in parameters times inputs times rows. It takes a moment.
    pub const SHUFFLE_WORK: usize = 400_000_000;
    /// The number of centres that growth starts from.
    pub const FIRST_CENTERS: usize = 4;
    /// Each size has this many times the centres of the last. That is close enough for one of the sizes
    /// to be within a percent of the best.
    pub const GROWTH: f64 = 1.5;
    /// L-BFGS iterations at each size.
    pub const STEPS: usize = 40;
    /// L-BFGS iterations for the winner's refit on all rows.
    pub const REFIT_STEPS: usize = 20;
    /// The operations that one kind of neuron may spend on 100,000 cells: a few tenths of a second.
    pub const WORK: f64 = 3e10;
    /// Below this MSE the optimizer, and not the noise, limits the accuracy, so training runs longer.
    pub const LOW_NOISE_MSE: f64 = 1e-3;
    /// A neuron is trained on this many rows for each parameter, since more would hardly change the fit.
    pub const ROWS_PER_PARAMETER: usize = 40;
    /// Growth ends after this many sizes in a row that are no better.
    pub const PATIENCE: usize = 2;
    /// Growth goes on despite `PATIENCE` until it has spent this share of its budget: a few bumps may
    /// find nothing where more find much.
    pub const CHEAP: f64 = 0.08;
    /// The ridge is this times the noise variance over the rows, as for a Gaussian prior on the weights.
    pub const RIDGE: f64 = 0.3;
    /// The least ridge in f32, then in f64. A smaller one would be lost in rounding.
    pub const LEAST_RIDGE: [f64; 2] = [3e-8, 1e-16];
    /// The factors of the squared raw parameters that are added to `rows * ln(loss)`: for the centres'
    /// moves, their widths, the shared scales and the shared map. Such priors hold a bump back unless
    /// rows pull it, and scale with the noise by themselves.
    pub const PRIORS: [f64; 4] = [1.0, 2.0, 0.1, 10.0];
    /// A new bump's width over its parent's, which is the bump that was highest at the new centre.
    pub const NEW_WIDTH: f64 = 0.8;
    /// The share of its parent's elongation (in logarithms of widths) that a new bump starts with.
    pub const NEW_ELONGATION: f64 = 0.5;
    /// New centres are drawn from this many rows, which are enough to show where the residual is large.
    pub const RESIDUAL_ROWS: usize = 8192;
}

pub mod minibatch {
    /// On fewer rows, kriging does better.
    pub const FEWEST_ROWS: usize = 900;
    /// If the best small neuron's MSE is above this, unnormalized bumps are used, as they do better there.
    pub const NOISY: f64 = 0.03;
    /// Adam's `[learning rate, decay]` for the centres' moves, their widths, the shared scales, the
    /// shared map and the weights. What all centres share moves slowly, and decay draws the widths to
    /// the common shape.
    pub const RATES: [[f64; 2]; 5] =
        [[0.03, 0.0], [0.03, 0.01], [0.009, 0.0], [0.006, 0.01], [0.015, 0.06]];
    /// The share of the schedule that runs before the dev error is measured. The rest is the refit on
    /// all rows.
    pub const JUDGED_AT: f64 = 0.8;
    /// After the first share of the steps, stop if the dev MSE is above the second share of the best
    /// small model's.
    pub const ABORT_AT: [f64; 2] = [0.25, 0.98];
    /// Few rows for each parameter are enough, since early stopping keeps the neuron from overfitting.
    pub const ROWS_PER_PARAMETER: usize = 4;
    pub const FEWEST_CENTERS: usize = 32;
    pub const MOST_CENTERS: f64 = 192.0;
    /// A bump's starting width over the spacing of the centres.
    pub const WIDTH: f64 = 0.7;
}

pub mod curves {
    /// On fewer rows this learner is skipped, since kriging has bumps along single inputs too.
    pub const FEWEST_ROWS: usize = 300;
    /// The rows are cut into about this many bins along an input, which sets the narrowest bump.
    pub const BINS: usize = 1024;
    /// Along one input, a bump's width over the distance to the second-next bump of its scale, so that
    /// neighbours overlap well.
    pub const WIDTH: f64 = 0.6;
    /// Over two inputs, a bump's width over the standard deviation of the rows that it covers.
    pub const PAIR_WIDTH: f64 = 1.3;
    /// Beyond this many widths from its centre, a bump counts as zero while it is being chosen.
    pub const REACH: f64 = 3.5;
    /// The most pairs of inputs that get bumps over both.
    pub const MOST_PAIRS: usize = 2;
    /// The rows in each cell of the grid on which a pair of inputs is tested.
    pub const ROWS_PER_CELL: f64 = 6.0;
    /// A pair is taken if the residuals within its cells agree by this many standard deviations, which
    /// the best of a few hundred pairs does not reach by chance.
    pub const PAIR_DEVIATIONS: f64 = 3.5;
    pub const MOST_INPUTS_FOR_PAIRS: usize = 40;
    /// A bump is added if it explains this many times one row's mean squared error. The dev rows then
    /// decide whether it stays.
    pub const WORTH_TRYING: f64 = 4.0;
    /// A bump that explains this many times one row's mean squared error is no chance, so the rounds go
    /// on even if the dev error has not fallen.
    pub const CERTAIN: f64 = 20.0;
    /// A round adds up to this many bumps, or half as many as there already are if that is more.
    pub const FIRST_BUMPS: usize = 8;
    pub const MOST_BUMPS: usize = 700;
    /// `(rounds, factor)`: after that many rounds, stop if the dev MSE is still above `factor` times
    /// the best earlier model's, as such a gap is not made up any more.
    pub const ABORT_AT: (usize, f64) = (4, 4.0);
    /// The most rows to fit, since more would place the bumps no better.
    pub const MOST_ROWS: usize = 50_000;
}

pub mod levels {
    /// A category's level with fewer rows is pooled with the other rare ones.
    pub const FEWEST_ROWS: usize = 5;
    /// In a small table a level needs fewer rows: one for each this many of the table's, but at least two.
    pub const TABLE_ROWS_PER_ROW: usize = 100;
    /// The most levels that are one-hot encoded: the first number always, and the second if target
    /// encoding would leak more than `FLATTERY[0]`.
    pub const ONE_HOT: [usize; 2] = [3, 8];
    /// Target encoding makes the error look smaller by about its number of values over the rows. Above the
    /// first share, a weak encoding is cross-fitted in `FOLDS` folds. Above the second, any encoding is.
    pub const FLATTERY: [f64; 2] = [0.003, 0.05];
    pub const FOLDS: usize = 8;
    /// A target encoding is weak if it explains less than this many times what chance would.
    pub const WEAK: f64 = 10.0;
    /// Levels are compared by their slopes along at most this many other signals.
    pub const MOST_SLOPES: usize = 24;
    /// The most numbers that encode one level.
    pub const MOST_DIMENSIONS: usize = 3;
    /// A further dimension's singular value must be this many times what chance would give.
    pub const MARGIN: f64 = 1.15;
    /// Beyond chance, a further dimension must explain this share of the residual's variance.
    pub const WORTH: f64 = 0.02;
    /// If the rows show at most this many combinations of levels, each many times, those are taken to
    /// be all that occur, however many there could be.
    pub const FEW_COMBINATIONS: usize = 64;
    /// The encoding looks at only this many classes or targets, as more tell levels apart no better.
    pub const MOST_TARGETS: usize = 32;
}

pub mod classes {
    /// The least and the greatest factor that calibrates logits (the inverse temperature).
    pub const SHARPENING: [f64; 2] = [0.05, 5.0];
    /// The weight, in rows, of a prior that draws that factor to 1. Without it, separable classes would
    /// make the factor infinite.
    pub const CALIBRATION_PRIOR: f64 = 1.0;
    /// Candidates for the least probability at which a least-squares model is trusted. Below the one
    /// that is chosen, the probability's logarithm levels off.
    pub const LEAST_TRUSTED: [f64; 6] = [0.001, 0.003, 0.01, 0.03, 0.1, 0.3];
    /// The L2 penalties of logistic regression, on the summed loss. They fall, and each fit starts from
    /// the last.
    pub const PENALTIES: [f64; 4] = [30.0, 4.0, 0.5, 0.03];
    pub const STEPS: usize = 25;
    /// Rows times weights in one step of a logistic regression: about a millisecond.
    pub const WORK: usize = 10_000_000;
    /// The most bumps in the curve along one input.
    pub const BUMPS_PER_INPUT: usize = 7;
    /// The rows needed for each weight of those bumps, so that a small table gets fewer.
    pub const ROWS_PER_WEIGHT: usize = 6;
}

pub mod wide {
    /// A classifier's neuron has `sqrt(rows * logits)` centres. With more inputs than this it has
    /// fewer, as each centre then has more to learn.
    pub const INPUTS: f64 = 8.0;
    pub const MOST_CENTERS: usize = 400;
    /// With more inputs, bumps are not rotated, since the shared map grows with the square of the inputs.
    pub const MOST_INPUTS_TO_ROTATE: usize = 64;
    /// A bump's starting width over the spacing of the centres: if unnormalized, then if normalized.
    pub const WIDTHS: [f64; 2] = [1.0, 0.7];
    /// `[factor, most]`: at normal effort, Adam takes `factor * sqrt(rows)` steps, but no more than `most`.
    pub const STEPS: [f64; 2] = [25.0, 6000.0];
    /// Adam's `[learning rate, decay]` for the centres' moves, their widths, the shared scales, the
    /// shared map and the weights. What all centres share moves slowly.
    pub const RATES: [[f64; 2]; 5] =
        [[0.08, 0.0], [0.08, 0.1], [0.024, 0.0], [0.016, 0.1], [0.08, 0.02]];
    /// The shares of the steps after which the held-out loss is measured.
    pub const CHECKPOINTS: [f64; 6] = [0.1, 0.17, 0.28, 0.45, 0.7, 1.0];
    /// Training stops once the held-out loss is over this many times that of the checkpoint before.
    pub const WORSE: f64 = 1.02;
    /// The winner trains on all rows for this share of its steps more. Longer would undo its calibration.
    pub const REFIT: f64 = 0.5;
}

pub mod intervals {
    /// The confidence levels for which a model stores an interval's half-width, as a multiple of the noise.
    pub const LEVELS: [f64; 10] = [0.25, 0.5, 0.68, 0.8, 0.9, 0.95, 0.98, 0.99, 0.999, 0.9999];
    /// The most held-out rows to calibrate on. They give a 90% level to within half a percent.
    pub const MOST_ROWS: usize = 5000;
    /// The most rows times inputs to calibrate on, which bounds the memory.
    pub const MOST_CELLS: usize = 4_000_000;
    /// `[fewest, enough]`: if training is steered by at least `fewest` dev rows, a third of them are
    /// kept from it to calibrate the intervals, or about `enough` rows if that is less.
    pub const RESERVE: [usize; 2] = [300, 600];
    /// The mean error counts as at least this share of the largest output, since less is only rounding.
    pub const ROUNDING: f64 = 1e-13;
    /// A level's multiple is at least this times the level, so that no interval has zero width.
    pub const LEAST_MULTIPLE: f64 = 0.1;
    /// What each unit of coverage score above 1 adds to the expected error, in standard deviations of
    /// the output. Half a range beyond the data, a 90% interval then reaches two standard deviations.
    pub const WIDENING: f64 = 0.4;
    /// Between the levels of an input, the mean error is taken to be the model's mean departure from a
    /// straight line. This many rows measure that.
    pub const BEND_ROWS: usize = 64;
    /// The noise model may read this many inputs. Those that the model itself reads come first.
    pub const MOST_INPUTS: usize = 48;
    /// The rows sampled to find the range and the warp of a signal that the noise may follow.
    pub const SHAPE_ROWS: usize = 1000;
    /// A signal is clamped with this share of the rows beyond each end, so the noise is constant there.
    pub const TAIL: f64 = 0.005;
    /// The scales of the noise model's bumps: each cuts a signal's range into this many steps.
    pub const STEPS: [u8; 4] = [1, 2, 4, 12];
    /// A bump's width as a share of its step.
    pub const WIDTH: f64 = 0.6;
    /// The factor by which a linear term's gain is favoured over a bump's.
    pub const SLOPE_BONUS: f64 = 1.1;
    pub const MOST_TERMS: usize = 12;
    pub const ROWS_PER_TERM: usize = 20;
    /// This share of the mean error is added to every error, so that the expected noise stays above
    /// zero where errors vanish, as on a limit of the output.
    pub const QUIETEST: f64 = 0.02;
    /// An error counts as at most this many times its expected size, which is four standard deviations
    /// of normal noise.
    pub const HARDEST_PULL: f64 = 5.0;
    pub const RIDGE: f64 = 1e-4;
    pub const SCORING_STEPS: usize = 4;
}

pub mod constraints {
    /// The least slope, per whole range of the input, that a repair demands at a counterexample: the
    /// first share of the RMSE, or the second share of the output's standard deviation if that is more.
    /// It costs under a thousandth of the squared error.
    pub const MARGIN: [f64; 2] = [0.05, 1e-4];
    /// The margin grows by this factor with each round that finds counterexamples.
    pub const MARGIN_GROWTH: f64 = 1.08;
    /// The margin grows by this factor with each proof that ends undecided.
    pub const HARDER: f64 = 4.0;
    pub const MOST_ROUNDS: usize = 60;
    pub const MOST_FAILED_PROOFS: usize = 2;
    /// A repair's proof gets this share of the prover's default budget, so that the user's own proof
    /// has room.
    pub const PROOF_SHARE: f64 = 0.15;
    /// A model's input limits lie a margin beyond its rows. A repair keeps the first of these shares of that
    /// margin at which the worst slope is at most `WORSE_SLOPE` times the worst within the rows' range.
    pub const MARGINS_KEPT: [f64; 4] = [1.0, 0.3, 0.1, 0.0];
    pub const WORSE_SLOPE: f64 = 1.2;
    /// A wrong slope in that margin is tolerated if it is below both the first number times the RMSE
    /// and the second times the output's standard deviation.
    pub const HARMLESS: [f64; 2] = [30.0, 0.03];
    /// The random points from which the search for counterexamples starts.
    pub const STARTS: usize = 512;
    /// This many of the worst starts are refined, in `DESCENT_ROUNDS` rounds of `TRIES` random moves each.
    pub const DESCENTS: usize = 24;
    pub const DESCENT_ROUNDS: i32 = 12;
    pub const TRIES: usize = 8;
    /// Once a direction has more cuts (constraints at counterexamples), the oldest inactive ones are dropped.
    pub const MOST_IDLE_CUTS: usize = 64;
    /// The most rows on which a repair's change to the output is measured.
    pub const MOST_ROWS: usize = 3000;
    /// The weight of that change over the whole box of inputs, where the change on the rows has weight 1.
    pub const BOX_SHARE: f64 = 0.01;
    /// The weakest prior on a change of the weights. Under a weaker one, the QR factorization could not
    /// tell nearly equal bumps apart.
    pub const LEAST_PRIOR: f64 = 3e-10;
    /// The extra bumps that a repair may add to a model of one input, of two, and of more.
    pub const SPARE_BUMPS: [usize; 3] = [16, 64, 128];
    /// The width of those extra bumps over their spacing.
    pub const SPARE_WIDTH: f64 = 1.1;
    /// Extra bumps are tried if a repair without them raises the squared error by over this share.
    pub const COSTLY: f64 = 0.002;
    /// A model with more weights is not repaired, since the time grows with their square.
    pub const MOST_WEIGHTS: usize = 2500;
    /// The most models to repair, since each may take seconds. A linear model is repaired even after that.
    pub const MOST_REPAIRS: usize = 4;
}

pub mod ordered {
    /// The resolutions to try for a curve along an input, as steps from knot to knot over its range.
    pub const STEPS: [usize; 3] = [6, 16, 40];
    /// The steps of an outer curve, which is one along a sum of the inputs' curves.
    pub const OUTER_STEPS: usize = 12;
    /// A bump's width as a share of a step. It leaves no ripple between the knots.
    pub const WIDTH: f64 = 0.75;
    pub const MOST_OUTER: usize = 4;
    /// Limits the weights, since an iteration's time grows with their square, and with the rows.
    pub const MOST_WEIGHTS: usize = 420;
    pub const MOST_ROWS: usize = 6000;
    pub const ITERATIONS: usize = 16;
    /// The fit stops once the summed loss changes by less than this times the mean loss of one row.
    pub const CONVERGED: f64 = 0.3;
    /// The factors of the second derivative and of the first in the roughness penalty. The third has 1.
    pub const SMOOTHNESS: [f64; 2] = [4.0, 3.0];
    /// The roughness penalty that each curve starts with.
    pub const FIRST_PENALTY: f64 = 1e-5;
    /// The least and the greatest roughness penalty.
    pub const PENALTIES: [f64; 2] = [1e-16, 1e3];
    pub const LEAST_DAMPING: f64 = 1e-12;
    /// The share of the first sum that a new outer curve takes over.
    pub const HANDED_ON: f64 = 0.7;
    /// The share of a new outer curve's range that lies beyond the rows at each end.
    pub const OUTER_ROOM: f64 = 0.08;
    /// The rows sampled to find the direction along which the unconstrained model differs most from the
    /// curves.
    pub const SLOPE_ROWS: usize = 500;
}
