//! Truncated files and flipped bits.

use super::*;

/// Two checkpoints, whose states are 0 and 1, that share their first array.
fn two_checkpoints(key: Option<Key>) -> (Store, [(Id, Contents); 2]) {
    let store = Store::new(key);
    let shared = [noise(1, 2 * CHUNK + 100), b"abc".repeat(CHUNK / 2)].concat();
    let versions = [2, 3].map(|seed| vec![shared.clone(), noise(seed, 3000)]);
    let (mut writer, mut state) = (store.writer(&versions[0]), 0..);
    let mut save = |contents| (write(&mut writer, &[state.next().unwrap()], &contents), contents);
    let history = versions.map(&mut save);
    (store, history)
}

/// Which checkpoint a new run starts from, and what it says. Its contents must be right.
fn resume(store: &Store, history: &[(Id, Contents); 2]) -> (Option<u8>, String) {
    let Opened { checkpoint, warnings, .. } = store.try_open(&history[0].1).unwrap();
    let state = checkpoint.map(|checkpoint| {
        let state = checkpoint.state()[0];
        assert!(load(&checkpoint) == history[usize::from(state)].1);
        state
    });
    (state, warnings.join("\n"))
}

#[test]
fn a_flipped_bit_in_any_file_leaves_a_checkpoint() {
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..48 {
        let (store, history) = two_checkpoints((round % 8 >= 4).then(key));
        let (which, extension) = (round % 2, ["data", "checkpoint"][round / 2 % 2]);
        let path = store.file(history[which].0, extension);
        // The first rounds hit the version, which must not pass for a newer one.
        edit(&path, |bytes| {
            // Zeros may be the padding between stripes, which nothing reads.
            let is_read = |&at: &usize| extension == "checkpoint" || bytes[at] != 0;
            let mut places = std::iter::repeat_with(|| random.usize(..bytes.len()));
            let at = if round < 8 { 9 } else { places.find(is_read).unwrap() };
            bytes[at] ^= 1 << random.u8(..8);
        });
        if extension == "data" {
            assert_eq!(store.checkpoint(history[1].0).verify().unwrap(), [&path]);
        }
        let (state, said) = resume(&store, &history);
        let falls_back = which == 1 && extension == "checkpoint";
        assert_eq!(state, Some(u8::from(!falls_back)), "round {round}: {said}");
        assert_eq!(said.contains("falling back to checkpoint 1-1"), falls_back, "{said}");
    }
}

#[test]
fn a_truncated_or_missing_file_falls_back() {
    for extension in ["data", "checkpoint"] {
        for len in [0, 1, 16, 47, 200] {
            let (store, history) = two_checkpoints(None);
            edit(&store.file(history[1].0, extension), |bytes| bytes.truncate(len));
            let (state, said) = resume(&store, &history);
            assert!(state == Some(0) && said.contains("cannot restore checkpoint 1-2"), "{said}");
        }
    }
    let (store, history) = two_checkpoints(None);
    fs::remove_file(store.file(history[1].0, "data")).unwrap();
    assert!(matches!(resume(&store, &history), (Some(0), said) if said.contains("is missing")));
}

#[test]
fn a_damaged_checkpoint_does_not_count_as_kept() {
    let (store, history) = two_checkpoints(None);
    edit(&store.file(history[1].0, "data"), Vec::clear);
    let new = write(&mut store.writer(&history[1].1), b"", &history[1].1);
    assert_eq!(store.ids(), [history[0].0, new]);
}

#[test]
fn damage_is_not_handed_on() {
    let (store, history) = two_checkpoints(None);
    let contents = &history[1].1;
    // Threads store chunks in any order, so a shared one is found by its bytes.
    edit(&store.file(history[0].0, "data"), |bytes| {
        let at = bytes.windows(32).position(|window| contents[0].starts_with(window)).unwrap();
        bytes[at] ^= 1;
    });
    assert!(resume(&store, &history).1.contains("repaired"));
    let mut writer = store.writer(contents);
    let mended = write(&mut writer, b"", contents);
    assert!(store.checkpoint(mended).verify().unwrap().is_empty());

    edit(&store.file(mended, "data"), |bytes| bytes.truncate(10));
    assert!(load(&store.checkpoint(write(&mut writer, b"", contents))) == *contents);
}

#[test]
fn with_none_whole_the_work_starts_over_and_the_files_are_set_aside() {
    let (store, history) = two_checkpoints(None);
    edit(&store.file(history[0].0, "data"), Vec::clear);
    let (state, said) = resume(&store, &history);
    assert!(state.is_none() && said.contains("starts over"), "{said}");
    write(&mut store.writer(&history[0].1), b"", &history[0].1);

    let aside = store.dir.path().join("damaged-000002");
    let mut saved = Vec::new();
    Checkpoint::open(&aside, history[1].0, None).unwrap().export(1, &mut saved).unwrap();
    assert_eq!(saved, history[1].1[1]);
}

#[test]
fn a_manifest_with_a_right_checksum_and_wrong_contents_gives_no_panic() {
    let (store, history) = two_checkpoints(None);
    let (id, path) = (history[1].0, store.file(history[1].0, "checkpoint"));
    let original = fs::read(&path).unwrap();
    let mut random = fastrand::Rng::with_seed(2);
    let mut refused = 0;
    for _ in 0..400 {
        let mut bytes = original.clone();
        let at = random.usize(..bytes.len());
        bytes[at] = if bytes[at].is_ascii_digit() { random.digit(10) as u8 } else { random.u8(..) };
        writers::reseal(&mut bytes);
        fs::write(&path, bytes).unwrap();
        let opened = Checkpoint::open(store.dir.path(), id, None);
        refused += usize::from(opened.and_then(|found| found.verify().map(drop)).is_err());
    }
    assert!(refused > 200, "{refused}");
}
