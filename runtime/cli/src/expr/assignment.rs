//! The text of an `op` step: `u, s, vt = svd(a.T, full_matrices=false)`.

use anyhow::{Context, Result, ensure};

use super::parse::Parser;
use super::{Expr, Scope};

pub struct Assignment<'a> {
    pub targets: Vec<&'a str>,
    pub function: &'a str,
    /// Each with its name, if it has one.
    pub args: Vec<(Option<&'a str>, Argument)>,
}

pub enum Argument {
    Expr(Expr),
    /// A buffer with its last two axes swapped.
    Transposed(usize),
    Bool(bool),
    Text(String),
    List(Vec<Argument>),
}

pub fn parse<'a>(text: &'a str, scope: &dyn Scope) -> Result<Assignment<'a>> {
    const FORM: &str = "an op is written as `c = matmul(a, b)`";
    let mut parser = Parser { rest: text, scope };
    let mut targets = vec![parser.name().context(FORM)?];
    while parser.eat(",") {
        targets.push(parser.name().context(FORM)?);
    }
    ensure!(parser.eat("="), FORM);
    let function = parser.name().context(FORM)?;
    ensure!(parser.eat("("), FORM);
    let mut args = Vec::new();
    while !parser.eat(")") {
        ensure!(args.is_empty() || parser.eat(","), parser.expected("`,` or `)`"));
        let start = parser.rest;
        let name = parser.name().filter(|_| !parser.eat("==") && parser.eat("="));
        if name.is_none() {
            parser.rest = start;
        }
        args.push((name, argument(&mut parser)?));
    }
    parser.end()?;
    Ok(Assignment { targets, function, args })
}

fn argument(parser: &mut Parser) -> Result<Argument> {
    if let Some(quote) = ["'", "\""].into_iter().find(|quote| parser.eat(quote)) {
        let (text, rest) = parser.rest.split_once(quote).context("a quote is not closed")?;
        parser.rest = rest;
        return Ok(Argument::Text(text.into()));
    }
    if parser.eat("[") {
        let mut items = Vec::new();
        while !parser.eat("]") {
            ensure!(items.is_empty() || parser.eat(","), parser.expected("`,` or `]`"));
            items.push(argument(parser)?);
        }
        return Ok(Argument::List(items));
    }
    let start = parser.rest;
    match parser.name() {
        Some("true" | "True") => return Ok(Argument::Bool(true)),
        Some("false" | "False") => return Ok(Argument::Bool(false)),
        _ => parser.rest = start,
    }
    Ok(match parser.expression(0)? {
        Expr::Buffer(buffer) if parser.eat(".T") => Argument::Transposed(buffer),
        other => Argument::Expr(other),
    })
}
