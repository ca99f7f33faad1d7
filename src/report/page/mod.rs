//! Reports: one HTML page with a summary and its pictures, which needs no other file.
//!
//! ```
//! use plurifit::simulate::Scenario;
//! use plurifit::{Runtime, regression, report};
//!
//! let (table, runtime) = (Scenario::Partial.draw(300, 0)?, Runtime::default());
//! let fit = regression::fit(&table, &["y ~ x".parse()?], &regression::Settings::default(), &runtime)?;
//! assert!(report::page::regression(&fit, &table, &runtime)?.html().contains("Residuals"));
//! # Ok::<(), plurifit::Error>(())
//! ```

mod document;

pub use document::Page;

use super::plot::{self, Assigned, Classified, Layered, Matched, Scene, mixture};
use crate::assign::Rule;
use crate::classify::Classifier;
use crate::data::{Frame, Table};
use crate::io::model_file::ModelFile;
use crate::model::{Estimate, TableModel};
use crate::risk::{Risk, Settings};
use crate::search::CountScore;
use crate::{Result, Runtime, motion, regression};

/// The report of a regression fit to a table.
pub fn regression(fit: &regression::Fit, table: &Table, runtime: &Runtime) -> Result<Page> {
    let assigned = Assigned::new(&fit.model, table, &Rule::default(), runtime)?;
    let scene = Scene::new(&fit.model, table, &assigned)?;
    let page =
        Page::new(&scene.title()).picture(&scene.overview()?).summary(&super::regression::summary(fit));
    Ok(with_mixture(page.picture(&scene.residuals()), fit.model.estimate(), &fit.counts, &assigned))
}

/// The report of motions among a table's matches.
pub fn matches(fit: &motion::Fit, table: &Table, runtime: &Runtime) -> Result<Page> {
    let assigned = Assigned::new(&fit.model, table, &Rule::default(), runtime)?;
    let matched = Matched::new(&fit.model, table, &assigned)?;
    let page = Page::new(&matched.title()).picture(&matched.overview()).summary(&super::motion::summary(fit));
    Ok(with_mixture(page.pictures(matched.residuals()), fit.model.estimate(), &fit.counts, &assigned))
}

/// The report of the motion layers of two frames.
pub fn layers(layers: &motion::Layers, frames: [&Frame; 2], runtime: &Runtime) -> Result<Page> {
    let layered = Layered::new(layers, frames, runtime)?;
    let page = Page::new(&super::layers::title(layers)).picture(&layered.overview());
    Ok(page.summary(&super::layers::summary(layers)).pictures(layered.masks(runtime)))
}

/// The report of a classifier on the table that it learned from.
pub fn classifier(classifier: &Classifier, table: &Table, runtime: &Runtime) -> Result<Page> {
    let classified = Classified::new(classifier, table, runtime)?;
    Ok(Page::new(&classified.title())
        .picture(&classified.overview(runtime)?)
        .summary(&super::classifier::summary(classifier, table.rows()))
        .picture(&classified.calibration())
        .pictures(classified.confusion()))
}

/// The report of a model's risk, with the test rows as the rule assigns them.
pub fn risk(
    risk: &Risk,
    settings: &Settings,
    model: &ModelFile,
    table: &Table,
    runtime: &Runtime,
) -> Result<Page> {
    let page = Page::new(&super::risk::title(risk, settings))
        .picture(&plot::risk(risk, settings))
        .summary(&super::risk::summary(risk, settings));
    let assigned = Assigned::new(model.table_model()?, table, &settings.rule, runtime)?;
    Ok(match model {
        ModelFile::Regression(model) => {
            let scene = Scene::new(model, table, &assigned)?;
            page.picture(&scene.overview()?).picture(&scene.residuals())
        }
        ModelFile::Motion(model) => {
            let matched = Matched::new(model, table, &assigned)?;
            page.picture(&matched.overview()).pictures(matched.residuals())
        }
        ModelFile::Classifier(_) => page,
    })
}

/// Adds the comparison of counts, the mixing weights and the risk, where a fit has them.
fn with_mixture(page: Page, estimate: &Estimate, counts: &[CountScore], assigned: &Assigned) -> Page {
    page.pictures(mixture::counts(counts, estimate.mixture().models.len()))
        .pictures(mixture::mixing_weights(estimate))
        .pictures(mixture::expected_confusion(estimate, assigned))
}
