//! Tables and image planes in memory; formulas and design matrices.

mod column;
mod formula;
mod plane;
mod table;
mod time;

pub use column::{Categories, Column};
pub use formula::{Design, Formula, Learned};
pub(crate) use formula::{Knots, Splines};
pub use plane::{Frame, Plane, Samples};
pub use table::Table;
#[cfg(feature = "files")]
pub(crate) use table::{MAX_COLUMNS, Places, check_width, not_a_number};
pub(crate) use table::{find_column, listed, quoted};
#[cfg(feature = "files")]
pub(crate) use time::days_at;
pub use time::{format_time, parse_time};
