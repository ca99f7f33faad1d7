//! A pair of axes, and what is drawn between them in the data's units.

use super::axis::{Axis, Scale};
use super::canvas::{Anchor, Area, Canvas, Line, Px, Type, path};
use super::cloud::Cloud;
use super::ticks::{Tick, ticks};
use crate::report::plot::palette::Colour;

/// The height of a line of text, with its spacing.
pub(super) const LINE: f64 = 22.0;
/// The least distance that ticks aim for, across and up.
const TICK_SPACING: [f64; 2] = [80.0, 55.0];
/// Positions are held this many panels from the origin, where rasterisers are still exact.
const FARTHEST: f64 = 100.0;

/// A stretch of a model's curve.
pub(crate) struct Trace {
    pub class: usize,
    pub points: Vec<[f64; 2]>,
    /// Half the height of its band.
    pub reach: f64,
}

pub(crate) struct Panel {
    pub x: Axis,
    pub y: Axis,
    /// The rectangle between the axes.
    pub(super) area: Area,
    /// The axes, in the figure's coordinates.
    frame: Canvas,
    /// What is clipped to the area, measured from its top left.
    pub(super) inside: Canvas,
    /// The edges of bands, for when shaded cells hide the bands themselves.
    edges: Canvas,
    /// Whether a row lay beyond the axes.
    pub(super) has_strays: bool,
    /// Whether rows were too many for marks.
    pub(super) is_shaded: bool,
}

impl Panel {
    /// Axes that fill `cell`, with their labels and a heading, which may be empty.
    pub fn new(cell: Area, heading: &str, x: &Axis, y: &Axis) -> Self {
        Self::framed(cell, heading, plotting_area(cell, heading, x, y), x.clone(), y.clone())
    }

    /// Widens one of the axes, so that a unit is as long across as it is up.
    pub fn to_scale(cell: Area, heading: &str, x: &Axis, y: &Axis) -> Self {
        let area = plotting_area(cell, heading, x, y);
        let unit = (x.span().abs() / area.width).max(y.span().abs() / area.height);
        let stretched = |axis: &Axis, length: f64| {
            let half = 0.5 * unit * length / axis.span().abs();
            Axis { ends: [axis.value(0.5 - half), axis.value(0.5 + half)], ..axis.clone() }
        };
        Self::framed(cell, heading, area, stretched(x, area.width), stretched(y, area.height))
    }

    fn framed(cell: Area, heading: &str, area: Area, x: Axis, y: Axis) -> Self {
        let (mut frame, grid, [middle, level]) =
            (Canvas::default(), Line::solid(Colour::GRID, 1.0), area.centre());
        frame.text(heading, [area.left, cell.top + 8.0], Anchor::Start, Type::HEADING, area.width);
        let across = ticks_across(&x, area.width);
        let room = if matches!(x.scale, Scale::Levels(_)) {
            area.width / across.len() as f64 - 6.0
        } else {
            f64::MAX
        };
        for (value, label) in across {
            let at = area.left + x.share(value) * area.width;
            frame.line(&[[at, area.top], [at, area.bottom() + 4.0]], grid);
            for (line, text) in label.splitn(label_lines(&x), '\n').enumerate() {
                frame.text(
                    text,
                    [at, area.bottom() + 15.0 * (1 + line) as f64],
                    Anchor::Middle,
                    Type::TICK,
                    room,
                );
            }
        }
        for (value, label) in ticks_up(&y, area.height) {
            let at = area.bottom() - y.share(value) * area.height;
            frame.line(&[[area.left - 4.0, at], [area.right(), at]], grid);
            frame.text(&label, [area.left - 8.0, at], Anchor::End, Type::TICK, f64::MAX);
        }
        let corner = [[area.left, area.top], [area.left, area.bottom()], [area.right(), area.bottom()]];
        frame.line(&corner, Line::solid(Colour::FAINT, 1.0));
        frame.text(&x.label, [middle, cell.bottom() - 8.0], Anchor::Middle, Type::BODY, area.width);
        frame.text(&y.label, [cell.left + 7.0, level], Anchor::Upright, Type::BODY, area.height);
        Self { frame, ..Self::bare(area, x, y) }
    }

    /// A panel whose axes are not drawn.
    pub(super) fn bare(area: Area, x: Axis, y: Axis) -> Self {
        let [frame, inside, edges] = std::array::from_fn(|_| Canvas::default());
        Self { x, y, area, frame, inside, edges, has_strays: false, is_shaded: false }
    }

    /// A point of the data in pixels.
    #[inline]
    pub(super) fn place(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        let held = |share: f64| share.clamp(-FARTHEST, FARTHEST);
        [held(self.x.share(x)) * self.area.width, held(1.0 - self.y.share(y)) * self.area.height]
    }

    #[inline]
    pub(super) fn holds(&self, [x, y]: [f64; 2]) -> bool {
        (0.0..self.area.width).contains(&x) && (0.0..self.area.height).contains(&y)
    }

    fn placed(&self, points: impl Iterator<Item = [f64; 2]>) -> Vec<[f64; 2]> {
        points.filter(|[x, y]| !x.is_nan() && !y.is_nan()).map(|point| self.place(point)).collect()
    }

    pub fn line(&mut self, points: &[[f64; 2]], look: Line) {
        self.inside.line(&self.placed(points.iter().copied()), look);
    }

    /// A class's curve, with a pale edge that lifts it off the rows.
    pub fn curve(&mut self, points: &[[f64; 2]], class: usize) {
        let colour = Colour::of_class(class);
        self.line(points, Line::solid(colour.towards(Colour::PAPER, 0.85), 3.4));
        self.line(points, Line::solid(colour.deep(), 2.0));
    }

    /// Rows with their models' curves and bands. A curve that would hide its rows goes behind them.
    pub fn fit(&mut self, cloud: Cloud, traces: &[Trace]) {
        traces.iter().for_each(|trace| self.band(&trace.points, trace.reach, trace.class));
        let is_thin = |trace: &&Trace| trace.reach / self.y.span().abs() * self.area.height < 4.0;
        let (under, over): (Vec<_>, Vec<_>) = traces.iter().rev().partition(is_thin);
        under.iter().for_each(|trace| self.curve(&trace.points, trace.class));
        self.cloud(cloud);
        over.iter().for_each(|trace| self.curve(&trace.points, trace.class));
    }

    /// The strip within `reach` above and below a curve.
    fn band(&mut self, curve: &[[f64; 2]], reach: f64, class: usize) {
        let colour = Colour::of_class(class);
        let mut sides = [reach, -reach].map(|rise| self.placed(curve.iter().map(|&[x, y]| [x, y + rise])));
        sides[1].reverse();
        if !sides[0].is_empty() {
            self.inside.polygon(&sides.concat(), colour, 0.14);
            let look = Line { colour: colour.towards(Colour::INK, 0.6), ..Line::GUIDE };
            sides.iter().for_each(|side| self.edges.line(side, look));
        }
    }

    /// A rectangle between two corners.
    pub fn block(&mut self, [left, bottom]: [f64; 2], [right, top]: [f64; 2], colour: Colour) {
        let outline = self.placed([[left, bottom], [left, top], [right, top], [right, bottom]].into_iter());
        self.inside.polygon(&outline, colour, 0.75);
    }

    /// Upright guides in rising order, each with its label if there is room.
    pub fn rules(&mut self, rules: &[(f64, String)]) {
        let places: Vec<f64> = rules.iter().map(|rule| self.place([rule.0, 0.0])[0]).collect();
        for (index, (&at, (_, label))) in places.iter().zip(rules).enumerate() {
            self.inside.line(&[[at, 0.0], [at, self.area.height]], Line::GUIDE);
            let (next, width) =
                (places.get(index + 1).map_or(self.area.width, |&next| next), Type::TICK.width(label));
            if at + width + 10.0 < next {
                let backing = Area { left: at + 2.0, top: 1.0, width: width + 6.0, height: 16.0 };
                self.inside.rectangle(backing, Colour::PAPER, 3.0);
                self.inside.text(label, [at + 5.0, 9.0], Anchor::Start, Type::TICK, width);
            }
        }
    }

    /// A class's number, for when there are too many colours to tell at a glance.
    pub fn badge(&mut self, point: [f64; 2], class: usize) {
        let [x, y] = self.place(point);
        if self.holds([x, y]) {
            let disc = Area { left: x - 9.0, top: y - 9.0, width: 18.0, height: 18.0 };
            self.inside.rectangle(disc, Colour::of_class(class).deep(), 9.0);
            let look = Type { size: 10.5, colour: Colour::PAPER, bold: true };
            self.inside.text(&class.to_string(), [x, y], Anchor::Middle, look, f64::MAX);
        }
    }

    /// Arrows, each from its first point to its second.
    pub fn arrows(&mut self, arrows: &[[[f64; 2]; 2]], class: usize) {
        self.inside.strokes(&self.arrow_data(arrows), Line::solid(Colour::of_class(class), 1.1));
    }

    pub(super) fn arrow_data(&self, arrows: &[[[f64; 2]; 2]]) -> String {
        let mut data = String::new();
        for arrow in arrows {
            let [from, to] = arrow.map(|point| self.place(point));
            let length = (to[0] - from[0]).hypot(to[1] - from[1]);
            if length >= 1.0 && self.holds(from) {
                let [dx, dy] = [0, 1].map(|at| (to[at] - from[at]) / length * (0.4 * length).min(5.0));
                let barb = |side: f64| [to[0] - dx - side * dy, to[1] - dy + side * dx];
                data += &(path(&[from, to]) + &path(&[barb(0.5), to, barb(-0.5)]));
            }
        }
        data
    }

    pub(super) fn markup(&self) -> String {
        let (area, size) = (self.area, [self.area.width, self.area.height].map(Px));
        let edges = if self.is_shaded { self.edges.0.as_str() } else { "" };
        format!(
            r#"{}<svg {area} viewBox="0 0 {} {}">{}{edges}</svg>"#,
            self.frame.0, size[0], size[1], self.inside.0
        )
    }
}

/// The part of a cell that the labels leave, in whole pixels.
fn plotting_area(cell: Area, heading: &str, x: &Axis, y: &Axis) -> Area {
    let room_for = |text: &str| if text.is_empty() { 0.0 } else { LINE };
    let top = (cell.top + room_for(heading)).round();
    let height = (cell.bottom() - top - room_for(&x.label) - 15.0 * label_lines(x) as f64 - 9.0).round();
    let labels = Type::TICK.widest(ticks_up(y, height).iter().map(|tick| &tick.1));
    let left = (cell.left + room_for(&y.label) + labels.max(20.0) + 9.0).round();
    Area { left, top, width: (cell.right() - left).round().max(1.0), height }
}

/// Times have a second line for their larger units.
fn label_lines(axis: &Axis) -> usize {
    1 + usize::from(axis.scale == Scale::Times)
}

fn ticks_up(axis: &Axis, length: f64) -> Vec<Tick> {
    ticks(axis, ((length / TICK_SPACING[1]) as usize).max(3))
}

/// As many ticks as have room for their labels.
fn ticks_across(axis: &Axis, length: f64) -> Vec<Tick> {
    if let Scale::Levels(levels) = &axis.scale {
        // Every level gets a label if that leaves each a few letters. Otherwise some get theirs in full.
        let (least, most) = (0.5 * TICK_SPACING[0], 2.0 * TICK_SPACING[0]);
        let all_fit = levels.len() as f64 * least <= length;
        let pitch = if all_fit { least } else { (Type::TICK.widest(levels) + 8.0).min(most) };
        return ticks(axis, ((length / pitch) as usize).max(1));
    }
    let half = |tick: &Tick| tick.1.lines().map(|line| Type::TICK.width(line)).fold(0.0, f64::max) / 2.0;
    let clear = |pair: &[Tick]| {
        (axis.share(pair[1].0) - axis.share(pair[0].0)).abs() * length > half(&pair[0]) + half(&pair[1]) + 8.0
    };
    let mut choices =
        (1..=((length / TICK_SPACING[0]) as usize).max(4)).rev().map(|count| ticks(axis, count));
    choices.find(|ticks| ticks.windows(2).all(clear)).unwrap_or_default()
}
