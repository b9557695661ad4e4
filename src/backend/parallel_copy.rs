//! Orders copies that must act at once, such as those of a block's phis.

/// One of several simultaneous copies. No two have the same destination.
#[derive(Clone, Copy)]
pub struct Move<Place, Tag> {
    pub to: Place,
    pub from: Place,
    pub tag: Tag,
}

/// The same copies, in an order in which none overwrites what a later one reads. Each cycle is broken through a
/// place from `scratch`. Copies to their own source are dropped.
pub fn sequence<Place: Copy + Ord, Tag: Copy>(
    mut moves: Vec<Move<Place, Tag>>,
    mut scratch: impl FnMut(Tag) -> Place,
) -> Vec<Move<Place, Tag>> {
    moves.retain(|step| step.to != step.from);
    if moves.len() < 2 {
        return moves;
    }
    moves.sort_unstable_by_key(|step| step.to);
    // For each copy, the one that overwrites its source; and for each, how many still need its destination.
    let overwriters: Vec<_> =
        moves.iter().map(|step| moves.binary_search_by_key(&step.from, |other| other.to).ok()).collect();
    let mut readers = vec![0u32; moves.len()];
    overwriters.iter().flatten().for_each(|&overwriter| readers[overwriter] += 1);
    let mut is_done = vec![false; moves.len()];
    let mut ordered = Vec::with_capacity(moves.len() + 1);
    for first in 0..moves.len() {
        let mut next = Some(first);
        while let Some(index) = next.filter(|&index| !is_done[index] && readers[index] == 0) {
            is_done[index] = true;
            ordered.push(moves[index]);
            next = overwriters[index].inspect(|&overwriter| readers[overwriter] -= 1);
        }
    }
    for first in 0..moves.len() {
        if std::mem::replace(&mut is_done[first], true) {
            continue;
        }
        let saved = scratch(moves[first].tag);
        ordered.push(Move { to: saved, ..moves[first] });
        let mut next = overwriters[first];
        while let Some(index) = next.filter(|&index| !is_done[index]) {
            is_done[index] = true;
            ordered.push(moves[index]);
            next = overwriters[index];
        }
        ordered.push(Move { from: saved, ..moves[first] });
    }
    ordered
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn acts_as_if_at_once() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let mut moves = Vec::new();
            for to in 0..7 {
                if random.u8(..8) > 0 {
                    moves.push(Move { to, from: random.usize(..7), tag: () });
                }
            }
            let mut expected: Vec<_> = (0..7).collect();
            moves.iter().for_each(|step| expected[step.to] = step.from);
            let mut places: Vec<_> = (0..8).collect();
            sequence(moves, |()| 7).iter().for_each(|step| places[step.to] = places[step.from]);
            assert_eq!(places[..7], expected);
        }
    }
}
