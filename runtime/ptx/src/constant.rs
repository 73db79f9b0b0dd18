//! Evaluates constant expressions. Integers are signed, have 64 bits, and wrap.

use crate::lex::Token;
use crate::parser::Parser;
use crate::{Constant, Result};

/// Operators, from the loosest to the tightest.
const LEVELS: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", "<=", ">", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

impl Parser<'_> {
    pub fn integer(&mut self) -> Result<i64> {
        match self.constant()? {
            Constant::Integer(n) => Ok(n),
            _ => self.fail("expected an integer, but found a float"),
        }
    }

    /// The `+ 4` or `- 4` that may follow an address.
    pub fn offset(&mut self) -> Result<i64> {
        if self.at("+") || self.at("-") { self.integer() } else { Ok(0) }
    }

    pub fn constant(&mut self) -> Result<Constant> {
        let condition = self.operators(0)?;
        if !self.take("?")? {
            return Ok(condition);
        }
        let yes = self.nested(Self::constant)?;
        self.expect(":")?;
        let no = self.nested(Self::constant)?;
        Ok(if condition == Constant::Integer(0) { no } else { yes })
    }

    fn operators(&mut self, loosest: usize) -> Result<Constant> {
        let mut left = self.unary()?;
        while let Token::Mark(operator) = self.token
            && !matches!(operator, "," | ";" | "]")
            && let Some(level) = LEVELS.iter().position(|level| level.contains(&operator))
            && level >= loosest
        {
            self.advance()?;
            let right = self.nested(|parser| parser.operators(level + 1))?;
            let Some(value) = apply(operator, left, right) else {
                return self.fail(format!("`{operator}` cannot be applied to these constants"));
            };
            left = value;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Constant> {
        match self.token {
            Token::Number(value) => self.advance().map(|()| value),
            Token::Word("WARP_SZ") => self.advance().map(|()| Constant::Integer(32)),
            Token::Mark("(") => {
                self.advance()?;
                let value = self.nested(Self::constant)?;
                self.expect(")").map(|()| value)
            }
            Token::Mark(operator @ ("+" | "-" | "~" | "!")) => {
                self.advance()?;
                Ok(match (operator, self.nested(Self::unary)?) {
                    ("+", value) => value,
                    ("-", Constant::Integer(n)) => Constant::Integer(n.wrapping_neg()),
                    ("-", Constant::F32(bits)) => Constant::F32(bits ^ 1 << 31),
                    ("-", Constant::F64(bits)) => Constant::F64(bits ^ 1 << 63),
                    ("~", Constant::Integer(n)) => Constant::Integer(!n),
                    ("!", Constant::Integer(n)) => Constant::Integer((n == 0).into()),
                    _ => return self.fail(format!("`{operator}` cannot be applied to a float")),
                })
            }
            _ => self.expected("a value"),
        }
    }
}

fn apply(operator: &str, left: Constant, right: Constant) -> Option<Constant> {
    match (left, right) {
        (Constant::Integer(a), Constant::Integer(b)) => Some(Constant::Integer(match operator {
            "||" => (a != 0 || b != 0).into(),
            "&&" => (a != 0 && b != 0).into(),
            "|" => a | b,
            "^" => a ^ b,
            "&" => a & b,
            "==" => (a == b).into(),
            "!=" => (a != b).into(),
            "<" => (a < b).into(),
            "<=" => (a <= b).into(),
            ">" => (a > b).into(),
            ">=" => (a >= b).into(),
            "<<" => a.checked_shl(b.try_into().ok()?)?,
            ">>" => a.checked_shr(b.try_into().ok()?)?,
            "+" => a.wrapping_add(b),
            "-" => a.wrapping_sub(b),
            "*" => a.wrapping_mul(b),
            "/" => a.checked_div(b)?,
            _ => (a as u64).checked_rem(b as u64)? as i64,
        })),
        (Constant::F64(a), Constant::F64(b)) => {
            let (a, b) = (f64::from_bits(a), f64::from_bits(b));
            let value = match operator {
                "+" => a + b,
                "-" => a - b,
                "*" => a * b,
                "/" => a / b,
                _ => return None,
            };
            Some(Constant::F64(value.to_bits()))
        }
        _ => None,
    }
}
