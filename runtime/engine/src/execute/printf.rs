//! A kernel's `printf`. The C library formats each conversion, as it does for a real driver.

use std::ffi::{CStr, CString, c_char};
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use crate::lock;

/// Output past this size is printed early, where a real driver would lose it.
const HELD_BYTES: usize = 1 << 20;
/// The most that one conversion prints.
const FIELD_BYTES: usize = 1 << 20;

/// Text that is held until the host waits, so that it follows what the host printed before that.
#[derive(Default)]
pub(crate) struct Output {
    pending: AtomicBool,
    text: Mutex<Vec<u8>>,
}

impl Output {
    pub(super) fn push(&self, more: &[u8]) {
        let mut text = lock(&self.text);
        text.extend_from_slice(more);
        self.pending.store(true, Release);
        if text.len() > HELD_BYTES {
            self.print(&mut text);
        }
    }

    pub fn flush(&self) {
        if self.pending.load(Acquire) {
            self.print(&mut lock(&self.text));
        }
    }

    fn print(&self, text: &mut Vec<u8>) {
        unsafe extern "C" {
            static stdout: *mut libc::FILE;
        }
        // SAFETY: the buffer is valid, and C's `stdout` keeps our text in order with the program's.
        unsafe {
            libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout);
            libc::fflush(stdout);
        }
        text.clear();
        self.pending.store(false, Release);
    }
}

pub(super) fn c_string(bytes: &[u8]) -> Option<&[u8]> {
    CStr::from_bytes_until_nul(bytes).ok().map(CStr::to_bytes)
}

/// Each argument is aligned to its size.
struct Values<'a> {
    bytes: &'a [u8],
    at: usize,
    count: u64,
}

impl Values<'_> {
    fn next<const N: usize>(&mut self) -> Option<[u8; N]> {
        let start = self.at.next_multiple_of(N);
        (self.at, self.count) = (start + N, self.count + 1);
        self.bytes.get(start..)?.first_chunk().copied()
    }
}

#[derive(Clone, Copy)]
enum Value {
    Word(u64),
    Float(f64),
}

/// The text and the number of arguments, or `None` if an address cannot be read.
pub(super) fn format<'a>(
    format: u64,
    arguments: u64,
    read: &dyn Fn(u64) -> &'a [u8],
) -> Option<(Vec<u8>, u64)> {
    let mut rest = c_string(read(format))?;
    let mut values = Values { bytes: read(arguments), at: 0, count: 0 };
    let mut text = Vec::new();
    while let Some(percent) = rest.iter().position(|byte| *byte == b'%') {
        text.extend_from_slice(&rest[..percent]);
        rest = &rest[percent..];
        let span = |from: usize, set: &[u8]| {
            from + rest[from..].iter().take_while(|b| set.contains(b)).count()
        };
        let options = span(1, b"#0- +123456789.*");
        let end = span(options, b"hlzjt");
        let Some(&conversion) = rest.get(end) else { break };
        let (whole, size) = (&rest[..=end], &rest[options..end]);
        rest = &rest[end + 1..];
        if !b"diouxXcpeEfFgGaAs".contains(&conversion) {
            text.extend_from_slice(if whole == b"%%" { b"%" } else { whole });
            continue;
        }
        let mut spec = Vec::new();
        for &byte in &whole[..options] {
            if byte != b'*' {
                spec.push(byte);
                continue;
            }
            match i32::from_le_bytes(values.next()?) {
                // A negative precision means none.
                ..0 if spec.ends_with(b".") => _ = spec.pop(),
                number => spec.extend_from_slice(number.to_string().as_bytes()),
            }
        }
        let string;
        let value = match conversion {
            b'c' => Value::Word(u32::from_le_bytes(values.next()?).into()),
            b'p' => Value::Word(u64::from_le_bytes(values.next()?)),
            b's' => {
                string = match u64::from_le_bytes(values.next()?) {
                    0 => c"(null)".into(),
                    address => terminated(read(address))?,
                };
                Value::Word(string.as_ptr() as u64)
            }
            b'd' | b'i' | b'o' | b'u' | b'x' | b'X' if size.iter().all(|byte| *byte == b'h') => {
                spec.extend(size.iter().take(2));
                Value::Word(u32::from_le_bytes(values.next()?).into())
            }
            b'd' | b'i' | b'o' | b'u' | b'x' | b'X' => {
                spec.push(b'l');
                Value::Word(u64::from_le_bytes(values.next()?))
            }
            _ => Value::Float(f64::from_le_bytes(values.next()?)),
        };
        spec.extend([conversion, 0]);
        // SAFETY: the spec has one conversion, of the value's type, and ends with NUL.
        unsafe { append(&mut text, spec.as_ptr().cast(), value) };
    }
    text.extend_from_slice(rest);
    Some((text, values.count))
}

/// With a precision, a string need not have a NUL, so it also ends where its memory does.
fn terminated(bytes: &[u8]) -> Option<CString> {
    let bytes = bytes.get(..FIELD_BYTES).unwrap_or(bytes);
    CString::new(c_string(bytes).unwrap_or(bytes)).ok().filter(|_| !bytes.is_empty())
}

/// # Safety
///
/// `spec` is a format that takes exactly `value`.
unsafe fn append(text: &mut Vec<u8>, spec: *const c_char, value: Value) {
    let start = text.len();
    let mut room = 64;
    loop {
        text.resize(start + room, 0);
        let to = text[start..].as_mut_ptr().cast();
        // SAFETY: there are `room` bytes at `to`. The rest is passed on to the caller.
        let needed = unsafe {
            match value {
                Value::Word(word) => libc::snprintf(to, room, spec, word),
                Value::Float(float) => libc::snprintf(to, room, spec, float),
            }
        };
        let needed = (needed.max(0) as usize).min(FIELD_BYTES);
        if needed < room {
            return text.truncate(start + needed);
        }
        room = needed + 1;
    }
}

#[cfg(test)]
mod tests {
    fn print(format: &str, arguments: &[&[u8]]) -> Option<(String, u64)> {
        let (format, arguments) = (format!("{format}\0"), arguments.concat());
        let read = |address| match address {
            1 => format.as_bytes(),
            2 => &arguments,
            3 => b"text\0",
            _ => b"",
        };
        super::format(1, 2, &read).map(|(text, count)| (String::from_utf8(text).unwrap(), count))
    }

    #[test]
    fn arguments_are_aligned_and_formatted_as_in_c() {
        let (int, long, padding) = ((-7_i32).to_le_bytes(), (1_u64 << 40).to_le_bytes(), [9; 4]);
        let (float, text, width) =
            (2.5_f64.to_le_bytes(), 3_u64.to_le_bytes(), 6_i32.to_le_bytes());
        let arguments: [&[u8]; 8] = [&int, &padding, &long, &float, &text, &width, &int, &[0; 8]];
        let printed = print("%4d %llx %.2f%% %-6s| %*hhu %s", &arguments).unwrap();
        assert_eq!(printed, ("  -7 10000000000 2.50% text  |    249 (null)".into(), 7));
    }

    #[test]
    fn unknown_conversions_stay_as_text() {
        assert_eq!(print("%n %1$s %", &[]).unwrap(), ("%n %1$s %".into(), 0));
    }

    #[test]
    fn memory_that_cannot_be_read_is_refused() {
        assert_eq!(print("%s", &[&99_u64.to_le_bytes()]), None);
        assert_eq!(print("%d", &[]), None);
    }
}
