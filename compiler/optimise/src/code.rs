//! Small questions about instructions, and a way to write new ones.

use dilp_ir::{Access, Binary, BlockId, Compare, Function, Op, SiteId, Type, Unary, ValueId};

/// Whether `op` only computes: its result depends on its arguments alone.
pub fn is_pure(op: Op) -> bool {
    match op {
        Op::Unary(_) | Op::Binary(_) | Op::Compare(_) | Op::Select | Op::Rank => true,
        Op::Syscall(service) => service.is_pure(),
        _ => false,
    }
}

pub fn is_division(binary: Binary) -> bool {
    use Binary::*;
    matches!(binary, Div | DivUnsigned | Rem | RemUnsigned)
}

/// Whether the operation is commutative, and on integers associative too.
pub fn regroups(binary: Binary) -> bool {
    use Binary::*;
    matches!(binary, Add | Mul | And | Or | Xor)
}

/// The comparison that holds exactly when `compare` does not, once the arguments are swapped.
pub fn opposite(compare: Compare, ty: Type) -> Option<Compare> {
    Some(match compare {
        Compare::Eq => Compare::Ne,
        Compare::Ne => Compare::Eq,
        _ if ty.is_float() => return None,
        Compare::Lt => Compare::Le,
        Compare::Le => Compare::Lt,
        Compare::LtUnsigned => Compare::LeUnsigned,
        Compare::LeUnsigned => Compare::LtUnsigned,
    })
}

/// What passes ask of a function's code.
pub trait Inspect {
    fn op(&self, value: ValueId) -> Op;
    /// The arguments of `value`, if it is the given operation.
    fn operands(&self, value: ValueId, binary: Binary) -> Option<(ValueId, ValueId)>;
    /// As `operands`, where the second is a number known now.
    fn with_number(&self, value: ValueId, binary: Binary) -> Option<(ValueId, i64)>;
    /// `x - y`, if it is known now.
    fn difference(&self, x: ValueId, y: ValueId) -> Option<i64>;
    /// Whether `inst` may run anywhere that its arguments are known, or not at all.
    fn is_movable(&self, inst: ValueId) -> bool;
    /// The instructions of `blocks`, each with its block.
    fn insts_in<'a>(
        &'a self,
        blocks: &'a [BlockId],
    ) -> impl Iterator<Item = (BlockId, ValueId)> + 'a;
    /// The instructions and ends of `blocks`, counted.
    fn size_of(&self, blocks: &[BlockId]) -> usize;
    fn has_call(&self, blocks: &[BlockId]) -> bool {
        let mut insts = self.insts_in(blocks);
        insts.any(|(_, inst)| self.op(inst).is_call())
    }
}

impl Inspect for Function {
    fn op(&self, value: ValueId) -> Op {
        self.values[value].op
    }

    fn operands(&self, value: ValueId, binary: Binary) -> Option<(ValueId, ValueId)> {
        let value = &self.values[value];
        (value.op == Op::Binary(binary)).then(|| (value.args[0], value.args[1]))
    }

    fn with_number(&self, value: ValueId, binary: Binary) -> Option<(ValueId, i64)> {
        let (x, y) = self.operands(value, binary)?;
        Some((x, self.bits(y)?))
    }

    fn difference(&self, x: ValueId, y: ValueId) -> Option<i64> {
        let split = |value| self.with_number(value, Binary::Add).unwrap_or((value, 0));
        let (left, right) = match (self.op(x), self.op(y)) {
            (Op::Const(left), Op::Const(right)) => (left, right),
            (Op::Address(a, left), Op::Address(b, right)) if a == b => (left.into(), right.into()),
            (Op::Slot(a, left), Op::Slot(b, right)) if a == b => (left.into(), right.into()),
            _ if split(x).0 == split(y).0 => (split(x).1, split(y).1),
            _ if split(x).0 == y => (split(x).1, 0),
            _ => return None,
        };
        Some(self.ty(x).wrap(left.wrapping_sub(right)))
    }

    fn is_movable(&self, inst: ValueId) -> bool {
        let value = &self.values[inst];
        match value.op {
            Op::Binary(binary) if is_division(binary) && !self.ty(inst).is_float() => {
                self.bits(value.args[1]).is_some_and(|divisor| divisor != 0)
            }
            op => is_pure(op) || op == Op::Opaque,
        }
    }

    fn insts_in<'a>(
        &'a self,
        blocks: &'a [BlockId],
    ) -> impl Iterator<Item = (BlockId, ValueId)> + 'a {
        let insts = |&block: &BlockId| self.blocks[block].insts.iter().map(move |&it| (block, it));
        blocks.iter().flat_map(insts)
    }

    fn size_of(&self, blocks: &[BlockId]) -> usize {
        let size = |&block: &BlockId| self.blocks[block].insts.len() + 1;
        blocks.iter().map(size).sum()
    }
}

/// Writes instructions. Writers differ in how much `emit` folds.
pub trait Emit {
    fn function(&mut self) -> &mut Function;
    fn emit(&mut self, op: Op, args: &[ValueId], ty: Type) -> ValueId;

    fn number(&mut self, bits: i64, ty: Type) -> ValueId {
        self.function().constant(Op::Const(bits), ty)
    }

    fn unary(&mut self, unary: Unary, x: ValueId, ty: Type) -> ValueId {
        self.emit(Op::Unary(unary), &[x], ty)
    }

    fn binary(&mut self, binary: Binary, x: ValueId, y: ValueId) -> ValueId {
        let ty = self.function().ty(x);
        self.emit(Op::Binary(binary), &[x, y], ty)
    }

    fn immediate(&mut self, binary: Binary, x: ValueId, bits: i64) -> ValueId {
        use Binary::*;
        let ty = match binary {
            ShiftLeft | ShiftRight | ShiftRightUnsigned | RotateRight => Type::I32,
            _ => self.function().ty(x),
        };
        let y = self.number(bits, ty);
        self.binary(binary, x, y)
    }

    fn compare(&mut self, compare: Compare, x: ValueId, y: ValueId) -> ValueId {
        self.emit(Op::Compare(compare), &[x, y], Type::I32)
    }

    fn compare_with_zero(&mut self, compare: Compare, x: ValueId) -> ValueId {
        let ty = self.function().ty(x);
        let zero = self.number(0, ty);
        self.compare(compare, x, zero)
    }

    fn select(&mut self, condition: ValueId, yes: ValueId, no: ValueId) -> ValueId {
        if yes == no {
            return yes;
        }
        let ty = self.function().ty(yes);
        self.emit(Op::Select, &[condition, yes, no], ty)
    }

    /// The same bits as a `ty` of the same size.
    fn bitcast(&mut self, x: ValueId, ty: Type) -> ValueId {
        if self.function().ty(x) == ty {
            return x;
        }
        self.unary(Unary::Bitcast, x, ty)
    }

    /// What a load of a `ty` gives after `stored` went to the same bytes.
    fn reload(&mut self, stored: ValueId, access: Access, ty: Type) -> ValueId {
        match (access.bytes, access.signed) {
            (1, true) => self.unary(Unary::Extend8, stored, ty),
            (2, true) => self.unary(Unary::Extend16, stored, ty),
            (1, false) => self.immediate(Binary::And, stored, 0xff),
            (2, false) => self.immediate(Binary::And, stored, 0xffff),
            _ => self.bitcast(stored, ty),
        }
    }
}

/// Adds instructions to the end of a block, folding only those whose arguments are all numbers.
pub struct Appender<'a> {
    pub function: &'a mut Function,
    pub block: BlockId,
    pub site: SiteId,
}

impl<'a> Appender<'a> {
    /// New code takes the site of the block's end.
    pub fn new(function: &'a mut Function, block: BlockId) -> Self {
        let site = function.blocks[block].end_site;
        Appender {
            function,
            block,
            site,
        }
    }
}

impl Emit for Appender<'_> {
    fn function(&mut self) -> &mut Function {
        self.function
    }

    fn emit(&mut self, op: Op, args: &[ValueId], ty: Type) -> ValueId {
        match self.function.evaluate(op, args, ty) {
            Some(bits) => self.number(bits, ty),
            None => (self.function).append(self.block, op, args, Some(ty), self.site),
        }
    }
}

/// Gives `value` the source's name for `model`, unless it has its own.
pub fn inherit_name(function: &mut Function, value: ValueId, model: ValueId) {
    if function.values[value].name.is_none() && !function.op(value).is_constant() {
        function.values[value].name = function.values[model].name.clone();
    }
}
