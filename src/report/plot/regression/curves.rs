//! The response along one input, with a panel for each combination of categories.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::{Scene, values};
use crate::data::{Categories, Column, Table};
use crate::model::{Gate, TableModel};
use crate::numeric::robust::extent;
use crate::report::plot::assigned::only;
use crate::report::plot::draw::{Axis, Cloud, Figure, Panel, Scale, Trace};
use crate::report::plot::mixture::MOST_UNNUMBERED;

/// Points along a curve.
const STEPS: usize = 240;
const MOST_FACETS: usize = 12;
/// An input under a logarithm gets a logarithmic axis if its values differ by this factor.
const WIDE_RATIO: f64 = 30.0;

/// The rows that share their categories.
struct Facet {
    heading: String,
    classes: Vec<Vec<usize>>,
    curves: Vec<Trace>,
}

pub(super) struct Curves<'a> {
    scene: &'a Scene<'a>,
    /// Each row's place along the axis.
    x: Cow<'a, [f64]>,
    axis: Axis,
    facets: Vec<Facet>,
}

impl<'a> Curves<'a> {
    /// `None` if there are too many categories, or if a term has no value between the rows.
    pub fn new(scene: &'a Scene, input: &str) -> Option<Self> {
        let (x, axis) = scene.column_axis(input).ok()?;
        let mut curves = Self { scene, x: x.into(), axis, facets: Vec::new() };
        let [least, most] = extent(x);
        let logged = ["log", "log2", "log10"].map(|function| format!("{function}({input})"));
        let mut terms = scene.model.designs().iter().flat_map(|design| design.names());
        if least > 0.0 && most > WIDE_RATIO * least && terms.any(|term| logged.contains(term)) {
            curves.x = x.iter().map(|x| x.log10()).collect();
            curves.axis = Axis::around(input, &curves.x, &scene.assigned.classes).with_scale(Scale::Decades);
        }
        let categories = only(scene.table, &scene.categorical).ok()?;
        for mut facet in facets(&categories, &scene.assigned.classes)? {
            facet.curves = curves.trace(&facet, &categories)?;
            curves.facets.push(facet);
        }
        Some(curves)
    }

    /// A value of the input as a place along the axis.
    fn place(&self, value: f64) -> f64 {
        if self.axis.scale == Scale::Decades { value.log10() } else { value }
    }

    fn is_the_domain(&self) -> bool {
        matches!(&self.scene.model.estimate().domain[..], [only] if only.name == self.axis.label)
    }

    /// The stretches of the axis over which a model is drawn: its domain, as far as there are rows.
    fn stretches(&self, facet: &Facet, m: usize) -> Vec<[f64; 2]> {
        let covered = |classes: &[Vec<usize>]| {
            let shown = classes.iter().flatten().map(|&row| self.x[row]);
            let shown = shown.filter(|&x| (0.0..=1.0).contains(&self.axis.share(x)));
            shown.fold([f64::MAX, f64::MIN], |[low, high], x| [low.min(x), high.max(x)])
        };
        let estimate = self.scene.model.estimate();
        let mut stretches = match estimate.mixture().gate {
            Gate::Intervals(_) if self.is_the_domain() => {
                let [low, high] = covered(&facet.classes);
                let within = |sides: &Vec<[f64; 2]>| {
                    [self.place(sides[0][0]).max(low), self.place(sides[0][1]).min(high)]
                };
                estimate.regions[m].0.iter().map(within).collect()
            }
            Gate::Constant => vec![covered(&facet.classes[1..])],
            _ => vec![covered(&facet.classes[m + 1..=m + 1])],
        };
        stretches.retain(|[low, high]| low < high && !facet.classes[m + 1].is_empty());
        stretches
    }

    fn trace(&self, facet: &Facet, categories: &Table) -> Option<Vec<Trace>> {
        let example = *facet.classes.iter().flatten().next()?;
        let fixed =
            categories.select(&vec![example; if categories.names().is_empty() { 0 } else { STEPS + 1 }]);
        let mut curves = Vec::new();
        for m in 0..self.scene.model.models().len() {
            for [low, high] in self.stretches(facet, m) {
                let x = (0..=STEPS).map(|step| (low + (high - low) * step as f64 / STEPS as f64).min(high));
                let input =
                    x.clone().map(|x| if self.axis.scale == Scale::Decades { 10_f64.powf(x) } else { x });
                let columns = fixed.names().iter().cloned().zip(fixed.columns().iter().cloned());
                let input = (self.axis.label.clone(), Column::Numbers(input.collect()));
                let grid = Table::new(columns.chain([input]).collect()).ok()?;
                let y = values(self.scene.model, &grid).ok()?.swap_remove(m);
                curves.push(self.scene.trace(m, x.zip(y).map(Into::into).collect()));
            }
        }
        Some(curves)
    }

    pub fn draw(&self, figure: &mut Figure) {
        let (scene, models) = (self.scene, self.scene.model.models());
        let mut breaks = if self.is_the_domain() { scene.breaks() } else { Vec::new() };
        breaks.iter_mut().for_each(|rule| rule.0 = self.place(rule.0));
        for (cell, facet) in figure.grid(self.facets.len()).into_iter().zip(&self.facets) {
            let mut panel = Panel::new(cell, &facet.heading, &self.axis, &scene.response_axis);
            panel.fit(Cloud { x: &self.x, y: &scene.response, classes: &facet.classes }, &facet.curves);
            panel.rules(&breaks);
            for Trace { class, points, .. } in facet.curves.iter().filter(|_| models.len() > MOST_UNNUMBERED)
            {
                // Neighbouring models take turns along their curves, so that their numbers seldom meet.
                let tenths = if breaks.is_empty() { 9 - (class - 1) % 9 } else { 5 };
                panel.badge(points[STEPS * tenths / 10], *class);
            }
            figure.add(&panel);
        }
    }
}

/// The rows of each combination of categories that occurs; `None` if those are too many.
fn facets(categories: &Table, classes: &[Vec<usize>]) -> Option<Vec<Facet>> {
    if categories.names().is_empty() {
        return Some(vec![Facet { heading: String::new(), classes: classes.to_vec(), curves: Vec::new() }]);
    }
    let columns: Vec<Categories> = categories.columns().iter().map(Column::categories).collect();
    let (mut found, mut codes) = (BTreeMap::<Vec<u32>, Facet>::new(), Vec::new());
    for (class, &row) in
        classes.iter().enumerate().flat_map(|(class, rows)| rows.iter().map(move |row| (class, row)))
    {
        codes.clear();
        codes.extend(columns.iter().map(|column| column.codes[row]));
        if !found.contains_key(&codes) {
            let setting = |(name, column): (&String, &Categories)| {
                format!("{name} = {}", column.get(row).unwrap_or(""))
            };
            let heading = categories.names().iter().zip(&columns).map(setting).collect::<Vec<_>>().join(", ");
            found.insert(
                codes.clone(),
                Facet { heading, classes: vec![Vec::new(); classes.len()], curves: Vec::new() },
            );
        }
        if found.len() > MOST_FACETS {
            return None;
        }
        found.get_mut(&codes)?.classes[class].push(row);
    }
    Some(found.into_values().collect())
}
