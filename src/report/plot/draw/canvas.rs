//! SVG elements. Users' text enters only through [`Canvas::text`], which escapes it.

use std::fmt::{self, Write};

use super::font;
use crate::report::plot::palette::{Colour, corners};

/// Text as it must stand in XML or HTML. Characters that XML forbids, and those that would reorder
/// the text around them, become spaces.
pub(crate) fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '&' => escaped += "&amp;",
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '"' => escaped += "&quot;",
            '\u{fffe}' | '\u{ffff}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => escaped.push(' '),
            _ if character.is_control() => escaped.push(' '),
            _ => escaped.push(character),
        }
    }
    escaped
}

/// A rectangle.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Area {
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
}

impl Area {
    pub fn right(self) -> f64 {
        self.left + self.width
    }

    pub fn bottom(self) -> f64 {
        self.top + self.height
    }

    pub fn centre(self) -> [f64; 2] {
        [self.left + self.width / 2.0, self.top + self.height / 2.0]
    }
}

/// As the attributes of an element.
impl fmt::Display for Area {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [x, y, width, height] = [self.left, self.top, self.width, self.height].map(Px);
        write!(out, r#"x="{x}" y="{y}" width="{width}" height="{height}""#)
    }
}

/// A length, written to a tenth of a pixel.
#[derive(Clone, Copy)]
pub(super) struct Px(pub f64);

impl fmt::Display for Px {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", (self.0 * 10.0).round() / 10.0 + 0.0)
    }
}

/// How a line looks.
#[derive(Clone, Copy)]
pub(crate) struct Line {
    pub colour: Colour,
    pub width: f64,
    pub dashed: bool,
}

impl Line {
    /// For breaks and lines of reference.
    pub const GUIDE: Self = Self { colour: Colour::MUTED, width: 1.0, dashed: true };

    pub const fn solid(colour: Colour, width: f64) -> Self {
        Self { colour, width, dashed: false }
    }
}

/// The point of a text that its position names.
#[derive(Clone, Copy)]
pub(super) enum Anchor {
    Start,
    Middle,
    End,
    /// The middle of a text that runs upwards.
    Upright,
}

/// How a text looks.
#[derive(Clone, Copy)]
pub(super) struct Type {
    pub size: f64,
    pub colour: Colour,
    pub bold: bool,
}

impl Type {
    pub const TITLE: Self = Self { size: 18.0, colour: Colour::INK, bold: true };
    pub const HEADING: Self = Self { size: 13.0, colour: Colour::INK, bold: true };
    pub const BODY: Self = Self { size: 13.0, colour: Colour::INK, bold: false };
    pub const NOTE: Self = Self { size: 13.0, colour: Colour::MUTED, bold: false };
    pub const TICK: Self = Self { size: 12.0, colour: Colour::MUTED, bold: false };

    /// The size of plain Inter that is as wide as this type in DejaVu Sans, the widest common stand-in.
    fn breadth(self) -> f64 {
        self.size * if self.bold { 1.2 } else { 1.12 }
    }

    pub fn width(self, text: &str) -> f64 {
        font::width(text, self.breadth())
    }

    pub fn widest<'a>(self, texts: impl IntoIterator<Item = &'a String>) -> f64 {
        texts.into_iter().map(|text| self.width(text)).fold(0.0, f64::max)
    }
}

/// Elements, from the back to the front. None has an id, so pictures can share a page.
#[derive(Default)]
pub(super) struct Canvas(pub String);

impl Canvas {
    pub fn put(&mut self, markup: fmt::Arguments) {
        // Writing to a string cannot fail.
        let _ = self.0.write_fmt(markup);
    }

    /// One line of text, centred on the height of `at` and no wider than `room`.
    pub fn text(&mut self, text: &str, at: [f64; 2], anchor: Anchor, look: Type, room: f64) {
        /// Half the height of a capital, in font sizes.
        const HALF_CAPITAL: f64 = 0.36;
        if text.is_empty() {
            return;
        }
        let (x, y, size, colour) = (Px(at[0]), Px(at[1] + HALF_CAPITAL * look.size), look.size, look.colour);
        let placing = match anchor {
            Anchor::Start => String::new(),
            Anchor::Middle => r#" text-anchor="middle""#.into(),
            Anchor::End => r#" text-anchor="end""#.into(),
            Anchor::Upright => format!(r#" text-anchor="middle" transform="rotate(-90 {x} {})""#, Px(at[1])),
        };
        let weight = if look.bold { r#" font-weight="600""# } else { "" };
        let text = escape(&font::fitted(text, look.breadth(), room));
        self.put(format_args!(
            r#"<text x="{x}" y="{y}" font-size="{size}" fill="{colour}"{weight}{placing}>{text}</text>"#
        ));
    }

    pub fn rectangle(&mut self, area: Area, colour: Colour, rounding: f64) {
        self.put(format_args!(r#"<rect {area} rx="{rounding}" fill="{colour}"/>"#));
    }

    pub fn line(&mut self, points: &[[f64; 2]], look: Line) {
        self.strokes(&path(points), look);
    }

    /// Lines that are already written as path data.
    pub fn strokes(&mut self, data: &str, Line { colour, width, dashed }: Line) {
        let ends = if dashed { r#"stroke-dasharray="5 4""# } else { r#"stroke-linecap="round""# };
        let width = Px(width);
        self.put(format_args!(
            r#"<path d="{data}" fill="none" stroke="{colour}" stroke-width="{width}" {ends}/>"#
        ));
    }

    pub fn polygon(&mut self, points: &[[f64; 2]], colour: Colour, opacity: f64) {
        self.put(format_args!(r#"<path d="{}z" fill="{colour}" fill-opacity="{opacity}"/>"#, path(points)));
    }

    /// A class's mark at each point: a cross for an outlier, and a model's own shape.
    pub fn marks(&mut self, class: usize, points: &[[f64; 2]], radius: f64, colour: Colour) {
        if points.is_empty() {
            return;
        }
        if class == 0 {
            let (arm, span) = (0.9 * radius, Px(1.8 * radius));
            let cross = |&[x, y]: &[f64; 2]| {
                format!("M{} {}l{span} {span}m0-{span}l-{span} {span}", Px(x - arm), Px(y - arm))
            };
            return self
                .strokes(&points.iter().map(cross).collect::<String>(), Line::solid(colour, 0.4 * radius));
        }
        let rim = Px(0.16 * radius);
        self.put(format_args!(r##"<g fill="{colour}" fill-opacity=".75" stroke="#fff" stroke-opacity=".7" stroke-width="{rim}">"##));
        let outline = corners(class);
        let step = |pair: &[[f64; 2]]| {
            format!("l{} {}", Px(radius * (pair[1][0] - pair[0][0])), Px(radius * (pair[1][1] - pair[0][1])))
        };
        let steps: String = outline.windows(2).map(step).collect();
        for &[x, y] in points {
            match outline.first() {
                Some([dx, dy]) => {
                    self.put(format_args!(
                        r#"<path d="M{} {}{steps}z"/>"#,
                        Px(x + radius * dx),
                        Px(y + radius * dy)
                    ));
                }
                None => {
                    self.put(format_args!(r#"<circle cx="{}" cy="{}" r="{}"/>"#, Px(x), Px(y), Px(radius)))
                }
            }
        }
        self.0 += "</g>";
    }

    /// A triangle whose tip is at a point, and which points along a unit vector.
    pub fn pointer(&mut self, [x, y]: [f64; 2], [dx, dy]: [f64; 2], colour: Colour) {
        let base = |side: f64| [x - 9.0 * dx - side * dy, y - 9.0 * dy + side * dx];
        self.line(&[[x, y], base(4.0), base(-4.0), [x, y]], Line::solid(colour, 1.3));
    }
}

/// Path data through the points, without those that lie in line with their neighbours.
pub(super) fn path(points: &[[f64; 2]]) -> String {
    let turns = |at: usize| match points.get(at.wrapping_sub(1)..at + 2) {
        Some(&[a, b, c]) => ((b[0] - a[0]) * (c[1] - b[1]) - (b[1] - a[1]) * (c[0] - b[0])).abs() > 1e-4,
        _ => true,
    };
    let vertex =
        |at: usize| format!("{}{} {}", if at == 0 { 'M' } else { ' ' }, Px(points[at][0]), Px(points[at][1]));
    (0..points.len()).filter(|&at| turns(at)).map(vertex).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_escaped_once_and_loses_what_xml_forbids() {
        assert_eq!(escape("a<b> &amp; \"$x$\""), "a&lt;b&gt; &amp;amp; &quot;$x$&quot;");
        assert_eq!(escape("a\u{0}b\u{1b}c\u{ffff}d\u{202e}é"), "a b c d é");
    }

    #[test]
    fn a_straight_line_keeps_only_its_ends() {
        assert_eq!(path(&[[0.0, 0.0], [1.0, 2.0], [2.0, 4.0], [3.0, 4.04]]), "M0 0 2 4 3 4");
    }
}
