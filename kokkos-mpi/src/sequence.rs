//! Keeping transfers in the order of their calls.
//!
//! MPI matches the messages of one peer and tag in the order in which it is given them. But a
//! transfer reaches MPI only when its view is ready, and views become ready in any order. So each
//! transfer takes a [`Turn`] when it is called, waits for that turn before it goes to MPI, and
//! drops the turn once the order is settled.
//!
//! For example, a rank sends `a` and then `b` with one tag, while a long kernel still writes `a`.
//! `b` is packed at once, but waits for the turn of `a` to end. Otherwise the receiver's first
//! `receive` would get `b`.

use crate::polling::until;
use parking_lot::Mutex;
use std::collections::HashMap;
use std::sync::{Arc, Weak};

/// A set of transfers that MPI must see in the order of their calls.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Sequence {
    /// The sends to one rank with one tag.
    To(usize, u16),
    /// The receives from one rank with one tag.
    From(usize, u16),
    /// All halo exchanges. Each starts with a collective call, and those are matched by order.
    Halos,
    /// All saves of the ranks together, for the same reason.
    Meetings,
}

/// The latest turn of each sequence of a communicator.
#[derive(Default)]
pub(crate) struct Sequences(Mutex<HashMap<Sequence, Weak<()>>>);

/// A transfer's position in its sequence. Dropping it lets the next transfer go on.
pub(crate) struct Turn {
    /// It can be upgraded for as long as the turn before this one lasts.
    previous: Weak<()>,
    /// What the next turn's `previous` points to.
    _own: Arc<()>,
}

impl Sequences {
    /// Takes a turn after all that have been taken in `sequence` so far.
    pub(crate) fn next_turn(&self, sequence: Sequence) -> Turn {
        let mut latest = self.0.lock();
        // Forgetting idle sequences keeps the map small in a program that uses many tags.
        latest.retain(|_, turn| turn.strong_count() > 0);
        let own = Arc::new(());
        let previous = latest.insert(sequence, Arc::downgrade(&own));
        Turn {
            previous: previous.unwrap_or_default(),
            _own: own,
        }
    }
}

impl Turn {
    /// Waits until the turn before this one has been dropped.
    ///
    /// A turn must be waited for before it is dropped, or the next would overtake the earlier ones.
    pub(crate) async fn wait(&self) {
        // The condition cannot fail.
        let _ = until(|| Ok(self.previous.strong_count() == 0)).await;
    }
}
