//! Moves the constants of an address into its access, so that neighbours share one base.

use super::Numbering;
use dilp_ir::{Binary, Emit, Op, Type, ValueId};

/// How deep in an address's expression constants are sought.
const DEPTH: u32 = 6;
/// Offsets stay below this, which leaves room in a 16-bit immediate for unrolling to add to them.
const REACH: i32 = 30_000;

impl Numbering<'_> {
    pub(super) fn fold_offset(&mut self, inst: ValueId) {
        let (Op::Load(mut access) | Op::Store(mut access)) = self.function.op(inst) else {
            return;
        };
        let (base, constant) = self.strip(self.function.values[inst].args[0], DEPTH);
        let total = access.offset.wrapping_add(constant);
        access.offset = total % REACH;
        let base = self.immediate(Binary::Add, base, (total - access.offset).into());
        let value = &mut self.function.values[inst];
        value.args[0] = base;
        if let Op::Load(old) | Op::Store(old) = &mut value.op {
            *old = access;
        }
    }

    /// Splits `value` into a part with no constant term and that term.
    fn strip(&mut self, value: ValueId, depth: u32) -> (ValueId, i32) {
        let fixed = |op| (op, Type::I32);
        let ((origin, ty), constant) = match self.function.op(value) {
            Op::Const(bits) => (fixed(Op::Const(0)), bits as i32),
            Op::Address(symbol, offset) => (fixed(Op::Address(symbol, 0)), offset),
            Op::Slot(slot, offset) => (fixed(Op::Slot(slot, 0)), offset),
            Op::Binary(binary) if depth > 0 => {
                return (self.strip_binary(value, binary, depth - 1)).unwrap_or((value, 0));
            }
            _ => return (value, 0),
        };
        (self.function.constant(origin, ty), constant)
    }

    fn strip_binary(
        &mut self,
        value: ValueId,
        binary: Binary,
        depth: u32,
    ) -> Option<(ValueId, i32)> {
        let (x, y) = self.function.operands(value, binary)?;
        let (right, right_constant) = match binary {
            Binary::Add | Binary::Sub => self.strip(y, depth),
            Binary::Mul | Binary::ShiftLeft => (y, self.function.bits(y)? as i32),
            _ => return None,
        };
        let (left, left_constant) = self.strip(x, depth);
        let constant = binary.evaluate(Type::I32, left_constant.into(), right_constant.into())?;
        ((left, right) != (x, y)).then(|| (self.binary(binary, left, right), constant as i32))
    }
}
