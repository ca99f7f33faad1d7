//! Charts whose values are written out, and which so need no axes: bars, and a shaded matrix.

use super::canvas::{Anchor, Area, Type};
use super::figure::Figure;
use super::panel::LINE;
use crate::report::plot::palette::Colour;

const BAR_PITCH: f64 = 26.0;
const GAP: f64 = 10.0;

pub(crate) struct Bar {
    pub label: String,
    pub length: f64,
    /// The value in words, set at the bar's end.
    pub text: String,
    pub colour: Colour,
}

/// Probabilities in rows and columns.
pub(crate) struct Matrix<'a> {
    pub shares: &'a [Vec<f64>],
    pub rows: Vec<String>,
    pub columns: Vec<String>,
    /// What the columns are.
    pub across: &'a str,
}

impl Figure {
    /// Takes a row, and returns the part of it under its heading, which may be empty.
    fn headed(&mut self, heading: &str, height: f64) -> Area {
        let room = if heading.is_empty() { 0.0 } else { LINE };
        let row = self.row(room + height);
        self.canvas.text(heading, [row.left, row.top + 8.0], Anchor::Start, Type::HEADING, row.width);
        Area { top: row.top + room, height, ..row }
    }

    /// A row of horizontal bars, of which the longest fills the width.
    pub fn bars(&mut self, heading: &str, bars: &[Bar]) {
        let area = self.headed(heading, BAR_PITCH * bars.len() as f64);
        let labels = Type::BODY.widest(bars.iter().map(|bar| &bar.label)).min(0.45 * area.width);
        let left = area.left + labels + GAP;
        let room = area.right() - left - GAP - Type::NOTE.widest(bars.iter().map(|bar| &bar.text));
        let length = |bar: &Bar| if bar.length.is_finite() { bar.length.max(0.0) } else { 0.0 };
        let longest = bars.iter().map(length).fold(f64::MIN_POSITIVE, f64::max);
        for (index, bar) in bars.iter().enumerate() {
            let (level, width) =
                (area.top + (index as f64 + 0.5) * BAR_PITCH, (length(bar) / longest * room).max(1.5));
            self.canvas.text(&bar.label, [left - GAP, level], Anchor::End, Type::BODY, labels);
            self.canvas.rectangle(Area { left, top: level - 9.0, width, height: 18.0 }, bar.colour, 2.0);
            self.canvas.text(&bar.text, [left + width + GAP, level], Anchor::Start, Type::NOTE, f64::MAX);
        }
    }

    /// A row with a matrix, each cell shaded by its share and labelled in percent.
    pub fn matrix(&mut self, heading: &str, matrix: &Matrix) {
        let labels = Type::BODY.widest(&matrix.rows).min(0.25 * Self::INNER_WIDTH);
        let width = ((Self::INNER_WIDTH - labels - GAP) / matrix.columns.len() as f64).min(110.0);
        let height = (0.6 * width).clamp(20.0, 44.0);
        let area = self.headed(heading, 2.0 * LINE + height * matrix.rows.len() as f64);
        let (left, top, whole) =
            (area.left + labels + GAP, area.top + 2.0 * LINE, width * matrix.columns.len() as f64);
        self.canvas.text(
            matrix.across,
            [left + whole / 2.0, area.top + 10.0],
            Anchor::Middle,
            Type::NOTE,
            f64::MAX,
        );
        let is_roomy = width > 56.0;
        let size = if is_roomy { Type::BODY.size } else { 10.0 };
        for (column, label) in matrix.columns.iter().enumerate() {
            let at = [left + (column as f64 + 0.5) * width, top - 11.0];
            self.canvas.text(label, at, Anchor::Middle, Type { size, ..Type::BODY }, width - 2.0);
        }
        for (row, (label, shares)) in matrix.rows.iter().zip(matrix.shares).enumerate() {
            let top = top + row as f64 * height;
            self.canvas.text(label, [left - GAP, top + height / 2.0], Anchor::End, Type::BODY, labels);
            for (column, &share) in shares.iter().enumerate() {
                let cell = Area {
                    left: left + column as f64 * width,
                    top,
                    width: width - 2.0,
                    height: height - 2.0,
                };
                // The root keeps a few percent, which is what matters here, apart from none.
                let depth = share.sqrt().min(1.0);
                let shade = Colour::GRID.towards(Colour::PAPER, 0.5).towards(Colour::of_class(1), depth);
                self.canvas.rectangle(cell, shade, 3.0);
                let text = match 100.0 * share {
                    percent if is_roomy => format!("{percent:.1} %"),
                    percent @ 0.5.. => format!("{percent:.0}"),
                    _ => String::new(),
                };
                let colour = if depth > 0.7 { Colour::PAPER } else { Colour::INK };
                self.canvas.text(
                    &text,
                    cell.centre(),
                    Anchor::Middle,
                    Type { size, colour, bold: false },
                    f64::MAX,
                );
            }
        }
    }
}
