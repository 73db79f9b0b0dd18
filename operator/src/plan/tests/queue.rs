//! Who gets a namespace's quota.

use k8s_openapi::api::core::v1::ResourceQuota;

use super::*;
use crate::facts::Quota;
use crate::plan::queue::{Shares, share};

const UNITS: &str = "requests.vgpu.spacewink.io/gpu";

fn quota_of(resource: &str, hard: &str, used: &str, more: Value) -> Quota {
    let mut spec = more;
    spec["hard"] = json!({resource: hard});
    let status = json!({"hard": spec["hard"], "used": {resource: used}});
    Quota::from(&parse::<ResourceQuota>(
        json!({"metadata": {"name": "q"}, "spec": spec, "status": status}),
    ))
}

fn quota(hard: i32, used: i32) -> [Quota; 1] {
    [quota_of(UNITS, &hard.to_string(), &used.to_string(), json!({}))]
}

fn waiting(age: i64, units: i32) -> Claim {
    let job = container_job(json!({"gpus": units}));
    let claim = with_case(&job, &Observed::default(), 0, |case| case.claim(&settings(), &[]));
    Claim { created: Some(at(-age)), ..claim.unwrap() }
}

fn elastic(min: i32, max: i32, running: i32) -> Claim {
    Claim { min, max, granted: running, live: running, lends: true, ..waiting(100, 1) }
}

/// Each claim's workers, or 0 if it waits.
fn workers(shares: &Shares) -> Vec<i32> {
    let count = |admission: &_| if let Admission::Run(n) = admission { *n } else { 0 };
    shares.admissions.iter().map(count).collect()
}

#[test]
fn jobs_go_by_priority_and_then_age() {
    let claims =
        [waiting(1, 1), waiting(3, 1), waiting(2, 1), Claim { priority: 5, ..waiting(0, 1) }];
    assert_eq!(workers(&share(&claims, &quota(1, 0))), [0, 0, 0, 1]);
    assert_eq!(workers(&share(&claims, &quota(3, 0))), [0, 1, 1, 1]);
}

#[test]
fn a_job_waits_whole_and_only_one_that_never_fits_is_passed() {
    let shares = share(&[waiting(3, 5), waiting(2, 3), waiting(1, 1)], &quota(4, 2));
    let told = |reason, start, units| {
        Admission::Wait(Cause::new(
            reason,
            format!("{start} {units} of {UNITS}, and quota q allows 4."),
        ))
    };
    let expected = [
        told("NeverFits", "The job needs", 5),
        told("Queued", "The job is next: it needs", 3),
        told("Queued", "Other jobs are ahead: it needs", 1),
    ];
    assert_eq!(shares.admissions, expected);
    assert_eq!(workers(&share(&[waiting(3, 5), waiting(1, 1)], &quota(4, 2))), [0, 1]);
    let stalled = Claim { is_stalled: true, ..waiting(2, 2) };
    assert_eq!(workers(&share(&[stalled, waiting(1, 2)], &quota(2, 0))), [1, 1]);
}

#[test]
fn a_promise_counts_before_its_pod_and_once_after() {
    let promised = |live| Claim { granted: 1, live, ..waiting(0, 2) };
    assert_eq!(workers(&share(&[promised(0), waiting(9, 2)], &quota(3, 0))), [1, 0]);
    assert_eq!(workers(&share(&[promised(1), waiting(9, 2)], &quota(4, 2))), [1, 1]);
}

#[test]
fn every_resource_and_scope_of_a_quota_is_heeded() {
    let class = |operator, values| {
        let scope = json!({"scopeName": "PriorityClass", "operator": operator, "values": values});
        json!({"scopeSelector": {"matchExpressions": [scope]}})
    };
    for (resource, hard, more, admitted) in [
        ("cpu", "3", json!({}), 2),
        ("limits.memory", "4607Mi", json!({}), 1),
        ("pods", "1", json!({"scopes": ["NotTerminating"]}), 1),
        ("pods", "1", json!({"scopes": ["BestEffort"]}), 3),
        ("pods", "1", class("In", json!(["low"])), 1),
        ("pods", "1", class("NotIn", json!(["low"])), 3),
        ("requests.ephemeral-storage", "0", json!({}), 3),
        ("secrets", "0", json!({}), 3),
    ] {
        let claims = [1, 2, 3].map(|age| Claim { class: Some("low".into()), ..waiting(age, 1) });
        let shares = share(&claims, &[quota_of(resource, hard, "0", more)]);
        assert_eq!(workers(&shares).iter().sum::<i32>(), admitted, "{resource}");
    }
}

#[test]
fn workers_follow_free_quota_between_their_bounds() {
    for (hard, expected) in [(1, 0), (2, 2), (5, 5), (9, 6)] {
        assert_eq!(workers(&share(&[elastic(2, 6, 0)], &quota(hard, 0))), [expected]);
    }
    assert_eq!(workers(&share(&[elastic(2, 6, 2), waiting(0, 2)], &quota(5, 2))), [3, 1]);
    assert_eq!(share(&[elastic(2, 6, 6)], &quota(3, 6)).cuts, [(0, 3)]);
    assert_eq!(share(&[elastic(2, 6, 6)], &quota(1, 6)).cuts, [(0, 2)]);
}

#[test]
fn workers_are_given_up_only_when_that_is_cheap_and_of_use() {
    let cuts = |running: Claim, units| share(&[running, waiting(0, units)], &quota(6, 6)).cuts;
    assert_eq!(cuts(elastic(2, 6, 6), 3), [(0, 3)]);
    assert_eq!(cuts(elastic(2, 6, 6), 5), []);
    assert_eq!(cuts(Claim { lends: false, ..elastic(2, 6, 6) }, 3), []);
    assert_eq!(cuts(Claim { priority: 1, ..elastic(2, 6, 6) }, 3), []);
    assert_eq!(cuts(Claim { granted: 3, ..elastic(2, 6, 6) }, 3), [], "they are stopping already");
}

#[test]
fn random_jobs_all_finish_in_order_within_the_quota() {
    let mut seed = 7_u32;
    let mut random = |below: i32| {
        seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (seed >> 16) as i32 % below
    };
    for _ in 0..50 {
        let new = |age| {
            let (units, min) = (1 + random(3), 1 + random(2));
            (
                units,
                Claim {
                    min,
                    max: min + random(3),
                    priority: random(2),
                    lends: true,
                    ..waiting(age, units)
                },
            )
        };
        let (mut units, mut claims): (Vec<_>, Vec<_>) = (0..12).map(new).unzip();
        while !claims.is_empty() {
            let used = |claims: &[Claim]| claims.iter().zip(&units).map(|(c, n)| c.live * n).sum();
            let shares = share(&claims, &quota(6, used(&claims)));
            let mut granted = workers(&shares);
            shares.cuts.into_iter().for_each(|(i, kept)| granted[i] = kept);
            let rank = |i: usize| (-claims[i].priority, claims[i].created);
            let last_in = (0..claims.len())
                .filter(|&i| granted[i] > 0 && claims[i].granted == 0)
                .map(rank)
                .max();
            assert!((0..claims.len()).all(|i| granted[i] > 0 || Some(rank(i)) > last_in));
            claims
                .iter_mut()
                .zip(granted)
                .for_each(|(claim, n)| (claim.granted, claim.live) = (n, n));
            assert!((1..=6).contains(&used(&claims)));
            let ends = random(claims.len() as i32) as usize;
            if claims[ends].live > 0 {
                _ = (claims.remove(ends), units.remove(ends));
            }
        }
    }
}
