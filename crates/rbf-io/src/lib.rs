#![doc = include_str!("../README.md")]

mod block_file;
mod csv_output;
mod error;
pub mod limits;
mod model_file;
mod names;
mod output_file;
mod settings;
mod table;
mod text;
mod value;

pub use block_file::block_to_json;
pub use csv_output::{write_header, write_rows};
pub use error::{Cause, Error};
pub use model_file::{
    FORMAT_VERSION, ModelFormat, decode_model, encode_model, load_model, save_model,
};
pub use output_file::OutputFile;
pub use settings::{Setting, parse_settings, read_settings};
pub use table::{Batch, Decimal, LeftOut, Measurements, TableOptions, TableReader};
pub use value::Value;
