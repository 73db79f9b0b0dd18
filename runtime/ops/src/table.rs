//! Every operation, by name.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use crate::error::ensure;
use crate::{Array, Error, Options, Queue, Result};

/// Each module's rows.
const MODULES: &[&[Operation]] = &[
    // In alphabetical order.
    crate::copy::OPERATIONS,
    crate::elementwise::OPERATIONS,
    crate::linalg::EINSUM,
    crate::linalg::FACTORS,
    crate::linalg::PRODUCTS,
    crate::linalg::SPARSE,
    crate::reduce::OPERATIONS,
    crate::signal::calculus::OPERATIONS,
    crate::signal::convolve::OPERATIONS,
    crate::signal::fft::OPERATIONS,
    crate::signal::multipole::OPERATIONS,
];

type Run = fn(&Queue, &[Array], &Options) -> Result<Vec<Array>>;

/// A function from arrays and options to arrays.
#[derive(Debug)]
pub struct Operation {
    pub name: &'static str,
    /// How many arrays it takes.
    pub inputs: RangeInclusive<usize>,
    /// The names of its options.
    pub options: &'static [&'static str],
    run: Run,
}

impl Operation {
    pub(crate) const fn new(
        name: &'static str,
        inputs: RangeInclusive<usize>,
        options: &'static [&'static str],
        run: Run,
    ) -> Self {
        Self { name, inputs, options, run }
    }

    pub fn all() -> impl Iterator<Item = &'static Self> {
        MODULES.iter().copied().flatten()
    }

    pub fn find(name: &str) -> Result<&'static Self> {
        static BY_NAME: LazyLock<HashMap<&str, &Operation>> =
            LazyLock::new(|| Operation::all().map(|row| (row.name, row)).collect());
        BY_NAME.get(name).copied().ok_or_else(|| {
            let mut known: Vec<_> = BY_NAME.keys().copied().collect();
            known.sort_unstable();
            Error::Value(format!("there is no operation {name}; there are: {}", known.join(", ")))
        })
    }

    /// Checks the number of arrays and the names of the options, which needs no device.
    pub fn check(&self, inputs: usize, options: &Options) -> Result<()> {
        let name = self.name;
        if !self.inputs.contains(&inputs) {
            let wanted = match (*self.inputs.start(), *self.inputs.end()) {
                (1, 1) => "1 array".into(),
                (least, most) if least == most => format!("{least} arrays"),
                (least, most) => format!("{least} to {most} arrays"),
            };
            return Err(Error::Type(format!("{name} takes {wanted}, not {inputs}")));
        }
        for (option, _) in &options.0 {
            let known = self.options;
            ensure!(
                known.contains(&&**option),
                Type,
                "{name} has no option {option}, only {known:?}"
            );
        }
        Ok(())
    }

    /// The results, which may be views of the inputs, and may still be in the making on `queue`.
    pub fn call(&self, queue: &Queue, inputs: &[Array], options: &Options) -> Result<Vec<Array>> {
        self.check(inputs.len(), options)?;
        (self.run)(queue, inputs, options)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_operations_share_a_name() {
        for row in Operation::all() {
            assert_eq!(
                Operation::all().filter(|other| other.name == row.name).count(),
                1,
                "{row:?}"
            );
        }
    }
}
