//! Linking PTX. The "cubin" that comes out is one module of PTX.

use std::ffi::CString;
use std::sync::Mutex;

use vgpu_cuda::*;
use vgpu_engine::report;

use super::image::{self, Options};
use crate::edge::{INVALID_VALUE, Out, Result, Text, lock, require, unsupported};
use crate::handles::Handles;
use crate::state::healthy;

static LINKS: Handles<Link> = Handles::new();

struct Link {
    options: Options,
    /// Each one's name and text.
    inputs: Mutex<Vec<(String, String)>>,
    outputs: Mutex<Vec<CString>>,
}

pub unsafe fn cuLinkCreate_v2(
    count: c_uint,
    options: *mut CUjit_option,
    values: *mut *mut c_void,
    link: Out<CUlinkState>,
) -> Result {
    healthy()?;
    // SAFETY: the API has the program keep the options for as long as the link.
    let options = unsafe { Options::new(count, options, values) }?;
    let (inputs, outputs) = Default::default();
    link.fill(|| Ok(LINKS.add(Link { options, inputs, outputs })))
}

fn add(link: CUlinkState, kind: CUjitInputType, bytes: &[u8], name: &Text) -> Result {
    let link = LINKS.get(link)?;
    let name = String::from_utf8_lossy(name.bytes().unwrap_or(b"input"));
    let texts = match kind {
        CU_JIT_INPUT_PTX | CU_JIT_INPUT_CUBIN | CU_JIT_INPUT_FATBINARY => {
            vec![link.options.report(|log| image::ptx(bytes, log))?]
        }
        CU_JIT_INPUT_OBJECT | CU_JIT_INPUT_LIBRARY => {
            vgpu_ptx::embedded(bytes).into_iter().map(|(_, text)| text.into()).collect()
        }
        CU_JIT_INPUT_NVVM => return Err(unsupported("linking NVVM IR")),
        _ => return Err(INVALID_VALUE),
    };
    lock(&link.inputs).extend(texts.into_iter().map(|text| (name.to_string(), text)));
    Ok(())
}

pub unsafe fn cuLinkAddData_v2(
    link: CUlinkState,
    kind: CUjitInputType,
    data: *mut c_void,
    bytes: usize,
    name: Text,
    _count: c_uint,
    _options: *mut CUjit_option,
    _values: *mut *mut c_void,
) -> Result {
    require(!data.is_null() && bytes > 0)?;
    // SAFETY: the data has that many bytes.
    add(link, kind, unsafe { std::slice::from_raw_parts(data.cast(), bytes) }, &name)
}

pub fn cuLinkAddFile_v2(
    link: CUlinkState,
    kind: CUjitInputType,
    path: Text,
    _count: c_uint,
    _options: *mut CUjit_option,
    _values: *mut *mut c_void,
) -> Result {
    add(link, kind, &image::read(&path)?, &path)
}

pub fn cuLinkComplete(link: CUlinkState, image: Out<*mut c_void>, bytes: Out<usize>) -> Result {
    let link = LINKS.get(link)?;
    let inputs = lock(&link.inputs);
    let inputs: Vec<_> = inputs.iter().map(|(name, text)| (&**name, &**text)).collect();
    let text = link.options.report(|log| {
        vgpu_ptx::link(&inputs).map_err(|error| {
            *log = error.to_string();
            report(&error);
            CUDA_ERROR_INVALID_PTX.into()
        })
    })?;
    let text = CString::new(text).or(Err(CUDA_ERROR_INVALID_PTX))?;
    image.set(text.as_ptr().cast_mut().cast())?;
    bytes.offer(text.count_bytes() + 1);
    lock(&link.outputs).push(text);
    Ok(())
}

pub fn cuLinkDestroy(link: CUlinkState) -> Result {
    LINKS.remove(link).map(drop)
}
