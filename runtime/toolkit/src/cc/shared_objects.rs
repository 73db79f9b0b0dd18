//! `__shared__` variables of a class whose constructor does something, such as `cuda::barrier`.
//! nvcc leaves them unconstructed, and clang refuses them.

use std::collections::BTreeMap;
use std::ops::Range;

pub(super) const REFUSAL: &str = "initialization is not supported for __shared__ variables";

/// `text`, with the variables named at `places` (lines and columns, from 1) moved into storage that
/// nothing constructs. Lines stay as they were. `None` if no place holds such a variable.
pub(super) fn leave_unconstructed(text: &str, places: &[(usize, usize)]) -> Option<String> {
    let mut statements: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (range, name) in places.iter().filter_map(|&place| declaration(text, place)) {
        statements.entry((range.start, range.end)).or_default().push(name);
    }
    let mut mended = text.to_owned();
    for (&(start, end), names) in statements.iter_mut().rev() {
        names.sort_unstable();
        names.dedup();
        let fields = text[start..end].replace("__shared__", "").replace("static ", "");
        let holder = format!("__vgpu_{}", names[0]);
        let mut new = format!(
            "struct {holder}_t {{{fields};}}; __shared__ __vgpu::Unconstructed<{holder}_t> {holder}"
        );
        // Like the variable, and unlike a plain reference, this is not copied into a lambda.
        new.extend(
            names.iter().map(|n| format!("; static constexpr auto& {n} = {holder}.value.{n}")),
        );
        mended.replace_range(start..end, &new);
    }
    (!statements.is_empty()).then_some(mended)
}

/// The statement, without its semicolon, that declares the name at a place, and that name.
fn declaration(text: &str, (line, column): (usize, usize)) -> Option<(Range<usize>, &str)> {
    let earlier: usize = text.split_inclusive('\n').take(line.checked_sub(1)?).map(str::len).sum();
    let (before, after) = text.split_at_checked(earlier + column.checked_sub(1)?)?;
    let name = after.split(|c: char| !c.is_alphanumeric() && c != '_').next()?;
    let keyword = before.rfind("__shared__")?;
    let start = text[..keyword].rfind([';', '{', '}', '\n']).map_or(0, |at| at + 1);
    let end = before.len() + after.find(';')?;
    // nvcc too refuses an initialiser, and a macro's text cannot be told from here.
    let plain = !text[start..end].contains([';', '=', '{', '#', '\\']);
    (plain && !name.is_empty()).then_some((start..end, name))
}
