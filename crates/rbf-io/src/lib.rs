#![doc = include_str!("../README.md")]

mod block_file;
mod csv_output;
mod destination;
mod error;
mod format;
pub mod limits;
mod model_file;
mod names;
mod output_file;
mod settings;
mod table;
mod text;
pub mod yaml;

pub use block_file::block_to_json;
pub use csv_output::{text_cell, write_header, write_rows};
pub use destination::check_output;
pub use error::{Cause, Error, Header, Remedy, listed};
pub use model_file::{
    FORMAT_VERSION, ModelFormat, decode_model, encode_model, load_model, save_model,
};
pub use names::{find_columns, find_name};
pub use output_file::OutputFile;
pub use settings::{Setting, parse_settings, read_settings};
pub use table::{
    Batch, Decimal, Draw, LeftOut, Measurements, Note, Spellings, TableOptions, TableReader,
    label_of, numbers_of, split_list,
};
pub use text::open_input;
