//! Finds the files of a program's threads in a folder, as DynamoRIO leaves them.

use std::io;
use std::path::{Path, PathBuf};

use cipherline_base::{Result, bad_input};

use super::archive::is_incidental;
use super::read_error;

const MOST_THREADS: usize = 64;
/// Parts of the names of what DynamoRIO writes beside the threads.
const AUXILIARY: [&str; 5] =
    ["modules.log", "funclist.log", "encodings.bin", "_schedule.bin", ".textproto"];

/// The threads' files, by name. They lie in `folder`, or in its `trace`.
pub fn files_of_threads(folder: &Path) -> Result<Vec<PathBuf>> {
    let (place, inner) = (folder.display(), folder.join("trace"));
    let holder = if inner.is_dir() { &inner } else { folder };
    let list = || holder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>();
    let mut files = list().map_err(|error| read_error(error, &place))?;
    files.retain(|path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        path.is_file() && !is_incidental(&name) && !AUXILIARY.iter().any(|it| name.contains(it))
    });
    files.sort();
    let cause = match files.len() {
        1..=MOST_THREADS => return Ok(files),
        0 if folder.join("raw").is_dir() => {
            "holds only raw drmemtrace files; convert them with DynamoRIO's drraw2trace".to_owned()
        }
        0 if holder.join("window.0000").is_dir() => {
            format!("holds windows; name one, such as {}", holder.join("window.0000").display())
        }
        0 => "holds no trace".to_owned(),
        count => format!("has {count} files, and a program at most {MOST_THREADS} threads"),
    };
    Err(bad_input!("{place}: this folder {cause}"))
}
