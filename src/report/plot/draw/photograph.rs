//! A panel that a photograph fills, and what must stand out against any of its colours.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::axis::{Axis, Scale};
use super::canvas::{Anchor, Area, Canvas, Line, Type, path};
use super::panel::Panel;
use crate::report::plot::palette::Colour;

impl Panel {
    /// As large as fits at the top of `cell`. Its units are those of a frame of `size` pixels.
    pub fn photograph(cell: Area, jpeg: &[u8], size: [f64; 2]) -> Self {
        let scale = (cell.width / size[0]).min(cell.height / size[1]);
        let [width, height] = size.map(|side| (side * scale).max(1.0));
        let area = Area { left: cell.left + (cell.width - width) / 2.0, top: cell.top, width, height };
        let (whole, data) = (Area { left: 0.0, top: 0.0, ..area }, BASE64_STANDARD.encode(jpeg));
        let mut inside = Canvas::default();
        inside.put(format_args!(
            r#"<image {whole} preserveAspectRatio="none" href="data:image/jpeg;base64,{data}"/>"#
        ));
        let axis = |ends| Axis { label: String::new(), scale: Scale::Numbers, ends };
        let (x, y) = (axis([-0.5, size[0] - 0.5]), axis([size[1] - 0.5, -0.5]));
        let mut panel = Self::bare(area, x, y);
        panel.inside = inside;
        panel
    }

    /// How many of the figure's pixels one unit takes.
    pub fn magnification(&self) -> f64 {
        self.area.width / self.x.span()
    }

    fn loop_data(&self, loops: &[Vec<[f64; 2]>]) -> String {
        let closed = |points: &Vec<[f64; 2]>| {
            path(&points.iter().map(|&point| self.place(point)).collect::<Vec<_>>()) + "z"
        };
        loops.iter().map(closed).collect()
    }

    /// Tints what the loops enclose, less their holes.
    pub fn tint(&mut self, loops: &[Vec<[f64; 2]>], colour: Colour, opacity: f64) {
        let data = self.loop_data(loops);
        self.inside.put(format_args!(r#"<path d="{data}" fill="{colour}" fill-opacity="{opacity}"/>"#));
    }

    pub fn outline(&mut self, loops: &[Vec<[f64; 2]>], class: usize) {
        self.lifted(&self.loop_data(loops), class, 1.3);
    }

    pub fn bold_arrows(&mut self, arrows: &[[[f64; 2]; 2]], class: usize) {
        self.lifted(&self.arrow_data(arrows), class, 1.4);
    }

    /// A name in the top left corner.
    pub fn caption(&mut self, text: &str) {
        let width = Type::HEADING.width(text);
        self.inside.rectangle(
            Area { left: 6.0, top: 6.0, width: width + 12.0, height: 20.0 },
            Colour::PAPER,
            4.0,
        );
        self.inside.text(text, [12.0, 16.0], Anchor::Start, Type::HEADING, f64::MAX);
    }

    /// Lines in a class's colour, edged with white.
    fn lifted(&mut self, data: &str, class: usize, width: f64) {
        self.inside.strokes(data, Line::solid(Colour::PAPER, width + 1.5));
        self.inside.strokes(data, Line::solid(Colour::of_class(class), width));
    }
}
