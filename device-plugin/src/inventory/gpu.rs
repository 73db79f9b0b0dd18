//! Slices of cards. A unit is an amount of a card's memory, with a matching share of its time.

use std::collections::BTreeMap;

use super::{Policy, Unit};
use crate::cards::{Card, Cards};

/// A share is counted in thousandths, and no unit's may be nothing.
const MAX_UNITS: u32 = 1000;
const LABEL_LIMIT: usize = 63;

/// The labels that describe a node's cards, after their prefix.
pub(super) const LABELS: [&str; 6] =
    ["card", "card-count", "card-memory-mib", "compute-capability", "driver", "sharing"];

impl Policy {
    pub fn units_of(&self, card: &Card) -> u32 {
        if self.whole_cards {
            return 1;
        }
        (card.facts.memory_bytes / self.unit.memory_bytes).min(MAX_UNITS.into()) as u32
    }

    pub(super) fn list(&self, card: &Card) -> impl Iterator<Item = Unit> {
        (0..self.units_of(card)).map(|number| Unit {
            id: super::id(&card.facts.uuid, number),
            healthy: card.health.fault.is_none(),
            numa_node: card.facts.numa_node,
        })
    }

    /// What `units` of a card's units come to.
    pub(super) fn part(&self, card: &Card, units: u32) -> vgpu_grant::Card {
        let unit = if self.whole_cards { u64::MAX } else { self.unit.memory_bytes };
        vgpu_grant::Card {
            uuid: card.facts.uuid.clone(),
            memory_bytes: unit.saturating_mul(units.into()).min(card.facts.memory_bytes),
            share_millis: (units * 1000 / self.units_of(card).max(1)).min(1000),
        }
    }

    /// Those of [`LABELS`] on which all the cards agree.
    pub(super) fn labels(&self, cards: &Cards) -> BTreeMap<&'static str, String> {
        let common = |value: fn(&Card) -> String| {
            let first = value(cards.list.first()?);
            cards.list.iter().all(|card| value(card) == first).then_some(first)
        };
        let values = [
            common(|card| card.facts.name.clone()),
            Some(cards.list.len().to_string()),
            common(|card| (card.facts.memory_bytes >> 20).to_string()),
            common(|card| card.facts.capability.clone()),
            cards.driver.as_ref().map(|driver| driver.version.clone()),
            Some(if self.whole_cards { "whole" } else { "shared" }.into()),
        ];
        let pairs = LABELS.into_iter().zip(values);
        pairs.filter_map(|(name, value)| Some((name, label_value(&value?)))).collect()
    }
}

/// A label's value has only letters, digits and `-_.`, and a letter or digit at each end.
fn label_value(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '.');
    let mut value = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    value.truncate(LABEL_LIMIT);
    value.trim_matches(['-', '.']).into()
}
