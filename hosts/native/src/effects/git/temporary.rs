//! A temporary folder with a lock beside it, as the core's are, so that a later command removes it after a kill.

use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use onrecord_core::world::Effect;
use tempfile::NamedTempFile;

use crate::effects::fault;

pub struct Temporary {
    path: PathBuf,
    _lock: NamedTempFile,
}

impl Temporary {
    pub fn new() -> Effect<Self> {
        let lock =
            tempfile::Builder::new().prefix("onrecord-").suffix(".lock").rand_bytes(16).tempfile().map_err(fault)?;
        let path = lock.path().with_extension("");
        lock.as_file().lock().and_then(|()| DirBuilder::new().mode(0o700).create(&path)).map_err(fault)?;
        Ok(Self { path, _lock: lock })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.path);
    }
}
