//! The one error type. Every message names the cause in the user's terms.

use std::path::PathBuf;

/// Why a call could not give a result.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A formula that cannot be parsed, or whose terms cannot be estimated.
    #[error("{0}")]
    Formula(String),
    /// A table, array or image that cannot be used as it is.
    #[error("{0}")]
    Data(String),
    /// Settings that are out of range or contradict each other.
    #[error("{0}")]
    Settings(String),
    /// A model file that is damaged, inconsistent or from a newer release.
    #[error("{0}")]
    Model(String),
    /// Input past a stated limit.
    #[error("{0}")]
    Limit(String),
    /// A file that cannot be read or written.
    #[error("{}: {source}", path.display())]
    Io {
        /// The file, or `-` for a standard stream.
        path: PathBuf,
        /// What the operating system reported.
        source: std::io::Error,
    },
    /// The caller's monitor asked to stop.
    #[error("cancelled")]
    Cancelled,
}

/// The result of every fallible call in this crate.
pub type Result<T> = std::result::Result<T, Error>;
