//! Who may use a folder.

use std::io;
use std::sync::OnceLock;

use super::*;

/// Makes a manifest's checksum right again.
pub fn reseal(bytes: &mut [u8]) {
    let (rest, sum) = bytes.split_last_chunk_mut().unwrap();
    *sum = twox_hash::XxHash3_128::oneshot(rest).to_le_bytes();
}

#[test]
fn a_refused_folder_is_left_untouched() {
    let contents = vec![noise(1, 100)];
    let refusal = |own_key: Option<Key>, change: &dyn Fn(&mut Store, &mut Contents)| {
        let (mut store, mut like) = (Store::new(own_key), contents.clone());
        write(&mut store.writer(&contents), b"", &contents);
        change(&mut store, &mut like);
        let before = store.files();
        let error = store.try_open(&like).err().unwrap();
        assert!(error.is_permanent() && store.files() == before, "{error}");
        error.to_string()
    };
    let newer = |store: &mut Store, _: &mut Contents| {
        edit(&store.file(store.ids()[0], "checkpoint"), |bytes| {
            bytes.truncate(12 + 16);
            bytes[8] = 2;
            reseal(bytes);
        });
    };
    let other_key = Key::new(b"another key, as long").ok();
    for (said, words) in [
        (refusal(None, &|store, _| store.program = "other"), r#"of "test", and this is "other""#),
        (refusal(None, &|_, like| like[0].push(0)), "a0 of u8 [100] where this has a0 of u8 [101]"),
        (refusal(None, &|_, like| like.push(vec![])), "no further buffer where this has a1"),
        (refusal(None, &newer), "is in format 2"),
        (refusal(None, &|store, _| store.key = Some(key())), "is not encrypted"),
        (refusal(Some(key()), &|store, _| store.key = None), "no key was given"),
        (refusal(Some(key()), &|store, _| store.key = other_key.clone()), "a different key"),
    ] {
        assert!(said.contains(words), "{said}");
    }
}

#[test]
fn a_writer_that_is_replaced_during_a_write_changes_nothing_of_its_successors() {
    let store = Store { keep: 1, ..Store::new(None) };
    let [first, stale, fresh] = [1, 2, 3].map(|seed| vec![noise(0, CHUNK), noise(seed, CHUNK)]);
    let mut old = store.writer(&first);
    write(&mut old, b"first", &first);

    let after_successor = OnceLock::new();
    let outcome = try_write(&mut old, b"stale", &stale, |_| {
        after_successor.get_or_init(|| {
            write(&mut store.writer(&first), b"fresh", &fresh);
            store.files()
        });
        Ok(())
    });
    assert!(matches!(outcome, Err(Error::Replaced { .. })));
    assert!(matches!(try_write(&mut old, b"", &stale, |_| Ok(())), Err(Error::Replaced { .. })));
    assert!(Some(&store.files()) == after_successor.get());
    assert!(load(&store.try_open(&first).unwrap().checkpoint.unwrap()) == fresh);
}

#[test]
fn a_late_manifest_of_an_old_writer_does_not_outrank_its_successors() {
    let (store, contents) = (Store::new(None), vec![vec![0]]);
    let old = write(&mut store.writer(&contents), b"old", &contents);
    write(&mut store.writer(&contents), b"new", &contents);
    let late = Id { number: 99, ..old };
    fs::copy(store.file(old, "checkpoint"), store.file(late, "checkpoint")).unwrap();
    assert_eq!(store.try_open(&contents).unwrap().checkpoint.unwrap().state(), b"new");
}

#[test]
fn a_writer_does_not_take_a_new_folder_for_its_own() {
    let (store, contents) = (Store::new(None), vec![vec![1]]);
    let mut old = store.writer(&contents);
    fs::remove_dir_all(store.dir.path()).unwrap();
    let _new = store.writer(&contents);
    assert!(matches!(try_write(&mut old, b"", &contents, |_| Ok(())), Err(Error::Replaced { .. })));
}

#[test]
fn a_failed_write_leaves_nothing_and_the_next_works() {
    let store = Store { keep: 1, ..Store::new(None) };
    let [first, second] = [1, 2].map(|seed| vec![noise(seed, 200 * CHUNK)]);
    let mut writer = store.writer(&first);
    write(&mut writer, b"", &first);
    let before = store.files();
    let fail_late = |piece| if piece == 45 { Err(io::Error::other("lost")) } else { Ok(()) };
    assert!(matches!(try_write(&mut writer, b"", &second, fail_late), Err(Error::Transfer(_))));
    assert!(store.files() == before);
    assert!(load(&store.checkpoint(write(&mut writer, b"", &second))) == second);
}
