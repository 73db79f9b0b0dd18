//! Shares a namespace's ResourceQuotas among its jobs.
//!
//! The API server is what enforces a quota. This only keeps jobs from racing for it, pod by pod.

use std::cmp::Reverse;

use k8s_openapi::jiff::Timestamp;

use crate::facts::{Cause, Demand, Limit, Quota};

pub const QUEUED: &str = "Queued";
pub const NEVER_FITS: &str = "NeverFits";

/// A job that has quota, or wants some.
#[derive(Clone, Debug, Default)]
pub struct Claim {
    pub name: String,
    pub created: Option<Timestamp>,
    pub class: Option<String>,
    pub priority: i32,
    /// Of one worker.
    pub demand: Demand,
    pub min: i32,
    pub max: i32,
    /// The workers that it may run, or 0 while it waits.
    pub granted: i32,
    /// Its pods that the quota counts. Some may be stopping.
    pub live: i32,
    /// It checkpoints, so to take a worker from it costs little.
    pub lends: bool,
    /// Something else keeps it from starting, so it must hold no place.
    pub is_stalled: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Admission {
    /// With this many workers.
    Run(i32),
    Wait(Cause),
}

#[derive(Debug, PartialEq)]
pub struct Shares {
    /// One for each claim.
    pub admissions: Vec<Admission>,
    /// Claims that should make do with fewer workers, and how many.
    pub cuts: Vec<(usize, i32)>,
}

/// One limit of one quota, and how much of it is not promised.
#[derive(Clone)]
struct Room<'a> {
    quota: &'a Quota,
    limit: &'a Limit,
    free: i128,
}

impl Room<'_> {
    fn need(&self, claim: &Claim, workers: i32) -> i128 {
        let is_covered = self.quota.covers(claim.class.as_deref());
        if is_covered { claim.demand.of(self.limit) * i128::from(workers) } else { 0 }
    }

    fn shortage(&self, claim: &Claim) -> String {
        let Self { quota, limit, .. } = self;
        let (need, hard) = (limit.show(self.need(claim, claim.min)), limit.show(limit.hard));
        format!("{need} of {}, and quota {} allows {hard}", limit.resource, quota.name)
    }
}

fn take(rooms: &mut [Room], claim: &Claim, workers: i32) {
    rooms.iter_mut().for_each(|room| room.free -= room.need(claim, workers));
}

/// Admits jobs whole, by priority and then age. None passes one that waits for the same quota, or
/// a large job would wait for ever. Only what no waiting job needs goes to further workers.
pub fn share(claims: &[Claim], quotas: &[Quota]) -> Shares {
    let mut workers: Vec<_> = claims.iter().map(|claim| claim.granted.min(claim.max)).collect();
    let mut rooms = rooms(claims, quotas, &workers);
    let mut order: Vec<_> = (0..claims.len()).collect();
    order.sort_by_key(|&i| (Reverse(claims[i].priority), claims[i].created, &claims[i].name));

    let mut waits = vec![None; claims.len()];
    // The first job that waits for each limit.
    let mut heads = vec![None; rooms.len()];
    let behind = |rooms: &[Room], heads: &[Option<usize>], claim: &Claim| {
        (0..rooms.len()).find(|&r| heads[r].is_some() && rooms[r].need(claim, 1) > 0)
    };
    for &i in order.iter().filter(|&&i| claims[i].granted == 0) {
        let claim = &claims[i];
        let more = (claim.min - claim.live).max(0);
        let is_short = |room: &Room| room.need(claim, more) > room.free.max(0);
        if let Some(room) = rooms.iter().find(|room| room.need(claim, claim.min) > room.limit.hard)
        {
            waits[i] =
                Some(Cause::new(NEVER_FITS, format!("The job needs {}.", room.shortage(claim))));
        } else if let Some(r) = behind(&rooms, &heads, claim) {
            // Its place would change with every job that ends, and each change is a write.
            let message = format!("Other jobs are ahead: it needs {}.", rooms[r].shortage(claim));
            waits[i] = Some(Cause::new(QUEUED, message));
        } else if let Some(r) = rooms.iter().position(is_short) {
            let message = format!("The job is next: it needs {}.", rooms[r].shortage(claim));
            waits[i] = Some(Cause::new(QUEUED, message));
            heads[r] = Some(i).filter(|_| !claim.is_stalled);
        } else {
            workers[i] = claim.min;
            take(&mut rooms, claim, if claim.is_stalled { 0 } else { more });
        }
    }

    for &i in &order {
        let claim = &claims[i];
        if workers[i] > 0 && !claim.is_stalled && behind(&rooms, &heads, claim).is_none() {
            let held = workers[i].max(claim.live);
            let spare = rooms.iter().filter_map(|room| room.free.checked_div(room.need(claim, 1)));
            let most = spare.min().map_or(i128::MAX, |spare| spare + i128::from(held));
            workers[i] = most.clamp(workers[i].into(), claim.max.into()) as i32;
            take(&mut rooms, claim, (workers[i] - held).max(0));
        }
    }

    let head = order.iter().find(|&&i| heads.contains(&Some(i))).map(|&i| &claims[i]);
    let kept = reclaim(claims, &order, rooms, workers.clone(), head);
    let cuts = kept.into_iter().enumerate().filter(|&(i, kept)| kept < workers[i]).collect();
    let admit = |(wait, n): (Option<_>, _)| wait.map_or(Admission::Run(n), Admission::Wait);
    Shares { admissions: waits.into_iter().zip(workers).map(admit).collect(), cuts }
}

/// A quota's own count misses pods that are promised and not yet made.
fn rooms<'a>(claims: &[Claim], quotas: &'a [Quota], workers: &[i32]) -> Vec<Room<'a>> {
    let room = |quota, limit: &'a Limit| {
        let room = Room { quota, limit, free: 0 };
        let counted: i128 = claims.iter().map(|claim| room.need(claim, claim.live)).sum();
        let held =
            claims.iter().zip(workers).map(|(claim, &n)| room.need(claim, n.max(claim.live)));
        Room { free: limit.hard - (limit.used - counted).max(0) - held.sum::<i128>(), ..room }
    };
    quotas.iter().flat_map(|quota| quota.limits.iter().map(move |l| room(quota, l))).collect()
}

/// The workers that each job keeps once the quotas are met, and the next job fits if it can.
fn reclaim(
    claims: &[Claim],
    order: &[usize],
    mut rooms: Vec<Room>,
    mut workers: Vec<i32>,
    head: Option<&Claim>,
) -> Vec<i32> {
    // Pods that are already stopping will make room by themselves.
    for (claim, &n) in claims.iter().zip(&workers) {
        take(&mut rooms, claim, (n - claim.live).min(0));
    }
    let cut = |rooms: &mut [Room], workers: &mut [i32], priority| {
        for &i in order.iter().rev().filter(|&&i| claims[i].lends && claims[i].priority <= priority)
        {
            let helps = |room: &Room| room.free < 0 && room.need(&claims[i], 1) > 0;
            while workers[i] > claims[i].min && rooms.iter().any(helps) {
                workers[i] -= 1;
                take(rooms, &claims[i], -1);
            }
        }
    };
    cut(&mut rooms, &mut workers, i32::MAX);
    let Some(head) = head else { return workers };
    let mut fewer = workers.clone();
    take(&mut rooms, head, head.min);
    cut(&mut rooms, &mut fewer, head.priority);
    if rooms.iter().all(|room| room.free >= 0 || room.need(head, 1) == 0) { fewer } else { workers }
}
