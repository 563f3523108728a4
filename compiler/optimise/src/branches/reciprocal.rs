//! A loop that keeps dividing by one number multiplies by its reciprocal, found once beforehand.

use dilp_ir::Binary::{self, *};
use dilp_ir::{BlockId, Builder, Emit, Function, Nest, Op, Substitution, Type, Unary, ValueId};

/// How many divisions each entry of the loop must save.
const FEWEST_DIVISIONS: f64 = 3.0;

pub fn run(function: &mut Function) -> bool {
    let flow = function.normalise_loops();
    let definitions = function.definitions(&flow.cfg.order);
    let mut substitution = Substitution::default();
    // Outer loops first, so that a reciprocal serves as many iterations as it can.
    for nest in Nest::all(&flow, &definitions).rev() {
        let entries = function.blocks[nest.preheader()].count;
        // Dividing by zero now faults ahead of the loop, so the loop must be sure to divide, and
        // before any output.
        let mut after_call = false;
        for &block in &nest.body().blocks {
            let repays = function.blocks[block].count > FEWEST_DIVISIONS * entries;
            for inst in std::mem::take(&mut function.blocks[block].insts) {
                let value = &function.values[inst];
                after_call |= value.op.is_call();
                match value.op {
                    Op::Binary(binary)
                        if binary.is_division()
                            && value.ty == Some(Type::I32)
                            && repays
                            && !after_call
                            && nest.is_invariant(value.args[1])
                            && definitions[value.args[1]].is_some()
                            && nest.always_runs(block) =>
                    {
                        let result = multiply(function, [nest.preheader(), block], binary, inst);
                        substitution.insert(inst, result);
                    }
                    _ => function.blocks[block].insts.push(inst),
                }
            }
        }
    }
    substitution.apply(function);
    !substitution.is_empty()
}

/// A 64-bit reciprocal is exact for every 32-bit dividend.
fn multiply(
    function: &mut Function,
    [ahead, block]: [BlockId; 2],
    binary: Binary,
    inst: ValueId,
) -> ValueId {
    let [x, divisor] = [0, 1].map(|index| function.values[inst].args[index]);
    let mut out = Builder {
        site: function.values[inst].site,
        function,
        block: ahead,
    };
    let quotient = if matches!(binary, DivUnsigned | RemUnsigned) {
        let (all, wide) = (
            out.number(-1, Type::I64),
            out.unary(Unary::ZeroExtend, divisor, Type::I64),
        );
        let reciprocal = out.binary(DivUnsigned, all, wide);
        out.block = block;
        let wide = out.unary(Unary::ZeroExtend, x, Type::I64);
        let raised = out.immediate(Add, wide, 1);
        let high = out.binary(MulHighUnsigned, raised, reciprocal);
        out.unary(Unary::Convert, high, Type::I32)
    } else {
        let (scale, wide) = (
            out.number(1 << 62, Type::I64),
            out.unary(Unary::Convert, divisor, Type::I64),
        );
        let truncated = out.binary(Div, scale, wide);
        let sign = out.immediate(ShiftRight, wide, 63);
        let outwards = out.immediate(Or, sign, 1);
        let reciprocal = out.binary(Add, truncated, outwards);
        out.block = block;
        let wide = out.unary(Unary::Convert, x, Type::I64);
        let raised = out.immediate(ShiftLeft, wide, 2);
        let floor = out.binary(MulHigh, raised, reciprocal);
        let negative = out.immediate(ShiftRightUnsigned, floor, 63);
        let rounded = out.binary(Add, floor, negative);
        out.unary(Unary::Convert, rounded, Type::I32)
    };
    if matches!(binary, Div | DivUnsigned) {
        return quotient;
    }
    let product = out.binary(Mul, quotient, divisor);
    out.binary(Sub, x, product)
}
