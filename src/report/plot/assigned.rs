//! The rows of a table, sorted into their classes for drawing.

use crate::assign::{Assignment, Rule, assign};
use crate::data::Table;
use crate::model::TableModel;
use crate::numeric::kernels::argmax;
use crate::{Result, Runtime};

/// Rows that are assigned at once. All their posteriors then stay in the cache.
const BLOCK: usize = 8192;
/// The rough cost of assigning a row, in nanoseconds.
const ROW_COST: usize = 60;

/// What a picture needs of an assignment.
pub(crate) struct Assigned {
    /// The complete rows of the outliers, and then of each model.
    pub(super) classes: Vec<Vec<usize>>,
    /// For each model, the outliers that it explains least badly.
    pub(super) outliers_near: Vec<Vec<usize>>,
    /// For each response, each row's value by its likeliest model.
    pub(super) fitted: Vec<Vec<f64>>,
    /// For each class, the expected count of its rows that are assigned to each class.
    pub(super) confusion: Vec<Vec<f64>>,
}

impl Assigned {
    pub fn new(model: &dyn TableModel, table: &Table, rule: &Rule, runtime: &Runtime) -> Result<Self> {
        let group = model.estimate().group.as_ref().filter(|name| table.column(name).is_ok());
        if group.is_some() || table.rows() <= BLOCK {
            return Ok(Self::of_block(assign(model, table, rule)?, 0));
        }
        let needed = only(table, &model.needed_columns(true))?;
        let blocks = runtime.map((0..table.rows()).step_by(BLOCK), BLOCK * ROW_COST, |start| {
            runtime.checkpoint("drawing", Some(start as f64 / table.rows() as f64))?;
            let rows: Vec<usize> = (start..table.rows().min(start + BLOCK)).collect();
            Ok(Self::of_block(assign(model, &needed.select(&rows), rule)?, start))
        });
        let mut all = Self::empty(model.estimate().mixture().models.len(), model.response_names().len());
        blocks.into_iter().try_for_each(|block: Result<Self>| block.map(|block| all.append(block)))?;
        Ok(all)
    }

    fn empty(models: usize, responses: usize) -> Self {
        Self {
            classes: vec![Vec::new(); models + 1],
            outliers_near: vec![Vec::new(); models],
            fitted: vec![Vec::new(); responses],
            confusion: vec![vec![0.0; models + 1]; models + 1],
        }
    }

    fn of_block(Assignment { class, fitted, posterior }: Assignment, start: usize) -> Self {
        let mut block = Self { fitted, ..Self::empty(posterior.len() - 1, 0) };
        for (row, class) in class.iter().enumerate().filter_map(|(row, class)| Some((row, (*class)?))) {
            block.classes[class].push(start + row);
            block.confusion.iter_mut().zip(&posterior).for_each(|(counts, p)| counts[class] += p[row]);
            if class == 0 && posterior.len() > 1 {
                block.outliers_near[argmax(posterior[1..].iter().map(|p| p[row]))].push(start + row);
            }
        }
        block
    }

    fn append(&mut self, block: Self) {
        fn extend<T>(all: &mut [Vec<T>], more: Vec<Vec<T>>) {
            all.iter_mut().zip(more).for_each(|(all, more)| all.extend(more));
        }
        extend(&mut self.classes, block.classes);
        extend(&mut self.outliers_near, block.outliers_near);
        extend(&mut self.fitted, block.fitted);
        self.confusion
            .iter_mut()
            .flatten()
            .zip(block.confusion.concat())
            .for_each(|(sum, more)| *sum += more);
    }

    /// How many rows are complete.
    pub(super) fn rows(&self) -> usize {
        self.classes.iter().map(Vec::len).sum()
    }
}

/// A table of just these columns, so that taking rows from it never copies a column of IDs.
pub(super) fn only(table: &Table, names: &[String]) -> Result<Table> {
    Table::new(
        names.iter().map(|name| Ok((name.clone(), table.column(name)?.clone()))).collect::<Result<_>>()?,
    )
}
