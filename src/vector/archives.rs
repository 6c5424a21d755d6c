//! Archives whose bytes depend on nothing but their entries' names, contents and execute bits.
//!
//! Nothing is compressed: a compressor's bytes vary with its version, and with the features that other crates turn on.

use std::fs::{File, Metadata};
use std::io::{self, BufWriter, ErrorKind, Read, Seek, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;
use zip::write::SimpleFileOptions;

pub const SUFFIXES: [&str; 5] = [".zip.d", ".tar.d", ".tar.gz.d", ".tgz.d", ".gz.d"];

struct Entry {
    /// A folder's ends in `/`.
    name: String,
    path: PathBuf,
    facts: Metadata,
}

/// Of a file's permissions, git keeps only whether it can be run.
pub fn mode(facts: &Metadata) -> u32 {
    if facts.is_dir() || facts.permissions().mode() & 0o100 != 0 { 0o755 } else { 0o644 }
}

/// An error of the kind `InvalidData` is the vector's fault.
pub fn build(suffix: &str, source: &Path, file: &Path) -> io::Result<()> {
    let (entries, mut out) = (entries(source)?, BufWriter::new(File::create_new(file)?));
    match (suffix, entries.as_slice()) {
        (".zip.d", _) => zip(&entries, &mut out)?,
        (".tar.d", _) => tar(&entries, &mut out)?,
        (".gz.d", [only]) if only.facts.is_file() => gzip(File::open(&only.path)?, &mut out)?,
        (".gz.d", _) => return Err(io::Error::new(ErrorKind::InvalidData, "it must hold exactly one file")),
        _ => {
            let mut plain = tempfile::tempfile_in(source)?;
            tar(&entries, &mut plain)?;
            plain.rewind()?;
            gzip(plain, &mut out)?;
        }
    }
    out.flush()
}

fn entries(source: &Path) -> io::Result<Vec<Entry>> {
    let entry = |entry: Result<walkdir::DirEntry, walkdir::Error>| {
        let path = entry?.into_path();
        let (facts, name) = (path.metadata()?, path.strip_prefix(source).ok().and_then(Path::to_str));
        let name = name.ok_or_else(|| io::Error::new(ErrorKind::InvalidData, "a name in it is not UTF-8"))?;
        Ok(Entry { name: format!("{name}{}", if facts.is_dir() { "/" } else { "" }), path, facts })
    };
    WalkDir::new(source).min_depth(1).sort_by_file_name().into_iter().map(entry).collect()
}

fn zip(entries: &[Entry], out: impl Write + Seek) -> io::Result<()> {
    let fixed = SimpleFileOptions::default()
        .compression_method(zip::CompressionMethod::Stored)
        .last_modified_time(zip::DateTime::default());
    let mut archive = zip::ZipWriter::new(out);
    for Entry { name, path, facts } in entries {
        let options = fixed.unix_permissions(mode(facts));
        if facts.is_dir() {
            archive.add_directory(name, options)?;
        } else {
            archive.start_file(name, options)?;
            io::copy(&mut File::open(path)?, &mut archive)?;
        }
    }
    Ok(archive.finish().map(drop)?)
}

fn tar(entries: &[Entry], out: impl Write) -> io::Result<()> {
    /// The start of 1980, as in the zip files. GNU tar warns of a time of 0.
    const TIME: u64 = 315_532_800;
    let mut archive = tar::Builder::new(out);
    for Entry { name, path, facts } in entries {
        let mut header = tar::Header::new_gnu();
        header.set_mode(mode(facts));
        header.set_mtime(TIME);
        header.set_uid(0);
        header.set_gid(0);
        header.set_size(if facts.is_dir() { 0 } else { facts.len() });
        header.set_entry_type(if facts.is_dir() { tar::EntryType::Directory } else { tar::EntryType::Regular });
        if facts.is_dir() {
            archive.append_data(&mut header, name, io::empty())?;
        } else {
            archive.append_data(&mut header, name, File::open(path)?)?;
        }
    }
    archive.finish()
}

/// RFC 1952, around the stored blocks of RFC 1951, with no name and no time.
fn gzip(mut plain: impl Read, mut out: impl Write) -> io::Result<()> {
    out.write_all(&[0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff])?;
    let (mut check, mut size, mut block) = (crc32fast::Hasher::new(), 0u32, Vec::new());
    loop {
        block.clear();
        let length = plain.by_ref().take(u16::MAX.into()).read_to_end(&mut block)? as u16;
        let is_last = length < u16::MAX;
        out.write_all(&[&[u8::from(is_last)][..], &length.to_le_bytes(), &(!length).to_le_bytes(), &block].concat())?;
        check.update(&block);
        size = size.wrapping_add(length.into());
        if is_last {
            return out.write_all(&[check.finalize().to_le_bytes(), size.to_le_bytes()].concat());
        }
    }
}
