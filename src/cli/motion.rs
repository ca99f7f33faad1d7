//! `plurifit motion`.

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::Session;
use super::assign::write_assignments;
use super::motion_images::ImageOptions;
use super::options::{FitOutputs, Results, SearchOptions};
use super::pictures::PictureOptions;
use crate::assign::Rule;
use crate::io::TableSource;
use crate::io::image::has_image_name;
use crate::io::model_file::ModelFile;
use crate::motion::{self, COLUMNS, MotionKind};
use crate::{Error, Result, report, search};

const EXAMPLES: &str = "\
Examples:
  plurifit motion a.png b.png --plot layers.png               moving objects, tinted and outlined
  plurifit motion a.png b.png --labels labels.png             the layer of every pixel
  plurifit motion matches.csv --assignments labelled.csv      rows of x1,y1,x2,y2
  plurifit motion matches.csv --motion homography             the planes of a scene";

/// Find the motions between two frames, from the images or from point matches
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Motion {
    /// The first image; or, alone, a table of x1,y1,x2,y2 with that header or none
    #[arg(value_name = "A|MATCHES")]
    input: PathBuf,
    /// The second image. Both may be PNG, JPEG, TIFF, BMP, PNM or WebP
    #[arg(value_name = "B", conflicts_with_all = ["assignments", "combine"])]
    second: Option<PathBuf>,

    /// The kind of motion; `auto` gives each the simplest that explains it
    #[arg(long, default_value = "affine", ignore_case = true, value_parser = kind_parser(), help_heading = "Models")]
    motion: Choice,
    #[command(flatten)]
    search: SearchOptions,

    #[command(flatten)]
    outputs: FitOutputs,
    #[command(flatten)]
    pictures: PictureOptions,
    #[command(flatten)]
    images: ImageOptions,
}

/// A kind, or `None` for `auto`. The alias keeps clap from taking the option itself as optional.
type Choice = Option<MotionKind>;

fn kind_parser() -> impl TypedValueParser<Value = Choice> {
    let names = MotionKind::ALL.map(MotionKind::name).into_iter().chain(["auto"]);
    PossibleValuesParser::new(names)
        .map(|name| MotionKind::ALL.into_iter().find(|kind| name.eq_ignore_ascii_case(kind.name())))
}

impl Motion {
    pub fn run(self, session: &Session) -> Result<()> {
        let settings = self.settings(session)?;
        let mut results =
            Results::new(&[&self.input, self.second.as_ref().unwrap_or(&self.input)], self.outputs.json);
        let (save, assignments) =
            (results.claim(&self.outputs.save)?, results.claim(&self.outputs.assignments)?);
        let pictures = self.pictures.claim(&mut results)?;
        if let Some(second) = &self.second {
            return self.images.run([&self.input, second], &settings, save, pictures, results, session);
        }
        if has_image_name(&self.input) {
            return Err(Error::Settings("motion needs two images, or one table of matches".into()));
        }

        let source = open_matches(&self.input)?;
        let matches = motion::matches_of(&source.read(Some(&COLUMNS.map(String::from)), &session.runtime)?)?;
        let fit = motion::segment_matches(&matches, &settings, &session.runtime)?;

        if let Some(mut out) = save {
            out.put(ModelFile::Motion(fit.model.clone()).to_json().as_bytes())?;
        }
        if let Some(mut out) = assignments {
            write_assignments(&fit.model, &source, &Rule::default(), &mut out, &session.runtime)?;
        }
        pictures.write(
            || report::plot::matches(&fit.model, &motion::table_of(&matches)?, &session.runtime),
            || report::page::matches(&fit, &motion::table_of(&matches)?, &session.runtime),
        )?;
        results.finish(session, || report::motion::summary(&fit), || report::motion::json(&fit))
    }

    fn settings(&self, session: &Session) -> Result<motion::Settings> {
        let noise = motion::Settings::default().search.noise;
        let search = search::Settings { noise, ..self.search.settings(session)? };
        Ok(motion::Settings {
            search,
            kind: self.motion,
            layout: self.search.layout(),
            combine: self.search.combine,
        })
    }
}

/// Without a header, the first columns are the coordinates.
fn open_matches(path: &Path) -> Result<TableSource> {
    let mut source = TableSource::open(path)?;
    if !source.has_header() {
        source.rename(COLUMNS);
    }
    Ok(source)
}

/// Opens a table that a saved model is to read.
pub(super) fn open_for(model: &ModelFile, path: &Path) -> Result<TableSource> {
    if matches!(model, ModelFile::Motion(_)) { open_matches(path) } else { TableSource::open(path) }
}
