//! The keys under a figure.

use super::canvas::{Anchor, Area, Canvas, Line, Type};
use super::panel::LINE;
use crate::report::plot::palette::Colour;
use crate::report::text::counted;

const SWATCH_WIDTH: f64 = 28.0;
/// Between the parts of a key, and three times as much between keys.
const GAP: f64 = 10.0;

/// A sample of what a key explains. The numbers are classes.
#[derive(Clone, Copy)]
pub(crate) enum Swatch {
    Mark(usize),
    /// A mark on a curve in its band.
    Curve(usize),
    Backdrop,
    Pointer,
}

pub(crate) struct Key {
    pub swatch: Swatch,
    /// In bold, such as a model's number.
    pub name: String,
    /// Such as its equation. This is what is cut if room is short.
    pub text: String,
    /// In grey, such as its share.
    pub note: String,
}

impl Key {
    pub fn plain(swatch: Swatch, text: &str) -> Self {
        Self { swatch, name: String::new(), text: text.to_owned(), note: String::new() }
    }

    /// How many outliers there are, under the name that they go by; nothing for none.
    pub fn of_outliers(count: usize, noun: &str) -> Option<Self> {
        (count > 0).then(|| Self::plain(Swatch::Mark(0), &counted(count, noun)))
    }
}

/// Sets the keys in as many columns as fit, from the top of `area`, and returns their height.
pub(super) fn draw(canvas: &mut Canvas, keys: &[Key], area: Area) -> f64 {
    let widths = |keys: &[Key]| {
        let spaced = |width: f64| if width > 0.0 { width + GAP } else { 0.0 };
        let name = spaced(Type::HEADING.widest(keys.iter().map(|key| &key.name)).min(area.width / 4.0));
        let note = Type::NOTE.widest(keys.iter().map(|key| &key.note));
        let room = area.width - SWATCH_WIDTH - GAP - name - note;
        [
            SWATCH_WIDTH + GAP,
            name,
            spaced(Type::BODY.widest(keys.iter().map(|key| &key.text))).min(room),
            note,
        ]
    };
    let pitch = |keys: &[Key]| widths(keys).iter().sum::<f64>() + 3.0 * GAP;
    let fits = |&lines: &usize| keys.chunks(lines).map(pitch).sum::<f64>() <= area.width + 3.0 * GAP;
    let lines = (1..keys.len()).find(fits).unwrap_or(keys.len());
    let mut left = area.left;
    for column in keys.chunks(lines.max(1)) {
        let [swatch, name, text, note] = widths(column);
        for (line, key) in column.iter().enumerate() {
            let level = area.top + (line as f64 + 0.5) * LINE;
            let at = |offset: f64| [left + offset, level];
            sample(canvas, key.swatch, at(SWATCH_WIDTH / 2.0));
            canvas.text(&key.name, at(swatch), Anchor::Start, Type::HEADING, name - GAP);
            canvas.text(&key.text, at(swatch + name), Anchor::Start, Type::BODY, text - GAP);
            canvas.text(&key.note, at(swatch + name + text + note), Anchor::End, Type::NOTE, note);
        }
        left += pitch(column);
    }
    lines as f64 * LINE
}

fn sample(canvas: &mut Canvas, swatch: Swatch, [x, y]: [f64; 2]) {
    let strip = Area { left: x - SWATCH_WIDTH / 2.0, top: y - 7.0, width: SWATCH_WIDTH, height: 14.0 };
    match swatch {
        Swatch::Mark(class) => canvas.marks(class, &[[x, y]], 4.2, Colour::of_class(class)),
        Swatch::Curve(class) => {
            let colour = Colour::of_class(class);
            canvas.rectangle(strip, colour.towards(Colour::PAPER, 0.84), 3.0);
            canvas.line(&[[strip.left + 1.0, y], [strip.right() - 1.0, y]], Line::solid(colour.deep(), 2.0));
            sample(canvas, Swatch::Mark(class), [x, y]);
        }
        Swatch::Backdrop => canvas.marks(1, &[[x, y]], 2.5, Colour::FAINT),
        Swatch::Pointer => canvas.pointer([x, y - 5.0], [0.0, -1.0], Colour::of_class(0)),
    }
}
