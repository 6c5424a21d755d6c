//! Reports, written down as they arrive, each under a key of all that decided it.
//!
//! It is only a store of work done: a line that is torn, damaged or stale costs the time to run its job again.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File, TryLockError};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::readings::Reading;
use super::stored::LONGEST_LINE;
use crate::model::Report;
use crate::util::digest::{Hash, short};
use crate::util::problem::Problem;
use crate::util::text::{cause, json};

pub const NAME: &str = "journal.jsonl";
/// The runs that are made again to notice chance.
pub const OF_SAMPLES: &str = "samples.jsonl";
/// The first line. Reports under another were made by another version, and so could not be reused anyway.
const HEADER: &str = "{\"journal\":2}\n";

#[derive(Serialize, Deserialize)]
struct Line<R> {
    /// Which test in which bundle, in hex. It comes first, so that the index need parse nothing.
    job: String,
    /// The name of its `Listed`. It comes second, for the same reason.
    reads: String,
    key: String,
    report: R,
}

/// A reading that any number of jobs share. Its name is its hash, and is indexed as a job's is.
#[derive(Serialize, Deserialize)]
struct Listed<R> {
    job: String,
    files: R,
}

/// A report, with what is needed to tell whether it still holds.
pub struct Entry {
    pub reading: u64,
    key: String,
    report: Report,
}

impl Entry {
    pub fn under(self, key: Hash) -> Option<Report> {
        (self.key == sealed(key, &self.report)).then_some(self.report)
    }
}

fn name_of(reading: &Reading) -> u64 {
    number(blake3::hash(json(reading).as_bytes()).to_hex().as_bytes()).unwrap_or_default()
}

fn number(hex: &[u8]) -> Option<u64> {
    u64::from_str_radix(std::str::from_utf8(hex.get(..16)?).ok()?, 16).ok()
}

/// Mixes the report into the key, so that damage which still parses is noticed too.
fn sealed(key: Hash, report: &Report) -> String {
    short(blake3::keyed_hash(key.as_bytes(), json(report).as_bytes()))
}

fn job_of(line: &[u8]) -> Option<u64> {
    number(line.strip_prefix(b"{\"job\":\"")?)
}

/// None for the line of a reading itself.
fn reading_of(line: &[u8]) -> Option<u64> {
    number(line.strip_prefix(b"{\"job\":\"")?.get(16..)?.strip_prefix(b"\",\"reads\":\"")?)
}

pub struct Journal {
    path: PathBuf,
    file: File,
    /// Where each job's last line was when the journal was opened, and its length.
    index: HashMap<u64, (u64, u32)>,
    /// The readings that it is known to hold whole.
    listed: Mutex<HashSet<u64>>,
}

pub fn unwritable(path: &Path, error: &io::Error) -> Problem {
    let help = "free some space, or name a folder that you can write to with --out; --resume keeps what has finished";
    Problem::error("unwritable", format!("cannot write {}: {}", path.display(), cause(error)), help)
}

fn open_locked(path: &Path) -> Result<File, Problem> {
    let opened = fs::create_dir_all(path.parent().unwrap_or(path))
        .and_then(|()| File::options().read(true).append(true).create(true).open(path));
    let file = opened.map_err(|error| unwritable(path, &error))?;
    // Some network file systems have no locks.
    if let Err(TryLockError::WouldBlock) = file.try_lock() {
        let message = format!("another run is writing {}", path.display());
        return Err(Problem::error("busy", message, "wait for it, or give each run an --out of its own"));
    }
    let mut start = [0; HEADER.len()];
    let length = file.read_at(&mut start, 0).map_err(|error| unwritable(path, &error))?;
    if !start[..length].iter().zip(b"{\"journal\":").all(|(byte, ours)| byte == ours || *byte == 0) {
        let message = format!("{} is not a journal of gantlet's, and would be overwritten", path.display());
        return Err(Problem::error("overwrite", message, "move it, or name another folder with --out"));
    }
    Ok(file)
}

impl Journal {
    /// Without `resume`, what it held is dropped.
    pub fn open(path: &Path, resume: bool) -> Result<Self, Problem> {
        let mut journal =
            Self { path: path.into(), file: open_locked(path)?, index: HashMap::new(), listed: Mutex::default() };
        journal.prepare(resume).map_err(|error| unwritable(path, &error))?;
        Ok(journal)
    }

    fn prepare(&mut self, resume: bool) -> io::Result<()> {
        let whole = if resume { self.read_index()? } else { 0 };
        self.file.set_len(whole)?;
        if whole == 0 {
            return self.file.write_all(HEADER.as_bytes());
        }
        let live: u64 = self.index.values().map(|(_, length)| u64::from(*length)).sum();
        // Without room for the copy, it goes on as it is.
        if whole > 2 * live + HEADER.len() as u64 && self.drop_stale_lines().is_ok() {
            self.read_index()?;
        }
        Ok(())
    }

    /// Returns where the last whole line ends.
    fn read_index(&mut self) -> io::Result<u64> {
        self.file.rewind()?;
        let (mut lines, mut line, mut end) = (BufReader::with_capacity(1 << 16, &self.file), Vec::new(), 0);
        let (mut readings, mut wanted) = (HashMap::new(), HashMap::new());
        while (&mut lines).take(LONGEST_LINE.0).read_until(b'\n', &mut line)? > 0
            && line.ends_with(b"\n")
            && (end > 0 || line == HEADER.as_bytes())
        {
            let place = (end, line.len() as u32);
            match (job_of(&line), reading_of(&line)) {
                (Some(job), Some(reading)) => _ = (self.index.insert(job, place), wanted.insert(job, reading)),
                (name, _) => readings.extend(name.map(|name| (name, place))),
            }
            end += line.len() as u64;
            line.clear();
        }
        self.index.extend(wanted.values().filter_map(|name| readings.remove_entry(name)));
        Ok(end)
    }

    fn line(&self, (start, length): (u64, u32)) -> io::Result<Vec<u8>> {
        let mut line = vec![0; length as usize];
        self.file.read_exact_at(&mut line, start).map(|()| line)
    }

    fn drop_stale_lines(&mut self) -> io::Result<()> {
        let draft = tempfile::Builder::new().append(true).tempfile_in(self.path.parent().unwrap_or(&self.path))?;
        let _ = draft.as_file().try_lock();
        let mut out = BufWriter::new(draft);
        out.write_all(HEADER.as_bytes())?;
        self.index.values().try_for_each(|place| out.write_all(&self.line(*place)?))?;
        self.file = out.into_inner()?.persist(&self.path)?;
        Ok(())
    }

    pub fn recall(&self, job: u64) -> Option<Entry> {
        let Line { reads, key, report, .. } = serde_json::from_slice(&self.line(*self.index.get(&job)?).ok()?).ok()?;
        Some(Entry { reading: number(reads.as_bytes())?, key, report })
    }

    pub fn reading(&self, name: u64) -> Option<Reading> {
        let Listed { files, .. } = serde_json::from_slice(&self.line(*self.index.get(&name)?).ok()?).ok()?;
        (name_of(&files) == name).then(|| self.listed.lock().unwrap().insert(name)).map(|_| files)
    }

    /// One write, so that lines from several threads never mix, and a SIGKILL loses none that has returned.
    pub fn record(&self, job: u64, key: Hash, reading: &Reading, report: &Report) -> Result<(), Problem> {
        let (name, hex) = (name_of(reading), |number| format!("{number:016x}"));
        let line = json(&Line { job: hex(job), reads: hex(name), key: sealed(key, report), report }) + "\n";
        let mut listed = self.listed.lock().unwrap();
        let lines =
            if listed.insert(name) { json(&Listed { job: hex(name), files: reading }) + "\n" + &line } else { line };
        (&self.file).write_all(lines.as_bytes()).map_err(|error| unwritable(&self.path, &error))
    }

    /// Lets another run have the journal. A fork of the host may hold the descriptor for much longer.
    pub fn release(&self) {
        let _ = self.file.unlock();
    }

    /// Adds the whole lines of another journal, if it is there.
    pub fn absorb(&self, other: &Path) -> Result<(), Problem> {
        let lines = File::open(other).into_iter().flat_map(|file| BufReader::new(file).split(b'\n'));
        let mut out = BufWriter::new(&self.file);
        let mut lines = lines.map_while(Result::ok).filter(|line| job_of(line).is_some());
        let copied = lines.try_for_each(|line| out.write_all(&line).and_then(|()| out.write_all(b"\n")));
        copied.and_then(|()| out.flush()).map_err(|error| unwritable(&self.path, &error))
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        self.release();
    }
}
