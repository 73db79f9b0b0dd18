//! Files that the first release wrote. If this fails, mend the reader, and never the files.

use super::*;

#[test]
fn version_1_opens() {
    let noise = (1..=64u32).flat_map(|i| i.wrapping_mul(2654435761).to_le_bytes());
    let expected = [("halves", 0.5f32.to_le_bytes().repeat(17000)), ("noise", noise.collect())];
    for (folder, key) in [("plain", None), ("encrypted", Some(key()))] {
        let dir = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/store/v1").join(folder);
        let ids = list(&dir).unwrap();
        assert_eq!(ids.len(), 2);
        for id in ids {
            let checkpoint = Checkpoint::open(&dir, id, key.as_ref()).unwrap();
            assert!(checkpoint.verify().unwrap().is_empty());
            let names = checkpoint.arrays().iter().map(|array| &*array.name);
            let contents: BTreeMap<_, _> = names.zip(load(&checkpoint)).collect();
            assert!(expected.iter().all(|(name, bytes)| contents[name] == *bytes));
            assert!(contents["zeros"] == [0; 70000]);
        }
    }
}
