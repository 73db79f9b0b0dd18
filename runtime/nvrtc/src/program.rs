//! A program's state between the calls that make, compile and read it.

use std::ffi::{CStr, CString, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use vgpu_toolkit::{Error, Toolkit, rtc};

use crate::{Fault, Result, own_path};

pub struct Program {
    input: rtc::Program,
    log: CString,
    output: Option<Output>,
}

struct Output {
    ptx: CString,
    lowered: Vec<CString>,
    for_card: bool,
}

fn c_string(text: String) -> CString {
    CString::new(text.replace('\0', "")).unwrap_or_default()
}

impl Program {
    pub(crate) fn new(input: rtc::Program) -> Self {
        Self { input, log: CString::default(), output: None }
    }

    pub(crate) fn add_expression(&mut self, expression: String) -> Result {
        if self.output.is_some() {
            return Err(Fault::ExpressionTooLate);
        }
        self.input.expressions.push(expression);
        Ok(())
    }

    pub(crate) fn compile(&mut self, options: &[String]) -> Result {
        self.output = None;
        let toolkit = Toolkit::around(Path::new(OsStr::from_bytes(own_path().to_bytes())));
        match toolkit.and_then(|toolkit| toolkit.compile_program(&self.input, options)) {
            Ok(rtc::Compiled { ptx, warnings, lowered, for_card }) => {
                let lowered = lowered.into_iter().map(c_string).collect();
                self.output = Some(Output { ptx: c_string(ptx), lowered, for_card });
                self.log = c_string(warnings);
                Ok(())
            }
            Err(error) => {
                self.log = c_string(format!("{error}\n"));
                Err(match error {
                    Error::Usage(_) => Fault::Option,
                    Error::Compile { .. } => Fault::Compilation,
                    _ => Fault::Builtin,
                })
            }
        }
    }

    pub(crate) fn lowered(&self, expression: &str) -> Result<&CStr> {
        let output = self.output.as_ref().ok_or(Fault::NameTooEarly)?;
        let index = self.input.expressions.iter().position(|added| added == expression);
        Ok(&output.lowered[index.ok_or(Fault::Expression)?])
    }

    pub(crate) fn log(&self) -> Result<&[u8]> {
        Ok(self.log.as_bytes_with_nul())
    }

    pub(crate) fn ptx(&self) -> Result<&[u8]> {
        Ok(self.output.as_ref().ok_or(Fault::Program)?.ptx.as_bytes_with_nul())
    }

    /// The PTX, which any driver loads as it would a cubin. As in NVRTC, a virtual architecture
    /// has none.
    pub(crate) fn cubin(&self) -> Result<&[u8]> {
        if self.output.as_ref().is_some_and(|output| !output.for_card) {
            Ok(&[])
        } else {
            self.ptx()
        }
    }

    /// An output whose option is refused. NVRTC too leaves it empty without that option.
    pub(crate) fn not_made(&self) -> Result<&[u8]> {
        Ok(&[])
    }
}
