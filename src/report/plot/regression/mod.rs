//! The picture of a regression: curves along one input, or each model against its own rows.

mod agreement;
mod curves;
mod domains;
mod residuals;
mod strips;

use std::borrow::Cow;

use super::draw::{Axis, Figure, Key, Swatch, Trace};
use super::mixture::{axis_for, keys};
use super::{Assigned, Picture};
use crate::assign::Rule;
use crate::data::{Design, Table};
use crate::model::{Model, TableModel};
use crate::regression::Regression;
use crate::report::regression::equation;
use crate::report::text::counted;
use crate::{Result, Runtime};

/// The share of a model's noise that its band holds.
const BAND: f64 = 0.95;

/// The rows of a table coloured by model, with the models' curves, noise bands and equations.
pub fn regression(model: &Regression, table: &Table, runtime: &Runtime) -> Result<Picture> {
    Scene::new(model, table, &Assigned::new(model, table, &Rule::default(), runtime)?)?.overview()
}

/// Regressions, and the rows that they are drawn over.
pub(crate) struct Scene<'a> {
    model: &'a Regression,
    table: &'a Table,
    assigned: &'a Assigned,
    response: Cow<'a, [f64]>,
    response_axis: Axis,
    /// The input columns that count as numbers.
    numeric: Vec<String>,
    /// Those that count as categories.
    categorical: Vec<String>,
}

impl<'a> Scene<'a> {
    pub fn new(model: &'a Regression, table: &'a Table, assigned: &'a Assigned) -> Result<Self> {
        let design = &model.designs()[0];
        let response = design.response(table)?;
        let response_axis = axis_for(table, design.response_name(), &response, &assigned.classes);
        let is_category = |name: &String| model.designs().iter().any(|design| design.reads_as_category(name));
        let (categorical, numeric) = model.columns().0.into_iter().partition(is_category);
        Ok(Self { model, table, assigned, response, response_axis, numeric, categorical })
    }

    /// Such as "2 models for y ~ x".
    pub fn title(&self) -> String {
        let formulas: Vec<String> = self.model.designs().iter().map(Design::formula).collect();
        format!("{} for {}", counted(self.model.models().len(), "model"), formulas.join(" or "))
    }

    /// The view that suits the inputs, and then where each model applies if that view does not show it.
    pub fn overview(&self) -> Result<Picture> {
        let estimate = self.model.estimate();
        let describe = |m: usize| equation(self.model, &self.model.models()[m]).replace(" -", " −");
        let mut keys = self.keys(Swatch::Curve, describe);
        let along = match (&self.numeric[..], &estimate.domain[..]) {
            ([input], _) => Some(input),
            ([], [domain]) => Some(&domain.name),
            _ => None,
        };
        let curves = along.and_then(|input| curves::Curves::new(self, input));
        let has_no_input = along.is_none() && self.numeric.is_empty() && self.categorical.is_empty();
        let note = match has_no_input {
            true => "curves are the counts that each model expects".into(),
            false => format!("bands hold {} % of each model's noise", 100.0 * BAND),
        };
        let mut figure = Figure::new(self.title(), vec![counted(self.assigned.rows(), "row"), note]);
        match &curves {
            Some(curves) => curves.draw(&mut figure),
            None if has_no_input => self.histogram(&mut figure),
            None if self.numeric.is_empty() && self.categorical.len() == 1 => self.strips(&mut figure)?,
            None => {
                self.agreement(&mut figure)?;
                keys.extend(
                    (self.model.models().len() > 1)
                        .then(|| Key::plain(Swatch::Backdrop, "other models' rows")),
                );
            }
        }
        self.domains(&mut figure, along.filter(|_| curves.is_some()))?;
        Ok(figure.finish(keys))
    }

    fn keys(&self, swatch: fn(usize) -> Swatch, describe: impl Fn(usize) -> String) -> Vec<Key> {
        let mut keys = keys(self.model.estimate(), swatch, describe);
        keys.extend(Key::of_outliers(self.assigned.classes[0].len(), "outlier"));
        keys
    }

    /// Points of a model's curve, in its band.
    fn trace(&self, m: usize, points: Vec<[f64; 2]>) -> Trace {
        let noise = &self.model.models()[m].noise;
        Trace { class: m + 1, points, reach: noise.sigma * noise.shape.radius(BAND, 1) }
    }

    fn column_axis(&self, name: &str) -> Result<(&'a [f64], Axis)> {
        let values = self.table.numbers(name)?;
        Ok((values, axis_for(self.table, name, values, &self.assigned.classes)))
    }
}

/// Every model's value at each row of a table of inputs.
fn values(model: &Regression, inputs: &Table) -> Result<Vec<Vec<f64>>> {
    let of = |one: &Model| {
        let mut sum = vec![0.0; inputs.rows()];
        for (term, coefficient) in model.design(one).matrix(inputs)?.iter().zip(&one.parameters) {
            sum.iter_mut().zip(term.iter()).for_each(|(sum, value)| *sum += coefficient * value);
        }
        Ok(sum)
    };
    model.models().iter().map(of).collect()
}
