//! What blessing has replaced, kept in `.gantlet/blessings/` so that it can be put back.
//!
//! Each blessing is a numbered folder. For each change it holds a record, and a copy of each file as it was. Both are
//! on disk before the file is touched, so a record may tell of a write that never happened, but no write lacks one.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::state;
use crate::util::digest::{Digests, short};
use crate::util::files::{real_path, relative, write_atomically};
use crate::util::text::{cause, visible};

const FORMAT: u32 = 1;

pub struct History {
    root: PathBuf,
    /// Tells this blessing from the others. Processes that share it add to one blessing.
    token: String,
    folder: Option<PathBuf>,
}

#[derive(Serialize, Deserialize)]
struct Record {
    format: u32,
    /// In the order in which they are written.
    files: Vec<Replaced>,
}

#[derive(Serialize, Deserialize)]
struct Replaced {
    /// From the root, so that a project that is moved or copied puts back its own files.
    path: PathBuf,
    /// The hash of the copy. None if the file was not there.
    before: Option<String>,
    /// The hash of each content that blessing gave it.
    after: Vec<String>,
}

/// One change, whose files are written and put back together.
pub struct Kept {
    root: PathBuf,
    place: PathBuf,
    record: Record,
}

/// Why a change was not put back.
#[derive(Debug, thiserror::Error)]
pub enum Obstacle {
    /// Someone has edited this file since it was blessed.
    #[error("{} has changed since it was blessed", .0.display())]
    Edited(PathBuf),
    #[error("{0}")]
    Failed(String),
}

pub fn folder_in(root: &Path) -> PathBuf {
    root.join(state::FOLDER).join("blessings")
}

/// The blessings under `root` by their numbers, the latest last.
pub fn blessings(root: &Path) -> Vec<(u64, PathBuf)> {
    let numbered =
        |entry: fs::DirEntry| Some((entry.file_name().to_str()?.split_once('-')?.0.parse().ok()?, entry.path()));
    let mut found: Vec<_> = folder_in(root).read_dir().into_iter().flatten().flatten().filter_map(numbered).collect();
    found.sort();
    found
}

pub fn fresh_token() -> String {
    format!("{:08x}", fastrand::u32(..))
}

fn hash(content: &[u8]) -> String {
    short(blake3::hash(content))
}

fn failed(verb: &str, path: &Path) -> impl Fn(io::Error) -> String {
    move |error| format!("cannot {verb} {}: {}", path.display(), cause(&error))
}

fn write(path: &Path, content: &[u8]) -> Result<(), String> {
    write_atomically(path, content).map_err(failed("write", path))
}

impl History {
    pub fn new(root: &Path, token: String) -> Self {
        Self { root: real_path(root), token, folder: None }
    }

    /// The command line that takes the latest blessing back.
    pub fn undo_command(&self) -> String {
        if std::env::current_dir().is_ok_and(|here| here == self.root) {
            return "gantlet bless --undo".into();
        }
        let root = visible(self.root.as_os_str().as_encoded_bytes());
        format!("gantlet bless --undo {}", shlex::try_quote(&root).unwrap_or_default())
    }

    /// Gives all of these files their new contents, or none, for the test called `id`.
    pub fn replace(&mut self, id: &str, files: &[(&Path, &[u8])]) -> Result<Kept, String> {
        let place = self.place_for(id);
        let mut kept = Kept { root: self.root.clone(), place, record: Record { format: FORMAT, files: Vec::new() } };
        kept.fill(files).inspect_err(|_| kept.forget())?;
        let Err(why) = files.iter().try_for_each(|(path, content)| write(path, content)) else { return Ok(kept) };
        Err(match kept.put_back() {
            Ok(()) => why,
            Err(obstacle) => format!("{why}; and {obstacle}, so run `{}`", self.undo_command()),
        })
    }

    /// A test that is blessed again starts a new blessing, so that each can be undone in its turn.
    fn place_for(&mut self, id: &str) -> PathBuf {
        let name = format!("{}.json", &hash(id.as_bytes())[..16]);
        let folder = self.folder.get_or_insert_with(|| {
            let last = blessings(&self.root).pop();
            let numbered = |number: u64| folder_in(&self.root).join(format!("{number}-{}", self.token));
            match last {
                Some((number, folder)) if folder == numbered(number) && !folder.join(&name).exists() => folder,
                _ => numbered(last.map_or(1, |(number, _)| number.saturating_add(1))),
            }
        });
        folder.join(name)
    }
}

impl Kept {
    /// The changes of one blessing, by their first files.
    pub fn all_in(folder: &Path, root: &Path) -> Result<Vec<Self>, String> {
        let places = folder.read_dir().map_err(failed("read", folder))?.flatten().map(|entry| entry.path());
        let records = places.filter(|place| place.extension().is_some_and(|extension| extension == "json"));
        let mut all = records.map(|place| Self::load(place, root)).collect::<Result<Vec<_>, _>>()?;
        all.sort_by_cached_key(|kept| kept.files().next());
        Ok(all)
    }

    fn load(place: PathBuf, root: &Path) -> Result<Self, String> {
        let read = || -> io::Result<Record> {
            let value: serde_json::Value = serde_json::from_slice(&fs::read(&place)?)?;
            if value["format"].as_u64() > Some(FORMAT.into()) {
                return Err(io::Error::other("a later gantlet wrote it"));
            }
            Ok(serde_json::from_value(value)?)
        };
        let record = read().map_err(failed("read", &place))?;
        Ok(Self { root: root.into(), place, record })
    }

    fn fill(&mut self, files: &[(&Path, &[u8])]) -> Result<(), String> {
        let folder = folder_in(&self.root);
        state::make_folder_for(&folder).map_err(failed("write", &folder))?;
        for (index, (path, content)) in files.iter().enumerate() {
            let old = match fs::read(path) {
                Err(error) if error.kind() == ErrorKind::NotFound => None,
                read => Some(read.map_err(failed("read", path))?),
            };
            let (path, before) = (relative(&real_path(path), &self.root), old.as_deref().map(hash));
            self.record.files.push(Replaced { path, before, after: vec![hash(content)] });
            old.iter().try_for_each(|old| write(&self.copy(index), old))?;
        }
        self.save()
    }

    fn save(&self) -> Result<(), String> {
        let text = serde_json::to_vec_pretty(&self.record).map_err(io::Error::from);
        text.and_then(|text| write_atomically(&self.place, &text)).map_err(failed("write", &self.place))
    }

    fn copy(&self, index: usize) -> PathBuf {
        self.place.with_extension(format!("{}.old", index + 1))
    }

    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.record.files.iter().map(|file| real_path(&self.root.join(&file.path)))
    }

    /// Each file that was there before, with its copy.
    pub fn copies(&self) -> impl Iterator<Item = (PathBuf, PathBuf)> {
        let files = self.files().enumerate().filter(|(index, _)| self.record.files[*index].before.is_some());
        files.map(|(index, path)| (path, self.copy(index)))
    }

    /// Blesses one of its files once more. The copy stays that of the first time.
    pub fn rewrite(&mut self, index: usize, content: &[u8]) -> Result<(), String> {
        self.record.files[index].after.push(hash(content));
        self.save()?;
        let path = self.root.join(&self.record.files[index].path);
        write(&path, content)
    }

    /// The indices of the files that still have their blessed content.
    pub fn still_blessed(&self) -> Result<Vec<usize>, Obstacle> {
        let mut places = Vec::new();
        for (index, (file, path)) in self.record.files.iter().zip(self.files()).enumerate() {
            match Digests::default().of_file(&path).map(short) {
                Some(now) if file.after.contains(&now) => places.push(index),
                None if path.symlink_metadata().is_ok() => return Err(Obstacle::Edited(path)),
                now if now == file.before => {}
                _ => return Err(Obstacle::Edited(path)),
            }
        }
        Ok(places)
    }

    /// Touches no file if any has been edited. Once it has succeeded, nothing is kept any longer.
    pub fn put_back(&self) -> Result<(), Obstacle> {
        self.still_blessed()?.into_iter().rev().try_for_each(|index| self.restore(index)).map_err(Obstacle::Failed)?;
        self.forget();
        Ok(())
    }

    fn restore(&self, index: usize) -> Result<(), String> {
        let (file, copy) = (&self.record.files[index], self.copy(index));
        let path = self.root.join(&file.path);
        let Some(before) = &file.before else { return fs::remove_file(&path).map_err(failed("remove", &path)) };
        let old = fs::read(&copy).map_err(failed("read", &copy))?;
        if hash(&old) != *before {
            return Err(format!("the copy {} is damaged", copy.display()));
        }
        write(&path, &old)
    }

    fn forget(&self) {
        let copies = (0..self.record.files.len()).map(|index| self.copy(index));
        [self.place.clone()].into_iter().chain(copies).for_each(|file| _ = fs::remove_file(file));
        // This succeeds only once the blessing's last change is gone.
        self.place.parent().into_iter().for_each(|folder| _ = fs::remove_dir(folder));
    }
}
