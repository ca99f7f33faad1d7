//! The drawing layer. It knows nothing of models, and measures in CSS pixels from the top left.

mod axis;
mod canvas;
mod charts;
mod cloud;
mod figure;
mod font;
mod legend;
mod panel;
mod photograph;
mod ticks;

pub(super) use axis::{Axis, HALF_WIDTH, Scale, scatter};
pub(crate) use canvas::escape;
pub(super) use canvas::{Area, Line};
pub(super) use charts::{Bar, Matrix};
pub(super) use cloud::Cloud;
pub(super) use figure::Figure;
pub(super) use font::Inter;
pub(super) use legend::{Key, Swatch};
pub(super) use panel::{Panel, Trace};
pub(super) use ticks::round_step;
