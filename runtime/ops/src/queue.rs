//! Host code in a stream's order.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, Once, PoisonError};

use smallvec::SmallVec;
use vgpu_runtime::{Device, Stream};

use crate::error::ensure;
use crate::{Array, DType, Error, Result, View};

/// Work of fewer arithmetic steps is done sooner than another thread could be woken for it.
const WORTH_QUEUING: usize = 1 << 27;

type Views = SmallVec<[View; 3]>;

/// The first panic of queued work, until a caller is told. Its results could reach any stream.
static FAULT: Mutex<Option<String>> = Mutex::new(None);

/// A stream on which operations run. Clones share it.
///
/// Their functions may use rayon, whose global pool has a thread for each of a CPU slice's workers.
#[derive(Clone, Debug)]
pub struct Queue(Arc<Stream>);

impl Queue {
    pub fn new(stream: impl Into<Arc<Stream>>) -> Self {
        static POOL: Once = Once::new();
        let queue = Self(stream.into());
        if queue.device().is_host() {
            let threads = queue.device().properties().multiprocessors as usize;
            // A program that has set up rayon itself keeps its own size.
            POOL.call_once(|| {
                _ = rayon::ThreadPoolBuilder::new().num_threads(threads).build_global()
            });
        }
        queue
    }

    pub fn stream(&self) -> &Arc<Stream> {
        &self.0
    }

    pub fn device(&self) -> &Device {
        self.0.device()
    }

    /// A contiguous array whose elements are not set.
    pub fn empty(&self, dtype: DType, shape: &[usize]) -> Result<Array> {
        Array::empty(self.device(), dtype, shape)
    }

    /// Waits for the queued work, and reports its faults.
    pub fn synchronize(&self) -> Result<()> {
        self.0.synchronize()?;
        take_fault()
    }

    /// Runs `work` on views of the inputs and the outputs, after the stream's earlier work, and may
    /// return first. `cost` is its rough count of arithmetic steps.
    ///
    /// `work` must own no array: the drop of an array's buffer waits for queued work anyway.
    pub fn submit(
        &self,
        inputs: &[&Array],
        outputs: &[&Array],
        cost: usize,
        work: impl Fn(&[View], &[View]) + Send + Sync + 'static,
    ) -> Result<()> {
        if !self.device().is_host() {
            return self.staged(inputs, outputs, &mut |inputs, outputs| work(inputs, outputs));
        }
        let (inputs, outputs) = self.in_place(inputs, outputs)?;
        if cost < WORTH_QUEUING && self.0.is_idle()? {
            return guarded(&mut || work(&inputs, &outputs)).map_err(Error::Internal);
        }
        Ok(self.0.call(move || {
            if let Err(cause) = guarded(&mut || work(&inputs, &outputs)) {
                FAULT.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(cause);
            }
        })?)
    }

    /// As [`Self::submit`], but waits, so that `work` may borrow, and give a value or an error.
    pub fn run<T>(
        &self,
        inputs: &[&Array],
        outputs: &[&Array],
        work: impl FnOnce(&[View], &[View]) -> Result<T>,
    ) -> Result<T> {
        let (mut work, mut result) = (Some(work), None);
        self.run_now(inputs, outputs, &mut |inputs, outputs| {
            result = work.take().map(|work| work(inputs, outputs));
        })?;
        result.expect("the work has run")
    }

    fn run_now(&self, inputs: &[&Array], outputs: &[&Array], work: Work) -> Result<()> {
        if !self.device().is_host() {
            return self.staged(inputs, outputs, work);
        }
        let (inputs, outputs) = self.in_place(inputs, outputs)?;
        if !self.0.is_idle()? {
            ensure!(
                !self.0.is_capturing()?,
                Value,
                "a graph cannot record work that gives a result"
            );
            self.0.drain()?;
        }
        take_fault()?;
        guarded(&mut || work(&inputs, &outputs)).map_err(Error::Internal)
    }

    fn check(&self, inputs: &[&Array], outputs: &[&Array]) -> Result<()> {
        ensure!(
            !outputs.iter().any(|array| array.repeats()),
            Value,
            "a broadcast array is read-only"
        );
        let mut all = inputs.iter().chain(outputs);
        Ok(all.try_for_each(|array| self.device().expect_same(array.device()))?)
    }

    fn in_place(&self, inputs: &[&Array], outputs: &[&Array]) -> Result<(Views, Views)> {
        self.check(inputs, outputs)?;
        // SAFETY: the host can use a CPU slice's addresses, and a free waits for queued work.
        let view =
            |array: &&Array| unsafe { View::new(array.address() as _, array.layout().clone()) };
        Ok((inputs.iter().map(view).collect(), outputs.iter().map(view).collect()))
    }

    /// On a card, the work gets copies. Outputs are read as well, for their gaps and old values.
    fn staged(&self, inputs: &[&Array], outputs: &[&Array], work: Work) -> Result<()> {
        self.check(inputs, outputs)?;
        let mut copies = Vec::<Vec<u128>>::new();
        let mut views = Vec::new();
        for array in inputs.iter().chain(outputs) {
            let (addresses, span) = (array.addresses(), array.span());
            copies.push(vec![0; span.len().div_ceil(size_of::<u128>())]);
            let lowest = copies.last_mut().expect("just pushed").as_mut_ptr().cast::<u8>();
            // SAFETY: the copy holds the span, is aligned for any element, and outlives the view.
            unsafe {
                self.transfer(addresses.start, lowest as u64, span.len())?;
                views.push(View::new(lowest.offset(-span.start), array.layout().clone()));
            }
        }
        let (read, written) = views.split_at(inputs.len());
        guarded(&mut || work(read, written)).map_err(Error::Internal)?;
        for (array, copy) in outputs.iter().zip(&copies[inputs.len()..]) {
            // SAFETY: the same two ranges as above.
            unsafe {
                self.transfer(copy.as_ptr() as u64, array.addresses().start, array.span().len())
            }?;
        }
        Ok(())
    }

    /// Copies between the device and the host, and waits.
    ///
    /// # Safety
    ///
    /// Both ranges are valid, and nothing else uses the host's.
    pub(crate) unsafe fn transfer(&self, from: u64, to: u64, bytes: usize) -> Result<()> {
        if bytes > 0 {
            // SAFETY: passed on to the caller, and the copy is done on return.
            unsafe { self.0.copy_any(from, to, bytes) }?;
        }
        self.synchronize()
    }
}

type Work<'a> = &'a mut dyn FnMut(&[View], &[View]);

fn take_fault() -> Result<()> {
    let fault = FAULT.lock().unwrap_or_else(PoisonError::into_inner).take();
    fault.map_or(Ok(()), |cause| Err(Error::Internal(cause)))
}

fn guarded(work: &mut dyn FnMut()) -> Result<(), String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        text.or(panic.downcast_ref().copied()).unwrap_or("it panicked").to_owned()
    })
}
