//! A folder of contents, each kept once under its hash.

use std::io::{self, Write};
use std::path::PathBuf;

use super::digest::Hash;

#[derive(Clone)]
pub struct Store(pub PathBuf);

impl Store {
    /// Never makes the folder, which must not come back once its owner has removed it.
    pub fn put(&self, bytes: &[u8]) -> io::Result<Hash> {
        let (hash, mut draft) = (blake3::hash(bytes), tempfile::NamedTempFile::new_in(&self.0)?);
        draft.write_all(bytes)?;
        draft.persist(self.path(&hash))?;
        Ok(hash)
    }

    pub fn put_all<K>(&self, contents: Vec<(K, Vec<u8>)>) -> io::Result<Vec<(K, Hash)>> {
        contents.into_iter().map(|(key, bytes)| Ok((key, self.put(&bytes)?))).collect()
    }

    pub fn get(&self, hash: &Hash) -> io::Result<Vec<u8>> {
        std::fs::read(self.path(hash))
    }

    pub fn path(&self, hash: &Hash) -> PathBuf {
        self.0.join(hash.to_hex().as_str())
    }
}
