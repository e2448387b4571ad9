//! Compiled kernels on disk. The cache is only a shortcut: whatever goes wrong with it is a miss.
//!
//! A file is named after its key, the hash of the compiler's version, options and input. It holds a
//! checksum of that key and the CUBIN (16 bytes, little-endian XXH3), then the CUBIN. So a file
//! that is damaged, cut short or under the wrong name never reaches the driver.
//!
//! Processes share the folder with no lock. Each writes a file under a name of its own, and then
//! renames it, so the others see a whole file or none.

use etcetera::BaseStrategy;
use kokkos_core::env;
use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use xxhash_rust::xxh3::xxh3_128;

/// When the files take more than this, the oldest are removed.
const MAX_BYTES: u64 = 256 << 20;
/// Trimming lists the whole folder, so a process does it at only one store in this many.
const STORES_PER_TRIM: usize = 64;
/// Only files with this extension are ever removed, since the folder may be shared.
const EXTENSION: &str = "kokkos-cubin";

pub(super) struct DiskCache {
    folder: PathBuf,
    max_bytes: u64,
}

fn checksum(key: &str, cubin: &[u8]) -> [u8; 16] {
    xxh3_128(&[key.as_bytes(), cubin].concat()).to_le_bytes()
}

/// Whether only this user can have written the file, which is code that would run on their data.
#[cfg(unix)]
fn is_private(file: &fs::Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    const WRITABLE_BY_OTHERS: u32 = 0o022;
    // SAFETY: the call has no arguments and no preconditions.
    let user = unsafe { libc::geteuid() };
    file.uid() == user && file.mode() & WRITABLE_BY_OTHERS == 0
}

#[cfg(not(unix))]
fn is_private(_: &fs::Metadata) -> bool {
    true
}

/// Writes a new file that only this user can read and write.
fn write_private(path: &Path, contents: &[u8]) -> io::Result<()> {
    let mut options = fs::File::options();
    options.write(true).create_new(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.open(path)?.write_all(contents)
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
        // Unlike a trace, the cache is on unless it is switched off.
        let setting = env::path("KOKKOS_CACHE_DIR").unwrap_or_else(|| "on".into());
        let folder = match setting.to_str().and_then(env::parse_switch) {
            Some(true) => user_cache_folder()?.join("kokkos"),
            Some(false) => return None,
            None => setting,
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

    /// The key of a text that describes a compilation completely.
    pub(super) fn key(compilation: &str) -> String {
        format!("{:032x}", xxh3_128(compilation.as_bytes()))
    }

    fn path(&self, key: &str) -> PathBuf {
        self.folder.join(format!("{key}.{EXTENSION}"))
    }

    pub(super) fn load(&self, key: &str) -> Option<Vec<u8>> {
        let mut file = fs::File::open(self.path(key)).ok()?;
        // This asks about the open file and not its path, which could be replaced meanwhile.
        let metadata = file.metadata().ok()?;
        if !is_private(&metadata) || metadata.len() > self.max_bytes {
            return None;
        }
        let mut contents = Vec::new();
        file.read_to_end(&mut contents).ok()?;
        let (stored_checksum, cubin) = contents.split_first_chunk()?;
        if *stored_checksum != checksum(key, cubin) {
            return None;
        }
        Some(cubin.to_vec())
    }

    pub(super) fn store(&self, key: &str, cubin: &[u8]) {
        static STORES: AtomicUsize = AtomicUsize::new(0);
        // The count only has to differ from thread to thread, so it orders nothing.
        let earlier_stores = STORES.fetch_add(1, Ordering::Relaxed);
        let draft = self.path(&format!("{key}-{}-{earlier_stores}", std::process::id()));
        let contents = [&checksum(key, cubin), cubin].concat();
        if write_private(&draft, &contents).is_err() || fs::rename(&draft, self.path(key)).is_err()
        {
            let _ = fs::remove_file(&draft);
        }
        // The first store trims too, so that short processes keep the limit as well.
        if earlier_stores.is_multiple_of(STORES_PER_TRIM) {
            self.trim();
        }
    }

    /// Keeps the newest files that fit in the limit, and removes the rest.
    fn trim(&self) {
        let Ok(entries) = fs::read_dir(&self.folder) else {
            return;
        };
        let mut files = Vec::new();
        for entry in entries.flatten() {
            let path = entry.path();
            if path.extension() == Some(EXTENSION.as_ref())
                && let Ok(metadata) = entry.metadata()
                && let Ok(modified) = metadata.modified()
            {
                files.push((modified, metadata.len(), path));
            }
        }
        files.sort();
        let mut total_bytes = 0;
        for (_, bytes, path) in files.iter().rev() {
            total_bytes += bytes;
            if total_bytes > self.max_bytes {
                let _ = fs::remove_file(path);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each case runs this test again in a child, which opens the cache and so makes its folder.
    #[test]
    #[cfg(target_os = "linux")]
    fn the_variables_choose_the_folder() {
        if std::env::var_os("KOKKOS_TEST_CHILD").is_some() {
            assert!(DiskCache::open().is_some());
            return;
        }
        for (own, user_caches, expected) in [
            ("", "", "home/.cache/kokkos"),
            ("", "caches", "caches/kokkos"),
            ("own", "caches", "own"),
        ] {
            let root = tempfile::tempdir().unwrap();
            let child = std::process::Command::new(std::env::current_exe().unwrap())
                .args([std::thread::current().name().unwrap(), "--exact"])
                .current_dir(&root)
                .env("KOKKOS_TEST_CHILD", "1")
                .env("HOME", root.path().join("home"))
                .env("XDG_CACHE_HOME", user_caches)
                .env("KOKKOS_CACHE_DIR", own)
                .output()
                .unwrap();
            assert!(child.status.success(), "{child:?}");
            assert!(root.path().join(expected).is_dir(), "{expected} is missing");
        }
    }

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
        assert_eq!(cache.load("a"), None);
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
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
        std::thread::scope(|scope| {
            for byte in 0..4 {
                scope.spawn(move || churn(byte));
            }
        });
    }

    #[test]
    fn trimming_keeps_the_limit_and_the_files_of_others() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("notes.txt"), [0; 1000]).unwrap();
        let cache = DiskCache::in_folder(folder.path().into(), 250).unwrap();
        let keys = ["a", "b", "c", "d"];
        for key in keys {
            cache.store(key, &[0; 100]);
        }
        cache.trim();
        assert_eq!(keys.iter().filter_map(|key| cache.load(key)).count(), 2);
        assert!(folder.path().join("notes.txt").exists());
    }
}
