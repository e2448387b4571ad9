//! Compiled kernels on disk. The cache is only a shortcut: whatever goes wrong with it is a miss.
//!
//! A file is named after the hash of the compiler's version, options and input. It holds a checksum
//! of that name and the CUBIN (16 bytes, little-endian XXH3), then the CUBIN.

use etcetera::BaseStrategy;
use kokkos_core::env;
use std::fs;
use std::io::{Read, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use xxhash_rust::xxh3::xxh3_128;

/// Beyond this, the oldest files are removed.
const MAX_BYTES: u64 = 256 << 20;
const EXTENSION: &str = "kokkos-cubin";

pub(super) struct DiskCache {
    folder: PathBuf,
    max_bytes: u64,
}

fn checksum(key: &str, cubin: &[u8]) -> [u8; 16] {
    xxh3_128(&[key.as_bytes(), cubin].concat()).to_le_bytes()
}

/// Whether only this user can have written the file. It is code that would run on the user's data.
#[cfg(unix)]
fn is_private(file: &fs::Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    // SAFETY: the call has no arguments and no preconditions.
    file.uid() == unsafe { libc::geteuid() } && file.mode() & 0o022 == 0
}

#[cfg(not(unix))]
fn is_private(_: &fs::Metadata) -> bool {
    true
}

/// Where this user's programs keep their caches: by default `~/.cache`, except on Windows.
fn user_cache_folder() -> Option<PathBuf> {
    // etcetera would ignore this variable on Windows, and wherever it is a relative path.
    if let Some(folder) = env::path("XDG_CACHE_HOME") {
        return Some(folder);
    }
    Some(etcetera::choose_base_strategy().ok()?.cache_dir())
}

impl DiskCache {
    /// The cache in `KOKKOS_CACHE_DIR`, or else in the user's cache folder.
    pub(super) fn open() -> Option<Self> {
        let folder = match env::path("KOKKOS_CACHE_DIR") {
            Some(folder) => folder,
            None => user_cache_folder()?.join("kokkos"),
        };
        Self::in_folder(folder, MAX_BYTES)
    }

    fn in_folder(folder: PathBuf, max_bytes: u64) -> Option<Self> {
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&folder).ok()?;
        Some(Self { folder, max_bytes })
    }

    pub(super) fn key(compilation: &str) -> String {
        format!("{:032x}", xxh3_128(compilation.as_bytes()))
    }

    fn path(&self, key: &str) -> PathBuf {
        self.folder.join(format!("{key}.{EXTENSION}"))
    }

    pub(super) fn load(&self, key: &str) -> Option<Vec<u8>> {
        let (mut file, mut contents) = (fs::File::open(self.path(key)).ok()?, Vec::new());
        file.metadata()
            .ok()
            .filter(|metadata| is_private(metadata) && metadata.len() <= self.max_bytes)?;
        file.read_to_end(&mut contents).ok()?;
        let (stored, cubin) = contents.split_first_chunk()?;
        (*stored == checksum(key, cubin)).then(|| cubin.to_vec())
    }

    /// Writes under another name first, so that other processes see a whole file or none.
    pub(super) fn store(&self, key: &str, cubin: &[u8]) {
        static STORES: AtomicUsize = AtomicUsize::new(0);
        let stores = STORES.fetch_add(1, Ordering::Relaxed);
        let draft = self.path(&format!("{key}-{}-{stores}", std::process::id()));
        let contents = [&checksum(key, cubin), cubin].concat();
        let mut options = fs::File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let written = options
            .write(true)
            .create_new(true)
            .open(&draft)
            .and_then(|mut file| file.write_all(&contents));
        if written
            .and_then(|()| fs::rename(&draft, self.path(key)))
            .is_err()
        {
            let _ = fs::remove_file(&draft);
        }
        if stores.is_multiple_of(64) {
            self.trim();
        }
    }

    fn trim(&self) {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let ours = entries.filter(|entry| {
            entry
                .path()
                .extension()
                .is_some_and(|extension| extension == EXTENSION)
        });
        let describe = |entry: fs::DirEntry| {
            let metadata = entry.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len(), entry.path()))
        };
        let mut files: Vec<_> = ours.filter_map(describe).collect();
        files.sort();
        let mut kept = 0;
        for (_, len, path) in files.iter().rev() {
            kept += len;
            if kept > self.max_bytes {
                let _ = fs::remove_file(path);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_or_misplaced_file_is_a_miss() {
        let folder = tempfile::tempdir().unwrap();
        let cache = DiskCache::in_folder(folder.path().join("new"), MAX_BYTES).unwrap();
        cache.store("a", b"machine code");
        assert_eq!(cache.load("a").unwrap(), b"machine code");
        let whole = fs::read(cache.path("a")).unwrap();
        fs::write(cache.path("b"), &whole).unwrap();
        assert_eq!(cache.load("b"), None);
        for len in 0..whole.len() {
            fs::write(cache.path("a"), &whole[..len]).unwrap();
            assert_eq!(cache.load("a"), None);
        }
    }

    #[test]
    #[cfg(unix)]
    fn a_file_that_others_could_have_written_is_a_miss() {
        use std::os::unix::fs::PermissionsExt;
        let folder = tempfile::tempdir().unwrap();
        let cache = DiskCache::in_folder(folder.path().join("new"), MAX_BYTES).unwrap();
        cache.store("a", b"machine code");
        let mode = |path: &PathBuf| path.metadata().unwrap().permissions().mode() & 0o777;
        assert_eq!(
            [mode(&cache.folder), mode(&cache.path("a"))],
            [0o700, 0o600]
        );
        fs::set_permissions(cache.path("a"), fs::Permissions::from_mode(0o666)).unwrap();
        assert_eq!(cache.load("a"), None);
    }

    #[test]
    fn a_folder_that_takes_no_file_gives_misses() {
        let folder = tempfile::tempdir().unwrap();
        let cache = DiskCache::in_folder(folder.path().into(), MAX_BYTES).unwrap();
        fs::create_dir(cache.path("a")).unwrap();
        cache.store("a", b"machine code");
        assert_eq!(
            (cache.load("a"), folder.path().read_dir().unwrap().count()),
            (None, 1)
        );
        drop(folder);
        cache.store("b", b"machine code");
        assert_eq!(cache.load("b"), None);
    }

    #[test]
    fn writers_that_share_it_never_show_a_mixed_file() {
        let folder = tempfile::tempdir().unwrap();
        let cache = &DiskCache::in_folder(folder.path().into(), MAX_BYTES).unwrap();
        let churn = move |byte: u8| {
            for _ in 0..50 {
                cache.store("a", &[byte; 20_000]);
                let found = cache.load("a").unwrap();
                assert!(found == [found[0]; 20_000]);
            }
        };
        std::thread::scope(|scope| (0..4).for_each(|byte| _ = scope.spawn(move || churn(byte))));
    }

    #[test]
    fn trimming_keeps_the_limit_and_the_files_of_others() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("notes.txt"), [0; 1000]).unwrap();
        let cache = DiskCache::in_folder(folder.path().into(), 250).unwrap();
        let keys = ["a", "b", "c", "d"];
        keys.iter().for_each(|key| cache.store(key, &[0; 100]));
        cache.trim();
        assert_eq!(keys.iter().filter_map(|key| cache.load(key)).count(), 2);
        assert!(folder.path().join("notes.txt").exists());
    }
}
