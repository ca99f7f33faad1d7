//! Rows in a panel: a mark each while they are few, and shaded cells when they are many.

use std::collections::{BTreeMap, BTreeSet};

use super::canvas::Px;
use super::panel::Panel;
use crate::report::plot::palette::Colour;

/// Marks in a panel, at most, for each of its square pixels.
const MARKS_PER_PIXEL: f64 = 0.011;
/// Among shaded cells, a class with no more rows than this keeps its marks.
const RARE: usize = 300;
/// Among many rows, those within a cell of this side share a mark.
const SPOT: f64 = 2.0;
/// From this many rows, cells are 2 pixels wide rather than 3.
const DENSE: usize = 40_000;
/// The opacity of a cell, from one row to the most that any cell of its class holds.
const SHADES: [f64; 6] = [0.36, 0.47, 0.59, 0.72, 0.86, 1.0];
/// Pointers to rows beyond the axes are this far apart, at least.
const POINTER_SPACING: f64 = 10.0;
/// The side of the cells that tint a region.
const TINT_CELL: f64 = 3.0;

/// Points in classes.
#[derive(Clone, Copy)]
pub(crate) struct Cloud<'a> {
    pub x: &'a [f64],
    pub y: &'a [f64],
    /// The rows of the outliers, and then of each model.
    pub classes: &'a [Vec<usize>],
}

/// Square cells over a panel, row after row.
struct Cells {
    side: f64,
    across: usize,
    count: usize,
}

impl Cells {
    fn at(&self, [x, y]: [f64; 2]) -> usize {
        (y / self.side) as usize * self.across + (x / self.side) as usize
    }
}

impl Panel {
    pub fn cloud(&mut self, cloud: Cloud) {
        let rows: usize = cloud.classes.iter().map(Vec::len).sum();
        let most = (MARKS_PER_PIXEL * self.area.width * self.area.height) as usize;
        // Many rows on a few spots, as on a thin line, would leave shaded cells too small to see.
        let apart = |class| self.spots(cloud, class).take(most + 1).count();
        let are_few = rows <= most || (0..cloud.classes.len()).map(apart).sum::<usize>() <= most;
        let (mut marked, shaded): (Vec<usize>, Vec<usize>) =
            (0..cloud.classes.len()).partition(|&class| are_few || cloud.classes[class].len() <= RARE);
        if !shaded.is_empty() {
            self.shade(cloud, &shaded, self.cells(if rows < DENSE { 3.0 } else { 2.0 }));
        }
        // Marks shrink from 4 pixels to 2 as the panel fills, and the rarest lie on top.
        let radius = if rows <= most { 4.0 - 2.0 * (rows as f64 / most as f64).sqrt() } else { 2.8 };
        marked.sort_by_key(|&class| std::cmp::Reverse(cloud.classes[class].len()));
        for class in marked {
            let points: Vec<_> = match rows <= most {
                true => self.shown(cloud, class).collect(),
                false => self.spots(cloud, class).collect(),
            };
            self.inside.marks(class, &points, radius, Colour::of_class(class));
        }
        (0..cloud.classes.len()).for_each(|class| self.point_to_strays(cloud, class));
    }

    /// Small grey dots, for rows that are only the background to others.
    pub fn backdrop(&mut self, points: impl Iterator<Item = [f64; 2]>) {
        let shown = points.map(|point| self.place(point)).filter(|&point| self.holds(point));
        let data: String = shown.map(|[x, y]| format!("M{x:.0} {y:.0}h0")).collect();
        self.inside.strokes(&data, super::Line::solid(Colour::FAINT.towards(Colour::PAPER, 0.3), 3.0));
    }

    /// Tints the panel by class. `classify` gets the x and the y of some points, and names the class of each.
    pub fn regions(&mut self, classify: impl FnOnce([Vec<f64>; 2]) -> Vec<usize>) {
        let cells = self.cells(TINT_CELL);
        let centre = |index: usize, length: f64| (index as f64 + 0.5) * cells.side / length;
        let x = (0..cells.count).map(|cell| self.x.value(centre(cell % cells.across, self.area.width)));
        let y =
            (0..cells.count).map(|cell| self.y.value(1.0 - centre(cell / cells.across, self.area.height)));
        let looks: Vec<_> =
            classify([x.collect(), y.collect()]).into_iter().map(|class| Some((class, 0))).collect();
        self.paint(&cells, &looks, &[0.13]);
    }

    fn pixels(&self, cloud: Cloud, class: usize) -> impl Iterator<Item = [f64; 2]> {
        cloud.classes[class].iter().map(move |&row| self.place([cloud.x[row], cloud.y[row]]))
    }

    fn shown(&self, cloud: Cloud, class: usize) -> impl Iterator<Item = [f64; 2]> {
        self.pixels(cloud, class).filter(|&point| self.holds(point))
    }

    /// One row of a class for each small cell that holds any.
    fn spots(&self, cloud: Cloud, class: usize) -> impl Iterator<Item = [f64; 2]> {
        let cells = self.cells(SPOT);
        let mut taken = vec![false; cells.count];
        self.shown(cloud, class).filter(move |&point| !std::mem::replace(&mut taken[cells.at(point)], true))
    }

    fn cells(&self, side: f64) -> Cells {
        let [across, down] =
            [self.area.width, self.area.height].map(|length| (length / side).ceil() as usize);
        Cells { side, across, count: across * down }
    }

    /// A cell goes to the class that has the largest share of its own rows there, so a small
    /// model shows where it crosses a large one. Outliers count as a share of all rows.
    fn shade(&mut self, cloud: Cloud, classes: &[usize], cells: Cells) {
        let (mut claims, mut looks) = (vec![0.0; cells.count], vec![None; cells.count]);
        for &class in classes {
            let mut counts = vec![0_u32; cells.count];
            self.shown(cloud, class).for_each(|point| counts[cells.at(point)] += 1);
            let whole = if class == 0 { cloud.x.len() } else { cloud.classes[class].len() };
            // Outliers stay pale unless they truly pile up.
            let fullest = counts.iter().copied().fold(if class == 0 { 1000 } else { 4 }, u32::max);
            for (cell, &count) in counts.iter().enumerate().filter(|(_, count)| **count > 0) {
                let claim = f64::from(count) / whole as f64;
                if claim > claims[cell] {
                    let depth = f64::from(count).ln() / f64::from(fullest).ln();
                    claims[cell] = claim;
                    looks[cell] = Some((class, (depth * (SHADES.len() - 1) as f64).round() as usize));
                }
            }
        }
        self.is_shaded = true;
        self.paint(&cells, &looks, &SHADES);
    }

    /// Fills cells, each with a class and one of `opacities`. A run of like cells is one stroke.
    fn paint(&mut self, cells: &Cells, looks: &[Option<(usize, usize)>], opacities: &[f64]) {
        let mut paths: BTreeMap<(usize, usize), (String, [i64; 2])> = BTreeMap::new();
        for (y, row) in (0..).zip(looks.chunks(cells.across)) {
            let mut x = 0;
            for run in row.chunk_by(PartialEq::eq) {
                let length = run.len() as i64;
                if let Some(look) = run[0] {
                    let (data, pen) = paths.entry(look).or_default();
                    *data += &format!("m{} {}h{length}", x - pen[0], y - pen[1]);
                    *pen = [x + length, y];
                }
                x += length;
            }
        }
        let side = Px(cells.side);
        self.inside.put(format_args!(
            r#"<g transform="scale({side}) translate(0 .5)" fill="none" shape-rendering="crispEdges">"#
        ));
        for ((class, shade), (data, _)) in paths {
            let colour = Colour::of_class(class).towards(Colour::PAPER, if class == 0 { 0.4 } else { 0.0 });
            let opacity = opacities[shade];
            self.inside
                .put(format_args!(r#"<path d="{data}" stroke="{colour}" stroke-opacity="{opacity}"/>"#));
        }
        self.inside.0 += "</g>";
    }

    fn point_to_strays(&mut self, cloud: Cloud, class: usize) {
        let size = [self.area.width, self.area.height];
        let (mut taken, mut pointers) = (BTreeSet::new(), Vec::new());
        for point in
            self.pixels(cloud, class).filter(|&point| !self.holds(point) && !(point[0] + point[1]).is_nan())
        {
            let way = [0, 1].map(|at| f64::from(point[at] >= size[at]) - f64::from(point[at] < 0.0));
            let tip = [0, 1].map(|at| point[at].max(1.0).min(size[at] - 1.0));
            if taken.insert(tip.map(|length| (length / POINTER_SPACING) as i64)) {
                pointers.push((tip, way.map(|part| part / way[0].hypot(way[1]))));
            }
        }
        self.has_strays |= !pointers.is_empty();
        pointers.into_iter().for_each(|(tip, way)| self.inside.pointer(tip, way, Colour::of_class(class)));
    }
}
