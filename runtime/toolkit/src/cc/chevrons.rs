//! Launches written as `kernel << <grid, block >> > (x)`, as some editors format them. nvcc takes
//! these and clang does not.

/// `text` with each such launch closed up, if it has one. Lines and columns stay as they were.
pub(super) fn close_up(mut text: Vec<u8>) -> Option<Vec<u8>> {
    let (original, mut in_launch) = (text.clone(), false);
    for at in 0..text.len() {
        let mark = if in_launch { b'>' } else { b'<' };
        if text[at] != mark {
            continue;
        }
        let mut ahead = (at..text.len()).filter(|&index| !text[index].is_ascii_whitespace());
        let next: [_; 4] = std::array::from_fn(|_| ahead.next());
        let [Some(_), Some(second), Some(third), Some(after)] = next else { break };
        let fits = match in_launch {
            true => text[after] == b'(',
            false => !text[..at].trim_ascii_end().ends_with(b"operator"),
        };
        if fits && text[second] == mark && text[third] == mark {
            text[at..=third].sort_by_key(u8::is_ascii_whitespace);
            in_launch = !in_launch;
        }
    }
    (text != original).then_some(text)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_launches_change() {
        let closed =
            |text: &str| super::close_up(text.into()).map(|t| String::from_utf8(t).unwrap());
        assert_eq!(closed("k << <n >> 1, 2 >> > (x);").unwrap(), "k <<< n >> 1, 2 >>>  (x);");
        assert_eq!(closed("k<T> < < <1, f<T> > > >();").unwrap(), "k<T> <<<  1, f<T> >>>  ();");
        assert_eq!(closed("operator<< <T>(a); f<a<b<c> > >(); k<<<1, 1>>>();"), None);
    }
}
