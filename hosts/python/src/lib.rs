//! The native half of the wheel. It knows no operation: it makes calls, with the GIL released.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use onrecord::{Onrecord, Process, ProcessOutput, Refusal};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use serde_json::json;

/// A process for `run_process` to run.
#[pyclass(frozen, name = "Process", module = "onrecord")]
struct PythonProcess(Process);

#[pymethods]
impl PythonProcess {
    #[getter]
    fn argv(&self) -> Vec<String> {
        self.0.argv.clone()
    }

    #[getter]
    fn cwd(&self) -> PathBuf {
        self.0.directory.clone()
    }

    #[getter]
    fn env(&self) -> BTreeMap<String, String> {
        self.0.environment.clone()
    }

    #[getter]
    fn input(&self) -> &[u8] {
        &self.0.input
    }

    fn should_stop(&self) -> bool {
        self.0.should_stop()
    }
}

/// Whether it is an answer, and its JSON or the refusal's.
type Outcome = (bool, String);

fn outcome(result: Result<String, Refusal>) -> Outcome {
    result.map_or_else(|refusal| (false, json!(refusal).to_string()), |answer| (true, answer))
}

/// An exception from `on_event` or a signal handler winds the call down, and is then raised.
#[pyfunction]
#[allow(clippy::too_many_arguments, reason = "only _call.py calls it")]
fn call(
    py: Python<'_>,
    operation: &str,
    request: &str,
    executable: Vec<String>,
    cwd: Option<PathBuf>,
    on_event: Option<Py<PyAny>>,
    cancel: Option<Py<PyAny>>,
    run_process: Option<Py<PyAny>>,
    hooks: BTreeMap<String, Py<PyAny>>,
) -> PyResult<Outcome> {
    let raised = Arc::new(OnceLock::<PyErr>::new());
    let mut onrecord = cwd.into_iter().fold(Onrecord::new().executable(executable), Onrecord::directory);
    let kept = Arc::clone(&raised);
    onrecord = onrecord.stop_when(move || {
        let is_set =
            |py: Python<'_>| cancel.as_ref().map_or(Ok(false), |event| event.call_method0(py, "is_set")?.is_truthy(py));
        let asked = Python::try_attach(|py| py.check_signals().and_then(|()| is_set(py))).unwrap_or(Ok(true));
        asked.map_err(|error| kept.set(error)).unwrap_or(true) || kept.get().is_some()
    });
    if let Some(listener) = on_event {
        let kept = Arc::clone(&raised);
        onrecord = onrecord.on_event(move |event| {
            let told = kept
                .get()
                .is_none()
                .then(|| Python::try_attach(|py| listener.call1(py, (json!(event).to_string(),)).map(drop)));
            told.flatten().and_then(Result::err).map(|error| kept.set(error));
        });
    }
    if let Some(run) = run_process {
        onrecord = onrecord.run_process(move |process| {
            let ended = |py: Python<'_>| {
                let (status, stdout, stderr): (i32, PyBackedBytes, PyBackedBytes) =
                    run.call1(py, (PythonProcess(process.clone()),))?.extract(py)?;
                PyResult::Ok(ProcessOutput { status, stdout: stdout.to_vec(), stderr: stderr.to_vec() })
            };
            Python::try_attach(|py| ended(py).map_err(|error| error.to_string())).ok_or("Python is shutting down")?
        });
    }
    for (name, hook) in hooks {
        let kept = Arc::clone(&raised);
        onrecord = onrecord.hook(&name, move |call| {
            let called = |py: Python<'_>| {
                let reply = hook.call1(py, (json!(call).to_string(),)).and_then(|reply| reply.extract::<String>(py));
                reply.map_err(|error| {
                    if error.is_instance_of::<PyException>(py) {
                        Some(error.value(py).to_string())
                            .filter(|message| !message.is_empty())
                            .unwrap_or_else(|| error.to_string())
                    } else {
                        // Ctrl-C is no mere failure of the hook.
                        kept.get_or_init(|| error).to_string()
                    }
                })
            };
            let reply = kept
                .get()
                .is_none()
                .then(|| Python::try_attach(called))
                .flatten()
                .ok_or("the call is being stopped")??;
            serde_json::from_str(&reply).map_err(|error| error.to_string())
        });
    }
    let result = py.detach(|| onrecord.call_json(operation, request));
    raised.get().map_or(Ok(outcome(result)), |error| Err(error.clone_ref(py)))
}

#[pyfunction]
fn replay(py: Python<'_>, vector: &str) -> Outcome {
    outcome(py.detach(|| onrecord::replay(vector)))
}

#[pyfunction]
fn run_command(py: Python<'_>, arguments: Vec<OsString>, executable: Vec<String>) -> u8 {
    py.detach(|| onrecord_cli::run_in_interpreter(&arguments, executable))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{PythonProcess, call, replay, run_command};

    #[pymodule_export]
    const ENGINE: &str = onrecord::ENGINE;
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
