//! Writes the pass's new code: polynomials, fields of the runtime's records, and branches.

use crate::runtime::layout::Field;
use dilp_ir::{
    Access, Binary, BlockId, Compare, Edge, End, Factor, FuncId, Function, GlobalId, Op,
    Polynomial, SiteId, Symbol, Type, ValueId,
};
use dilp_optimise::{Appender, Emit};
use std::collections::BTreeMap;

/// The value that stands for each unknown.
pub type Unknowns = BTreeMap<Factor, ValueId>;

/// Appends to a block whose end is not written yet, and moves on as it writes branches.
pub struct Builder<'a>(Appender<'a>);

impl Emit for Builder<'_> {
    fn function(&mut self) -> &mut Function {
        self.0.function
    }

    fn emit(&mut self, op: Op, args: &[ValueId], ty: Type) -> ValueId {
        self.0.emit(op, args, ty)
    }
}

impl<'a> Builder<'a> {
    pub fn new(function: &'a mut Function, block: BlockId, site: SiteId) -> Self {
        Builder(Appender {
            function,
            block,
            site,
        })
    }

    pub fn block(&self) -> BlockId {
        self.0.block
    }

    pub fn move_to(&mut self, block: BlockId) {
        self.0.block = block;
    }

    /// A new block that runs `share` times as often as the present one.
    pub fn fresh_block(&mut self, share: f64) -> BlockId {
        let (function, block) = (&mut *self.0.function, self.0.block);
        let fresh = function.add_block();
        function.blocks[fresh].count = function.blocks[block].count * share;
        fresh
    }

    pub fn end(&mut self, end: End) {
        let block = &mut self.0.function.blocks[self.0.block];
        block.end = end;
        block.end_site = self.0.site;
    }

    pub fn jump(&mut self, to: BlockId, args: Vec<ValueId>) {
        self.end(End::Jump(Edge::new(to, args)));
    }

    /// Leaves by `edge` if the condition holds, and else goes on in a new block.
    pub fn leave_if(&mut self, condition: ValueId, edge: Edge, chance: f64) {
        let next = self.fresh_block(1.0 - chance);
        let edges = [edge, Edge::new(next, Vec::new())];
        self.end(End::Branch {
            condition,
            edges,
            chance,
        });
        self.move_to(next);
    }

    /// Has `body` write code that runs if the condition holds. Gives its values, or `otherwise`.
    pub fn when(
        &mut self,
        condition: ValueId,
        chance: f64,
        otherwise: &[ValueId],
        body: impl FnOnce(&mut Self) -> Vec<ValueId>,
    ) -> Vec<ValueId> {
        let (inside, after) = (self.fresh_block(chance), self.fresh_block(1.0));
        let edges = [
            Edge::new(inside, Vec::new()),
            Edge::new(after, otherwise.to_vec()),
        ];
        self.end(End::Branch {
            condition,
            edges,
            chance,
        });
        self.move_to(inside);
        let values = body(self);
        self.jump(after, values);
        self.move_to(after);
        otherwise
            .iter()
            .map(|&like| self.0.function.add_param_like(after, like))
            .collect()
    }

    pub fn int(&mut self, number: i32) -> ValueId {
        self.0.function.int(number)
    }

    pub fn address(&mut self, global: GlobalId, offset: u32) -> ValueId {
        (self.0.function).constant(
            Op::Address(Symbol::Global(global), offset as i32),
            Type::I32,
        )
    }

    /// An instruction that gives nothing.
    pub fn effect(&mut self, op: Op, args: &[ValueId]) {
        (self.0.function).append(self.0.block, op, args, None, self.0.site);
    }

    pub fn call(&mut self, callee: FuncId, args: &[ValueId]) {
        self.effect(Op::Call(callee), args);
    }

    pub fn load(&mut self, address: ValueId, offset: i32, ty: Type) -> ValueId {
        self.emit(Op::Load(Access::of(ty, offset)), &[address], ty)
    }

    pub fn store(&mut self, address: ValueId, offset: i32, value: ValueId) {
        let access = Access::of(self.0.function.ty(value), offset);
        self.effect(Op::Store(access), &[address, value]);
    }

    pub fn get(&mut self, record: ValueId, field: impl Field) -> ValueId {
        self.load(record, field.at(0) as i32, Type::I32)
    }

    pub fn set(&mut self, record: ValueId, field: impl Field, value: ValueId) {
        self.store(record, field.at(0) as i32, value);
    }

    pub fn min(&mut self, x: ValueId, y: ValueId) -> ValueId {
        let is_less = self.compare(Compare::Lt, x, y);
        self.select(is_less, x, y)
    }

    pub fn max(&mut self, x: ValueId, y: ValueId) -> ValueId {
        let is_less = self.compare(Compare::Lt, x, y);
        self.select(is_less, y, x)
    }

    /// `start + step * count`
    pub fn advance(&mut self, start: ValueId, step: ValueId, count: ValueId) -> ValueId {
        let distance = self.binary(Binary::Mul, count, step);
        self.binary(Binary::Add, start, distance)
    }

    pub fn polynomial(&mut self, form: &Polynomial, unknowns: &Unknowns) -> ValueId {
        let mut sum = self.int(0);
        for term in form.terms().iter().rev() {
            let mut product = self.int(term.coefficient);
            for factor in &term.factors {
                product = self.binary(Binary::Mul, unknowns[factor], product);
            }
            sum = self.binary(Binary::Add, sum, product);
        }
        sum
    }
}
