//! `--plot` and `--report`, for every command that has them.

use std::path::{Path, PathBuf};

use super::options::Results;
use crate::io::Output;
use crate::report::page::Page;
use crate::report::plot::{Format, Picture};
use crate::{Error, Result};

#[derive(clap::Args)]
pub(super) struct PictureOptions {
    /// Draw the result, as SVG or PNG by the file's extension
    #[arg(long, value_name = "OUT.svg|png", help_heading = "Output")]
    plot: Option<PathBuf>,
    /// Write one HTML page with the summary and all the pictures
    #[arg(long, value_name = "OUT.html", help_heading = "Output")]
    report: Option<PathBuf>,
}

/// The pictures that were asked for.
pub(super) struct Pictures {
    plot: Option<(Output, Format)>,
    report: Option<Output>,
}

impl PictureOptions {
    /// Claims the files, so that a wrong name fails before the work starts. Standard output takes SVG.
    pub fn claim(&self, results: &mut Results) -> Result<Pictures> {
        let is_piped = |path: &Path| path == Path::new("-");
        let refusal = |flag: &str, path: &Path, endings: &str| {
            Error::Settings(format!("{flag} {}: the name must end in {endings}", path.display()))
        };
        let format = |path: &Path| {
            let format = Format::of(path).or(is_piped(path).then_some(Format::Svg));
            format.ok_or_else(|| refusal("--plot", path, ".svg or .png"))
        };
        let format = self.plot.as_deref().map(format).transpose()?;
        if let Some(path) = self.report.as_deref().filter(|path| !is_piped(path)) {
            let extension = path.extension().unwrap_or_default();
            if !["html", "htm"].iter().any(|known| extension.eq_ignore_ascii_case(known)) {
                return Err(refusal("--report", path, ".html"));
            }
        }
        Ok(Pictures { plot: results.claim(&self.plot)?.zip(format), report: results.claim(&self.report)? })
    }
}

impl Pictures {
    /// Draws only what was asked for.
    pub fn write(
        self,
        plot: impl FnOnce() -> Result<Picture>,
        report: impl FnOnce() -> Result<Page>,
    ) -> Result<()> {
        if let Some((mut out, format)) = self.plot {
            out.put(&plot()?.bytes(format)?)?;
        }
        self.report.map_or(Ok(()), |mut out| out.put(report()?.html().as_bytes()))
    }
}
