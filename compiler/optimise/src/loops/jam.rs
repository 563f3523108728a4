//! Unroll-and-jam: several iterations of an outer loop run through its inner loop in lockstep.
//! Their float sums overlap, each in its own order, and what they have in common is computed once.

use crate::analysis::alias::Aliases;
use crate::analysis::effects::Context;
use crate::loops::repeat::{set_trips, split_off_remainder, transform_counted};
use dilp_ir::{
    Affine, Binary, BlockId, Builder, Copies, EdgeId, Emit, Factor, Function, Induction, LoopId,
    Nest, Op, Polynomial, ValueId,
};
use rustc_hash::FxHashSet;

/// The largest nest that is jammed, and the size that its inner loop may grow to.
const NEST: usize = 160;
const INNER: usize = 120;
/// How many registers the lanes' own sums and pointers may take.
const REGISTERS: usize = 16;

/// The innermost loop of a nest that has one loop at each level, and how far down it is.
fn core(nest: Nest) -> Option<(LoopId, u32)> {
    let mut id = nest.id;
    while let [only] = nest.flow.loops[id].children[..] {
        id = only;
    }
    let inner = &nest.flow.loops[id];
    (inner.blocks.len() == 1).then_some((id, inner.depth - nest.body().depth))
}

/// Jams the loops that stand `depth` levels above an innermost one. `hot` is how many instructions
/// that must run to be worth it.
pub fn run(function: &mut Function, context: Context, hot: f64, depth: u32) -> bool {
    let flow = function.normalise_loops();
    let definitions = function.definitions(&flow.cfg.order);
    let is_candidate = |&nest: &Nest| {
        core(nest).is_some_and(|(inner, below)| {
            let blocks = &flow.loops[inner].blocks;
            below == depth
                && function.blocks[blocks[0]].count * function.size_of(blocks) as f64 >= hot
                && function.size_of(&nest.body().blocks) <= NEST
                && nest.body().exits.len() == 1
        })
    };
    let candidates: Vec<_> = Nest::all(&flow, &definitions)
        .filter(is_candidate)
        .collect();
    if candidates.is_empty() || flow.loops.has_irreducible_flow() {
        return false;
    }
    let judge = Judge {
        function,
        aliases: Aliases::new(function, &flow.cfg, context),
        affine: Affine::new(function, &flow),
    };
    let plans = candidates
        .into_iter()
        .filter_map(|nest| Some((nest.id, judge.lanes(nest)?)));
    let plans = plans.collect();
    transform_counted(function, &flow, plans, |function, nest, counter, lanes| {
        let (inductions, varying) = (nest.inductions(function), varying_values(function, nest));
        split_off_remainder(function, nest, counter, lanes);
        set_trips(
            function,
            counter.back,
            nest.body().mean_trips(function) / f64::from(lanes),
        );
        function.scale_counts(&nest.body().blocks, 1.0 / f64::from(lanes));
        let jammer = Jammer {
            function,
            nest,
            varying,
            lanes: vec![Copies::default(); lanes as usize - 1],
        };
        jammer.jam(&inductions);
    })
}

/// The values that may differ between iterations of the outer loop. Whatever is loaded may.
fn varying_values(function: &Function, nest: Nest) -> FxHashSet<ValueId> {
    let body = nest.body();
    let mut varying: FxHashSet<_> = function.blocks[body.header]
        .params
        .iter()
        .copied()
        .collect();
    loop {
        let before = varying.len();
        for &block in &body.blocks {
            for &inst in &function.blocks[block].insts {
                let value = &function.values[inst];
                if value.op.access().is_some() || value.args.iter().any(|it| varying.contains(it)) {
                    varying.insert(inst);
                }
            }
            for edge in function.blocks[block].end.edges() {
                for (&param, arg) in function.blocks[edge.to].params.iter().zip(&edge.args) {
                    if varying.contains(arg) && nest.holds(edge.to) {
                        varying.insert(param);
                    }
                }
            }
        }
        if varying.len() == before {
            return varying;
        }
    }
}

struct Judge<'a> {
    function: &'a Function,
    aliases: Aliases<'a>,
    affine: Affine<'a>,
}

impl Judge<'_> {
    /// How many iterations to jam; none if that is unsafe or gains nothing.
    fn lanes(&self, nest: Nest) -> Option<u32> {
        let function = self.function;
        let counter = nest.counter(function)?;
        let varying = varying_values(function, nest);
        if !self.keeps_step(nest, &varying) {
            return None;
        }
        let (inner, depth) = core(nest)?;
        let header = nest.flow.loops[inner].header;
        let block = &function.blocks[header];
        let own_sums = block.params.iter().filter(|it| varying.contains(it));
        let mut bases: Vec<_> = (self.accesses(&[header]).into_iter())
            .map(|access| function.values[access].args[0])
            .collect();
        bases.sort_unstable();
        bases.dedup();
        let shares = bases
            .iter()
            .any(|&it| !varying.contains(&it) && !nest.is_invariant(it));
        let overlaps_sums = own_sums.clone().any(|&sum| function.ty(sum).is_float());
        let stores = block
            .insts
            .iter()
            .any(|&it| matches!(function.op(it), Op::Store(_)));
        let gains = match depth {
            1 => shares || overlaps_sums || self.is_stencil(nest, inner),
            // The lanes' stores would keep the loop below from being jammed, which gains more.
            _ => shares && !stores,
        };
        if !gains {
            return None;
        }
        let needs_pointer = |&&base: &&ValueId| {
            let stride = self.affine.of(base).split(Factor::Counter(nest.id));
            varying.contains(&base) && stride.is_none_or(|(_, it)| it.constant().is_none())
        };
        let registers = own_sums.count() + 2 * bases.iter().filter(needs_pointer).count();
        let most = (REGISTERS / registers.max(2)).min(INNER / block.insts.len().max(1)) as u32;
        // The loop below takes the rest of the registers.
        let most = if depth > 1 { most.min(2) } else { most };
        let trips = counter.known_trips(function);
        let trips = trips.unwrap_or(nest.body().mean_trips(function).round() as u32);
        // Lanes share a fixed cost, while an iteration left over waits out every latency alone.
        let time = |lanes: u32| {
            (trips / lanes) as f64 * (f64::from(lanes) + 2.0) + 5.0 * (trips % lanes) as f64
        };
        let choices = (2..=most.min(trips))
            .filter(|lanes| lanes.is_power_of_two() || counter.known_trips(function).is_some());
        let lanes = choices.min_by(|&one, &other| time(one).total_cmp(&time(other)))?;
        self.keeps_memory_order(nest, lanes).then_some(lanes)
    }

    /// Whether an iteration loads what the one before it did, give or take a step of the inner loop.
    fn is_stencil(&self, nest: Nest, inner: LoopId) -> bool {
        let accesses = self.accesses(&nest.flow.loops[inner].blocks).into_iter();
        let addresses = Vec::from_iter(accesses.map(|it| self.affine.address(it)));
        addresses.iter().any(|address| {
            let stride = |id| address.split(Factor::Counter(id))?.1.constant();
            let (Some(down), Some(across)) = (stride(nest.id), stride(inner)) else {
                return false;
            };
            let is_loaded =
                |steps| addresses.contains(&(address.clone() + down + across.wrapping_mul(steps)));
            down.unsigned_abs() > across.unsigned_abs() && (-1..=1).any(is_loaded)
        })
    }

    /// Whether all lanes take the same path, and need the lane before only in the last block.
    fn keeps_step(&self, nest: Nest, varying: &FxHashSet<ValueId>) -> bool {
        let (function, body) = (self.function, nest.body());
        let inductions = nest.inductions(function);
        let is_carried = |value: ValueId| {
            function.blocks[body.header].params.contains(&value)
                && inductions.iter().all(|it| it.param != value)
        };
        let is_plain = |op: Op| op.is_pure() || (op.access().is_some() && !op.is_volatile());
        let mut early = body
            .blocks
            .iter()
            .filter(|&&block| Some(block) != body.latch());
        function
            .insts_in(&body.blocks)
            .all(|(_, inst)| is_plain(function.op(inst)))
            && early.all(|&block| {
                let tested = function.blocks[block].end.operand();
                !tested.is_some_and(|it| varying.contains(&it))
                    && !function.used_in(block).any(is_carried)
            })
    }

    fn accesses(&self, blocks: &[BlockId]) -> Vec<ValueId> {
        let insts = self.function.insts_in(blocks).map(|(_, inst)| inst);
        insts
            .filter(|&it| self.function.op(it).access().is_some())
            .collect()
    }

    fn keeps_memory_order(&self, nest: Nest, lanes: u32) -> bool {
        let accesses = self.accesses(&nest.body().blocks);
        let mut stores = accesses
            .iter()
            .filter(|&&it| matches!(self.function.op(it), Op::Store(_)));
        stores.all(|&store| {
            accesses
                .iter()
                .all(|&other| self.stay_in_order(nest, lanes, [store, other]))
        })
    }

    /// Within one run of a block, the lanes follow each other as their iterations did.
    fn stay_in_order(&self, nest: Nest, lanes: u32, pair: [ValueId; 2]) -> bool {
        let [Some(one), Some(other)] = pair.map(|it| self.aliases.place(self.function, it)) else {
            return false;
        };
        let far = |first, second| {
            let overlap = self.affine.overlap(Some(nest.id), first, second);
            overlap.carried.is_none_or(|distance| distance >= lanes)
        };
        if !self.aliases.may_share_object(one, other)
            || (far(pair[0], pair[1]) && far(pair[1], pair[0]))
        {
            return true;
        }
        let [Some(block), Some(same)] = pair.map(|it| self.affine.block_of(it)) else {
            return false;
        };
        let inner = nest.body().children[0];
        let around = nest.flow.loops.innermost(block);
        block == same
            && (around == Some(nest.id)
                || (around == Some(inner)
                    && one == other
                    && self.is_own_element(
                        &self.affine.address(pair[0]),
                        nest.id,
                        inner,
                        one.bytes,
                    )))
    }

    /// Whether each inner iteration has an element of its own, the same in every outer one.
    fn is_own_element(
        &self,
        address: &Polynomial,
        outer: LoopId,
        inner: LoopId,
        bytes: u8,
    ) -> bool {
        self.affine
            .progression(address, inner)
            .is_some_and(|(start, step)| {
                let apart = step
                    .constant()
                    .is_some_and(|it| it.unsigned_abs() >= bytes.into());
                apart && self.affine.is_invariant(&start, outer)
            })
    }
}

/// The original code is the first lane, and each further one adds its copies to the same blocks.
struct Jammer<'a> {
    function: &'a mut Function,
    nest: Nest<'a>,
    varying: FxHashSet<ValueId>,
    lanes: Vec<Copies>,
}

impl Jammer<'_> {
    fn jam(mut self, inductions: &[Induction]) {
        let body = self.nest.body();
        let latch = body.back_edges[0].from;
        self.spread_inductions(inductions);
        for &block in &body.blocks[1..] {
            self.widen_params(block);
        }
        for &block in body.blocks.iter().filter(|&&block| block != latch) {
            let insts = self.function.blocks[block].insts.clone();
            (0..self.lanes.len()).for_each(|lane| self.copy_insts(block, &insts, lane));
            self.function
                .outgoing(block)
                .for_each(|id| self.widen_args(id));
        }
        let insts = self.function.blocks[latch].insts.clone();
        let params = self.function.blocks[body.header].params.clone();
        let next = self.function.edge(body.back_edges[0]).args.clone();
        let mut carried = next.clone();
        for lane in 0..self.lanes.len() {
            for (&param, &value) in params.iter().zip(&carried) {
                self.lanes[lane].values.entry(param).or_insert(value);
            }
            self.copy_insts(latch, &insts, lane);
            carried = next.iter().map(|&it| self.lanes[lane].value(it)).collect();
        }
        if let Some(last) = self.lanes.last() {
            self.function.blocks[latch]
                .end
                .map_uses(|value| last.value(value));
        }
    }

    fn spread_inductions(&mut self, inductions: &[Induction]) {
        let header = self.nest.body().header;
        let insts = std::mem::take(&mut self.function.blocks[header].insts);
        let mut out = Builder::new(self.function, header);
        for induction in inductions {
            let mut value = induction.param;
            for lane in &mut self.lanes {
                value = out.binary(Binary::Add, value, induction.step);
                lane.values.insert(induction.param, value);
            }
        }
        self.function.blocks[header].insts.extend(insts);
    }

    fn widen_params(&mut self, block: BlockId) {
        let params = self.function.blocks[block].params.clone();
        for param in params.into_iter().filter(|it| self.varying.contains(it)) {
            for lane in &mut self.lanes {
                lane.values
                    .insert(param, self.function.add_param_like(block, param));
            }
        }
    }

    fn widen_args(&mut self, id: EdgeId) {
        let edge = self.function.edge(id);
        let passed = self.function.blocks[edge.to].params.iter().zip(&edge.args);
        let more: Vec<_> = (passed.filter(|(param, _)| self.varying.contains(param)))
            .flat_map(|(_, &arg)| self.lanes.iter().map(move |lane| lane.value(arg)))
            .collect();
        self.function.edge_mut(id).args.extend(more);
    }

    /// Value numbering later merges the copies that turn out the same.
    fn copy_insts(&mut self, block: BlockId, insts: &[ValueId], lane: usize) {
        for &inst in insts {
            let copy = self.function.clone_inst(inst, &mut self.lanes[lane]);
            self.function.blocks[block].insts.push(copy);
        }
    }
}
