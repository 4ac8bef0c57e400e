//! The participant table: who is at work, what each relies on, and the step of the epoch.
//!
//! A lane is borrowed for one call, one reader or one guard. So an interrupt never disturbs the
//! work beneath it, and a thread that exits leaves nothing behind. When all lanes are taken, calls
//! and readers count themselves in the nodes that they use, and guards in two shared counters.

use super::{
    Epoch, Link,
    epoch::Now,
    habit::{Habit, Lines},
};
use crate::interner::{
    arena::{Arena, Header, Lane},
    sync::{Acquire, AtomicU32, Relaxed, Release, SeqCst, exchange_and_fence, fence, overwrite},
};

// A lane's state is one of these tags, below an epoch or a leaf's id.
const IDLE: u32 = 0;
/// A call that began in that epoch.
const CALLING: u32 = 1;
/// A call that the epoch has passed. It carries no epoch, so that a wrap cannot make it look young.
const PASSED: u32 = 2;
/// A guard from that epoch, which the epoch may not pass.
const PINNED: u32 = 3;

/// What a reader borrows of the leaf that it names.
#[derive(Clone, Copy, Debug)]
pub enum Reading {
    Shape = 4,
    ShapeAndValue = 5,
}

impl Reading {
    pub(super) fn of(self, leaf: u32) -> u32 {
        leaf << Epoch::TAG_BITS | self as u32
    }
}

/// The leaf that a lane in this state is reading.
fn leaf_read(state: u32) -> Option<u32> {
    (Epoch::tag_of(state) >= Reading::Shape as u32).then_some(state >> Epoch::TAG_BITS)
}

impl<'a> Arena<'a> {
    /// Borrows a lane, and gives its number; `None` if all are taken.
    ///
    /// The fence pairs with those in `advance` and after an unlinking: either they are followed by
    /// a sight of this state, or the caller sees every removal that came before them.
    #[inline]
    pub(super) fn take_lane(self, state: u32) -> Option<u32> {
        // The exchange also acquires the lane's hints and counter from `free_lane`.
        let take = |&usual: &u32| {
            usual < self.shared_lane() && exchange_and_fence(self.lane(usual).state(), IDLE, state)
        };
        let habit = Habit::of_caller(Lines::Lanes);
        let any = || self.take_any_lane(state).inspect(|&index| habit.set_line(index));
        Some(habit.line()).filter(take).or_else(any)
    }

    #[cfg_attr(feature = "interner-std", cold)]
    fn take_any_lane(self, state: u32) -> Option<u32> {
        for (index, lane) in (0..).zip(self.lanes()) {
            // Relaxed: only spares a busy lane's cache line a write.
            if lane.state().load(Relaxed) == IDLE && exchange_and_fence(lane.state(), IDLE, state) {
                return Some(index);
            }
        }
        None
    }

    pub(super) fn take_lane_for_call(self) -> Option<u32> {
        // An epoch that is out of date by the time it is announced only makes the lane lag.
        let state = self.now().epoch().tag(CALLING);
        // A miss writes shared lines anyway, so a board saves the instructions of the habit.
        if cfg!(target_os = "none") { self.take_any_lane(state) } else { self.take_lane(state) }
    }

    /// Tries to move the epoch on from `now`; `false` if a guard holds it back.
    pub fn advance(self, now: Now) -> bool {
        let epoch = now.epoch();
        // Pairs with the fences in `take_lane` and `LanePin::new`.
        fence(SeqCst);
        // Acquire, on the counter and the lanes: pairs with leaving them, to come after all that
        // was read.
        let mut is_held = self.shared_guards(epoch.next()).load(Acquire) != 0;
        let mut has_laggards = false;
        for lane in self.lanes() {
            let state = lane.state().load(Acquire);
            if state == IDLE {
                continue;
            }
            let is_current = Epoch::untag(state) == epoch;
            match Epoch::tag_of(state) {
                CALLING | PINNED if is_current => {}
                PINNED => is_held = true,
                CALLING | PASSED => {
                    // Relaxed: a failure means that the call is over, and we say that it lags anyway.
                    let _ = lane.state().compare_exchange(state, PASSED, Relaxed, Relaxed);
                    has_laggards = true;
                }
                // A leaf that is live now gets a stamp too young for the next epoch to free.
                _ => has_laggards |= !self.is_live(self.leaf(state >> Epoch::TAG_BITS)),
            }
        }
        if is_held {
            return self.now().epoch() != epoch;
        }
        let next = epoch.next().tag(if has_laggards { Now::PASSED_A_LANE } else { 0 });
        // Release: passes the scan on to the load in `now`. A failure means another made the step.
        let _ = self.header(Header::Epoch).compare_exchange(now.0, next, Release, Relaxed);
        true
    }

    /// Whether somebody still relies on a node whose grace is over. The lanes are looked at only
    /// if `in_lanes`, which I7 and I8 say when to ask for.
    pub(super) fn is_named(self, node: Link, in_lanes: bool) -> bool {
        self.has_users(node) || in_lanes && self.is_named_in_a_lane(node)
    }

    #[cold]
    fn is_named_in_a_lane(self, node: Link) -> bool {
        // Acquire, on both: pairs with the store that moves on from the node, to come after its use.
        for lane in self.lanes() {
            let state = lane.state().load(Acquire);
            let names = if state == IDLE { &[][..] } else { lane.names() };
            if leaf_read(state) == Some(node.0) || names.iter().any(|it| it.load(Acquire) == node.0)
            {
                return true;
            }
        }
        false
    }

    /// Whether somebody may be reading the value of a leaf that the caller has seen dead.
    pub fn has_value_readers(self, leaf: u32) -> bool {
        // Pairs with the fence of a reader's arrival: we see it, or it sees that the leaf is dead.
        fence(SeqCst);
        let reading = Reading::ShapeAndValue.of(leaf);
        // Acquire: pairs with `free_lane`, to come after the reads.
        self.has_users(Link::leaf(leaf))
            || self.lanes().any(|lane| lane.state().load(Acquire) == reading)
    }

    fn has_users(self, node: Link) -> bool {
        // Acquire: pairs with the exchange in `count_user`, to come after the user's accesses.
        self.users(node.id()).load(Acquire) & users_field(node) != 0
    }

    /// Adds a user of a node, or takes one away, for someone who has no lane. A count that reaches
    /// its limit stays there until a repair, which costs that one node.
    #[cold]
    pub(super) fn count_user(self, node: Link, change: i32) {
        let field = users_field(node);
        let count = |users: u32| {
            (node.id() != 0 && users & field != field)
                .then(|| users.wrapping_add_signed(change << field.trailing_zeros()))
        };
        // Release: pairs with the load in `has_users`.
        let _ = self.users(node.id()).fetch_update(Release, Relaxed, count);
    }

    /// The counter of guards without a lane that hold `epoch`, or one an even number of steps away.
    fn shared_guards(self, epoch: Epoch) -> &'a AtomicU32 {
        self.header(if epoch.count() & 1 == 1 { Header::OddGuards } else { Header::EvenGuards })
    }
}

/// The bits of a cell that count this node's users: 20 for a leaf, and 12 for the branch with its
/// id, which only calls use.
fn users_field(node: Link) -> u32 {
    const LEAF_USERS: u32 = (1 << 20) - 1;
    if node.is_branch() { !LEAF_USERS } else { LEAF_USERS }
}

#[inline]
pub(super) fn free_lane(lane: Lane<'_>) {
    // Release: pairs with every scan of the lanes, and with the lane's next taker.
    overwrite(lane.state(), IDLE, Release);
}

/// Keeps the epoch within one step of where it was, until dropped.
#[derive(Debug)]
pub struct LanePin<'a>(Announced<'a>);

#[derive(Debug)]
enum Announced<'a> {
    InLane(Lane<'a>),
    InCounter(&'a AtomicU32),
}

impl<'a> LanePin<'a> {
    pub fn new(arena: Arena<'a>) -> Self {
        // An epoch that is out of date by the time it is announced only holds the next one back.
        if let Some(index) = arena.take_lane(arena.now().epoch().tag(PINNED)) {
            return Self(Announced::InLane(arena.lane(index)));
        }
        // Both counters are held while the epoch is read, so that this never has to try again.
        // Relaxed: the fence orders these, and letting go of the spare one publishes nothing.
        arena.header(Header::EvenGuards).fetch_add(1, Relaxed);
        arena.header(Header::OddGuards).fetch_add(1, Relaxed);
        // Pairs with the fence in `advance`, as in `take_lane`.
        fence(SeqCst);
        let epoch = arena.now().epoch();
        arena.shared_guards(epoch.next()).fetch_sub(1, Relaxed);
        Self(Announced::InCounter(arena.shared_guards(epoch)))
    }
}

impl Drop for LanePin<'_> {
    fn drop(&mut self) {
        match self.0 {
            Announced::InLane(lane) => free_lane(lane),
            // Release: pairs with the load in `advance`.
            Announced::InCounter(guards) => _ = guards.fetch_sub(1, Release),
        }
    }
}
