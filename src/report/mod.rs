//! Results for people and for scripts: text, JSON and pictures.

pub mod classifier;
mod combination;
pub mod layers;
mod mixture;
pub mod motion;
pub mod page;
pub mod plot;
pub mod regression;
pub mod risk;
mod text;
mod uncertainty;

pub use text::number;
