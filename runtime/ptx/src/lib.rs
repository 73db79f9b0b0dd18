//! Reads PTX text into a syntax tree, with every name resolved and every instruction's position.
//!
//! It knows the grammar and the scopes. What an instruction means, and which modifiers it takes, is
//! left to the compiler. It depends on no other crate of ours, and runs in linear time.

#![forbid(unsafe_code)]

mod body;
mod constant;
mod declare;
mod lex;
mod link;
mod operand;
mod parser;
mod scope;
#[cfg(test)]
mod tests;
mod tree;

pub use link::{EMBEDDED, LinkError, SYSTEM_CALLS, embedded, link};
pub use tree::*;

/// The longest text, and the most bytes that a module's initialisers may fill.
pub const MAX_BYTES: usize = 256 << 20;
/// How deep braces, parentheses and operators may nest.
pub const MAX_NESTING: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("PTX line {line}: {message}")]
pub struct Error {
    pub line: u32,
    pub message: String,
}

type Result<T, E = Error> = std::result::Result<T, E>;

pub fn parse(text: &str) -> Result<Module<'_>> {
    if text.len() > MAX_BYTES {
        let message = format!("the text is longer than the limit of {} MiB", MAX_BYTES >> 20);
        return Err(Error { line: 1, message });
    }
    let text = text.trim_start_matches('\u{feff}').trim_end_matches('\0');
    parser::Parser::new(text)?.module()
}
