//! Which of the free units a container should get.

use std::collections::BTreeMap;

use super::parse;

/// Which card gets a slice, of those that have room for all of it.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Placement {
    /// The one with the most free units, so that load and heat are spread
    Balance,
    /// The one with the fewest, so that large slices find room later
    Pack,
}

impl Placement {
    /// Adds `free` units to the `taken` ones until there are `size`, on as few cards as will do.
    /// Cards that are `hot` come last. The CPU is one card here.
    pub(super) fn choose(
        self,
        mut taken: Vec<String>,
        free: Vec<String>,
        size: usize,
        hot: impl Fn(&str) -> bool,
    ) -> Vec<String> {
        let owner_of = |id: &str| parse(id).map(|(owner, _)| owner.to_owned());
        let (mut cards, mut strays) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        for id in free.into_iter().filter(|id| !taken.contains(id)) {
            owner_of(&id).map_or(&mut strays, |owner| cards.entry(owner).or_default()).push(id);
        }
        let in_use: Vec<_> = taken.iter().filter_map(|id| owner_of(id)).collect();

        while let wanted @ 1.. = size.saturating_sub(taken.len()) {
            let best = cards.iter().min_by_key(|(owner, ids)| {
                let (fits, room) = (ids.len() >= wanted, ids.len() as isize);
                let by_room = if fits && self == Self::Pack { room } else { -room };
                (!in_use.contains(owner), !fits, fits && hot(owner), by_room)
            });
            let Some(owner) = best.map(|(owner, _)| owner.clone()) else {
                taken.extend(strays.into_iter().take(wanted));
                break;
            };
            // Lowest first, so that the units in use are the last to go if the list shrinks.
            let mut ids = cards.remove(&owner).unwrap_or_default();
            ids.sort_by_cached_key(|id| parse(id).map(|(_, number)| number));
            taken.extend(ids.into_iter().take(wanted));
        }
        taken
    }
}
