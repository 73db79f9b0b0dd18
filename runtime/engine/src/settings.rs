//! Settings from the profile and the environment, which can only make the profile stricter.

use std::fs::File;
use std::time::Duration;

use vgpu_abi::probe::{DETERMINISTIC_VAR, PROBE_VAR, Probe, RECORDS_VAR, TIME_LIMIT_VAR};
use vgpu_abi::wire::Isa;
use vgpu_grant::policy::{Precision, Profile};

use crate::{Error, Result};

pub(crate) struct Settings {
    pub isa: Isa,
    pub width: Option<u32>,
    pub tune: bool,
    pub deterministic: bool,
    pub flush_subnormals: bool,
    pub time_limit: Option<Duration>,
    pub probe: Option<Probe>,
    pub records: Option<File>,
}

impl Settings {
    pub fn load(profile: &Profile) -> Result<Self> {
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
        let time_limit = parsed(TIME_LIMIT_VAR, "a time such as 5s, above zero", |text| {
            humantime::parse_duration(text).ok().filter(|limit| !limit.is_zero())
        })?;
        let time_limit = time_limit.into_iter().chain(profile.kernel_time_limit()).min();
        let probe = parsed(PROBE_VAR, "check or profile", |text| {
            [Probe::Check, Probe::Profile].into_iter().find(|probe| probe.as_str() == text)
        })?;
        let records = variable(RECORDS_VAR).map(|path| File::options().append(true).open(path));
        Ok(Self {
            isa: isa.unwrap_or(best),
            width,
            tune: switch("VGPU_TUNE")?.unwrap_or(true) && width.is_none() && probe.is_none(),
            deterministic: switch(DETERMINISTIC_VAR)?.unwrap_or(false)
                || profile.precision == Precision::Ordered,
            flush_subnormals: profile.precision == Precision::Fast,
            // A deadline must fit in an `Instant`.
            time_limit: time_limit.map(|limit| limit.min(Duration::from_secs(u32::MAX.into()))),
            probe,
            records: records.transpose().map_err(Error::system("open vgpu exec's records"))?,
        })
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

fn switch(name: &str) -> Result<Option<bool>> {
    parsed(name, "0 or 1", |text| ["0", "1"].contains(&text).then_some(text == "1"))
}
