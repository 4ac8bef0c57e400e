//! Driving an interner into each state, and keeping the cost of the dearest call made there.

use firmware::{
    calls::{self, Shapes},
    meter::{Cost, Meter},
    pattern::{Dice, shape},
};
use shapetrie::{
    Handle, InternError,
    interner::{ShapeHasher, Storage},
    shape::SmallShapeBuf,
};

/// Enough rounds for the search for a free slot to start from each place in the reserve.
const ROUNDS: usize = 72;

pub struct Bench<'a, S, H> {
    meter: &'a Meter,
    shapes: &'a Shapes<S, H>,
    capacity: usize,
    dice: Dice,
    inserted: u32,
    worst: Cost,
}

impl<'a, S: Storage, H: ShapeHasher> Bench<'a, S, H> {
    /// Empties the interner and fills it again, with `residents` and then with cached shapes.
    pub fn new(meter: &'a Meter, shapes: &'a Shapes<S, H>, residents: usize) -> Self {
        shapes.phases().for_each(|phase| shapes.close_phase(phase).expect("it is open"));
        shapes.clear();
        assert!(shapes.reclaim() && shapes.is_empty());

        let capacity = shapes.config().capacity();
        let mut bench =
            Self { meter, shapes, capacity, dice: Dice(7), inserted: 0, worst: Cost::default() };
        let phase = shapes.open_phase("residents").expect("no phase is open");
        for place in 0..capacity {
            let handle = bench.insert();
            if place < residents {
                shapes.claim(phase, handle).expect("it is live");
            }
        }
        let stats = shapes.stats();
        assert_eq!((stats.entries, stats.residents), (capacity, residents));
        bench
    }

    /// Measures the insert of a new shape. A change of rank costs extra, so the ranks are mixed.
    fn try_insert(&mut self) -> Result<Handle, InternError> {
        self.inserted += 1;
        let new = shape(4 * self.inserted + self.dice.roll(6).min(3));
        assert_eq!(self.shapes.get(&new), None);
        let (result, cost) = self.meter.measure(calls::intern, self.shapes, new.as_shape());
        self.worst = self.worst.max(cost);
        result
    }

    fn insert(&mut self) -> Handle {
        self.try_insert().expect("there is room")
    }

    fn use_all(&self) {
        self.shapes.pin().entries().for_each(|entry| assert!(self.shapes.touch(entry.handle)));
    }

    /// Inserts under a reader's pin until the reserve is spent.
    fn stall(&mut self) {
        let _reader = self.shapes.pin();
        let attempts = self.shapes.config().reserve() + 1;
        let refusal = (0..attempts).find_map(|_| self.try_insert().err());
        assert!(matches!(refusal, Some(InternError::Busy { .. })));
    }

    fn cached(&self) -> Option<Handle> {
        self.shapes.pin().entries().find(|entry| !entry.resident).map(|entry| entry.handle)
    }

    pub fn steady_misses(mut self) -> Cost {
        (0..2 * self.capacity).for_each(|_| _ = self.insert());
        self.worst
    }

    pub fn all_in_use(mut self) -> Cost {
        for _ in 0..ROUNDS {
            self.use_all();
            self.insert();
        }
        self.worst
    }

    /// Vacates the seat that was filled last, which the clock's hand has only just passed.
    pub fn far_vacancy(mut self) -> Cost {
        for _ in 0..ROUNDS {
            let newest = self.insert();
            self.shapes.evict(newest).expect("it is cached");
            self.insert();
        }
        self.worst
    }

    pub fn pinned_reader(mut self) -> Cost {
        for _ in 0..ROUNDS {
            self.stall();
            self.insert();
        }
        self.worst
    }

    pub fn full(mut self) -> Cost {
        for _ in 0..ROUNDS {
            assert!(matches!(self.try_insert(), Err(InternError::Full { .. })));
        }
        self.worst
    }

    /// Piles the other states on one another before an insert.
    pub fn mixtures(mut self) -> Cost {
        for _ in 0..8 * ROUNDS {
            let extra = self.shapes.phase_scope("extra").expect("one phase is open");
            if self.dice.roll(4) != 0 {
                self.stall();
            }
            if self.dice.roll(4) != 0 {
                self.use_all();
            }
            match (self.dice.roll(4), self.cached()) {
                (0, Some(handle)) => self.shapes.evict(handle).expect("it is cached"),
                (1, Some(handle)) => self.shapes.claim(extra.phase(), handle).expect("it is live"),
                _ => {}
            }
            assert!(matches!(self.try_insert(), Ok(_) | Err(InternError::Full { .. })));
        }
        self.worst
    }

    /// The mean instructions and the highest cost of a hit, over many interners' worth of numbered
    /// shapes. Each shape is hit twice: the first hit also sets its reference bit.
    pub fn hits(self, numbered: fn(u32) -> SmallShapeBuf, from_dims: bool) -> (u32, Cost) {
        let (meter, shapes) = (self.meter, self.shapes);
        let measure = |shape: SmallShapeBuf| {
            let (handle, cost) = if from_dims {
                let request = &(shape.dtype(), shape.dims());
                let (result, cost) = meter.measure(calls::intern_dims, shapes, request);
                (result.ok(), cost)
            } else {
                let (result, cost) = meter.measure(calls::intern, shapes, shape.as_shape());
                (result.ok(), cost)
            };
            assert!(handle.is_some() && handle == shapes.get(&shape));
            cost
        };
        let (mut total, mut hits, mut worst) = (0_u32, 0, Cost::default());
        for first in (0..16 * self.capacity as u32).step_by(self.capacity) {
            shapes.clear();
            let batch = || (first..).take(self.capacity).map(numbered);
            batch().for_each(|shape| _ = shapes.try_intern(&shape).expect("there is room"));
            let misses = shapes.stats().misses;
            for cost in batch().chain(batch()).map(measure) {
                (total, hits, worst) = (total + cost.instructions, hits + 1, worst.max(cost));
            }
            assert_eq!(shapes.stats().misses, misses, "every call was a hit");
        }
        (total.div_ceil(hits), worst)
    }

    /// The highest costs of resolving, evicting and reclaiming.
    pub fn other_calls(self) -> [Cost; 3] {
        let (meter, shapes) = (self.meter, self.shapes);
        let mut worst = [Cost::default(); 3];
        while let Some(handle) = self.cached() {
            let costs = [
                meter.measure(|shapes, it| calls::resolve(shapes, it).is_ok(), shapes, handle),
                meter.measure(|shapes, it| calls::evict(shapes, it).is_ok(), shapes, handle),
                meter.measure(|shapes, ()| calls::reclaim(shapes), shapes, ()),
            ];
            for (worst, (succeeded, cost)) in worst.iter_mut().zip(costs) {
                assert!(succeeded);
                *worst = worst.max(cost);
            }
        }
        worst
    }
}
