//! Proven bounds on a model's outputs, and proofs that they only rise or fall.

use crate::Precision;
use crate::levels::Levels;
use crate::{Error, Model, rounded};
use rbf_core::Input;
use rbf_inspect::{Bounds, Limits, Monotonicity, shown_value};
use serde_json::{Value, json};
use std::fmt;

/// What to prove.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProofOptions {
    /// The least and the greatest value of some inputs, by name. The others have their fitted ranges,
    /// and may be missing where the model answers that.
    pub ranges: Vec<(String, [f64; 2])>,
    /// The level of some categories, by name. The others may have any level, an unseen one too.
    pub levels: Vec<(String, String)>,
    /// An input along which to decide whether each output only rises or only falls.
    pub monotone: Option<String>,
    /// Stop once the bounds are within this share of the output's range.
    pub tolerance: f64,
    /// The most boxes to enclose for each bound. If `None`, up to about ten seconds' worth.
    pub budget: Option<usize>,
    /// With f32, the bounds hold for an export in f32 too. A direction is still that of the exact model.
    pub precision: Precision,
}

impl Default for ProofOptions {
    fn default() -> Self {
        let Limits { tolerance, boxes } = Limits::default();
        Self {
            ranges: Vec::new(),
            levels: Vec::new(),
            monotone: None,
            tolerance,
            budget: boxes,
            precision: Precision::F64,
        }
    }
}

/// What is proven of a model over a box of inputs. It prints as text.
#[derive(Clone, Debug, PartialEq)]
pub struct Proof {
    /// Each input's name and range. A category's is that of its levels' numbers.
    pub ranges: Vec<(String, [f64; 2])>,
    /// The model's inputs, with their levels. One may be missing here only if it has its whole range.
    pub inputs: Vec<Input>,
    /// The input that [`OutputProof::direction`] is along.
    pub monotone: Option<String>,
    /// One for each output.
    pub outputs: Vec<OutputProof>,
}

/// What is proven of one output.
#[derive(Clone, Debug, PartialEq)]
pub struct OutputProof {
    /// Its name.
    pub name: String,
    /// What it stays within.
    pub bounds: Bounds,
    /// In f32: the proven error of rounding, by which those bounds have been widened.
    pub rounding: Option<f64>,
    /// Whether it only rises or falls, if that was asked.
    pub direction: Option<Monotonicity>,
}

impl Model {
    /// The bounds are sound whether the work stops at the tolerance or at the budget.
    pub fn prove(&self, options: &ProofOptions) -> Result<Proof, Error> {
        let network = &self.network;
        let names: Vec<String> = network.inputs.iter().map(|input| input.name.clone()).collect();
        let find =
            |name: &String| rbf_io::find_name("input", name, &names).map_err(Error::UnknownInput);
        let mut region = network.input_ranges();
        for (name, range) in &options.ranges {
            region[find(name)?] = *range;
        }
        for (name, level) in &options.levels {
            let (at, rule) = (find(name)?, "LO:HI, unless the input is a category");
            let levels = network.inputs[at]
                .levels()
                .ok_or_else(|| rbf_core::Error::value("range", rule, format_args!("{level:?}")))?;
            let number = Levels::named(levels.into()).numbers(&[rbf_io::label_of(level)])[0];
            if !(0.0..levels.len() as f64).contains(&number) {
                return Err(Error::UnknownInput(rbf_io::Cause::unknown(
                    "level",
                    level,
                    levels.iter().map(String::as_str),
                )));
            }
            region[at] = [number; 2];
        }
        let whole = network.inputs.iter().zip(network.input_ranges()).zip(&region);
        let inputs = whole
            .map(|((input, whole), range)| Input {
                may_be_missing: input.may_be_missing && whole == *range,
                ..input.clone()
            })
            .collect();
        let along = options.monotone.as_ref().map(find).transpose()?;
        let limits = Limits { tolerance: options.tolerance, boxes: options.budget };
        let precision = options.precision;
        rbf_core::Error::require(
            precision != Precision::Fixed,
            "precision",
            "f64 or f32 for a proof",
            precision,
        )?;
        let all = rbf_inspect::bounds(network, &region, limits)?;
        let roundings =
            (precision == Precision::F32).then(|| rbf_codegen::f32_error_bounds(network, &region));
        let roundings =
            roundings.transpose().map_err(|cause| Error::Arithmetic { precision, cause })?;
        let output = |(k, mut bounds): (usize, Bounds)| {
            let rounding = roundings.as_ref().map(|all| all[k]);
            if let Some(error) = rounding {
                (bounds.lower, bounds.upper) =
                    ((bounds.lower - error).next_down(), (bounds.upper + error).next_up());
            }
            let direction =
                along.map(|input| rbf_inspect::monotonicity(network, &region, input, k, limits));
            Ok(OutputProof {
                name: network.outputs[k].name.clone(),
                bounds,
                rounding,
                direction: direction.transpose()?,
            })
        };
        let outputs = all.into_iter().enumerate().map(output);
        let (outputs, monotone) =
            (outputs.collect::<Result<_, Error>>()?, along.map(|input| names[input].clone()));
        Ok(Proof { ranges: names.into_iter().zip(region).collect(), inputs, monotone, outputs })
    }
}

impl Proof {
    /// Whether every output is proven to only rise, only fall or stay the same along the input that was asked about.
    pub fn is_monotone(&self) -> bool {
        let is_open = |direction: &Monotonicity| {
            matches!(direction, Monotonicity::Neither { .. } | Monotonicity::Undecided)
        };
        self.outputs
            .iter()
            .all(|output| output.direction.as_ref().is_some_and(|direction| !is_open(direction)))
    }

    /// Whether every output is proven to stay within these ends. `None` leaves one open.
    pub fn is_within(&self, [low, high]: [Option<f64>; 2]) -> bool {
        let holds = |own: &Bounds| {
            low.is_none_or(|low| own.lower >= low) && high.is_none_or(|high| own.upper <= high)
        };
        self.outputs.iter().all(|output| holds(&output.bounds))
    }

    /// The ranges, and each output's bounds, extreme points and direction.
    pub fn to_json(&self) -> Value {
        let point = |at: &[f64]| {
            self.inputs
                .iter()
                .zip(at)
                .map(|(input, &x)| (&input.name, input.level(x).map_or(json!(x), Value::from)))
                .collect::<Value>()
        };
        let output = |OutputProof { name, bounds, rounding, direction }: &OutputProof| {
            let mut json = json!({
                "name": name,
                "lower": bounds.lower,
                "upper": bounds.upper,
                "min_found": bounds.min.value,
                "max_found": bounds.max.value,
                "min_at": point(&bounds.min.at),
                "max_at": point(&bounds.max.at),
                "converged": bounds.converged,
                "boxes": bounds.boxes,
            });
            if let Some(error) = rounding {
                json["f32_rounding"] = json!(error);
            }
            if let Some(direction) = direction {
                json["monotone"] = json!({"input": self.monotone, "verdict": verdict(direction).0});
            }
            if let Some(Monotonicity::Neither { rises_at, falls_at }) = direction {
                json["monotone"]["counterexample"] =
                    json!({"rises_at": point(rises_at), "falls_at": point(falls_at)});
            }
            json
        };
        let ranges: Value = self.ranges.iter().map(|(name, range)| (name, json!(range))).collect();
        json!({"ranges": ranges, "outputs": self.outputs.iter().map(output).collect::<Value>()})
    }
}

impl fmt::Display for Proof {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let point = |at: &[f64]| {
            self.inputs
                .iter()
                .zip(at)
                .map(|(input, &x)| format!("{}={}", input.name, shown_value(input, x, 10)))
                .collect::<Vec<_>>()
                .join(", ")
        };
        let ranges =
            self.inputs.iter().zip(&self.ranges).map(|(input, &(ref name, [low, high]))| {
                let missing = if input.may_be_missing { " or missing" } else { "" };
                match (input.levels(), input.level(low).zip(input.level(high))) {
                    (Some(levels), _) if high - low + 1.0 == levels.len() as f64 => {
                        format!("any {name}{missing}")
                    }
                    (_, Some((level, _))) if low == high => format!("{name}={level}"),
                    (_, Some((first, last))) => format!("{name} from {first} to {last}"),
                    _ => format!("{name} from {low} to {high}{missing}"),
                }
            });
        write!(f, "over {}", ranges.collect::<Vec<_>>().join(", "))?;
        for OutputProof { name, bounds, rounding, direction } in &self.outputs {
            // In full: a rounded bound would be no bound.
            write!(f, "\n{name} is proven to stay from {:?} to {:?}", bounds.lower, bounds.upper)?;
            if let Some(error) = rounding {
                write!(
                    f,
                    "\n  that includes the rounding of f32, which is at most {}",
                    crate::rounded_up(*error)
                )?;
            }
            for (kind, extreme) in [("least", &bounds.min), ("greatest", &bounds.max)] {
                write!(
                    f,
                    "\n  {kind} found: {} at {}",
                    rounded(extreme.value, 10),
                    point(&extreme.at)
                )?;
            }
            if !bounds.converged {
                let boxes = bounds.boxes;
                write!(
                    f,
                    "\n  the budget ran out after {boxes} boxes: the bounds are sound, but looser than the tolerance"
                )?;
            }
            if let Some((along, direction)) = self.monotone.as_ref().zip(direction.as_ref()) {
                write!(f, "\n  along {along}: {}", verdict(direction).1)?;
            }
            if let Some(Monotonicity::Neither { rises_at, falls_at }) = direction {
                write!(f, "\n    rises at {}\n    falls at {}", point(rises_at), point(falls_at))?;
            }
        }
        Ok(())
    }
}

fn verdict(direction: &Monotonicity) -> (&'static str, &'static str) {
    match direction {
        Monotonicity::Rises => ("rises", "proven: it rises, and never falls"),
        Monotonicity::Falls => ("falls", "proven: it falls, and never rises"),
        Monotonicity::Constant => ("constant", "proven: it is constant"),
        Monotonicity::Neither { .. } => ("neither", "not monotone; a counterexample"),
        Monotonicity::Undecided => ("undecided", "could not decide within the budget"),
    }
}
