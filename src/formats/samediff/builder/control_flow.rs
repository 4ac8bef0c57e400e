//! Loops and branches, written as `enter`, `merge`, `switch` and the rest.

use alloc::{format, vec};

use super::{GraphBuilder, Var, identity};
use crate::{
    graph::{LoadError, Logic, Map, Property},
    ops::Args,
};

/// A loop or a branch that is being built. Region 0 is the outside of them all.
#[derive(Debug)]
pub(super) struct Region {
    pub id: usize,
    way_in: WayIn,
    /// What stands for each outer variable in here.
    captured: Map<Var, Var>,
}

#[derive(Clone, Copy, Debug)]
enum WayIn {
    /// A constant `enter` into the frame with the region's id.
    Enter,
    /// This side of a `switch` on the predicate.
    Switch { predicate: Var, side: bool },
}

impl GraphBuilder<'_> {
    /// Repeats `body` while `condition` holds, and gives the variables as they are then. Both may
    /// use any variable from outside.
    pub fn while_loop<const N: usize>(
        &mut self,
        initial: [Var; N],
        condition: impl FnOnce(&mut Self, [Var; N]) -> Var,
        body: impl FnOnce(&mut Self, [Var; N]) -> [Var; N],
    ) -> [Var; N] {
        let (initial, outside) = (initial.map(|var| self.capture(var)), self.region());
        let inside = self.open(WayIn::Enter);
        let merged = initial.map(|var| {
            let entered = self.enter(var, inside, false);
            self.logic(Logic::Merge, &[entered], inside)
        });
        let holds = condition(self, merged);
        let holds = self.capture(holds);
        let holds = self.logic(Logic::LoopCond, &[holds], inside);
        let sides = merged.map(|var| self.switch(var, holds, inside));
        for (merge, next) in merged.into_iter().zip(body(self, sides.map(|[_, on]| on))) {
            let next = self.capture(next);
            let next = self.logic(Logic::NextIteration, &[next], inside);
            let next = self.id(next);
            if let (Some(merge), _) = self.origins[merge.0] {
                self.model.nodes[merge].inputs.push(next);
            }
        }
        self.regions.pop();
        sides.map(|[off, _]| self.logic(Logic::Exit, &[off], outside))
    }

    /// What one of two branches gives. The other is not run. Both may use any variable from outside.
    pub fn if_else<const N: usize>(
        &mut self,
        predicate: Var,
        if_true: impl FnOnce(&mut Self) -> [Var; N],
        if_false: impl FnOnce(&mut Self) -> [Var; N],
    ) -> [Var; N] {
        let (predicate, outside) = (self.capture(predicate), self.region());
        let yes = self.branch(WayIn::Switch { predicate, side: true }, if_true);
        let no = self.branch(WayIn::Switch { predicate, side: false }, if_false);
        core::array::from_fn(|index| self.logic(Logic::Merge, &[yes[index], no[index]], outside))
    }

    fn branch<const N: usize>(
        &mut self,
        way_in: WayIn,
        build: impl FnOnce(&mut Self) -> [Var; N],
    ) -> [Var; N] {
        self.open(way_in);
        let results = build(self).map(|var| self.capture(var));
        self.regions.pop();
        results
    }

    fn region(&self) -> usize {
        self.regions.last().map_or(0, |region| region.id)
    }

    fn open(&mut self, way_in: WayIn) -> usize {
        let id = self.fresh_id() as usize;
        self.regions.push(Region { id, way_in, captured: Map::default() });
        id
    }

    /// Brings a variable through each region between its own and the innermost.
    pub(super) fn capture(&mut self, mut var: Var) -> Var {
        let home = self.origins[var.0].1;
        let depth = self.regions.iter().position(|region| region.id == home).map(|place| place + 1);
        if depth.is_none() && home != 0 {
            let node = self.model.variables[var.0].name.clone();
            self.fail(LoadError::ControlFlow { node, fault: "is used outside its loop or branch" });
            return var;
        }
        for level in depth.unwrap_or(0)..self.regions.len() {
            let Region { id, way_in, ref captured } = self.regions[level];
            let inner = match (captured.get(&var), way_in) {
                (Some(&inner), _) => inner,
                (None, WayIn::Enter) => self.enter(var, id, true),
                (None, WayIn::Switch { predicate, side }) => {
                    self.switch(var, predicate, id)[usize::from(side)]
                }
            };
            self.regions[level].captured.insert(var, inner);
            var = inner;
        }
        var
    }

    fn logic(&mut self, logic: Logic, inputs: &[Var], region: usize) -> Var {
        let dtype = self.dtype(inputs[0]);
        self.raw_node(logic.into(), inputs, Args::new(), &[dtype], region)[0]
    }

    /// The false side and the true side.
    fn switch(&mut self, var: Var, predicate: Var, region: usize) -> [Var; 2] {
        let dtypes = [self.dtype(var); 2];
        let sides =
            self.raw_node(Logic::Switch.into(), &[var, predicate], Args::new(), &dtypes, region);
        [sides[0], sides[1]]
    }

    fn enter(&mut self, mut var: Var, frame: usize, is_constant: bool) -> Var {
        // ND4J's `enter` looks for its input under the part of the name before any colon.
        if self.model.variables[var.0].name.contains(':') {
            let (dtype, region) = (self.dtype(var), self.origins[var.0].1);
            var = self.raw_node(identity(), &[var], Args::new(), &[dtype], region)[0];
        }
        let entered = self.logic(Logic::Enter, &[var], frame);
        let node = self.last_node();
        node.args.ints = vec![frame as i64];
        node.properties = vec![
            Property { strings: vec![format!("while_{frame}")], ..Property::new("frameName") },
            Property { bools: vec![is_constant], ..Property::new("isConstant") },
        ];
        entered
    }
}
