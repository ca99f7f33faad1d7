//! What the inputs alone say of the response.

use super::{class_columns, class_names, response_columns};
use crate::Result;
use crate::data::{Column, Table};
use crate::model::{Model, Precision, Samples, Source, TableModel, encode};
use crate::numeric::kernels::argmax;
use crate::uncertainty::{LEVEL, NORMAL_QUANTILE, t_quantile};

/// A row is ambiguous if its likeliest model has less probability than this.
const SURE: f64 = 0.95;

/// Each model's answer for the rows of a table. A row with a missing input has `None` and NaN.
#[derive(Clone, Debug, PartialEq)]
pub struct Prediction {
    /// Each row's likeliest model, from 1.
    pub likeliest: Vec<Option<usize>>,
    /// For each response, that of each row's likeliest model.
    pub fitted: Vec<Vec<f64>>,
    /// For each response, the mean over the models. Where models overlap, no row lies near it.
    pub mean: Vec<Vec<f64>>,
    /// For each model and response, its value at each row.
    pub responses: Vec<Vec<Vec<f64>>>,
    /// For each model and response, the lower end of the 95 % interval for a new row of that model.
    /// With two responses, the intervals are the sides of the box around the 95 % ellipse.
    pub lows: Vec<Vec<Vec<f64>>>,
    /// The upper ends.
    pub highs: Vec<Vec<Vec<f64>>>,
    /// For each model, its probability at each row.
    pub probabilities: Vec<Vec<f64>>,
    /// Whether another model is a real possibility.
    pub ambiguous: Vec<Option<bool>>,
    /// Whether the row lies outside every model's domain.
    pub extrapolated: Vec<Option<bool>>,
}

/// Predicts from the inputs alone.
pub fn predict(model: &dyn TableModel, table: &Table) -> Result<Prediction> {
    model.check_predicts()?;
    let (estimate, encoded) = (model.estimate(), encode(model, table, false)?);
    let (samples, rows) = (&encoded.samples, encoded.samples.rows());
    let models = &estimate.mixture().models;
    let mut probabilities = vec![vec![0.0; rows]; models.len()];
    for member in &estimate.members {
        for (mixed, gate) in probabilities.iter_mut().zip(member.mixture.gates(samples)) {
            mixed.iter_mut().zip(gate).for_each(|(mixed, gate)| *mixed += member.weight * f64::from(gate));
        }
    }
    let values: Vec<Vec<f64>> = models.iter().map(|model| model.fitted(samples)).collect();
    let best: Vec<usize> = (0..rows).map(|row| argmax(probabilities.iter().map(|p| p[row]))).collect();

    let per_response = |value: &dyn Fn(usize, usize) -> f64| -> Vec<Vec<f64>> {
        let column = |response: usize| {
            encoded.spread((0..rows).map(|row| value(row, response * rows + row)).collect())
        };
        (0..samples.responses).map(column).collect()
    };
    let margins: Vec<Vec<f64>> = models
        .iter()
        .enumerate()
        .map(|(m, model)| margins(model, estimate.precision.get(m), samples))
        .collect();
    let ends = |sign: f64| {
        let end = |(values, margins): (&Vec<f64>, &Vec<f64>)| {
            per_response(&|_, at| values[at] + sign * margins[at])
        };
        values.iter().zip(&margins).map(end).collect()
    };
    let units: Vec<f64> = estimate.domain.iter().map(|column| column.unit).collect();
    let mut prediction = Prediction {
        likeliest: vec![None; table.rows()],
        fitted: per_response(&|row, at| values.get(best[row]).map_or(f64::NAN, |values| values[at])),
        mean: per_response(&|row, at| {
            let terms = values.iter().zip(&probabilities).map(|(values, p)| p[row] * values[at]);
            terms.sum::<f64>() / probabilities.iter().map(|p| p[row]).sum::<f64>()
        }),
        responses: values.iter().map(|values| per_response(&|_, at| values[at])).collect(),
        lows: ends(-1.0),
        highs: ends(1.0),
        probabilities: probabilities.iter().map(|p| encoded.spread(p.clone())).collect(),
        ambiguous: vec![None; table.rows()],
        extrapolated: vec![None; table.rows()],
    };
    for (row, &place) in encoded.rows.iter().enumerate().filter(|_| !models.is_empty()) {
        prediction.likeliest[place] = Some(best[row] + 1);
        prediction.ambiguous[place] = Some(probabilities[best[row]][row] < SURE);
        let is_outside =
            estimate.regions.iter().all(|region| region.distance(&samples.domain, row, &units) > 0.0);
        prediction.extrapolated[place] = Some(is_outside);
    }
    Ok(prediction)
}

/// Half the width of a model's prediction intervals, laid out like its responses. Without a precision
/// they allow for the noise alone.
fn margins(model: &Model, precision: Option<&Precision>, samples: &Samples) -> Vec<f64> {
    let radius = model.noise.shape.radius(LEVEL, samples.responses);
    let Some(precision) = precision else {
        let [xx, _, yy] = model.noise.matrix();
        let sides = [xx, yy].into_iter().take(samples.responses);
        return sides
            .flat_map(|square| std::iter::repeat_n(radius * square.sqrt(), samples.rows()))
            .collect();
    };
    // In units of the noise's own margin, so that no square overflows.
    let (own, mut squares, mut change) =
        (radius * precision.sigma, vec![1.0; samples.rows()], vec![0.0; samples.rows()]);
    for deviation in &precision.deviations {
        model.family.fitted(deviation, &samples.columns, &mut change);
        squares
            .iter_mut()
            .zip(&change)
            .for_each(|(square, change)| *square += (NORMAL_QUANTILE / own * change).powi(2));
    }
    let widened = own * t_quantile(precision.df) / NORMAL_QUANTILE;
    squares.into_iter().map(|square: f64| widened * square.sqrt()).collect()
}

impl Prediction {
    /// The names of [`into_columns`](Self::into_columns).
    pub fn column_names(model: &dyn TableModel) -> Vec<String> {
        let models = 1..=model.estimate().mixture().models.len();
        let mut names = class_names(model);
        names.extend(response_columns(model, ".fitted"));
        names.extend([".ambiguous".into(), ".extrapolated".into()]);
        names.extend(response_columns(model, ".mean"));
        for stem in [".fitted", ".low", ".high"] {
            names.extend(models.clone().flat_map(|m| response_columns(model, &format!("{stem}{m}"))));
        }
        names.extend(models.map(|m| format!(".p{m}")));
        names
    }

    /// As columns to set beside the table's own.
    pub fn into_columns(self, model: &dyn TableModel) -> Vec<Column> {
        let flag = |flags: Vec<Option<bool>>| {
            flags.into_iter().map(|flag| flag.map_or(f64::NAN, f64::from)).collect()
        };
        let flags = [self.ambiguous, self.extrapolated].map(flag);
        let numbers = self.fitted.into_iter().chain(flags).chain(self.mean);
        let each_model = [self.responses, self.lows, self.highs].into_iter().flatten().flatten();
        let numbers = numbers.chain(each_model).chain(self.probabilities);
        class_columns(model, &self.likeliest).into_iter().chain(numbers.map(Column::Numbers)).collect()
    }
}
