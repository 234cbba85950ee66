//! Short stand-ins for commands, paths and the state of files. States store them, so the function
//! must never change.

use std::hash::Hasher;

use fnv::FnvHasher;

#[derive(Default)]
pub(crate) struct Digest(FnvHasher);

impl Digest {
    pub(crate) fn of(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> u64 {
        let mut digest = Self::default();
        parts.into_iter().for_each(|part| digest.add(part));
        digest.finish()
    }

    pub(crate) fn add(&mut self, part: impl AsRef<[u8]>) {
        self.0.write(&(part.as_ref().len() as u64).to_le_bytes());
        self.0.write(part.as_ref());
    }

    pub(crate) fn finish(&self) -> u64 {
        self.0.finish()
    }
}
