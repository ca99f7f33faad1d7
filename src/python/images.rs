//! Two frames in, and the planes of their layers out.

use std::sync::Arc;

use numpy::{Element, IntoPyArray, PyArray1, PyArray3, PyArrayMethods, PyReadonlyArray3};
use numpy::{PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;

use super::options::Options;
use super::report::{Outcome, Report};
use super::running::interruptibly;
use crate::data::{Frame, Samples};
use crate::{Error, motion};

/// The layers, and the frames that they were found in.
pub(super) struct Segmented {
    pub layers: motion::Layers,
    pub frames: [Frame; 2],
}

/// The planes come flat, row after row.
#[pyclass(frozen, module = "plurifit._native")]
pub(super) struct Layers {
    pub(super) segmented: Arc<Segmented>,
    pub(super) threads: usize,
}

/// Each frame is an array of rows, columns and channels.
#[pyfunction]
pub(super) fn segment_images(
    a: &Bound<'_, PyUntypedArray>,
    b: &Bound<'_, PyUntypedArray>,
    options: Options,
) -> PyResult<Report> {
    let (frames, settings) = ([frame(a)?, frame(b)?], options.motion()?);
    Report::of(a.py(), &options, |runtime| {
        let layers = motion::segment_images(&frames[0], &frames[1], &settings, runtime)?;
        Ok(Outcome::Layers(Arc::new(Segmented { layers, frames })))
    })
}

/// Lets Python refuse an image before it converts the samples.
#[pyfunction]
pub(super) fn check_image_size(width: usize, height: usize) -> PyResult<()> {
    Ok(Frame::check_size(width, height)?)
}

fn frame(array: &Bound<'_, PyUntypedArray>) -> PyResult<Frame> {
    fn values<T: Element + Copy>(array: PyReadonlyArray3<T>) -> Vec<T> {
        let view = array.as_array();
        view.as_slice().map_or_else(|| view.iter().copied().collect(), <[T]>::to_vec)
    }
    let &[height, width, channels] = array.shape() else {
        return Err(Error::Data("an image needs rows, columns and channels".into()).into());
    };
    let samples = if let Ok(array) = array.cast::<PyArray3<u8>>() {
        Samples::U8(values(array.try_readonly()?))
    } else if let Ok(array) = array.cast::<PyArray3<u16>>() {
        Samples::U16(values(array.try_readonly()?))
    } else {
        Samples::F32(values(array.extract()?))
    };
    Ok(Frame::new(width, height, channels, samples)?)
}

#[pymethods]
impl Layers {
    fn labels<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<u8>> {
        PyArray1::from_slice(py, self.segmented.layers.labels().values())
    }

    fn moving<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<bool>> {
        self.segmented.layers.moving().into_values().into_pyarray(py)
    }

    fn matches<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        PyArray1::from_slice(py, self.segmented.layers.matches().as_flattened())
    }

    fn flow<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<f32>>> {
        let flow = interruptibly(py, self.threads, |runtime| Ok(self.segmented.layers.flow(runtime)))?;
        Ok(flow.into_values().into_flattened().into_pyarray(py))
    }

    fn occluded<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<bool>>> {
        let mask = interruptibly(py, self.threads, |runtime| Ok(self.segmented.layers.occluded(runtime)))?;
        Ok(mask.into_values().into_pyarray(py))
    }

    fn warped<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<u8>>> {
        let Segmented { layers, frames } = &*self.segmented;
        let image = interruptibly(py, self.threads, |runtime| layers.warped(&frames[1], runtime))?;
        Ok(image.into_values().into_flattened().into_pyarray(py))
    }
}
