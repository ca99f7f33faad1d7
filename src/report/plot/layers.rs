//! Motion layers, tinted and outlined on the first frame, with arrows for their motions.

use super::draw::{Area, Figure, Key, Panel, Swatch, round_step};
use super::outlines::outlines;
use super::{Colour, Picture};
use crate::data::{Frame, Plane};
use crate::io::image::jpeg_of;
use crate::motion::{Layer, Layers};
use crate::numeric::robust::quantiles;
use crate::report::layers::{side, title};
use crate::report::motion::Description;
use crate::report::text::{number, percent};
use crate::{Result, Runtime};

/// Larger frames are reduced to this many pixels, which a picture can still show.
const PREVIEW_PIXELS: usize = 1_000_000;
/// The distance between arrows, in the figure's pixels.
const ARROW_SPACING: f64 = 48.0;
/// The space between photographs, and the most height that one may take.
const GAP: f64 = 8.0;
const TALLEST: f64 = 640.0;

/// Draws the layers on the first frame, beside both frames.
pub fn layers(layers: &Layers, frames: [&Frame; 2], runtime: &Runtime) -> Result<Picture> {
    Ok(Layered::new(layers, frames, runtime)?.overview())
}

/// Layers and their frames, at a size fit for drawing.
pub(crate) struct Layered<'a> {
    layers: &'a Layers,
    jpegs: [Vec<u8>; 2],
    /// The frame's pixels along one of a preview's.
    factor: usize,
    labels: Plane<u8>,
}

/// The value at the middle of each square of side `factor`.
fn sampled<T: Copy + Default + Send + Sync>(plane: &Plane<T>, factor: usize, runtime: &Runtime) -> Plane<T> {
    Plane::from_rows(plane.size().map(|side| side / factor), 1, runtime, |y, row| {
        let line = plane.row(y * factor + factor / 2)[factor / 2..].iter().step_by(factor);
        row.iter_mut().zip(line).for_each(|(value, &middle)| *value = middle);
    })
}

impl<'a> Layered<'a> {
    pub fn new(layers: &'a Layers, frames: [&Frame; 2], runtime: &Runtime) -> Result<Self> {
        let ([a, b], factor) = layers.previews(frames, PREVIEW_PIXELS, runtime)?;
        let (a, b) = runtime.join(|| jpeg_of(&a), || jpeg_of(&b));
        Ok(Self { layers, jpegs: [a?, b?], factor, labels: sampled(layers.labels(), factor, runtime) })
    }

    pub fn overview(&self) -> Picture {
        let width = (2.0 * Figure::INNER_WIDTH - GAP) / 3.0;
        let height = self.height_at(width).max(100.0);
        let mut figure = Figure::new(title(self.layers), Vec::new());
        let row = figure.row(height);
        let small = Area {
            left: row.left + width + GAP,
            width: row.width - width - GAP,
            height: (height - GAP) / 2.0,
            ..row
        };
        for (frame, name) in ["A", "B"].into_iter().enumerate() {
            let mut panel =
                self.photograph(Area { top: row.top + frame as f64 * (small.height + GAP), ..small }, frame);
            panel.caption(name);
            figure.add(&panel);
        }

        let mut panel = self.photograph(Area { width, ..row }, 0);
        let classes = 1..=self.layers.layers().len();
        let loops: Vec<_> = classes
            .clone()
            .map(|class| outlines(&self.labels.map(|label| usize::from(label) == class)))
            .collect();
        for (class, loops) in classes.clone().zip(&loops) {
            panel.tint(loops, Colour::of_class(class), if class == 1 { 0.25 } else { 0.4 });
        }
        // The others' outlines are all of the first layer's, but for the frame's edge.
        classes.clone().zip(&loops).skip(1).for_each(|(class, loops)| panel.outline(loops, class));
        let (arrows, stretch) = self.arrows(ARROW_SPACING / panel.magnification());
        classes.clone().zip(&arrows).for_each(|(class, arrows)| panel.bold_arrows(arrows, class));
        figure.add(&panel);
        figure.note(match stretch {
            _ if arrows.is_empty() => "no motion could be found".into(),
            1.0 => "arrows lead from A to B".into(),
            _ => format!("arrows lead from A to B, at {} times their length", number(stretch, 2)),
        });
        figure
            .finish(classes.zip(self.layers.layers()).map(|(class, layer)| self.key(class, layer)).collect())
    }

    /// What moves against the dominant motion, and what B does not show.
    pub fn masks(&self, runtime: &Runtime) -> Option<Picture> {
        self.layers.layers().first()?;
        let notes =
            vec!["moving: against layer 1".into(), "occluded: covered in B, or beyond its edge".into()];
        let mut figure = Figure::new("Moving and occluded pixels of A".into(), notes);
        let cells = figure.cells(2, 2, self.height_at(Figure::INNER_WIDTH / 2.0));
        let masks = [("moving", self.layers.moving()), ("occluded", self.layers.occluded(runtime))];
        for (cell, (name, mask)) in cells.into_iter().zip(masks) {
            let mut panel = self.photograph(cell, 0);
            panel.tint(&outlines(&sampled(&mask, self.factor, runtime)), Colour::of_class(2), 0.7);
            panel.caption(name);
            figure.add(&panel);
        }
        Some(figure.finish(Vec::new()))
    }

    fn height_at(&self, width: f64) -> f64 {
        (width * self.labels.height() as f64 / self.labels.width() as f64).min(TALLEST)
    }

    /// In the preview's pixels.
    fn photograph(&self, cell: Area, frame: usize) -> Panel {
        Panel::photograph(cell, &self.jpegs[frame], self.labels.size().map(|side| side as f64))
    }

    fn key(&self, class: usize, layer: &Layer) -> Key {
        let size = side(self.layers);
        let text = Description::of(&layer.motion, layer.centre, size).words(layer.motion.kind, size);
        Key { swatch: Swatch::Mark(class), name: class.to_string(), text, note: percent(layer.weight) }
    }

    /// Each layer's arrows, about `spacing` apart, and the round factor that brings them to a readable length.
    fn arrows(&self, spacing: f64) -> (Vec<Vec<[[f64; 2]; 2]>>, f64) {
        let factor = self.factor as f64;
        let shifts = |(layer, label): (&Layer, u8)| {
            let tails = tails(&self.labels, label, (spacing as usize).max(1));
            let in_frame: Vec<_> =
                tails.iter().map(|tail| tail.map(|at| (at + 0.5) * factor - 0.5)).collect();
            let moves = in_frame.iter().zip(layer.motion.map(&in_frame));
            let shifts = moves.map(|(from, to)| [0, 1].map(|axis| (to[axis] - from[axis]) / factor));
            tails.into_iter().zip(shifts).filter(|(_, [x, y])| (x + y).is_finite()).collect::<Vec<_>>()
        };
        let shifts: Vec<_> = self.layers.layers().iter().zip(1..).map(shifts).collect();
        let typical = |shifts: &Vec<([f64; 2], [f64; 2])>| {
            let mut lengths: Vec<f64> = shifts.iter().map(|(_, [x, y])| x.hypot(*y)).collect();
            if lengths.is_empty() { 0.0 } else { quantiles(&mut lengths, [0.5])[0] }
        };
        let fastest = shifts.iter().map(typical).fold(0.0, f64::max);
        // A shift of a twentieth of a pixel is no motion, and must not be blown up to look like one.
        let is_readable = (0.3..1.0).contains(&(fastest / spacing)) || fastest * factor < 0.05;
        let stretch = if is_readable { 1.0 } else { round_step(0.4 * spacing / fastest) };
        let arrow = |(tail, shift): ([f64; 2], [f64; 2])| {
            [tail, [0, 1].map(|axis| tail[axis] + stretch * shift[axis])]
        };
        (shifts.into_iter().map(|shifts| shifts.into_iter().map(arrow).collect()).collect(), stretch)
    }
}

/// The layer's pixel nearest to the middle of each square that it fills about as well as any.
fn tails(labels: &Plane<u8>, label: u8, side: usize) -> Vec<[f64; 2]> {
    let [columns, rows] = labels.size().map(|length| (length / side).max(1));
    let square = |cell: usize| {
        let [across, down] =
            [(cell % columns, columns, labels.width()), (cell / columns, rows, labels.height())]
                .map(|(at, count, length)| at * length / count..(at + 1) * length / count);
        let middle = [across.start.midpoint(across.end), down.start.midpoint(down.end)];
        let own =
            down.flat_map(|y| across.clone().map(move |x| [x, y])).filter(|&[x, y]| labels.at(x, y) == label);
        let nearest =
            own.clone().min_by_key(|[x, y]| x.abs_diff(middle[0]).pow(2) + y.abs_diff(middle[1]).pow(2))?;
        Some((own.count(), nearest.map(|at| at as f64)))
    };
    let squares: Vec<_> = (0..columns * rows).filter_map(square).collect();
    let fullest = squares.iter().map(|square| square.0).max().unwrap_or(0);
    squares.into_iter().filter(|(count, _)| 5 * count >= 3 * fullest).map(|(_, tail)| tail).collect()
}
