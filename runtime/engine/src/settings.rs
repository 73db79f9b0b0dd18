//! Overrides from the environment, for tests and tuning.

use vgpu_abi::wire::Isa;

use crate::{Error, Result};

#[derive(Clone, Copy)]
pub(crate) struct Settings {
    pub isa: Isa,
    pub width: Option<u32>,
}

impl Settings {
    pub fn load() -> Result<Self> {
        let best = Isa::detect()
            .ok_or_else(|| Error::Setting("this CPU lacks SSE4.2, which kernels need".into()))?;
        let isa = parsed("VGPU_ISA", "sse4.2, avx2 or avx512", |text| match text {
            "sse4.2" => Some(Isa::Sse42),
            "avx2" => Some(Isa::Avx2),
            "avx512" => Some(Isa::Avx512),
            _ => None,
        })?;
        if isa > Some(best) {
            return Err(Error::Setting("VGPU_ISA asks for more than this CPU has".into()));
        }
        let width = parsed("VGPU_WIDTH", "a power of two up to 1024", |text| {
            text.parse().ok().filter(|width: &u32| width.is_power_of_two() && *width <= 1024)
        })?;
        Ok(Self { isa: isa.unwrap_or(best), width })
    }
}

/// An empty variable counts as unset.
pub(crate) fn variable(name: &str) -> Option<std::ffi::OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

pub(crate) fn parsed<T>(
    name: &str,
    expected: &str,
    parse: impl FnOnce(&str) -> Option<T>,
) -> Result<Option<T>> {
    let Some(value) = variable(name) else { return Ok(None) };
    let parsed = value.to_str().and_then(|text| parse(text.trim()));
    parsed.map(Some).ok_or_else(|| Error::Setting(format!("{name}: {value:?} is not {expected}")))
}
