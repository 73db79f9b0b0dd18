//! Text to [`Expr`], by precedence climbing. The schema bounds the text, and so the recursion.

use anyhow::{Context, Result, anyhow, bail, ensure};
use vgpu_checkpoint::Shard;
use vgpu_crds::program::UNDEFINED;
use vgpu_runtime::Number::{self, Float, Int};

use super::{Binary, Expr, Reduction, Unary, tidy};

/// What a name stands for.
pub enum Meaning<'a> {
    Number(Number),
    Index(usize),
    /// A buffer's place and its shape.
    Buffer(usize, &'a [usize]),
    /// A complex buffer, whose shape ends with an axis for the two parts.
    Pairs(usize, &'a [usize]),
    /// How many names a set has.
    Labels(usize),
}

pub trait Scope {
    fn lookup(&self, name: &str) -> Option<Meaning<'_>>;

    fn shard(&self) -> Shard {
        Shard::ONLY
    }
}

/// Each operator and how tightly it binds. One that starts another comes after it.
const OPERATORS: [(&str, Binary, u8); 12] = [
    ("**", Binary::Power, 5),
    ("*", Binary::Multiply, 3),
    ("/", Binary::Divide, 3),
    ("%", Binary::Remainder, 3),
    ("+", Binary::Add, 2),
    ("-", Binary::Subtract, 2),
    ("<=", Binary::LessOrEqual, 1),
    (">=", Binary::GreaterOrEqual, 1),
    ("==", Binary::Equal, 1),
    ("!=", Binary::NotEqual, 1),
    ("<", Binary::Less, 1),
    (">", Binary::Greater, 1),
];
const NEGATION: u8 = 4;

const FUNCTIONS: [(&str, Unary); 10] = [
    ("abs", Unary::Abs),
    ("floor", Unary::Floor),
    ("ceil", Unary::Ceil),
    ("round", Unary::Round),
    ("sqrt", Unary::Sqrt),
    ("exp", Unary::Exp),
    ("log", Unary::Log),
    ("log2", Unary::Log2),
    ("sin", Unary::Sin),
    ("cos", Unary::Cos),
];

impl Binary {
    /// How an operator is written. A function has no symbol.
    pub fn symbol(self) -> &'static str {
        OPERATORS.iter().find(|(_, op, _)| *op == self).map_or("", |(symbol, ..)| symbol)
    }
}

pub fn parse(text: &str, scope: &dyn Scope) -> Result<Expr> {
    let mut parser = Parser { rest: text, scope };
    let expr = parser.expression(0)?;
    parser.end()?;
    Ok(expr)
}

/// A kernel's name and its arguments.
pub fn parse_call<'a>(text: &'a str, scope: &dyn Scope) -> Result<(&'a str, Vec<Expr>)> {
    let mut parser = Parser { rest: text, scope };
    let name = parser.name().ok_or_else(|| parser.expected("a kernel's name"))?;
    ensure!(parser.eat("("), parser.expected("`(`"));
    let args = parser.list(")")?;
    parser.end()?;
    Ok((name, args))
}

/// The words of `text` that could be names. A function's name is not one.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let is_gap = |c: char| c != '_' && !c.is_ascii_alphanumeric();
    let pieces = text.split_inclusive(is_gap).filter(|piece| !piece.ends_with('('));
    pieces.map(move |piece| piece.trim_end_matches(is_gap)).filter(|word| !word.is_empty())
}

pub(super) struct Parser<'a, 's> {
    pub rest: &'a str,
    pub scope: &'s dyn Scope,
}

impl<'a> Parser<'a, '_> {
    pub fn expected(&self, what: &str) -> anyhow::Error {
        match self.rest.trim() {
            "" => anyhow!("expected {what} at the end"),
            rest => anyhow!("expected {what} at `{rest}`"),
        }
    }

    pub fn end(&self) -> Result<()> {
        ensure!(self.rest.trim().is_empty(), self.expected("an operator or the end"));
        Ok(())
    }

    pub fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    /// The characters for which `accept` holds, given the one before.
    fn take(&mut self, accept: impl Fn(Option<char>, char) -> bool) -> Option<&'a str> {
        let (text, mut last) = (self.rest.trim_start(), None);
        let end = text.find(|c| !accept(last.replace(c), c)).unwrap_or(text.len());
        self.rest = &text[end..];
        Some(&text[..end]).filter(|token| !token.is_empty())
    }

    pub fn name(&mut self) -> Option<&'a str> {
        self.take(|last, c| {
            c == '_' || c.is_ascii_alphabetic() || last.is_some() && c.is_ascii_digit()
        })
    }

    fn literal(&mut self) -> Option<&'a str> {
        let hex = self.rest.trim_start().starts_with("0x");
        self.take(|last, c| match (last, c) {
            (_, '0'..='9' | '.') => true,
            (Some('e' | 'E'), '+' | '-') => !hex,
            _ => last.is_some() && (c == '_' || c.is_ascii_alphabetic()),
        })
    }

    /// Expressions between commas, up to and with `close`.
    fn list(&mut self, close: &str) -> Result<Vec<Expr>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            ensure!(items.is_empty() || self.eat(","), self.expected(&format!("`,` or `{close}`")));
            items.push(self.expression(0)?);
        }
        Ok(items)
    }

    /// An expression whose operators all bind tighter than `floor`.
    pub fn expression(&mut self, floor: u8) -> Result<Expr> {
        let mut left = self.operand()?;
        let mut compared = false;
        loop {
            let next =
                OPERATORS.iter().find(|(token, ..)| self.rest.trim_start().starts_with(token));
            let Some(&(token, op, binding)) = next.filter(|(.., binding)| *binding > floor) else {
                return Ok(left);
            };
            ensure!(!compared, "comparisons cannot be chained: write one for each");
            compared = op.is_comparison();
            self.eat(token);
            let right = self.expression(if op == Binary::Power { NEGATION } else { binding })?;
            left = Expr::Binary(op, Box::new([left, right]));
        }
    }

    fn operand(&mut self) -> Result<Expr> {
        if self.eat("-") {
            return Ok(Expr::Unary(Unary::Negate, Box::new(self.expression(NEGATION)?)));
        }
        if self.eat("(") {
            let inner = self.expression(0)?;
            ensure!(self.eat(")"), self.expected("`)`"));
            return Ok(inner);
        }
        if let Some(text) = self.literal() {
            return number(text)
                .map(Expr::Number)
                .with_context(|| format!("{text} is not a number"));
        }
        let name = self.name().ok_or_else(|| self.expected("a number or a name"))?;
        if self.eat("(") {
            return self.call(name);
        }
        match self.scope.lookup(name).with_context(|| format!("{name} {UNDEFINED}"))? {
            Meaning::Number(number) => Ok(Expr::Number(number)),
            Meaning::Index(depth) => Ok(Expr::Index(depth)),
            Meaning::Labels(_) => bail!("{name} is a set of labels: len({name}) counts them"),
            Meaning::Buffer(buffer, shape) | Meaning::Pairs(buffer, shape) if self.eat("[") => {
                let at = self.list("]")?;
                let offset = offset(&at, shape).with_context(|| {
                    format!("that is not an element of {name}, of shape {shape:?}")
                })?;
                Ok(Expr::Element(buffer, offset))
            }
            Meaning::Buffer(buffer, _) | Meaning::Pairs(buffer, _) => Ok(Expr::Buffer(buffer)),
        }
    }

    fn call(&mut self, function: &str) -> Result<Expr> {
        if function == "len" || function == "shape" {
            return self.measure(function).map(|count| Expr::Number(Int(count as i128)));
        }
        if function == "shardStart" || function == "shardSize" {
            return self.share(function);
        }
        let reduction = match function {
            "sum" => Some((Reduction::Sum, None)),
            "mean" => Some((Reduction::Mean, None)),
            "min" => Some((Reduction::Min, Some(Binary::Min))),
            "max" => Some((Reduction::Max, Some(Binary::Max))),
            _ => None,
        };
        let unary = FUNCTIONS.iter().find(|(name, _)| *name == function);
        let mut args = self.list(")")?.into_iter();
        Ok(match (unary, reduction, args.next(), args.next(), args.next()) {
            (Some(&(_, op)), _, Some(a), None, _) => Expr::Unary(op, Box::new(a)),
            (_, Some((op, _)), Some(a), None, _) => Expr::Reduce(op, Box::new(a)),
            (_, Some((_, Some(op))), Some(a), Some(b), None) => Expr::Binary(op, Box::new([a, b])),
            (None, None, ..) => bail!(
                "there is no function {function}; the functions are {}, sum, mean, min, max, \
                 len, shape, shardStart, shardSize",
                FUNCTIONS.map(|(name, _)| name).join(", ")
            ),
            _ => bail!("{function} cannot take that many arguments"),
        })
    }

    /// The rest of `shardStart(count)` or of `shardSize(count)`. Shares differ by at most one.
    fn share(&mut self, function: &str) -> Result<Expr> {
        let count = match &self.list(")")?[..] {
            [count] if !count.reads_buffers() && !count.uses_index() => tidy(count.evaluate(&[])),
            _ => bail!("{function} takes one count, of params and sizes"),
        };
        let Int(count @ 0..=0xffff_ffff_ffff_ffff) = count else {
            bail!("{function} takes a whole number from 0 up, not {count}");
        };
        let shard = self.scope.shard();
        let start = |index: u32| count * i128::from(index) / i128::from(shard.count);
        let (first, next) = (start(shard.index), start(shard.index + 1));
        Ok(Expr::Number(Int(if function == "shardStart" { first } else { next - first })))
    }

    /// The rest of `len(buffer)` or of `shape(buffer, axis)`.
    fn measure(&mut self, function: &str) -> Result<usize> {
        let name = self.name().unwrap_or_default();
        let shape = match self.scope.lookup(name) {
            Some(Meaning::Buffer(_, shape)) => shape,
            Some(Meaning::Pairs(_, shape)) => &shape[..shape.len() - 1],
            Some(Meaning::Labels(count)) => &[count],
            _ => bail!("{function} takes the name of a buffer whose shape is known"),
        };
        if function == "len" {
            ensure!(self.eat(")"), self.expected("`)`"));
            return Ok(shape.iter().product());
        }
        ensure!(self.eat(","), self.expected("`,` and an axis"));
        let axis = offset(&self.list(")")?, &[shape.len()]);
        Ok(shape
            [axis.with_context(|| format!("that is not an axis of {name}, of shape {shape:?}"))?])
    }
}

fn number(text: &str) -> Option<Number> {
    let digits = text.replace('_', "");
    if let Some(hex) = digits.strip_prefix("0x") {
        return i128::from_str_radix(hex, 16).ok().map(Int);
    }
    // C's suffix, as in 0.5f, changes nothing here: the parameter's type decides.
    let float = digits.strip_suffix('f').unwrap_or(&digits).parse().ok();
    digits.parse().ok().map(Int).or(float.map(|value| tidy(Float(value))))
}

/// The row-major offset of constant coordinates. A negative one counts from the end.
fn offset(at: &[Expr], shape: &[usize]) -> Option<usize> {
    if at.len() != shape.len() || at.iter().any(|e| e.reads_buffers() || e.uses_index()) {
        return None;
    }
    at.iter().zip(shape).try_fold(0, |offset, (coordinate, &length)| {
        let Int(value) = tidy(coordinate.evaluate(&[])) else { return None };
        let value = usize::try_from(if value < 0 { value + length as i128 } else { value }).ok()?;
        (value < length).then(|| offset * length + value)
    })
}
