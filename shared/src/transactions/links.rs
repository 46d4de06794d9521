//! Joins the pieces of transactions that were suspended and resumed.

use super::piece::{Hit, Mark, Piece};
use super::plan::{Method, Plan};
use super::scan::{Sink, Stop};

/// A token, with the process that it is unique in.
type Link = (u32, u64);

/// What becomes of a transaction whose last piece this is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Close {
    Ended,
    Stopped(Stop),
}

#[derive(Default)]
pub struct Links {
    /// The hits of every piece, one piece after another.
    hits: Piece,
    /// Where each piece ends.
    pieces: Vec<(Mark, Close)>,
    begun: Vec<usize>,
    resumed: Vec<(Link, usize)>,
}

fn link_of(hit: &Hit, plan: &Plan) -> Option<Link> {
    let token = *hit.words.get(plan.probe(hit.probe).link_word?)?;
    // The token is 0 where the suspend was not recorded.
    (token != 0).then(|| (plan.definitions.threads[hit.thread.0 as usize].process, token))
}

impl Links {
    pub fn add(&mut self, piece: &Piece, close: Close, plan: &Plan) {
        let Some(first) = piece.hits().next() else { return };
        if !plan.probe(first.probe).role.enters_thread() {
            self.begun.push(self.pieces.len());
        } else if let Some(link) = link_of(&first, plan) {
            self.resumed.push((link, self.pieces.len()));
        }
        piece.hits().for_each(|hit| self.hits.push(hit));
        self.pieces.push((self.hits.end(), close));
    }

    fn hits_of(&self, piece: usize) -> impl Iterator<Item = Hit<'_>> + Clone {
        let start = piece.checked_sub(1).map_or_else(Mark::default, |before| self.pieces[before].0);
        self.hits.between(start, self.pieces[piece].0)
    }

    fn resumed_after(&self, piece: usize, plan: &Plan) -> impl Iterator<Item = usize> {
        let suspends = self.hits_of(piece).filter(|hit| plan.probe(hit.probe).role.leaves_thread());
        suspends.filter_map(|hit| link_of(&hit, plan)).flat_map(|link| {
            let from = self.resumed.partition_point(|(other, _)| *other < link);
            self.resumed[from..].iter().take_while(move |(other, _)| *other == link).map(|&(_, piece)| piece)
        })
    }

    /// Each path from a begin along the links is one transaction.
    pub fn join(mut self, sink: &mut Sink) {
        self.resumed.sort_unstable();
        let mut is_used = vec![false; self.pieces.len()];
        let mut path = Piece::default();
        // Each piece still to visit, and how much of the path leads to it.
        let mut pending: Vec<(usize, Mark)> =
            self.begun.iter().rev().map(|&piece| (piece, Mark::default())).collect();
        self.begun.iter().for_each(|&piece| is_used[piece] = true);
        while let Some((piece, shared)) = pending.pop().filter(|_| !sink.tables.is_full()) {
            path.truncate(shared);
            self.hits_of(piece).for_each(|hit| path.push(hit));
            let before = pending.len();
            for next in self.resumed_after(piece, sink.plan) {
                if !std::mem::replace(&mut is_used[next], true) {
                    pending.push((next, path.end()));
                }
            }
            pending[before..].reverse();
            match self.pieces[piece].1 {
                _ if pending.len() > before => {}
                Close::Stopped(stop) => sink.tallies.count_stopped(stop, 1),
                Close::Ended if sink.plan.method == Method::Xpedite => {
                    sink.complete(&in_order_of_ticks(&path))
                }
                Close::Ended => sink.complete(&path),
            }
        }
        let unused = (0..self.pieces.len()).filter(|&piece| !is_used[piece]);
        sink.tallies.stray_hits += unused.map(|piece| self.hits_of(piece).count() as u64).sum::<u64>();
    }
}

/// Under Xpedite's rules a piece may go on after its suspend, and so overlap the next.
fn in_order_of_ticks(path: &Piece) -> Piece {
    let mut hits: Vec<Hit> = path.hits().collect();
    hits.sort_by_key(|hit| hit.tick);
    let mut sorted = Piece::default();
    hits.into_iter().for_each(|hit| sorted.push(hit));
    sorted
}
