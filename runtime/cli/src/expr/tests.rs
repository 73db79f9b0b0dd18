use vgpu_runtime::Number::{Float, Int};

use super::*;

struct Names;

impl Scope for Names {
    fn lookup(&self, name: &str) -> Option<Meaning<'_>> {
        match name {
            "size" => Some(Meaning::Number(Int(100))),
            "step" => Some(Meaning::Index(0)),
            "grid" => Some(Meaning::Buffer(7, &[3, 4])),
            _ => None,
        }
    }
}

#[test]
fn values() {
    for (text, value) in [
        ("1 + 2 * 3 - 4", Int(3)),
        ("8 / 2 / 2", Int(2)),
        ("2 ** 3 ** 2", Int(512)),
        ("-2 ** 2", Int(-4)),
        ("2 ** -1 * 3", Float(1.5)),
        ("size / 8", Float(12.5)),
        ("ceil(size / 8) + step", Int(18)),
        ("2 ** 64 - 1", Int(u64::MAX.into())),
        ("2 ** 127", Float(2f64.powi(127))),
        ("1e3 + 1_000 + 0x1e+1", Int(2031)),
        ("2.5e-1f", Float(0.25)),
        ("1 / 0", Float(f64::INFINITY)),
        ("-7 % 3", Int(-1)),
        ("max(abs(-3), min(9, 2))", Int(3)),
        ("len(grid) + shape(grid, 0) * shape(grid, -1)", Int(24)),
        ("2 ** 63 + 1 > 2 ** 63", Int(1)),
        ("max(0 / 0, 1) <= 1", Int(0)),
    ] {
        assert_eq!(parse(text, &Names).unwrap().evaluate(&[5]), value, "{text}");
    }
    assert_eq!(parse("grid[1, -1]", &Names).unwrap(), Expr::Element(7, 7));
}

#[test]
fn faults() {
    for (text, message) in [
        ("", "expected a number or a name at the end"),
        ("1 +* 2", "expected a number or a name at `* 2`"),
        ("(1", "expected `)` at the end"),
        ("2 size", "expected an operator or the end at `size`"),
        ("1.2.3", "1.2.3 is not a number"),
        ("sise", "sise is not a buffer, a param or"),
        ("tan(1)", "there is no function tan"),
        ("abs(1, 2)", "abs cannot take that many"),
        ("0 < step < 9", "comparisons cannot be chained"),
        ("grid[3, 0]", "not an element of grid, of shape [3, 4]"),
        ("grid[step, 0]", "not an element"),
        ("shape(grid, 2)", "not an axis"),
        ("len(size)", "len takes the name of a buffer"),
        ("größe", "gr is not a buffer"),
    ] {
        let error = parse(text, &Names).unwrap_err().to_string();
        assert!(error.contains(message), "{text}: {error}");
    }
}
