//! Python's keyword arguments as the library's settings.

use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::assign::{Distance, Rule};
use crate::data::{listed, quoted};
use crate::model::Layout;
use crate::motion::MotionKind;
use crate::risk::Loss;
use crate::search::NoiseChoice;
use crate::{Error, Result, classify, motion, regression, risk, search};

/// Options by name. Python gives every one that the call reads.
#[derive(FromPyObject)]
pub(super) struct Options<'py>(Bound<'py, PyDict>);

impl<'py> Options<'py> {
    /// The error names the option.
    pub fn get<T: FromPyObjectOwned<'py>>(&self, name: &str) -> PyResult<T> {
        let value = self.0.as_any().get_item(name)?;
        value.extract().map_err(|cause: T::Error| {
            let cause: PyErr = cause.into();
            Error::Settings(format!("{name} cannot be {value:?}: {}", cause.value(value.py()))).into()
        })
    }

    fn choice<T>(&self, name: &str, choices: impl IntoIterator<Item = (&'static str, T)>) -> PyResult<T> {
        let given: String = self.get(name)?;
        let (names, values): (Vec<String>, Vec<T>) = choices.into_iter().map(|(n, v)| (n.into(), v)).unzip();
        let found = names.iter().zip(values).find(|(name, _)| name.eq_ignore_ascii_case(&given));
        let refusal = || format!("{name} must be one of {}, not {}", listed(&names), quoted(&given));
        Ok(found.ok_or_else(|| Error::Settings(refusal()))?.1)
    }

    fn search(&self, defaults: search::Settings) -> PyResult<search::Settings> {
        let range: Option<(usize, usize)> = self.get("models")?;
        let models = range.map_or(defaults.models, |(fewest, most)| fewest..=most);
        let (min_share, seed) = (self.get("min_share")?, self.get("seed")?);
        let settings = search::Settings { models, min_share, seed, ..defaults };
        settings.check()?;
        Ok(settings)
    }

    fn layout(&self) -> PyResult<Option<Layout>> {
        use Layout::{Disjoint, Overlapping, Partial};
        let layouts = [("overlapping", Overlapping), ("partial", Partial), ("disjoint", Disjoint)];
        self.choice("layout", or_auto(layouts))
    }

    pub fn regression(&self) -> PyResult<regression::Settings> {
        use NoiseChoice::{Auto, Gaussian, Laplace, StudentT};
        let noises = [("auto", Auto), ("gaussian", Gaussian), ("student-t", StudentT), ("laplace", Laplace)];
        let noise = self.choice("noise", noises)?;
        let (shared_noise, outliers) = (self.get("shared_noise")?, self.get("outliers")?);
        Ok(regression::Settings {
            search: self.search(search::Settings { noise, shared_noise, outliers, ..Default::default() })?,
            layout: self.layout()?,
            domain: self.get("domain")?,
            continuous: self.get("continuous")?,
            weights: self.get("weights")?,
            group: self.get("group")?,
            label: self.get("label")?,
            bootstrap: self.get("bootstrap")?,
            combine: self.get("combine")?,
        })
    }

    pub fn motion(&self) -> PyResult<motion::Settings> {
        Ok(motion::Settings {
            search: self.search(motion::Settings::default().search)?,
            kind: self.choice("motion", or_auto(MotionKind::ALL.map(|kind| (kind.name(), kind))))?,
            layout: self.layout()?,
            combine: self.get("combine")?,
        })
    }

    pub fn classifier(&self) -> PyResult<classify::Settings> {
        let candidates: Vec<String> = self.get("candidates")?;
        Ok(classify::Settings {
            candidates: candidates.iter().map(|name| name.parse()).collect::<Result<_>>()?,
            method: self.get::<String>("method")?.parse()?,
            prior: self.get("prior")?,
            rho: self.get("rho")?,
            permutations: self.get("permutations")?,
            tolerance: self.get("tolerance")?,
            window: self.get("window")?,
            folds: self.get("folds")?,
            seed: self.get("seed")?,
        })
    }

    pub fn rule(&self) -> PyResult<Rule> {
        let distances = [("density", Distance::Density), ("geometric", Distance::Geometric)];
        Ok(Rule { beta: self.get("beta")?, distance: self.choice("distance", distances)? })
    }

    pub fn risk(&self) -> PyResult<risk::Settings> {
        Ok(risk::Settings {
            rule: self.rule()?,
            loss: self.choice("loss", [("squared", Loss::Squared), ("absolute", Loss::Absolute)])?,
            estimation_weight: self.get("estimation_weight")?,
            misclassification_weight: self.get("misclassification_weight")?,
            label: self.get("label")?,
            seed: self.get("seed")?,
        })
    }
}

fn or_auto<T>(
    choices: impl IntoIterator<Item = (&'static str, T)>,
) -> impl Iterator<Item = (&'static str, Option<T>)> {
    std::iter::once(("auto", None)).chain(choices.into_iter().map(|(name, value)| (name, Some(value))))
}
