//! The store through its public API, on real files.

mod damage;
mod fixture;
mod writers;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use tempfile::TempDir;
use vgpu_checkpoint::{Array, Checkpoint, Error, Id, Key, Opened, Result, Writer, list};

const CHUNK: usize = 64 << 10;

type Contents = Vec<Vec<u8>>;

fn noise(seed: u64, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

fn key() -> Key {
    Key::new(b"0123456789abcdef").unwrap()
}

/// A folder of checkpoints, and how a program opens it.
struct Store {
    dir: TempDir,
    key: Option<Key>,
    keep: usize,
    program: &'static str,
}

impl Store {
    fn new(key: Option<Key>) -> Self {
        Self { dir: tempfile::tempdir().unwrap(), key, keep: 2, program: "test" }
    }

    fn try_open(&self, like: &Contents) -> Result<Opened> {
        let arrays = like.iter().enumerate().map(|(index, contents)| {
            let bytes = contents.len() as u64;
            Array { name: format!("a{index}"), dtype: "u8".into(), shape: vec![bytes], bytes }
        });
        let keep = self.keep.try_into().unwrap();
        Writer::open(self.dir.path(), self.key.clone(), keep, self.program, arrays.collect())
    }

    fn writer(&self, like: &Contents) -> Writer {
        self.try_open(like).unwrap().writer
    }

    fn ids(&self) -> Vec<Id> {
        list(self.dir.path()).unwrap()
    }

    fn checkpoint(&self, id: Id) -> Checkpoint {
        Checkpoint::open(self.dir.path(), id, self.key.as_ref()).unwrap()
    }

    fn file(&self, id: Id, extension: &str) -> PathBuf {
        self.dir.path().join(format!("{:06}-{:08}.{extension}", id.writer, id.number))
    }

    fn files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let paths = self.dir.path().read_dir().unwrap().map(|entry| entry.unwrap().path());
        paths.filter(|path| path.is_file()).map(|p| (p.clone(), fs::read(p).unwrap())).collect()
    }
}

/// Writes a checkpoint, and calls `meanwhile` as each piece is asked for.
fn try_write(
    writer: &mut Writer,
    state: &[u8],
    contents: &Contents,
    meanwhile: impl Fn(usize) -> std::io::Result<()> + Sync,
) -> Result<Id> {
    let pieces = writer.pieces().to_vec();
    let get = |index: usize, out: &mut [u8]| {
        let piece = &pieces[index];
        out.copy_from_slice(&contents[piece.array][piece.offset as usize..][..piece.len]);
        meanwhile(index)
    };
    writer.write(state, &[], &get).map(|written| written.id)
}

fn write(writer: &mut Writer, state: &[u8], contents: &Contents) -> Id {
    try_write(writer, state, contents, |_| Ok(())).unwrap()
}

fn load(checkpoint: &Checkpoint) -> Contents {
    let blank = checkpoint.arrays().iter().map(|array| vec![0xee; array.bytes as usize]);
    let contents = Mutex::new(blank.collect::<Contents>());
    let loaded = checkpoint.load(&|piece, bytes| {
        let array = &mut contents.lock().unwrap()[piece.array];
        array[piece.offset as usize..][..piece.len].copy_from_slice(bytes);
        Ok(())
    });
    loaded.unwrap();
    contents.into_inner().unwrap()
}

fn edit(path: &Path, change: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(path).unwrap();
    change(&mut bytes);
    fs::write(path, bytes).unwrap();
}

#[test]
fn every_kind_of_array_comes_back() {
    for key in [None, Some(key())] {
        let store = Store::new(key);
        let text = b"a line that repeats\n".repeat(9000);
        let contents = vec![
            noise(1, 150 * CHUNK + 7),
            vec![],
            vec![0; CHUNK + 1],
            text,
            vec![9],
            noise(2, CHUNK),
        ];
        write(&mut store.writer(&contents), b"step 5", &contents);
        let Opened { checkpoint, warnings, .. } = store.try_open(&contents).unwrap();
        let checkpoint = checkpoint.unwrap();
        assert!(load(&checkpoint) == contents && checkpoint.verify().unwrap().is_empty());
        assert_eq!((checkpoint.state(), warnings), (&b"step 5"[..], vec![]));
    }
}

#[test]
fn only_new_chunks_take_room() {
    let store = Store::new(None);
    let mut contents = vec![noise(1, 20 * CHUNK), noise(2, 20 * CHUNK), vec![0; 99 * CHUNK]];
    let added = |writer: &mut Writer, contents: &Contents| {
        let checkpoint = store.checkpoint(write(writer, b"", contents));
        assert!(load(&checkpoint) == *contents);
        checkpoint.added_bytes() as usize
    };
    let mut writer = store.writer(&contents);
    assert!((41 * CHUNK..=44 * CHUNK).contains(&added(&mut writer, &contents)));
    contents.swap(0, 1);
    assert_eq!(added(&mut writer, &contents), 0);

    let mut resumed = store.writer(&contents);
    contents[0][5 * CHUNK] ^= 1;
    assert_eq!(added(&mut resumed, &contents), 2 * CHUNK, "a chunk and its parity");
    contents[2].fill(7);
    assert!(added(&mut resumed, &contents) < CHUNK);
}

#[test]
fn the_last_few_are_kept_in_bounded_room() {
    let store = Store { keep: 3, ..Store::new(None) };
    let mut contents: Contents = (0..100).map(|seed| noise(seed, 1000)).collect();
    fs::write(store.dir.path().join("1-2.data"), "not ours").unwrap();
    let (mut writer, mut history) = (store.writer(&contents), Vec::new());
    for round in 0..80 {
        contents[round] = noise(1000 + round as u64, 1000);
        history.push((write(&mut writer, b"", &contents), contents.clone()));
    }
    assert_eq!(store.ids(), history[77..].iter().map(|(id, _)| *id).collect::<Vec<_>>());
    assert!(history[77..].iter().all(|(id, then)| load(&store.checkpoint(*id)) == *then));
    let mut files = store.files();
    assert!(files.remove(&store.dir.path().join("1-2.data")).is_some());
    files.retain(|path, _| path.extension().unwrap() == "data");
    assert!(files.len() <= 64 + 2, "{} files", files.len());
    // Two files hold many chunks, and up to three more threads may each add an aligned stripe to each.
    let stripes = 2 * 3 * (4096 + 1000);
    assert!(files.values().map(Vec::len).sum::<usize>() < 2 * 100 * 1000 + stripes);
}

#[test]
fn a_key_hides_names_state_and_data() {
    let store = Store { program: "secret-program", ..Store::new(Some(key())) };
    let contents = vec![noise(1, 100)];
    write(&mut store.writer(&contents), b"secret-state", &contents);
    for bytes in store.files().values() {
        assert!(!bytes.windows(6).any(|part| part == b"secret" || part == &contents[0][..6]));
    }
    assert!(matches!(Key::new(b"fifteen bytes..\n"), Err(Error::Invalid(_))));
}
