//! A figure, laid out from the top down: a title, rows of panels, and a legend.

use std::mem::take;

use super::canvas::{Anchor, Area, Canvas, Px, Type, escape};
use super::font::FAMILIES;
use super::legend::{self, Key, Swatch};
use super::panel::{LINE, Panel};
use crate::report::plot::Picture;

/// That of a README on the web.
const WIDTH: f64 = 840.0;
const MARGIN: f64 = 24.0;
const GUTTER: f64 = 20.0;

pub(crate) struct Figure {
    title: String,
    /// Short remarks, set in one line under the title.
    notes: Vec<String>,
    pub(super) canvas: Canvas,
    /// Where the next row starts.
    bottom: f64,
    has_strays: bool,
    is_shaded: bool,
}

impl Figure {
    /// The width that rows of panels share.
    pub const INNER_WIDTH: f64 = WIDTH - 2.0 * MARGIN;

    pub fn new(title: String, notes: Vec<String>) -> Self {
        let bottom = MARGIN + 2.0 * LINE + 14.0;
        Self { title, notes, canvas: Canvas::default(), bottom, has_strays: false, is_shaded: false }
    }

    /// Takes room for `count` cells in rows of `columns`.
    pub fn cells(&mut self, count: usize, columns: usize, height: f64) -> Vec<Area> {
        let (top, width) = (self.bottom, (Self::INNER_WIDTH + GUTTER) / columns as f64 - GUTTER);
        self.bottom += count.div_ceil(columns) as f64 * (height + GUTTER);
        let cell = |at: usize| {
            let (row, column) = ((at / columns) as f64, (at % columns) as f64);
            Area {
                left: MARGIN + column * (width + GUTTER),
                top: top + row * (height + GUTTER),
                width,
                height,
            }
        };
        (0..count).map(cell).collect()
    }

    /// Takes a row of the full width.
    pub fn row(&mut self, height: f64) -> Area {
        self.cells(1, 1, height)[0]
    }

    /// Takes room for panels of one kind, which shrink as they grow many.
    pub fn grid(&mut self, count: usize) -> Vec<Area> {
        match count {
            1 => self.cells(1, 1, 420.0),
            2 | 4 => self.cells(count, 2, if count == 2 { 360.0 } else { 280.0 }),
            ..=9 => self.cells(count, 3, if count == 3 { 300.0 } else { 240.0 }),
            _ => self.cells(count, 4, 190.0),
        }
    }

    /// Adds a remark that only the drawing could tell.
    pub fn note(&mut self, text: String) {
        self.notes.push(text);
    }

    pub fn add(&mut self, panel: &Panel) {
        self.canvas.0 += &panel.markup();
        self.has_strays |= panel.has_strays;
        self.is_shaded |= panel.is_shaded;
    }

    /// Sets keys close under the panels so far.
    pub fn legend(&mut self, mut keys: Vec<Key>) {
        keys.extend(take(&mut self.has_strays).then(|| Key::plain(Swatch::Pointer, "beyond the axes")));
        let rest = Area { left: MARGIN, top: self.bottom - 10.0, width: Self::INNER_WIDTH, height: 0.0 };
        self.bottom = rest.top + legend::draw(&mut self.canvas, &keys, rest) + 16.0;
    }

    pub fn finish(mut self, keys: Vec<Key>) -> Picture {
        self.legend(keys);
        self.notes.extend(self.is_shaded.then(|| "deeper colour is more rows".into()));
        let heading = [(&self.title, Type::TITLE, 8.0), (&self.notes.join(" · "), Type::NOTE, LINE + 10.0)];
        for (text, look, level) in heading {
            self.canvas.text(text, [MARGIN, MARGIN + level], Anchor::Start, look, Self::INNER_WIDTH);
        }
        let height = Px(self.bottom.ceil());
        let (title, body) = (escape(&self.title), self.canvas.0);
        Picture::new(format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{WIDTH}\" height=\"{height}\" \
             viewBox=\"0 0 {WIDTH} {height}\" role=\"img\" font-family=\"{FAMILIES}\" stroke-linejoin=\"round\" \
             style=\"font-variant-ligatures:none\">\
             <title>{title}</title><rect width=\"{WIDTH}\" height=\"{height}\" fill=\"#fff\"/>{body}</svg>\n"
        ))
    }
}
