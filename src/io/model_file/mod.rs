//! Model files: JSON that a fit saves, or that a user types. `docs/model-files.md` describes them.

mod document;
mod motion;
mod regression;

use std::path::Path;

use document::Document;
pub(crate) use motion::motion_entries;
pub(crate) use regression::regression_entries;
use serde::Deserialize;

use crate::classify::Classifier;
use crate::model::TableModel;
use crate::motion::Motions;
use crate::regression::Regression;
use crate::risk::Refit;
use crate::{Error, Result};

/// The format that this release writes, and the newest that it reads.
pub const FORMAT: u64 = 1;

/// What a model file holds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum ModelFile {
    /// Regressions.
    Regression(Regression),
    /// Class probabilities.
    Classifier(Classifier),
    /// Motions between two frames.
    Motion(Motions),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    #[default]
    Regression,
    Classifier,
    Motion,
}

/// The fields that say how to read the rest.
#[derive(Deserialize)]
#[serde(expecting = "an object with \"format\" and \"models\"")]
struct Heading {
    format: u64,
    #[serde(default)]
    kind: Kind,
}

#[derive(serde::Serialize)]
struct ClassifierDocument<'a> {
    format: u64,
    kind: Kind,
    #[serde(flatten)]
    classifier: &'a Classifier,
}

impl ModelFile {
    /// Reads and checks a model file; `-` is standard input.
    pub fn open(path: &Path) -> Result<Self> {
        let text = super::read_text(path)?;
        Self::from_json(&text).map_err(|error| Error::Model(format!("{}: {error}", path.display())))
    }

    /// Reads and checks the text of a model file.
    pub fn from_json(text: &str) -> Result<Self> {
        let heading: Heading = parse(text)?;
        match heading.format {
            FORMAT => {}
            0 => return Err(Error::Model("there is no model file format 0".into())),
            newer => {
                return Err(Error::Model(format!(
                    "the file has format {newer}, and this release reads format {FORMAT}; upgrade plurifit"
                )));
            }
        }
        match heading.kind {
            Kind::Motion => motion::from_document(parse(text)?).map(Self::Motion),
            Kind::Regression => regression::from_document(parse(text)?).map(Self::Regression),
            Kind::Classifier => parse(text).map(Self::Classifier),
        }
    }

    /// The text of the model file. Reading it back changes no prediction.
    pub fn to_json(&self) -> String {
        let document: Document = match self {
            Self::Regression(model) => regression::to_document(model),
            Self::Classifier(classifier) => {
                return super::json_text(&ClassifierDocument {
                    format: FORMAT,
                    kind: Kind::Classifier,
                    classifier,
                });
            }
            Self::Motion(model) => motion::to_document(model),
        };
        super::json_text(&document)
    }

    /// The models, if rows can be assigned to them.
    pub fn table_model(&self) -> Result<&dyn TableModel> {
        Ok(self.refittable()?)
    }

    /// The same models, which can also be fitted afresh to test rows.
    pub fn refittable(&self) -> Result<&dyn Refit> {
        match self {
            Self::Regression(model) => Ok(model),
            Self::Classifier(_) => {
                Err(Error::Model("this model is a classifier; use it with predict".into()))
            }
            Self::Motion(model) => Ok(model),
        }
    }
}

fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T> {
    serde_json::from_str(text).map_err(|error| Error::Model(format!("not a valid model file: {error}")))
}
