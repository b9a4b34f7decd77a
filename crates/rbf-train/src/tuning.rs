//! Every constant of the default fit, each with its reason.

/// How far past its fitted range an input still moves a model, as a share of that range: at least,
/// times the rows, and at most. The fewer the rows, the farther new ones fall beyond them.
pub const EDGE_MARGIN: [f64; 3] = [0.05, 5.0, 0.25];
/// From least squares to little more than the mean.
pub const PLANE_RIDGES: [f64; 9] = [1e-14, 1e-6, 1e-4, 1e-3, 1e-2, 0.1, 0.3, 1.0, 5.0];

pub mod warps {
    /// So many rows show a column's shape.
    pub const SAMPLE: usize = 2048;
    /// A column is left alone unless its kurtosis is above this. A normal one has 3.
    pub const HEAVY: f64 = 6.0;
    /// A rare flag is one unit high if so many rows have it: enough to show a shape of their own.
    pub const ROWS_FOR_UNIT_FLAG: f64 = 50.0;
}

pub mod validation {
    /// A smaller table is cross-validated: one split of it would be mostly luck.
    pub const FEWEST_TO_HOLD_OUT: usize = 2000;
    pub const FOLDS: usize = 5;
    /// So small a table has twice the folds, as losing a fifth of its rows would change the model.
    pub const MOST_FOR_MORE_FOLDS: usize = 100;
    /// More given dev rows than this tell models apart no better.
    pub const MOST_DEV_ROWS: usize = 300_000;
    /// Errors are summed into so many independent parts, which give their spread.
    pub const UNITS: usize = 200;
    /// A log has only so many, since they must be longer than its memory.
    pub const STRETCHES: usize = 20;
    /// A log's dev rows for `grow` are so many stretches, so that no one spell of drift decides.
    pub const DEV_STRETCHES: f64 = 4.0;
}

pub mod logs {
    /// Fewer rows cannot show a drift.
    pub const FEWEST_ROWS: usize = 100;
    /// A slow input has a correlation above 1 minus this from row to row.
    pub const SLOW: f64 = 0.25;
    /// One that wanders changes in one row by under this share of what it does in `LAG` rows.
    pub const ADDS_UP: f64 = 0.6;
    pub const LAG: usize = 8;
    /// A sweep makes this share of its moves one way. A wandering input makes half.
    pub const ONE_WAY: f64 = 0.8;
    /// So many moves show a schedule.
    pub const MOST_STOPS: usize = 10_000;
}

pub mod repeats {
    /// The distances, in standard deviations along every input, at which clusters are looked for.
    pub const RADII: [f32; 5] = [0.002, 0.006, 0.02, 0.06, 0.18];
    /// Tripling the radius triples the neighbours on a line. Around a cluster it adds this at most.
    pub const PLATEAU: f64 = 1.25;
    /// The neighbours of a few rows are counted, in this many operations.
    pub const PROBES: [usize; 2] = [32, 200];
    pub const PROBE_WORK: usize = 20_000_000;
    /// With fewer, a plateau may be chance.
    pub const FEWEST_PROBES_WITH_NEIGHBOURS: usize = 10;
    /// Rows that agree in so many inputs agree in the rest.
    pub const MOST_INPUTS: usize = 64;
    /// It keeps the time in proportion to the rows.
    pub const MOST_COMPARED: usize = 2000;
    /// So few observations cannot be cross-validated.
    pub const FEWEST_OBSERVATIONS: usize = 6;
    /// Set points that are visited this often, with targets that differ by this share of their
    /// deviation, were measured afresh each time.
    pub const VISITS: usize = 8;
    pub const REAL_SCATTER: f64 = 0.01;
    /// The summary names an input with no more levels than this.
    pub const FEW_LEVELS: usize = 8;
}

pub mod suspects {
    /// Among fewer rows, none is unusual.
    pub const FEWEST_ROWS: usize = 8;
    /// More than this share of the rows are a regime of their own.
    pub const MOST_SHARE: f64 = 0.1;
    /// A far value is so many times as far from its column's median as any usual one.
    pub const FAR_GAP: f64 = 10.0;
    /// A suspect is missed by so many times the upper quartile, which is 14 deviations of normal
    /// noise, and by `MISS_GAP` times any other row.
    pub const MISS: f64 = 12.0;
    pub const MISS_GAP: f64 = 2.5;
    /// On exact data, a miss below this share of the target's deviation is the pilot's own fault.
    pub const LEAST_MISS: f64 = 0.5;
    /// The pilot takes a few milliseconds.
    pub const PILOT_ROWS: usize = 2048;
    pub const PILOT_CENTERS: usize = 16;
    pub const PILOT_STEPS: usize = 15;
    pub const PILOT_ROWS_PER_PARAMETER: usize = 10;
    pub const MOST_PILOT_INPUTS: usize = 200;
    /// Of so many nearest rows, `FELLOWS` that are missed too make a region and not a glitch.
    pub const NEIGHBOURS: usize = 8;
    pub const FELLOWS: usize = 3;
    pub const NEIGHBOUR_WORK: usize = 1_000_000_000;
    /// A target this many upper quartiles from the median may be on the flank of a peak.
    pub const EXTREME: f64 = 3.0;
}

pub mod choice {
    /// Twice the size must buy 2.4% of the RMSE, once it is past `FREE_PARAMETERS`, where nobody minds it.
    pub const SIZE_PRICE: f64 = 0.035;
    pub const THOROUGH_SIZE_PRICE: f64 = 0.005;
    pub const FREE_PARAMETERS: f64 = 200.0;
    /// A model of this size is no longer small, and must halve the RMSE besides. The price grows with the cube.
    pub const HUGE_PARAMETERS: f64 = 30_000.0;
    /// A rival must beat the incumbent by so many standard errors, since the best of many is lucky.
    pub const MARGIN: f64 = 1.5;
    /// Enough to know the luck of the choice to a tenth of the error's spread.
    pub const RESAMPLES: usize = 100;
    /// Up to so many targets get a model each. More share one, to bound the time.
    pub const MOST_SEPARATE_TARGETS: usize = 8;
    /// The search works on a sample of at most so many rows and cells, but on no fewer rows.
    pub const MOST_ROWS: usize = 300_000;
    pub const MOST_CELLS: usize = 8_000_000;
    pub const FEWEST_ROWS: usize = 2000;
}

pub mod screening {
    /// With more inputs than this, and fewer rows than `ROWS_PER_INPUT` each, bumps find nothing.
    pub const MOST_INPUTS: usize = 32;
    pub const ROWS_PER_INPUT: usize = 20;
    /// Past what the best of all noise inputs explains by chance, in units of chi-squared.
    pub const MARGIN: f64 = 3.0;
    pub const MOST_ROWS: usize = 4000;
}

pub mod kriging {
    /// Time grows with the cube of the rows.
    pub const MOST_ROWS: usize = 1200;
    /// A larger table is kriged on a sample if the other learners' error is under this share of
    /// the variance, and the noise is under this share of that error.
    pub const EXACT: [f64; 2] = [0.01, 0.5];
    /// Transforms race on so many rows, and structures on so many. Only the winner sees all.
    pub const RACE_ROWS: [usize; 2] = [128, 320];
    /// The iterations of each of those three stages, and of a fold's own fit.
    pub const STEPS: [usize; 3] = [15, 60, 8];
    pub const FOLD_STEPS: usize = 8;
    /// On more rows, a few widths learn too little of any one row to flatter its error.
    pub const MOST_ROWS_TO_REFIT_FOLDS: usize = 250;
    /// A gain in log-likelihood, over three iterations, that changes no prediction.
    pub const CONVERGED: f64 = 0.05;
    /// What a further hyperparameter, and a logarithm, must gain in log-likelihood.
    pub const PARAMETER_PRICE: f64 = 0.3;
    pub const LOGARITHM_PRICE: f64 = 2.0;
    /// A column is tried as a logarithm if its greatest value is this many times its least.
    pub const LEAST_RATIO: f64 = 1.1;
    /// The prior of each hyperparameter's logarithm, for standardized columns: its middle and its
    /// scale. `WIDTHS` also grow with the root of the inputs.
    pub const WIDTHS: [[f64; 2]; 2] = [[0.7, 1.0], [0.2, 1.0]];
    pub const HEIGHTS: [[f64; 2]; 3] = [[0.0, 1.5], [-2.0, 2.0], [-4.0, 2.0]];
    pub const CURVE_WIDTH: [f64; 2] = [-0.2, 0.7];
    pub const CURVE_HEIGHT: [f64; 2] = [-0.7, 2.0];
    pub const SLOPE: [f64; 2] = [-1.0, 2.0];
    pub const NOISE: [f64; 2] = [-2.5, 4.0];
    /// In a log, noise has a part that drifts, with a memory of some rows.
    pub const DRIFT: [f64; 2] = [-1.0, 2.0];
    pub const MEMORY: [f64; 2] = [1.0, 2.0];
    /// This share of the signal's variance always counts as noise, so that rounding cannot decide.
    pub const NUGGET: f64 = 1e-13;
    /// Thinning is checked at the rows and at so many points around them, or so many for each row.
    pub const PROBES: usize = 500;
    pub const PROBES_PER_ROW: f64 = 1.5;
    /// The nearest of so many random rows is near enough.
    pub const NEAR_AMONG: usize = 16;
    /// A miss counts against the variance there, plus these shares of the usual one and of the noise.
    pub const VARIANCE_FLOOR: [f64; 2] = [0.5, 0.1];
    /// On real tables a miss costs about so many times what the process expects.
    pub const CAUTION: f64 = 3.0;
    /// Inputs that together move the mean by this share of its variance are dropped.
    pub const NEEDLESS: f64 = 0.01;
    /// Weights as large as the whole model's cost this share, so that few probes cannot be overfitted.
    pub const WEIGHT_PRICE: f64 = 0.01;
    /// A thinning that misses by this share is tried another way.
    pub const POOR_THINNING: f64 = 0.06;
    /// With more atoms, a second try would take seconds.
    pub const MOST_ATOMS_TO_RETRY: usize = 500;
    /// Of so many best candidates, up to a quarter are taken before all are looked at again.
    pub const SHORTLIST: usize = 48;
}

pub mod moving {
    /// Neurons of up to this many centres decide which inputs matter, in up to so many rounds.
    pub const PILOT_CENTERS: usize = 14;
    pub const SCREENING_ROUNDS: usize = 3;
    /// An input matters if shuffling it adds this share to the held-out error.
    pub const RELEVANT: f64 = 0.003;
    /// A weak input may pay only in a larger model, so a few are dropped only for this gain.
    pub const CLEAR_GAIN: f64 = 0.05;
    /// Parameters times inputs times rows that are shuffled in a moment.
    pub const SHUFFLE_WORK: usize = 400_000_000;
    /// Sizes are close enough that the best is within a percent of one of them.
    pub const FIRST_CENTERS: usize = 4;
    pub const GROWTH: f64 = 1.5;
    pub const STEPS: usize = 40;
    pub const REFIT_STEPS: usize = 20;
    /// The operations that one kind of neuron may spend on 100,000 cells: a few tenths of a second.
    pub const WORK: f64 = 3e10;
    /// With less error than this, the optimizer and not the noise sets the limit, so it runs longer.
    pub const LOW_NOISE_MSE: f64 = 1e-3;
    /// More rows than this for each parameter would not move it.
    pub const ROWS_PER_PARAMETER: usize = 40;
    /// A path ends after so many steps in a row that are no better, unless it has spent under
    /// `CHEAP` of its budget: a few bumps may find nothing where more find much.
    pub const PATIENCE: usize = 2;
    pub const CHEAP: f64 = 0.08;
    /// The ridge is this share of the noise per row, as for a prior on the weights.
    pub const RIDGE: f64 = 0.3;
    /// A smaller ridge would be lost in the rounding of f32, or of f64.
    pub const LEAST_RIDGE: [f64; 2] = [3e-8, 1e-16];
    /// The weight of a squared raw parameter against the logarithm of the loss times the rows, for
    /// moves, widths, scales and the map. Such priors hold a bump back unless rows pull it, and scale
    /// with the noise by themselves.
    pub const PRIORS: [f64; 4] = [1.0, 2.0, 0.1, 10.0];
    /// A new bump starts a little narrower than the one that answered there, and half as elongated.
    pub const NEW_WIDTH: f64 = 0.8;
    pub const NEW_ELONGATION: f64 = 0.5;
    /// So many rows show where the residual is.
    pub const RESIDUAL_ROWS: usize = 8192;
}

pub mod minibatch {
    /// On fewer rows, kriging does better.
    pub const FEWEST_ROWS: usize = 900;
    /// Above this error, plain bumps beat normalized ones.
    pub const NOISY: f64 = 0.03;
    /// The rate and the decay of moves, widths, scales, the map and weights. What all centres share
    /// moves slowly, and decay draws the widths to the common shape.
    pub const RATES: [[f64; 2]; 5] =
        [[0.03, 0.0], [0.03, 0.01], [0.009, 0.0], [0.006, 0.01], [0.015, 0.06]];
    /// The share of the schedule that runs before the dev rows judge. The rest is the refit.
    pub const JUDGED_AT: f64 = 0.8;
    /// After this share of the steps, stop if the dev MSE is above this share of the best small model's.
    pub const ABORT_AT: [f64; 2] = [0.25, 0.98];
    /// Early stopping lets it have far more parameters than a fit to the end could.
    pub const ROWS_PER_PARAMETER: usize = 4;
    pub const FEWEST_CENTERS: usize = 32;
    pub const MOST_CENTERS: f64 = 192.0;
    /// Over the spacing of the centres, at the start.
    pub const WIDTH: f64 = 0.7;
}

pub mod curves {
    /// On fewer rows, kriging has such terms of its own.
    pub const FEWEST_ROWS: usize = 300;
    /// The finest step along an input is this share of its rows.
    pub const BINS: usize = 1024;
    /// A bump's width over the distance between every other one of its scale. Neighbours overlap well.
    pub const WIDTH: f64 = 0.6;
    /// Over two inputs, a bump is so many times as wide as the deviation of its rows.
    pub const PAIR_WIDTH: f64 = 1.3;
    /// Past so many widths, a bump counts as zero while it is being chosen.
    pub const REACH: f64 = 3.5;
    /// Up to so many pairs are taken, if the misses in cells of `ROWS_PER_CELL` rows are alike by
    /// `PAIR_DEVIATIONS` standard deviations, which the best of a few hundred pairs is not by chance.
    pub const MOST_PAIRS: usize = 2;
    pub const ROWS_PER_CELL: f64 = 6.0;
    pub const PAIR_DEVIATIONS: f64 = 3.5;
    pub const MOST_INPUTS_FOR_PAIRS: usize = 40;
    /// A bump must explain so many times one row's squared error. The dev rows then decide.
    pub const WORTH_TRYING: f64 = 4.0;
    /// One that explains this many is no chance, whatever the dev rows say so far.
    pub const CERTAIN: f64 = 20.0;
    /// The first round adds so many bumps, and each later one half as many as there are.
    pub const FIRST_BUMPS: usize = 8;
    pub const MOST_BUMPS: usize = 700;
    /// After so many rounds, so many times the best model's squared error is not made up any more.
    pub const ABORT_AT: (usize, f64) = (4, 4.0);
    /// More rows place a bump no better.
    pub const MOST_ROWS: usize = 50_000;
}

pub mod levels {
    /// A level with fewer rows is pooled. In a small table, two rows will do: one for each so many.
    pub const FEWEST_ROWS: usize = 5;
    pub const TABLE_ROWS_PER_ROW: usize = 100;
    /// So many levels always get a dimension each, and so many if places would flatter the error.
    pub const ONE_HOT: [usize; 2] = [3, 8];
    /// Places flatter the error by about their number over the rows. Above the first share, weak
    /// ones are cross-fitted in `FOLDS` folds, and above the second, all are.
    pub const FLATTERY: [f64; 2] = [0.003, 0.05];
    pub const FOLDS: usize = 8;
    /// A place is weak if it explains less than so many times what chance does.
    pub const WEAK: f64 = 10.0;
    /// Levels are compared by their slopes along so many inputs, in so many dimensions.
    pub const MOST_SLOPES: usize = 24;
    pub const MOST_DIMENSIONS: usize = 3;
    /// A dimension must stand out from chance by this factor, and explain this share of the residual.
    pub const MARGIN: f64 = 1.15;
    pub const WORTH: f64 = 0.02;
    /// So few combinations, each met again and again, are all that occur, however many there could be.
    pub const FEW_COMBINATIONS: usize = 64;
    /// More classes than this tell levels apart no better.
    pub const MOST_TARGETS: usize = 32;
}

pub mod classes {
    /// The factor that calibrates logits. It leans on 1 as if on `CALIBRATION_PRIOR` rows, or separable classes would make it infinite.
    pub const SHARPENING: [f64; 2] = [0.05, 5.0];
    pub const CALIBRATION_PRIOR: f64 = 1.0;
    /// A least-squares probability is trusted down to one of these. Below it, its logarithm levels off.
    pub const LEAST_TRUSTED: [f64; 6] = [0.001, 0.003, 0.01, 0.03, 0.1, 0.3];
    /// The factors of the squared weights in the summed loss, falling. Each fit starts from the last.
    pub const PENALTIES: [f64; 4] = [30.0, 4.0, 0.5, 0.03];
    pub const STEPS: usize = 25;
    /// Rows times weights in one step of a logistic regression: about a millisecond.
    pub const WORK: usize = 10_000_000;
    /// An input's curve has up to so many bumps, with so many rows for each weight.
    pub const BUMPS_PER_INPUT: usize = 7;
    pub const ROWS_PER_WEIGHT: usize = 6;
}

pub mod wide {
    /// A classifier's neuron has as many centres as the root of its rows times its logits, and fewer
    /// with more than so many inputs, as each centre then has more to learn.
    pub const INPUTS: f64 = 8.0;
    pub const MOST_CENTERS: usize = 400;
    /// The shared map grows with the square of the inputs.
    pub const MOST_INPUTS_TO_ROTATE: usize = 64;
    /// Over the spacing of the centres, at the start: for plain bumps, and for normalized ones.
    pub const WIDTHS: [f64; 2] = [1.0, 0.7];
    /// The steps over the root of the rows, and the most.
    pub const STEPS: [f64; 2] = [25.0, 6000.0];
    /// The rate and the decay of moves, widths, scales, the map and weights. What all centres share moves slowly.
    pub const RATES: [[f64; 2]; 5] =
        [[0.08, 0.0], [0.08, 0.1], [0.024, 0.0], [0.016, 0.1], [0.08, 0.02]];
    /// The held-out rows judge after these shares of the steps, until the loss has risen by `WORSE`.
    pub const CHECKPOINTS: [f64; 6] = [0.1, 0.17, 0.28, 0.45, 0.7, 1.0];
    pub const WORSE: f64 = 1.02;
    /// The winner goes on for this share of its steps on all rows. More would undo its calibration.
    pub const REFIT: f64 = 0.5;
}

pub mod intervals {
    /// The levels whose multiples a model holds.
    pub const LEVELS: [f64; 10] = [0.25, 0.5, 0.68, 0.8, 0.9, 0.95, 0.98, 0.99, 0.999, 0.9999];
    /// So many held-out rows give a 90% level to half a percent, and so many cells take little memory.
    pub const MOST_ROWS: usize = 5000;
    pub const MOST_CELLS: usize = 4_000_000;
    /// If a model steers by at least so many dev rows, a third of them, up to the second number, are kept from it.
    pub const RESERVE: [usize; 2] = [300, 600];
    /// An error below this share of the output is rounding, and an interval is at least this multiple of that.
    pub const ROUNDING: f64 = 1e-13;
    pub const LEAST_MULTIPLE: f64 = 0.1;
    /// In deviations of the output. Half a range beyond the data, a 90% interval then reaches two of them.
    pub const WIDENING: f64 = 0.4;
    /// Between the levels of an input, the mean error is taken to be the model's mean bend there, on so many rows.
    pub const BEND_ROWS: usize = 64;
    /// The noise may follow so many inputs, the model's own first.
    pub const MOST_INPUTS: usize = 48;
    /// So many rows show a signal's shape. Beyond this share of them, the noise stays as it is.
    pub const SHAPE_ROWS: usize = 1000;
    pub const TAIL: f64 = 0.005;
    /// Bumps cut a signal's range into so many steps, and are this share of a step wide.
    pub const STEPS: [u8; 4] = [1, 2, 4, 12];
    pub const WIDTH: f64 = 0.6;
    pub const SLOPE_BONUS: f64 = 1.1;
    pub const MOST_TERMS: usize = 12;
    pub const ROWS_PER_TERM: usize = 20;
    /// The noise is nowhere below this share of its mean, though errors are zero on a limit.
    pub const QUIETEST: f64 = 0.02;
    /// An error counts as at most so many times its expected size, which is four deviations of normal noise.
    pub const HARDEST_PULL: f64 = 5.0;
    pub const RIDGE: f64 = 1e-4;
    pub const SCORING_STEPS: usize = 4;
}

pub mod constraints {
    /// The slope over an input's range that a counterexample must get: this share of the RMSE, or of the
    /// output's deviation if that is more. It costs under a thousandth of the squared error.
    pub const MARGIN: [f64; 2] = [0.05, 1e-4];
    /// The margin grows so much with each round that finds counterexamples, and with each proof that runs out.
    pub const MARGIN_GROWTH: f64 = 1.08;
    pub const HARDER: f64 = 4.0;
    pub const MOST_ROUNDS: usize = 60;
    pub const MOST_FAILED_PROOFS: usize = 2;
    /// Of the prover's default budget, so that the user's own proof has room.
    pub const PROOF_SHARE: f64 = 0.15;
    /// Of its margin beyond the rows, a model keeps the first of these shares that makes its worst slope at most so many times worse.
    pub const MARGINS_KEPT: [f64; 4] = [1.0, 0.3, 0.1, 0.0];
    pub const WORSE_SLOPE: f64 = 1.2;
    /// A wrong slope there is harmless below so many times the RMSE, and this share of the output's deviation.
    pub const HARMLESS: [f64; 2] = [30.0, 0.03];
    /// From so many random points, the worst go downhill in so many rounds of so many tries.
    pub const STARTS: usize = 512;
    pub const DESCENTS: usize = 24;
    pub const DESCENT_ROUNDS: i32 = 12;
    pub const TRIES: usize = 8;
    pub const MOST_IDLE_CUTS: usize = 64;
    /// A change counts at the rows, and by this share all over the box.
    pub const MOST_ROWS: usize = 3000;
    pub const BOX_SHARE: f64 = 0.01;
    /// Under a weaker prior, the factorization would take nearly equal bumps for one.
    pub const LEAST_PRIOR: f64 = 3e-10;
    /// The further bumps of a repair on one input, on two and on more, and their width over their spacing.
    pub const SPARE_BUMPS: [usize; 3] = [16, 64, 128];
    pub const SPARE_WIDTH: f64 = 1.1;
    /// They are tried if a repair without them raises the squared error by this share.
    pub const COSTLY: f64 = 0.002;
    /// A repair takes time with the square of the weights, and each may take seconds.
    pub const MOST_WEIGHTS: usize = 2500;
    pub const MOST_REPAIRS: usize = 4;
}

pub mod ordered {
    /// The steps of a curve along an input, and of an outer one. A bump is this share of a step wide, which leaves no ripple.
    pub const STEPS: [usize; 3] = [6, 16, 40];
    pub const OUTER_STEPS: usize = 12;
    pub const WIDTH: f64 = 0.75;
    pub const MOST_OUTER: usize = 4;
    /// A step takes time with the rows and the square of the weights.
    pub const MOST_WEIGHTS: usize = 420;
    pub const MOST_ROWS: usize = 6000;
    pub const ITERATIONS: usize = 16;
    /// A change in the loss, in one row's squared errors, that no longer matters.
    pub const CONVERGED: f64 = 0.3;
    /// What the second and the first derivative count beside the third.
    pub const SMOOTHNESS: [f64; 2] = [4.0, 3.0];
    pub const FIRST_PENALTY: f64 = 1e-5;
    pub const PENALTIES: [f64; 2] = [1e-16, 1e3];
    pub const LEAST_DAMPING: f64 = 1e-12;
    /// A new outer curve takes over this share of the first sum, and leaves this much of its range free at each end.
    pub const HANDED_ON: f64 = 0.7;
    pub const OUTER_ROOM: f64 = 0.08;
    /// So many rows show along which direction the free model has more to say.
    pub const SLOPE_ROWS: usize = 500;
}
