//! A table as the engine's source: complete rows in standard units, made a few at a time.

use std::borrow::Cow;
use std::sync::Arc;

use super::fitted::input_columns;
use super::roles::{self, Labels};
use super::whitening::{Bounds, View, Whitening, standard_scaling};
use super::{Regression, Settings};
use crate::data::{Categories, Column, Design, Table};
use crate::model::{
    Background, DomainColumn, Estimate, Family, Layout, Member, Mixture, Plateau, Rows, Samples, Source,
    regions,
};
use crate::numeric::robust::{self, Scaling};
use crate::numeric::simd::vectorized;
use crate::{Error, Result, Runtime};

pub(crate) struct Domain<'t> {
    pub column: DomainColumn,
    values: &'t [f64],
    pub scaling: Scaling,
    pub extent: [f64; 2],
}

pub(crate) struct Prepared<'t> {
    pub designs: &'t [Design],
    /// One for each design. They serve standard units and the user's alike.
    pub families: Vec<Arc<dyn Family>>,
    /// For each design, its columns.
    terms: Vec<Vec<Cow<'t, [f64]>>>,
    pub(super) whitenings: Vec<Whitening>,
    response: Cow<'t, [f64]>,
    pub(super) response_scaling: Scaling,
    /// The responses' rounding step, in standard units.
    pub resolution: f64,
    background: Plateau,
    pub domain: Vec<Domain<'t>>,
    /// The table's rows that are used, with each group's together; `None` if all are, in order.
    kept: Option<Vec<usize>>,
    /// For each row used, its weight over the mean weight; and that mean.
    weights: Option<(Vec<f32>, f64)>,
    groups: Option<Vec<u32>>,
    labels: Option<Labels>,
    pub(super) settings: &'t Settings,
}

impl<'t> Prepared<'t> {
    pub fn new(
        table: &'t Table,
        designs: &'t [Design],
        settings: &'t Settings,
        runtime: &Runtime,
    ) -> Result<Self> {
        if let Some(other) = designs.iter().find(|other| other.response_name() != designs[0].response_name())
        {
            let (first, other) = (designs[0].response_name(), other.response_name());
            return Err(Error::Formula(format!(
                "the formulas must share one response, not `{first}` and `{other}`"
            )));
        }
        let response = designs[0].response(table)?;
        let terms: Vec<_> = designs.iter().map(|design| design.matrix(table)).collect::<Result<_>>()?;
        let is_numeric = |name: &String| !matches!(table.column(name), Ok(Column::Text(_)));
        let names = settings
            .domain
            .clone()
            .unwrap_or_else(|| input_columns(designs).into_iter().filter(is_numeric).collect());
        let places: Vec<&[f64]> = names.iter().map(|name| table.numbers(name)).collect::<Result<_>>()?;
        let weights = settings.weights.as_ref().map(|name| roles::weights(table, name)).transpose()?;
        let groups =
            settings.group.as_ref().map(|name| table.column(name).map(Column::categories)).transpose()?;

        let numbers =
            terms.iter().flatten().chain([&response]).map(|column| &**column).chain(places.iter().copied());
        let kept = usable_rows(numbers.collect(), weights, groups.as_ref(), runtime);
        let rows = kept.as_ref().map_or(table.rows(), Vec::len);
        let needed = designs.iter().map(|design| design.names().len() + 1).max().unwrap_or(1);
        if rows < needed {
            let all = table.rows();
            return Err(Error::Data(format!(
                "too few rows: {rows} of {all} are complete, and the formula needs at least {needed}"
            )));
        }
        let used = (0..rows).map(|row| kept.as_ref().map_or(row, |kept| kept[row]));
        let view = |values| View { values, rows: kept.as_deref() };

        let describe_response = || {
            let mut values = view(&response).all();
            let mut scaling = Scaling::of(&mut values);
            if !designs.iter().all(Design::has_intercept) {
                scaling.centre = 0.0;
            }
            (
                scaling,
                robust::resolution(&mut values) / scaling.unit,
                Plateau::covering(&mut values, scaling.unit),
            )
        };
        let describe_inputs = || {
            let whiten = |(design, columns): (&Design, &Vec<Cow<[f64]>>)| {
                let views: Vec<View> =
                    columns.iter().map(|values| View { values, rows: kept.as_deref() }).collect();
                Whitening::new(&views, design.names(), design.has_intercept(), runtime)
            };
            let domain = runtime.map(names.into_iter().zip(places), 2 * rows, |(name, values)| {
                let column = View { values, rows: kept.as_deref() };
                let bounds = Bounds::of(column);
                let (scaling, time) =
                    (standard_scaling(column, bounds), matches!(table.column(&name), Ok(Column::Times(_))));
                Domain {
                    column: DomainColumn { name, unit: scaling.unit, time },
                    values,
                    scaling,
                    extent: bounds.extent,
                }
            });
            (designs.iter().zip(&terms).map(whiten).collect::<Result<Vec<_>>>(), domain)
        };
        let ((response_scaling, resolution, background), (whitenings, domain)) = if rows > 10_000 {
            runtime.join(describe_response, describe_inputs)
        } else {
            (describe_response(), describe_inputs())
        };

        let relative = |weights: &[f64]| {
            let mean = used.clone().map(|row| weights[row] / rows as f64).sum::<f64>();
            (used.clone().map(|row| (weights[row] / mean) as f32).collect(), mean)
        };
        Ok(Self {
            designs,
            families: Regression::families_of(designs),
            whitenings: whitenings?,
            weights: weights.map(relative),
            groups: groups.map(|groups| used.clone().map(|row| groups.codes[row]).collect()),
            labels: settings.label.as_ref().map(|name| Labels::of(table, name, used.clone())).transpose()?,
            terms,
            response,
            response_scaling,
            resolution,
            background,
            domain,
            kept,
            settings,
        })
    }

    pub fn log_likelihood_in_user_units(&self, standard: f64) -> f64 {
        let mean_weight = self.weights.as_ref().map_or(1.0, |weights| weights.1);
        mean_weight * (standard - self.rows() as f64 * self.response_scaling.unit.ln())
    }

    pub fn in_user_units(&self, mut mixture: Mixture) -> Mixture {
        for model in &mut mixture.models {
            let whitening = &self.whitenings[model.family_among(&self.families)];
            model.parameters = whitening.coefficients(&model.parameters, self.response_scaling);
            model.noise = model.noise.scaled(self.response_scaling.unit);
        }
        Mixture { gate: mixture.gate.in_user_units(&self.domain_scalings()), ..mixture }
    }

    /// Each row's place along the first domain column, in the user's units.
    pub(super) fn positions(&self) -> Cow<'t, [f64]> {
        let values = self.domain[0].values;
        self.kept.as_ref().map_or(values.into(), |kept| Rows::List(kept).of(values).into())
    }

    fn domain_scalings(&self) -> Vec<Scaling> {
        self.domain.iter().map(|domain| domain.scaling).collect()
    }

    /// The finished model, from members in standard units whose model m was the search's `order[m]`.
    pub fn regression(
        &self,
        members: Vec<Member>,
        order: &[usize],
        searched: &[usize],
    ) -> (Regression, Layout) {
        let (mut samples, leader) = (self.take(&Rows::List(searched)), &members[0].mixture);
        samples.labels = None;
        let extents: Vec<[f64; 2]> = self.domain.iter().map(|domain| domain.extent).collect();
        let (regions, layout) =
            (regions(leader, &samples, &self.domain_scalings(), &extents), Layout::of(leader, &samples));
        let name = |&m: &usize| self.labels.as_ref().and_then(|labels| labels.names.get(m).cloned());
        let in_user_units = |member: Member| Member { mixture: self.in_user_units(member.mixture), ..member };
        let estimate = Estimate {
            members: members.into_iter().map(in_user_units).collect(),
            background: self.settings.search.outliers.then_some(Background::Plateau(self.background)),
            domain: self.domain.iter().map(|domain| domain.column.clone()).collect(),
            regions,
            response_unit: self.response_scaling.unit,
            names: order.iter().map(name).collect(),
            group: self.settings.group.clone(),
            precision: Vec::new(),
        };
        (Regression { designs: self.designs.to_vec(), families: self.families.clone(), estimate }, layout)
    }
}

impl Source for Prepared<'_> {
    fn rows(&self) -> usize {
        self.kept.as_ref().map_or(self.response.len(), Vec::len)
    }

    fn take(&self, rows: &Rows) -> Samples {
        let take = |values: &[f64]| View { values, rows: self.kept.as_deref() }.take(rows);
        let standard = |values: &[f64], scaling: Scaling| {
            let mut values = take(values);
            vectorized!(values.iter_mut().for_each(|value| *value = scaling.apply(*value)));
            values
        };
        let mut columns = Vec::new();
        for (terms, whitening) in self.terms.iter().zip(&self.whitenings) {
            let first = columns.len();
            columns.extend(terms.iter().map(|values| take(values)));
            whitening.apply(&mut columns[first..]);
        }
        let response = standard(&self.response, self.response_scaling);
        let background = self.background.standardised(self.response_scaling).log_densities(&response);
        columns.push(response);
        let domain = self.domain.iter().map(|domain| standard(domain.values, domain.scaling)).collect();
        let mut samples = Samples::new(columns, 1, background).with_domain(domain);
        samples.weights = self.weights.as_ref().map(|weights| rows.of(&weights.0));
        samples.groups = self.groups.as_ref().map(|groups| rows.of(groups));
        samples.labels = self.labels.as_ref().map(|labels| rows.of(&labels.classes));
        samples
    }

    fn groups(&self) -> Option<&[u32]> {
        self.groups.as_deref()
    }
}

/// The rows with every number, a positive weight and a group, sorted by group; `None` if that is all, in order.
fn usable_rows(
    numbers: Vec<&[f64]>,
    weights: Option<&[f64]>,
    groups: Option<&Categories>,
    runtime: &Runtime,
) -> Option<Vec<usize>> {
    let rows = numbers[0].len();
    let with_gaps = runtime.map(numbers, rows / 4, |column| {
        vectorized!(column.iter().fold(false, |gap, value| gap | !value.is_finite())).then_some(column)
    });
    let with_gaps: Vec<&[f64]> = with_gaps.into_iter().flatten().collect();
    if with_gaps.is_empty() && weights.is_none() && groups.is_none() {
        return None;
    }
    let is_usable = |&row: &usize| {
        with_gaps.iter().all(|column| column[row].is_finite())
            && weights.is_none_or(|weights| weights[row] > 0.0)
            && groups.is_none_or(|groups| groups.codes[row] != Categories::MISSING)
    };
    let mut kept: Vec<usize> = (0..rows).filter(is_usable).collect();
    if let Some(groups) = groups {
        kept.sort_by_key(|&row| groups.codes[row]);
    }
    Some(kept)
}
