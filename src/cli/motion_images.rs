//! `plurifit motion A B`.

use std::path::{Path, PathBuf};

use super::Session;
use super::options::Results;
use super::pictures::Pictures;
use crate::io::image::{read_frame, write_colours, write_flow, write_labels, write_mask};
use crate::io::model_file::ModelFile;
use crate::io::{Output, write_table};
use crate::motion::{Settings, segment_images, table_of};
use crate::{Error, Result, report};

/// The outputs that only two images have.
#[derive(clap::Args)]
#[group(requires = "second", multiple = true)]
#[command(next_help_heading = "Output from two images")]
pub(super) struct ImageOptions {
    /// Write each pixel's layer, from 1, as a grey image
    #[arg(long, value_name = "OUT.png")]
    labels: Option<PathBuf>,
    /// Write each pixel's shift from A to B, in Middlebury's format
    #[arg(long, value_name = "OUT.flo")]
    flow: Option<PathBuf>,
    /// Write a mask of the pixels of A that B does not show
    #[arg(long, value_name = "OUT.png")]
    occluded: Option<PathBuf>,
    /// Write a mask of whatever moves against the dominant motion
    #[arg(long, value_name = "OUT.png")]
    moving: Option<PathBuf>,
    /// Write B laid onto A by the dominant motion
    #[arg(long, value_name = "OUT.png")]
    warped: Option<PathBuf>,
    /// Write the point matches, as a table for `motion MATCHES`
    #[arg(long, value_name = "OUT.csv")]
    matches: Option<PathBuf>,
}

impl ImageOptions {
    pub fn run(
        &self,
        paths: [&Path; 2],
        settings: &Settings,
        save: Option<Output>,
        pictures: Pictures,
        mut results: Results,
        session: &Session,
    ) -> Result<()> {
        if paths == [Path::new("-"); 2] {
            return Err(Error::Settings("only one of the images can come from standard input".into()));
        }
        let labels = claim_png("--labels", &self.labels, &mut results)?;
        let occluded = claim_png("--occluded", &self.occluded, &mut results)?;
        let moving = claim_png("--moving", &self.moving, &mut results)?;
        let warped = claim_png("--warped", &self.warped, &mut results)?;
        let (flow, matches) = (results.claim(&self.flow)?, results.claim(&self.matches)?);

        let runtime = &session.runtime;
        runtime.checkpoint("reading images", None)?;
        let (a, b) = runtime.join(|| read_frame(paths[0]), || read_frame(paths[1]));
        let (a, b) = (a?, b?);
        let layers = segment_images(&a, &b, settings, runtime)?;

        runtime.checkpoint("writing results", None)?;
        let write = |out: Option<Output>, writer: &dyn Fn(&mut Output) -> Result<()>| {
            out.map_or(Ok(()), |mut out| writer(&mut out))
        };
        write(labels, &|out| write_labels(layers.labels(), out))?;
        write(flow, &|out| write_flow(&layers.flow(runtime), out))?;
        write(occluded, &|out| write_mask(&layers.occluded(runtime), out))?;
        write(moving, &|out| write_mask(&layers.moving(), out))?;
        write(warped, &|out| write_colours(&layers.warped(&b, runtime)?, out))?;
        write(matches, &|out| write_table(&table_of(layers.matches())?, out))?;
        write(save, &|out| out.put(ModelFile::Motion(layers.model()?).to_json().as_bytes()))?;
        pictures.write(
            || report::plot::layers(&layers, [&a, &b], runtime),
            || report::page::layers(&layers, [&a, &b], runtime),
        )?;
        results.finish(session, || report::layers::summary(&layers), || report::layers::json(&layers))
    }
}

/// A name that promises another format would mislead whatever reads the file next.
fn claim_png(flag: &str, path: &Option<PathBuf>, results: &mut Results) -> Result<Option<Output>> {
    match path {
        Some(path) if path.extension().is_some_and(|ending| !ending.eq_ignore_ascii_case("png")) => {
            Err(Error::Settings(format!("{flag} {}: the name must end in .png", path.display())))
        }
        _ => results.claim(path),
    }
}
