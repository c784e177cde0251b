//! Giving each item of one list a partner of its own in another. Items are known by their places.

/// The partners so far. Pairs that one round has made are never parted by a later one.
pub struct Matching {
    /// The place in the second list of each item of the first.
    pub partners: Vec<Option<usize>>,
    /// Whether each item of the second list has a partner.
    pub is_taken: Vec<bool>,
}

impl Matching {
    pub fn new(first: usize, second: usize) -> Self {
        Self { partners: vec![None; first], is_taken: vec![false; second] }
    }

    /// Pairs two items, if both are free.
    pub fn join(&mut self, first: usize, second: usize) {
        if self.partners[first].is_none() && !self.is_taken[second] {
            self.partners[first] = Some(second);
            self.is_taken[second] = true;
        }
    }

    /// Pairs free items: as many as can be at no cost, and then the cheapest of the rest. `cost` is
    /// `None` for two that cannot be partners.
    pub fn round(&mut self, cost: impl Fn(usize, usize) -> Option<usize>) {
        let mut costless = vec![Vec::new(); self.partners.len()];
        let mut costly = Vec::new();
        for first in (0..self.partners.len()).filter(|&first| self.partners[first].is_none()) {
            for second in (0..self.is_taken.len()).filter(|&second| !self.is_taken[second]) {
                match cost(first, second) {
                    Some(0) => costless[first].push(second),
                    Some(cost) => costly.push((cost, first, second)),
                    None => {}
                }
            }
        }
        let mut holders = vec![None; self.is_taken.len()];
        for first in 0..costless.len() {
            seat(first, &costless, &mut holders, &mut vec![false; self.is_taken.len()]);
        }
        for (second, holder) in holders.into_iter().enumerate() {
            if let Some(first) = holder {
                self.join(first, second);
            }
        }
        costly.sort_unstable();
        for (_, first, second) in costly {
            self.join(first, second);
        }
    }
}

/// Gives an item one of its choices, moving those who hold them to others of theirs if need be.
fn seat(
    item: usize,
    choices: &[Vec<usize>],
    holders: &mut [Option<usize>],
    was_tried: &mut [bool],
) -> bool {
    if let Some(&free) = choices[item].iter().find(|&&choice| holders[choice].is_none()) {
        holders[free] = Some(item);
        return true;
    }
    for &choice in &choices[item] {
        if !std::mem::replace(&mut was_tried[choice], true)
            && let Some(holder) = holders[choice]
            && seat(holder, choices, holders, was_tried)
        {
            holders[choice] = Some(item);
            return true;
        }
    }
    false
}
