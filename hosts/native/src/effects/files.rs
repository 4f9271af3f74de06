//! The `files` import.

use std::fs::{self, DirBuilder, File, OpenOptions, Permissions, TryLockError};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use onrecord_core::world::{Effect, Fault, FaultKind, FileInfo, FileKind, Files, WriteMode};

use super::{Host, fault, other};

pub struct Lock {
    file: File,
    lasting: bool,
}

impl Drop for Lock {
    fn drop(&mut self) {
        // A lasting lock ends with its last copy. Any other must not linger in a child that another thread has just forked.
        if !self.lasting {
            let _ = self.file.unlock();
        }
    }
}

impl Host {
    /// A copy of the lasting lock, for a process that has to keep it held.
    pub(super) fn lasting_lock(&self) -> Effect<Option<File>> {
        self.locks
            .borrow()
            .values()
            .find(|lock| lock.lasting)
            .map(|lock| lock.file.try_clone().map_err(fault))
            .transpose()
    }
}

/// Makes the parent directories only when the first try shows that they are missing.
fn with_parent<T>(path: &Path, action: impl Fn(&Path) -> io::Result<T>) -> io::Result<T> {
    let parent = path.parent().unwrap_or(path);
    match action(parent) {
        Err(error) if error.kind() == ErrorKind::NotFound => fs::create_dir_all(parent).and_then(|()| action(parent)),
        outcome => outcome,
    }
}

fn write(path: &Path, bytes: &[u8], mode: WriteMode) -> io::Result<()> {
    let permissions = match mode {
        WriteMode::Durable => 0o600,
        WriteMode::Program => 0o755,
        WriteMode::Replace | WriteMode::Create | WriteMode::Scratch => 0o644,
    };
    if matches!(mode, WriteMode::Scratch | WriteMode::Program) {
        return with_parent(path, |_| OpenOptions::new().write(true).create_new(true).mode(permissions).open(path))?
            .write_all(bytes);
    }
    let mut builder = tempfile::Builder::new();
    builder.prefix(".onrecord-").suffix(".tmp").permissions(Permissions::from_mode(permissions));
    let mut file = with_parent(path, |parent| builder.tempfile_in(parent))?;
    file.write_all(bytes)?;
    // A user's script stays executable, and a private file private.
    if let Some(replaced) = fs::symlink_metadata(path).ok().filter(fs::Metadata::is_file) {
        file.as_file().set_permissions(Permissions::from_mode(replaced.permissions().mode() & 0o777 | 0o600))?;
    }
    match mode {
        WriteMode::Create => file.persist_noclobber(path).map(drop).map_err(|failure| failure.error),
        WriteMode::Durable => {
            file.as_file().sync_data()?;
            file.persist(path)?;
            File::open(path.parent().unwrap_or(path))?.sync_all()
        }
        _ => file.persist(path).map(drop).map_err(|failure| failure.error),
    }
}

/// A worker may have left directories that even their owner cannot empty.
fn make_removable(directory: &Path) {
    let _ = fs::set_permissions(directory, Permissions::from_mode(0o700));
    for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            make_removable(&entry.path());
        }
    }
}

impl Host {
    /// A large copy takes seconds to remove. Once the call is cancelled, `rm` finishes that in the background.
    fn remove_folder(&self, path: &str) -> io::Result<()> {
        const GRACE: Duration = Duration::from_millis(250);
        let (done, outcome) = mpsc::channel();
        let own = path.to_owned();
        std::thread::Builder::new().spawn(move || {
            done.send(fs::remove_dir_all(&own).or_else(|_| {
                make_removable(own.as_ref());
                fs::remove_dir_all(&own)
            }))
        })?;
        loop {
            match outcome.recv_timeout(GRACE) {
                Err(RecvTimeoutError::Timeout) if !self.is_cancelled() => {}
                Err(_) => break,
                Ok(removed) => return removed,
            }
        }
        let mut rest = Command::new("/bin/rm");
        rest.args(["-rf", "--", path]).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        let mut rest = rest.process_group(0).spawn()?;
        std::thread::spawn(move || rest.wait());
        Err(io::Error::other("the call was cancelled"))
    }
}

impl Files for Host {
    fn read(&self, path: &str, limit: u64, follow: bool) -> Effect<Vec<u8>> {
        let irregular = |what: &str| Fault::new(FaultKind::Irregular, what);
        // Opening a named pipe would otherwise wait for a writer.
        let flags = if follow { 0 } else { libc::O_NOFOLLOW | libc::O_NONBLOCK };
        let file = OpenOptions::new().read(true).custom_flags(flags).open(path);
        let file = file.map_err(|error| {
            if error.raw_os_error() == Some(libc::ELOOP) { irregular("it is a symlink") } else { fault(error) }
        })?;
        let metadata = file.metadata().map_err(fault)?;
        if metadata.is_dir() || !(follow || metadata.is_file()) {
            return Err(irregular("it is not a regular file"));
        }
        let mut bytes = Vec::new();
        if metadata.len() <= limit {
            bytes.reserve(metadata.len() as usize + 1);
            file.take(limit.saturating_add(1)).read_to_end(&mut bytes).map_err(fault)?;
        }
        if metadata.len().max(bytes.len() as u64) > limit {
            return Err(Fault::new(FaultKind::TooLarge, format!("it is over the limit of {limit} bytes")));
        }
        Ok(bytes)
    }

    fn write(&self, path: &str, bytes: &[u8], mode: WriteMode) -> Effect<()> {
        write(path.as_ref(), bytes, mode).map_err(fault)
    }

    fn inspect(&self, path: &str) -> Effect<Option<FileInfo>> {
        let metadata = match fs::symlink_metadata(path).map_err(fault) {
            Err(missing) if missing.kind == FaultKind::NotFound => return Ok(None),
            outcome => outcome?,
        };
        let kind = match metadata.file_type() {
            kind if kind.is_file() => FileKind::File,
            kind if kind.is_dir() => FileKind::Directory,
            kind if kind.is_symlink() => FileKind::Link,
            _ => FileKind::Other,
        };
        let executable = metadata.permissions().mode() & 0o111 != 0;
        let target = (kind == FileKind::Link).then(|| fs::read_link(path)).transpose().map_err(fault)?;
        let target = target.map(|target| target.to_string_lossy().into_owned());
        Ok(Some(FileInfo { kind, size: metadata.len(), executable, target }))
    }

    fn entries(&self, path: &str) -> Effect<Vec<String>> {
        let names = fs::read_dir(path)
            .and_then(|entries| entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect());
        let mut names: Vec<_> = names.map_err(fault)?;
        names.sort();
        Ok(names)
    }

    fn resolve(&self, path: &str) -> Effect<String> {
        fs::canonicalize(path)
            .map_err(fault)?
            .into_os_string()
            .into_string()
            .map_err(|_| other("the path is not UTF-8"))
    }

    fn make_directory(&self, path: &str, private: bool) -> Effect<()> {
        DirBuilder::new().recursive(!private).mode(if private { 0o700 } else { 0o777 }).create(path).map_err(fault)
    }

    fn link(&self, path: &str, target: &str) -> Effect<()> {
        with_parent(path.as_ref(), |_| std::os::unix::fs::symlink(target, path)).map_err(fault)
    }

    fn move_all(&self, moves: &[(String, String)]) -> Effect<()> {
        super::moves::move_all(moves).map_err(fault)
    }

    fn remove(&self, path: &str) -> Effect<()> {
        match self.inspect(path)?.map(|info| info.kind) {
            None => Ok(()),

            Some(FileKind::Directory) => self.remove_folder(path),
            Some(_) => fs::remove_file(path),
        }
        .map_err(fault)
    }

    fn lock(&self, path: &str, lasting: bool) -> Effect<u32> {
        let file = with_parent(path.as_ref(), |_| OpenOptions::new().read(true).append(true).create(true).open(path))
            .map_err(fault)?;
        file.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Fault::new(FaultKind::Busy, "another process holds it"),
            TryLockError::Error(error) => fault(error),
        })?;
        let handle = self.next_handle();
        self.locks.borrow_mut().insert(handle, Lock { file, lasting });
        Ok(handle)
    }

    fn unlock(&self, handle: u32) {
        self.locks.borrow_mut().remove(&handle);
    }
}
