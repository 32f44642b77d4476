//! Careful file handling: private modes, bounded reads, locks, and the one atomic write.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, BufWriter, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use chrono::{DateTime, Utc};

use super::error::{Error, IoContext, Result};
use super::os;

pub const BOM: char = '\u{feff}';
pub const TEMP: &str = ".inner-os.tmp";

/// Creates the file, and if need be its folders, for the user's eyes only.
pub fn open_private(
    path: &Path,
    how: impl Fn(&mut OpenOptions) -> &mut OpenOptions,
) -> Result<File> {
    let open = || how(os::private_file().create(true)).open(path);
    match (open(), path.parent()) {
        (Err(error), Some(folder)) if error.kind() == ErrorKind::NotFound => {
            os::private_folder().create(folder).trying("create", folder)?;
            open()
        }
        (opened, _) => opened,
    }
    .trying("open", path)
}

/// Never waits on a named pipe.
pub fn open(path: &Path) -> io::Result<File> {
    os::private_file().read(true).open(path)
}

pub fn is_missing(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// The bytes of a text file, or `None` if there is none.
pub fn read_bytes(path: &Path, max_bytes: usize) -> Result<Option<Vec<u8>>> {
    let file = match open(path) {
        Err(error) if is_missing(&error) => return Ok(None),
        opened => opened.trying("read", path)?,
    };
    let mut bytes = Vec::with_capacity(512);
    file.take(max_bytes as u64 + 1).read_to_end(&mut bytes).trying("read", path)?;
    if bytes.len() > max_bytes {
        return Err(Error::in_file(path, format!("too large: the limit is {max_bytes} bytes")));
    }
    if bytes.starts_with(&[0xff, 0xfe]) || bytes.starts_with(&[0xfe, 0xff]) || bytes.contains(&0) {
        return Err(Error::in_file(path, "it is UTF-16 or not text: save it as UTF-8"));
    }
    Ok(Some(bytes))
}

/// The file exactly as it is, or `None` if there is none.
pub fn read_exact(path: &Path, max_bytes: usize) -> Result<Option<String>> {
    let Some(bytes) = read_bytes(path, max_bytes)? else { return Ok(None) };
    String::from_utf8(bytes).map(Some).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = memchr::memchr_iter(b'\n', valid).count() + 1;
        Error::in_file(path, format!("line {line} is not UTF-8: save the file as UTF-8"))
    })
}

/// The first bytes of a file, as text. One that cannot be read has none.
pub fn start(path: &Path, bytes: u64) -> String {
    let mut start = Vec::new();
    let _ = open(path).and_then(|file| file.take(bytes).read_to_end(&mut start));
    String::from_utf8_lossy(&start).trim_start_matches(BOM).into()
}

/// A file that a person saved, whichever editor they used.
pub fn read_text(path: &Path, max_bytes: usize) -> Result<Option<String>> {
    Ok(read_exact(path, max_bytes)?.map(|text| plain_lines(&text)))
}

pub fn plain_lines(text: &str) -> String {
    let text = text.trim_start_matches(BOM);
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.into() }
}

/// Lets `edit` work without a BOM or CRLF, and puts them back.
pub fn edit_text(text: &str, edit: impl FnOnce(&str) -> Result<String>) -> Result<String> {
    let body = text.trim_start_matches(BOM);
    let bom = &text[..text.len() - body.len()];
    // Mixed line ends are left as they are.
    let crlf = body.contains("\r\n") && body.matches("\r\n").count() == body.matches('\n').count();
    let edited =
        if crlf { edit(&body.replace("\r\n", "\n"))?.replace('\n', "\r\n") } else { edit(body)? };
    Ok(format!("{bom}{edited}"))
}

/// Replaces the file in one step. A link is followed and an existing mode is kept; a new file gets `mode`.
/// The caller holds the lock for edits, which is why one temp name will do, and why a kill leaves no pile of them.
pub fn write_atomic(path: &Path, text: &str, mode: u32) -> Result<()> {
    let path = follow_links(path);
    let folder = path.parent().unwrap_or(Path::new("."));
    os::private_folder().create(folder).trying("create", folder)?;
    let write = || {
        remove_stale_temp(&path);
        let mut temp = tempfile::Builder::new().prefix(TEMP).rand_bytes(0).tempfile_in(folder)?;
        temp.write_all(text.as_bytes())?;
        match fs::metadata(&path) {
            Ok(old) => {
                os::keep_owner(temp.as_file(), &old);
                temp.as_file().set_permissions(old.permissions())?;
            }
            Err(_) => os::set_mode(temp.path(), mode)?,
        }
        temp.as_file().sync_all()?;
        temp.persist(&path).map(drop).map_err(|failure| failure.error)
    };
    write().trying("write", &path)
}

/// Writes a file that the user named, of any size. If that fails, the old file is still there.
/// Returns its length.
pub fn write_streamed(
    path: &Path,
    write: impl Fn(&mut dyn Write) -> io::Result<()>,
) -> Result<u64> {
    let fill = |file: &File| {
        let mut out = BufWriter::new(file);
        write(&mut out)?;
        out.flush()
    };
    let old = fs::metadata(path).ok();
    // A device or a pipe cannot be replaced.
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return OpenOptions::new()
            .write(true)
            .open(path)
            .and_then(|file| fill(&file))
            .map(|()| 0)
            .trying("write", path);
    }
    let real = follow_links(&std::path::absolute(path).trying("write", path)?);
    let folder = real.parent().unwrap_or(Path::new("."));
    os::private_folder().create(folder).trying("create", folder)?;
    os::survive_file_size_limit();
    let replace = || {
        if old.is_some() && is_read_only(&real) {
            return Err(ErrorKind::PermissionDenied.into());
        }
        let temp = tempfile::Builder::new().prefix(TEMP).tempfile_in(folder)?;
        fill(temp.as_file())?;
        if let Some(old) = &old {
            os::keep_owner(temp.as_file(), old);
            temp.as_file().set_permissions(old.permissions())?;
        }
        temp.as_file().sync_all()?;
        Ok(temp.persist(&real)?.metadata()?.len())
    };
    replace().trying("write", path)
}

/// Not atomic, so it needs no lock: for a file that does no harm if it is torn.
pub fn write_in_place(path: &Path, text: &str) -> Result<()> {
    open_private(path, |how| how.write(true).truncate(true))?
        .write_all(text.as_bytes())
        .trying("write", path)
}

/// What a killed write of this file would have left.
pub fn remove_stale_temp(path: &Path) {
    let _ = fs::remove_file(follow_links(path).with_file_name(TEMP));
}

pub fn write_private(path: &Path, text: &str) -> Result<()> {
    write_atomic(path, text, 0o600)
}

/// Unlike `canonicalize`, this also works when the last link leads to a file not yet written.
pub fn follow_links(path: &Path) -> PathBuf {
    let next = |link: &PathBuf| {
        let target = link.parent()?.join(fs::read_link(link).ok()?);
        Some(os::real_path(target.parent()?).join(target.file_name()?))
    };
    std::iter::successors(Some(path.to_owned()), next).take(40).last().unwrap_or_default()
}

/// Also by its mode, which the superuser could ignore, and a rename would get around.
pub fn is_read_only(path: &Path) -> bool {
    let real = follow_links(path);
    let locked = |path: &Path| {
        path.metadata().ok().map(|it| it.permissions().readonly() || !os::may_write(path))
    };
    locked(&real) == Some(true) || real.ancestors().skip(1).find_map(locked) == Some(true)
}

pub fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if is_missing(&error) => Ok(()),
        removed => removed.trying("remove", path),
    }
}

/// The entries of a folder, in order; none if it cannot be read.
pub fn list(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    paths
}

pub fn list_with_extension(folder: &Path, extension: &str) -> Vec<PathBuf> {
    list(folder)
        .into_iter()
        .filter(|path| path.extension().is_some_and(|it| it == extension))
        .collect()
}

/// The start of 1970 for a file that is missing.
pub fn modified(path: &Path) -> DateTime<Utc> {
    let modified = path.metadata().and_then(|metadata| metadata.modified());
    modified.map(DateTime::from).unwrap_or_default()
}

/// Held until dropped, or until the process dies.
pub struct Lock(#[expect(dead_code, reason = "closing the file is what unlocks it")] File);

pub fn lock(path: &Path, patience: Duration) -> Result<Lock> {
    let file = open_private(path, |how| how.write(true))?;
    let start = Instant::now();
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(Lock(file)),
            Err(TryLockError::Error(error)) => return Err(error).trying("lock", path),
            Err(TryLockError::WouldBlock) if start.elapsed() >= patience => {
                return Err(Error::in_file(path, "another inner-os holds this lock"));
            }
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(1)),
        }
    }
}
