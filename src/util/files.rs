//! Careful file handling: private modes, bounded reads, locks, and the one atomic write.

use std::cmp::Reverse;
use std::fs::{self, File, Metadata, OpenOptions, TryLockError};
use std::io::{self, BufWriter, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use chrono::{DateTime, Utc};
use tempfile::TempPath;

use super::error::{Error, IoContext, Result};
use super::os;

pub const BOM: char = '\u{feff}';
const READER_PATIENCE: Duration = Duration::from_secs(2);
pub const TEMP: &str = ".inner-os.tmp";
/// Ends a cycle of symbolic links.
const MAX_LINK_CHAIN: usize = 40;

/// Creates the file, and if need be its folders, so that only the user can read it.
pub fn open_private(
    path: &Path,
    how: impl Fn(&mut OpenOptions) -> &mut OpenOptions,
) -> Result<File> {
    let mut options = os::private_file();
    let options = how(options.create(true));
    let mut opened = options.open(path);
    if let Err(error) = &opened
        && error.kind() == ErrorKind::NotFound
        && let Some(folder) = path.parent()
    {
        os::private_folder().create(folder).trying("create", folder)?;
        opened = options.open(path);
    }
    opened.trying("open", path)
}

/// Never waits on a named pipe.
pub fn open(path: &Path) -> io::Result<File> {
    os::private_file().read(true).open(path)
}

fn is_missing(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// `None` if there is no file.
fn read_bytes(path: &Path, max_bytes: usize) -> Result<Option<Vec<u8>>> {
    let file = match open(path) {
        Err(error) if is_missing(&error) => return Ok(None),
        opened => opened.trying("read", path)?,
    };
    let mut bytes = Vec::with_capacity(512);
    file.take(max_bytes as u64 + 1).read_to_end(&mut bytes).trying("read", path)?;
    if bytes.len() > max_bytes {
        return Err(Error::in_file(path, format!("too large: the limit is {max_bytes} bytes")));
    }
    Ok(Some(bytes))
}

/// A file that we may edit, exactly as it is, or `None` if there is none.
pub fn read_exact(path: &Path, max_bytes: usize) -> Result<Option<String>> {
    let Some(bytes) = read_bytes(path, max_bytes)? else { return Ok(None) };
    if bytes.contains(&0) {
        return Err(Error::in_file(path, "it is UTF-16 or not text: save it as UTF-8"));
    }
    String::from_utf8(bytes).map(Some).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        not_utf8(path, memchr::memchr_iter(b'\n', valid).count() + 1)
    })
}

/// One of our own settings files, to be edited. One in UTF-16 is then saved as UTF-8.
pub fn read_settings(path: &Path, max_bytes: usize) -> Result<Option<String>> {
    let Some(bytes) = read_bytes(path, max_bytes)? else { return Ok(None) };
    match encoding_rs::Encoding::for_bom(&bytes) {
        Some((encoding, _)) if encoding != encoding_rs::UTF_8 => read_text(path, max_bytes),
        _ => read_exact(path, max_bytes),
    }
}

fn not_utf8(path: &Path, line: usize) -> Error {
    Error::in_file(path, format!("line {line} is not UTF-8: save the file as UTF-8"))
}

/// The first bytes of a file, as text. Empty if the file cannot be read.
pub fn start(path: &Path, bytes: u64) -> String {
    let mut start = Vec::new();
    let _ = open(path).and_then(|file| file.take(bytes).read_to_end(&mut start));
    encoding_rs::UTF_8.decode(&start).0.into()
}

/// Reads a file that a person saved: as UTF-8 or UTF-16, and with any line ends.
pub fn read_text(path: &Path, max_bytes: usize) -> Result<Option<String>> {
    match read_damaged_text(path, max_bytes)? {
        Some((_, Some(damage))) => Err(damage),
        read => Ok(read.map(|(text, _)| text)),
    }
}

/// Like `read_text`, but a byte that does not decode costs only itself, and is reported beside the
/// text.
pub fn read_damaged_text(path: &Path, max_bytes: usize) -> Result<Option<(String, Option<Error>)>> {
    let Some(bytes) = read_bytes(path, max_bytes)? else { return Ok(None) };
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
    if text.contains('\0') {
        return Err(Error::in_file(path, "it is not text in a known encoding: save it as UTF-8"));
    }
    let text = plain_lines(&text);
    let damage = is_damaged.then(|| {
        let line = text.lines().position(|line| line.contains(char::REPLACEMENT_CHARACTER));
        not_utf8(path, line.unwrap_or(0) + 1)
    });
    Ok(Some((text, damage)))
}

/// Drops a BOM, and makes every line end `\n`.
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

/// Replaces the file in one step. A link is followed and an existing mode is kept; a new file gets
/// `mode`. The caller holds the lock for edits, so one fixed temp name will do, and killed writes
/// cannot pile up temp files.
pub fn write_atomic(path: &Path, text: &str, mode: u32) -> Result<()> {
    write_atomic_bytes(path, text.as_bytes(), mode)
}

pub fn write_atomic_bytes(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    let path = follow_links(path);
    let folder = create_parent(&path)?;
    replace_with_bytes(&path, folder, bytes, mode).trying("write", &path)
}

fn replace_with_bytes(path: &Path, folder: &Path, bytes: &[u8], mode: u32) -> io::Result<()> {
    remove_stale_temp(path);
    let mut temp = tempfile::Builder::new().prefix(TEMP).rand_bytes(0).tempfile_in(folder)?;
    temp.write_all(bytes)?;
    match fs::metadata(path) {
        Ok(old) => keep_owner_and_mode(temp.as_file(), &old)?,
        Err(_) => os::set_mode(temp.path(), mode)?,
    }
    temp.as_file().sync_all()?;
    // A program that is still open for writing cannot be run, so the file is closed first.
    move_into_place(temp.into_temp_path(), path)
}

/// Windows refuses to replace a file that is open, as when a hook is reading it, so there this
/// waits for the reader.
fn move_into_place(mut temp: TempPath, path: &Path) -> io::Result<()> {
    let deadline = Instant::now() + READER_PATIENCE;
    while let Err(refusal) = temp.persist(path) {
        let may_be_open = cfg!(windows) && refusal.error.kind() == ErrorKind::PermissionDenied;
        if !may_be_open || Instant::now() >= deadline {
            return Err(refusal.error);
        }
        temp = refusal.path;
        std::thread::sleep(Duration::from_millis(10));
    }
    Ok(())
}

/// Writes a file that the user named, of any size. If that fails, the old file is still there.
/// Returns its length.
pub fn write_streamed(
    path: &Path,
    write: impl Fn(&mut dyn Write) -> io::Result<()>,
) -> Result<u64> {
    let old = fs::metadata(path).ok();
    // A device or a pipe cannot be replaced.
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        let device = OpenOptions::new().write(true).open(path).trying("write", path)?;
        write_buffered(&device, write).trying("write", path)?;
        return Ok(0);
    }
    let real = follow_links(&std::path::absolute(path).trying("write", path)?);
    let folder = create_parent(&real)?;
    os::survive_file_size_limit();
    replace_with_stream(&real, folder, old.as_ref(), write).trying("write", path)
}

fn replace_with_stream(
    path: &Path,
    folder: &Path,
    old: Option<&Metadata>,
    write: impl Fn(&mut dyn Write) -> io::Result<()>,
) -> io::Result<u64> {
    if old.is_some() && is_read_only(path) {
        return Err(ErrorKind::PermissionDenied.into());
    }
    let temp = tempfile::Builder::new().prefix(TEMP).tempfile_in(folder)?;
    write_buffered(temp.as_file(), write)?;
    if let Some(old) = old {
        keep_owner_and_mode(temp.as_file(), old)?;
    }
    temp.as_file().sync_all()?;
    let length = temp.as_file().metadata()?.len();
    move_into_place(temp.into_temp_path(), path)?;
    Ok(length)
}

fn write_buffered(file: &File, write: impl Fn(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::new(file);
    write(&mut out)?;
    out.flush()
}

/// Returns the folder that `path` is in.
fn create_parent(path: &Path) -> Result<&Path> {
    let folder = path.parent().unwrap_or(Path::new("."));
    os::private_folder().create(folder).trying("create", folder)?;
    Ok(folder)
}

fn keep_owner_and_mode(file: &File, old: &Metadata) -> io::Result<()> {
    os::keep_owner(file, old);
    file.set_permissions(old.permissions())
}

/// Not atomic, so it needs no lock: for a file that does no harm if it is torn.
pub fn write_in_place(path: &Path, text: &str) -> Result<()> {
    let mut file = open_private(path, |how| how.write(true).truncate(true))?;
    file.write_all(text.as_bytes()).trying("write", path)
}

/// Removes the temp file that a killed `write_atomic` of this path would have left.
pub fn remove_stale_temp(path: &Path) {
    let _ = fs::remove_file(follow_links(path).with_file_name(TEMP));
}

pub fn write_private(path: &Path, text: &str) -> Result<()> {
    write_atomic(path, text, 0o600)
}

/// Unlike `canonicalize`, this also works when the last link leads to a file not yet written.
pub fn follow_links(path: &Path) -> PathBuf {
    let chain = std::iter::successors(Some(path.to_owned()), |link| link_target(link));
    chain.take(MAX_LINK_CHAIN).last().unwrap_or_default()
}

fn link_target(link: &Path) -> Option<PathBuf> {
    let target = link.parent()?.join(fs::read_link(link).ok()?);
    Some(os::real_path(target.parent()?).join(target.file_name()?))
}

/// Whether the file, or the nearest folder above it that exists, forbids writing.
pub fn is_read_only(path: &Path) -> bool {
    let real = follow_links(path);
    forbids_writing(&real) == Some(true)
        || real.ancestors().skip(1).find_map(forbids_writing) == Some(true)
}

/// `None` if there is nothing at the path.
fn forbids_writing(path: &Path) -> Option<bool> {
    Some(os::forbids_writing(path, &path.metadata().ok()?))
}

pub fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if is_missing(&error) => Ok(()),
        removed => removed.trying("remove", path),
    }
}

/// The entries of a folder, in order; none if it cannot be read.
pub fn list(folder: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(folder) else { return Vec::new() };
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    paths.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    paths
}

pub fn list_with_extension(folder: &Path, extension: &str) -> Vec<PathBuf> {
    list(folder)
        .into_iter()
        .filter(|path| path.extension().is_some_and(|found| found == extension))
        .collect()
}

pub fn newest_first(mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    paths.sort_by_cached_key(|path| Reverse(modified(path)));
    paths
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
                return Err(Error::Busy { path: path.into() });
            }
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(1)),
        }
    }
}
