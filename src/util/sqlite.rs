//! Reads another program's SQLite database in place, without holding it up or leaving a file.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use rusqlite::{Connection, OpenFlags};

use super::files;

const MAGIC: &str = "SQLite format 3\0";
/// Where a database has no write-ahead log, a writer keeps readers out until it commits.
const WAIT_FOR_WRITER: Duration = Duration::from_secs(5);

pub struct Database {
    path: PathBuf,
    /// The file's length and time as it was opened.
    stamp: Option<(u64, SystemTime)>,
    /// The connections that no thread is using: to the file at rest, and to the live database.
    idle: [Mutex<Vec<Connection>>; 2],
}

pub fn is_database(path: &Path) -> bool {
    path.is_file() && files::start(path, MAGIC.len() as u64) == MAGIC
}

impl Database {
    pub fn at(path: &Path) -> Self {
        // SQLite keeps the log beside the file that a link leads to.
        let path = files::follow_links(&std::path::absolute(path).unwrap_or(path.into()));
        Self { stamp: stamp_of(&path), path, idle: Default::default() }
    }

    /// Each read is a transaction of its own, and must be short: the owner cannot fold its log into
    /// the file meanwhile.
    ///
    /// A usual reader leaves two files beside a database that nobody has open. So that one is read
    /// as a plain file, and read again in the usual way if its owner has come meanwhile.
    pub fn read<T>(
        &self,
        query: impl Fn(&Connection) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<T> {
        if self.is_at_rest() {
            let result = self.with_connection(true, &query);
            if self.is_at_rest() {
                return result;
            }
        }
        self.with_connection(false, &query)
    }

    fn is_at_rest(&self) -> bool {
        let has_log = |ending| {
            let mut name = self.path.clone().into_os_string();
            name.push(ending);
            Path::new(&name).exists()
        };
        !has_log("-wal") && !has_log("-journal") && stamp_of(&self.path) == self.stamp
    }

    fn with_connection<T>(
        &self,
        is_at_rest: bool,
        query: impl Fn(&Connection) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<T> {
        let idle =
            || self.idle[usize::from(is_at_rest)].lock().unwrap_or_else(PoisonError::into_inner);
        let spare = idle().pop();
        let connection = spare.map_or_else(|| self.connect(is_at_rest), Ok)?;
        let result = query(&connection);
        idle().push(connection);
        result
    }

    fn connect(&self, is_at_rest: bool) -> rusqlite::Result<Connection> {
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = if is_at_rest {
            let path = self.path.to_string_lossy();
            let escaped = path.replace('%', "%25").replace('?', "%3f").replace('#', "%23");
            let address = format!("file:{escaped}?immutable=1");
            Connection::open_with_flags(address, flags | OpenFlags::SQLITE_OPEN_URI)?
        } else {
            Connection::open_with_flags(&self.path, flags)?
        };
        connection.busy_timeout(WAIT_FOR_WRITER)?;
        Ok(connection)
    }
}

fn stamp_of(path: &Path) -> Option<(u64, SystemTime)> {
    let file = path.metadata().ok()?;
    Some((file.len(), file.modified().ok()?))
}
