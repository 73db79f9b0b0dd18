//! `libcurand.so.10`: a C edge over vgpu-ops. `curand.h` declares each function.
//!
//! Every pseudorandom type gives the words of Philox 4x32-10 in order, so results are not NVIDIA's.
//! A generator is for one thread at a time, and a host generator's output has the stated length.

mod philox;

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

use philox::{Position, normals, normals_double, uniform, uniform_double};
use vgpu_ops::{Element, Error, Layout, Queue, edge::guard};

/// Major, minor and patch, as in the header.
const VERSION: [c_int; 3] = [10, 3, 9];

/// `curandStatus_t`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
enum Status {
    Success = 0,
    NotInitialized = 101,
    TypeError = 103,
    OutOfRange = 104,
    LengthNotMultiple = 105,
    LaunchFailure = 201,
    InitializationFailed = 203,
    Internal = 999,
}

#[derive(Debug, thiserror::Error)]
#[error("{1}")]
struct Failure(Status, String);

type Result<T = ()> = std::result::Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        use vgpu_runtime::Error::{NoDevice, NoDriver};
        let status = match error {
            Error::Internal(_) => Status::Internal,
            Error::Device(NoDriver | NoDevice { .. }) => Status::InitializationFailed,
            _ => Status::LaunchFailure,
        };
        Self(status, error.to_string())
    }
}

fn require(holds: bool, status: Status, message: &str) -> Result {
    if holds { Ok(()) } else { Err(Failure(status, message.into())) }
}

fn edge(call: &'static str, body: impl FnOnce() -> Result) -> Status {
    guard(call, body).map_or_else(|failure| failure.0, |()| Status::Success)
}

struct Generator {
    /// `None` if it fills host memory.
    queue: Option<Queue>,
    offset: u64,
    next: Position,
}

type Handle<'a> = Option<&'a mut Generator>;

fn on(
    call: &'static str,
    generator: Handle,
    body: impl FnOnce(&mut Generator) -> Result,
) -> Status {
    edge(call, || {
        body(
            generator
                .ok_or_else(|| Failure(Status::NotInitialized, "the generator is null".into()))?,
        )
    })
}

fn create(to: Option<&mut *mut Generator>, kind: c_int, on_device: bool) -> Result {
    require(
        !(200..=204).contains(&kind),
        Status::TypeError,
        "quasirandom generators are not supported",
    )?;
    require(
        matches!(kind, 100 | 101 | 121 | 141 | 142 | 161),
        Status::TypeError,
        "there is no such type of generator",
    )?;
    let to =
        to.ok_or_else(|| Failure(Status::InitializationFailed, "the pointer is null".into()))?;
    // SAFETY: cuRAND's caller keeps a generator's context for as long as it uses the generator.
    let queue = on_device.then(|| unsafe { Queue::current(null_mut()) }).transpose()?;
    *to = Box::into_raw(Box::new(Generator { queue, offset: 0, next: Position::default() }));
    Ok(())
}

/// An argument that points to a generator's output. Only a C caller makes one.
#[repr(transparent)]
struct Output<T>(*mut T);

impl Generator {
    /// Each element takes `words` words.
    fn generate<T: Element>(
        &mut self,
        Output(first): Output<T>,
        len: usize,
        words: usize,
        fill: impl Fn(Position, &mut [T]) + Send + Sync + 'static,
    ) -> Result {
        let (position, layout) = (self.next, Layout::contiguous(T::DTYPE, &[len])?);
        match &self.queue {
            _ if len == 0 => {}
            // SAFETY: the caller keeps the memory until the stream, which orders its uses, is done.
            Some(queue) => unsafe {
                let (output, cost) = (queue.foreign(first as u64, layout)?, len.saturating_mul(32));
                queue.submit(&[], &[&output], cost, move |_, outputs| {
                    fill(position, outputs[0].slice_mut())
                })?;
            },
            None => {
                require(
                    !first.is_null() && first.is_aligned(),
                    Status::LaunchFailure,
                    "the output is null or misaligned",
                )?;
                // SAFETY: the caller's promise.
                fill(position, unsafe { std::slice::from_raw_parts_mut(first, len) });
            }
        }
        self.next.word = position.word.wrapping_add((len * words) as u64);
        Ok(())
    }

    /// Makes each `N` elements from `WORDS` words.
    fn map<T: Element, const WORDS: usize, const N: usize>(
        &mut self,
        output: Output<T>,
        len: usize,
        make: impl Fn([u32; WORDS]) -> [T; N] + Send + Sync + 'static,
    ) -> Result {
        require(len.is_multiple_of(N), Status::LengthNotMultiple, "the length must be even")?;
        self.generate(output, len, WORDS / N, move |position, output| position.fill(output, &make))
    }
}

/// Functions whose first argument is a generator.
macro_rules! methods {
    ($($name:ident($this:ident $(, $argument:ident: $type:ty)*) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(generator: Handle $(, $argument: $type)*) -> Status {
            on(stringify!($name), generator, |$this| $body)
        }
    )*};
}

methods! {
    curandSetStream(this, stream: *mut c_void) {
        if let Some(queue) = &mut this.queue {
            // SAFETY: cuRAND's caller keeps the stream for as long as the generator uses it.
            *queue = Queue::new(unsafe { queue.device().borrow_stream(stream) });
        }
        Ok(())
    }
    curandSetPseudoRandomGeneratorSeed(this, seed: u64) {
        this.next = Position { seed, word: this.offset };
        Ok(())
    }
    curandSetGeneratorOffset(this, offset: u64) {
        (this.offset, this.next.word) = (offset, offset);
        Ok(())
    }
    curandSetGeneratorOrdering(_this, ordering: c_int) {
        require((100..=104).contains(&ordering), Status::OutOfRange, "that is not a pseudorandom ordering")
    }
    curandGenerateSeeds(_this) {
        Ok(())
    }
    curandGenerate(this, output: Output<u32>, len: usize) {
        this.map(output, len, |word: [u32; 1]| word)
    }
    curandGenerateUniform(this, output: Output<f32>, len: usize) {
        this.map(output, len, |[word]| [uniform(word)])
    }
    curandGenerateUniformDouble(this, output: Output<f64>, len: usize) {
        this.map(output, len, |[low, high]| [uniform_double(low, high)])
    }
    curandGenerateNormal(this, output: Output<f32>, len: usize, mean: f32, deviation: f32) {
        this.map(output, len, move |words| normals(words).map(|x| mean + deviation * x))
    }
    curandGenerateNormalDouble(this, output: Output<f64>, len: usize, mean: f64, deviation: f64) {
        this.map(output, len, move |words| normals_double(words).map(|x| mean + deviation * x))
    }
    curandGenerateLogNormal(this, output: Output<f32>, len: usize, mean: f32, deviation: f32) {
        this.map(output, len, move |words| normals(words).map(|x| (mean + deviation * x).exp()))
    }
    curandGenerateLogNormalDouble(this, output: Output<f64>, len: usize, mean: f64, deviation: f64) {
        this.map(output, len, move |words| normals_double(words).map(|x| (mean + deviation * x).exp()))
    }
    curandGeneratePoisson(this, output: Output<u32>, len: usize, mean: f64) {
        require(mean > 0.0 && mean <= 4e9, Status::OutOfRange, "lambda must be above 0, and at most 4e9")?;
        this.generate(output, len, 1, move |position, output| position.fill_poisson(output, mean))
    }
}

#[unsafe(no_mangle)]
extern "C" fn curandCreateGenerator(to: Option<&mut *mut Generator>, kind: c_int) -> Status {
    edge("curandCreateGenerator", || create(to, kind, true))
}

#[unsafe(no_mangle)]
extern "C" fn curandCreateGeneratorHost(to: Option<&mut *mut Generator>, kind: c_int) -> Status {
    edge("curandCreateGeneratorHost", || create(to, kind, false))
}

#[unsafe(no_mangle)]
extern "C" fn curandDestroyGenerator(mut generator: Option<Box<Generator>>) -> Status {
    on("curandDestroyGenerator", generator.as_deref_mut(), |_| Ok(()))
}

fn answer(to: Option<&mut c_int>, value: Option<c_int>) -> Result {
    let wrong =
        || Failure(Status::OutOfRange, "the pointer is null, or the property unknown".into());
    to.zip(value).map(|(to, value)| *to = value).ok_or_else(wrong)
}

#[unsafe(no_mangle)]
extern "C" fn curandGetVersion(version: Option<&mut c_int>) -> Status {
    let [major, minor, patch] = VERSION;
    edge("curandGetVersion", || answer(version, Some(major * 1000 + minor * 100 + patch)))
}

#[unsafe(no_mangle)]
extern "C" fn curandGetProperty(property: c_int, value: Option<&mut c_int>) -> Status {
    edge("curandGetProperty", || answer(value, VERSION.get(property as usize).copied()))
}

// cuRAND has no status for this. Most of these calls are for quasirandom generators.
vgpu_ops::unsupported! {
    Status::TypeError;
    curandSetQuasiRandomGeneratorDimensions curandGenerateLongLong curandGetDirectionVectors32
    curandGetDirectionVectors64 curandGetScrambleConstants32 curandGetScrambleConstants64
    curandCreatePoissonDistribution curandDestroyDistribution
}
