//! Table, image and model files.

mod cell_writer;
pub mod image;
mod output;
mod rows;
mod table;

pub use output::{Output, Outputs, write_error};
pub use rows::{extend_rows, write_table};
pub use table::TableSource;
pub mod model_file;
mod text;
pub use text::json_text;
use text::read_text;
