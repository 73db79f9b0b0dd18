//! The plans that were used last.

use std::any::Any;
use std::sync::{Arc, Mutex, PoisonError};

const KEPT_PLANS: usize = 128;
/// A bound on the sum of the lengths, and so on the tables' memory.
const KEPT_POINTS: usize = 1 << 23;

type Entry = (usize, Arc<dyn Any + Send + Sync>);

static PLANS: Mutex<Vec<Entry>> = Mutex::new(Vec::new());

/// The plan of type `P` for a length.
pub fn planned<P: Any + Send + Sync>(len: usize, make: impl FnOnce() -> P) -> Arc<P> {
    let lock = || PLANS.lock().unwrap_or_else(PoisonError::into_inner);
    let mut plans = lock();
    if let Some(index) = plans.iter().rposition(|entry| entry.0 == len && entry.1.is::<P>()) {
        plans[index..].rotate_left(1);
        return plans[plans.len() - 1].1.clone().downcast().expect("the type was checked");
    }
    // Plans are made of plans.
    drop(plans);
    let plan = Arc::new(make());
    let mut plans = lock();
    while plans.len() >= KEPT_PLANS
        || plans.iter().map(|entry| entry.0).sum::<usize>() > KEPT_POINTS
    {
        plans.remove(0);
    }
    plans.push((len, plan.clone()));
    plan
}
