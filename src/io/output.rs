//! Output files, which replace older ones only when the whole run has succeeded.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tempfile::NamedTempFile;

use crate::{Error, Result};

/// The outputs of one run. Dropping it without [`commit`](Self::commit) leaves every file as it was.
pub struct Outputs {
    inputs: Vec<PathBuf>,
    created: Vec<Output>,
}

/// One output of a run. It is buffered, and [`Outputs::commit`] flushes it.
#[derive(Clone)]
pub struct Output {
    path: PathBuf,
    sink: Arc<Mutex<Sink>>,
}

enum Sink {
    Stdout(BufWriter<io::Stdout>),
    Device(BufWriter<File>),
    /// The draft is made at the first write, so that a run interrupted before then leaves nothing behind.
    File {
        target: PathBuf,
        draft: Option<BufWriter<NamedTempFile>>,
    },
}

impl Outputs {
    /// No outputs yet. None may overwrite one of `inputs`.
    pub fn new(inputs: &[&Path]) -> Self {
        let file =
            |path: &&Path| if *path == Path::new("-") { "/dev/stdin".into() } else { path.to_path_buf() };
        Self { inputs: inputs.iter().map(file).collect(), created: Vec::new() }
    }

    /// Claims a path, or `-` for standard output, and checks that it can be written.
    pub fn create(&mut self, path: &Path) -> Result<Output> {
        let refuse = |why| Err(Error::Settings(format!("{} {why}; choose another name", path.display())));
        if self.inputs.iter().any(|input| is_same_file(input, path)) {
            return refuse("is an input, and would be overwritten");
        }
        let sink = Sink::open(path).map_err(|source| Error::Io { path: path.to_owned(), source })?;
        let clashes = |other: &Output| match (&sink, &*other.sink()) {
            (Sink::Stdout(_), Sink::Stdout(_)) => true,
            (Sink::File { target, .. }, Sink::File { target: taken, .. }) => target == taken,
            _ => false,
        };
        if self.created.iter().any(clashes) {
            return refuse("is named for two outputs");
        }
        let output = Output { path: path.to_owned(), sink: Arc::new(Mutex::new(sink)) };
        self.created.push(output.clone());
        Ok(output)
    }

    /// Finishes every output, and only then puts the files in their places.
    pub fn commit(self) -> Result<()> {
        for output in &self.created {
            output.attempt(|writer| writer.flush()).map_err(write_error)?;
        }
        for output in &self.created {
            if let Sink::File { target, draft } = &mut *output.sink()
                && let Some(draft) = draft.take()
            {
                let persisted = draft.into_parts().0.persist(target);
                persisted
                    .map_err(|failure| Error::Io { path: output.path.clone(), source: failure.error })?;
            }
        }
        Ok(())
    }
}

/// Removes the drafts, also where an [`Output`] lives on.
impl Drop for Outputs {
    fn drop(&mut self) {
        for output in &self.created {
            if let Sink::File { draft, .. } = &mut *output.sink() {
                *draft = None;
            }
        }
    }
}

impl Output {
    /// Writes all of `bytes`. An error names the output.
    pub fn put(&mut self, bytes: &[u8]) -> Result<()> {
        self.write_all(bytes).map_err(write_error)
    }

    fn sink(&self) -> MutexGuard<'_, Sink> {
        self.sink.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The error keeps its kind, and carries the path for [`write_error`].
    fn attempt<T>(&self, action: impl FnOnce(&mut dyn Write) -> io::Result<T>) -> io::Result<T> {
        let named =
            |source: io::Error| io::Error::new(source.kind(), Error::Io { path: self.path.clone(), source });
        self.sink().writer().and_then(action).map_err(named)
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.attempt(|writer| writer.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.attempt(|writer| writer.flush())
    }
}

/// A failed write as [`Error::Io`], with the path of the [`Output`] that failed, or else `-`.
pub fn write_error(error: io::Error) -> Error {
    error.downcast().unwrap_or_else(|source| Error::Io { path: "-".into(), source })
}

impl Sink {
    fn open(path: &Path) -> io::Result<Self> {
        if ["-", "/dev/stdout", "/dev/fd/1"].iter().any(|name| path == Path::new(name)) {
            return Ok(Self::Stdout(BufWriter::new(io::stdout())));
        }
        // These stand for open streams, even when the shell has pointed them at files.
        let is_stream = ["/dev/stderr", "/dev/fd", "/proc/self/fd"].iter().any(|name| path.starts_with(name));
        let target = match fs::metadata(path) {
            Ok(found) => {
                // Opening also refuses a folder and a write-protected file.
                let file = OpenOptions::new().append(true).open(path)?;
                if is_stream || !found.is_file() {
                    return Ok(Self::Device(BufWriter::new(file)));
                }
                path.canonicalize()?
            }
            Err(error) if error.kind() == ErrorKind::NotFound => new_file(path)?,
            Err(error) => return Err(error),
        };
        draft_for(&target)?;
        Ok(Self::File { target, draft: None })
    }

    fn writer(&mut self) -> io::Result<&mut dyn Write> {
        Ok(match self {
            Self::Stdout(stdout) => stdout,
            Self::Device(device) => device,
            Self::File { draft: Some(draft), .. } => draft,
            Self::File { target, draft } => draft.insert(BufWriter::new(draft_for(target)?)),
        })
    }
}

/// The full path of a file that does not exist yet.
fn new_file(path: &Path) -> io::Result<PathBuf> {
    let no_folder = || io::Error::new(ErrorKind::NotFound, "the folder does not exist");
    let whole = std::path::absolute(path)?;
    match (whole.parent(), whole.file_name()) {
        (Some(folder), Some(name)) if !path.to_string_lossy().ends_with(std::path::is_separator) => {
            let folder = folder.canonicalize().map_err(|_| no_folder())?;
            fs::read_link(path)
                .map_or_else(|_| Ok(folder.join(name)), |linked| new_file(&folder.join(linked)))
        }
        _ => Err(no_folder()),
    }
}

/// A temporary file beside `target`, with its permissions or those of any new file.
fn draft_for(target: &Path) -> io::Result<NamedTempFile> {
    let folder = target.parent().unwrap_or(target);
    let draft =
        tempfile::Builder::new().prefix(".plurifit-").make_in(folder, |path| File::create_new(path))?;
    if let Ok(existing) = fs::metadata(target) {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    Ok(draft)
}

/// Whether both paths lead to one regular file.
fn is_same_file(one: &Path, other: &Path) -> bool {
    #[cfg(unix)]
    let identity = |path: &Path| {
        use std::os::unix::fs::MetadataExt;
        fs::metadata(path).ok().map(|found| (found.dev(), found.ino()))
    };
    #[cfg(not(unix))]
    let identity = |path: &Path| path.canonicalize().ok();
    one.is_file() && identity(one).is_some_and(|one| Some(one) == identity(other))
}
