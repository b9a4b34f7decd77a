#![doc = include_str!("../README.md")]

mod budget;
mod column;
mod config;
mod error;
mod explain;
mod export;
mod levels;
mod matching;
mod measured;
mod model;
mod note;
mod options;
mod page;
mod predict;
mod proof;
mod report;
mod rows;
mod score;
mod second_pass;
mod show;
mod summary;
mod table;
mod text;
mod training;

pub use config::{Config, Difference};
pub use error::Error;
pub use explain::ExplainOptions;
pub use export::{ExportOptions, Written, languages, languages_in};
pub use model::Model;
pub use note::{Note, Remark};
pub use options::{
    Family, GrowthOptions, Options, PlacementOptions, SearchOptions, TrainingOptions,
};
pub use predict::{PredictOptions, PredictReport, Predictions};
pub use proof::{OutputProof, Proof, ProofOptions};
pub use report::{Category, Method, OutputError, Report};
pub use score::{ClassScores, OutputScore, Scores};
pub use second_pass::{LongTable, SecondPass, Weights};
pub use table::{Table, TableFormat};
pub use text::printable;
pub use training::{Event, Training, fit, grow};

pub use rbf_codegen::{
    Export, Footprint, JavaPackage, Language, Layout, Precision, Testbench, Timing, fixed,
};
pub use rbf_core::{Activation, Extras, InstructionSet, Network, Placement, Seeding, Shape};
pub use rbf_hdl::{CoreOptions, Lanes, PortFormat};
pub use rbf_inspect::{Bounds, Explanation, Monotonicity, rounded};
pub use rbf_io::{Decimal, Draw, ModelFormat, Remedy, label_of};
pub use rbf_net::Selection;
pub use rbf_place::KMeansMode;
pub use rbf_train::{Cancel, Effort, HeldOut, Plan, RefitSums, RowCounts, RowOrder, StudyReport};
pub use rbf_verify::{Status, Verdict};
pub use text::rounded_up;
