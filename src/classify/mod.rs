//! Class probabilities for an observed class, by [mixing](crate::mixing) several procedures.
//!
//! ```
//! use plurifit::classify::{Classifier, Settings};
//! use plurifit::data::{Column, Table};
//! use plurifit::Runtime;
//!
//! let dose: Vec<f64> = (0..60).map(f64::from).collect();
//! let cured = dose.iter().map(|&dose| f64::from(dose >= 30.0)).collect();
//! let table = Table::new(vec![("dose".into(), Column::Numbers(dose)), ("cured".into(), Column::Numbers(cured))])?;
//!
//! let runtime = Runtime::default();
//! let classifier = Classifier::fit(&table, &"cured ~ dose".parse()?, &Settings::default(), &runtime)?;
//! assert_eq!(classifier.classes(), ["0", "1"]);
//! assert!(classifier.probabilities(&table, &runtime)?[1][50] > 0.95);
//! # Ok::<(), plurifit::Error>(())
//! ```

mod classifier;
mod fit;
mod procedures;
mod sample;
mod selection;
mod settings;

pub use classifier::{Candidate, Classifier};
pub use settings::{CandidateKind, Method, Settings};
