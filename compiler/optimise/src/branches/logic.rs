//! Joins tests for equality without first making each 0 or 1: `a != 0 && b != 0` is a test of the
//! one value `a ? b : 0`, which the machine makes in one instruction.

use cranelift_entity::SecondaryMap;
use dilp_ir::{Binary, Builder, Compare, Emit, Function, Op, Type, ValueId};

/// A truth value as whether some other value is zero.
#[derive(Clone, Copy)]
struct ZeroTest {
    value: ValueId,
    holds_at_zero: bool,
}

pub fn run(function: &mut Function) -> bool {
    let order = function.reverse_postorder();
    let uses = function.use_counts(&order);
    let mut is_truth = SecondaryMap::<ValueId, bool>::new();
    let mut changed = false;
    for block in order {
        for inst in std::mem::take(&mut function.blocks[block].insts) {
            let value = function.values[inst].clone();
            let joins = matches!(value.op, Op::Binary(Binary::And | Binary::Or))
                && value.args.iter().all(|&arg| is_truth[arg]);
            is_truth[inst] = joins || matches!(value.op, Op::Compare(_));
            let sole = |&arg: &ValueId| equality(function, arg).filter(|_| uses[arg] == 1);
            if joins && value.args.iter().any(|arg| sole(arg).is_some()) {
                let equalities = [0, 1].map(|side| sole(&value.args[side]));
                let mut out = Builder::at(function, block, value.site);
                let tests =
                    [0, 1].map(|side| zero_test(&mut out, value.args[side], equalities[side]));
                let joined = join(&mut out, value.op == Op::Binary(Binary::Or), tests);
                let args = [joined.value, out.int(0)];
                let compare = if joined.holds_at_zero {
                    Compare::Eq
                } else {
                    Compare::Ne
                };
                (function.values[inst].op, function.values[inst].args) =
                    (Op::Compare(compare), args[..].into());
                changed = true;
            }
            function.blocks[block].insts.push(inst);
        }
    }
    changed
}

/// Whether `test` is for equality, if it is for that or for inequality of two `I32`s.
fn equality(function: &Function, test: ValueId) -> Option<bool> {
    let value = &function.values[test];
    let is_either = matches!(value.op, Op::Compare(Compare::Eq | Compare::Ne));
    (is_either && function.ty(value.args[0]) == Type::I32)
        .then(|| value.op == Op::Compare(Compare::Eq))
}

fn zero_test(out: &mut Builder, truth: ValueId, equality: Option<bool>) -> ZeroTest {
    let Some(holds_at_zero) = equality else {
        return ZeroTest {
            value: truth,
            holds_at_zero: false,
        };
    };
    let [x, y] = [0, 1].map(|side| out.function.values[truth].args[side]);
    ZeroTest {
        value: out.binary(Binary::Xor, x, y),
        holds_at_zero,
    }
}

/// Whether both hold, or `either`: which is that not both fail.
fn join(out: &mut Builder, either: bool, tests: [ZeroTest; 2]) -> ZeroTest {
    let (zero, [x, y]) = (out.int(0), tests.map(|test| test.value));
    let (value, holds_at_zero) = match tests.map(|test| test.holds_at_zero != either) {
        [true, true] => (out.binary(Binary::Or, x, y), true),
        [true, false] => (out.select(x, zero, y), false),
        [false, true] => (out.select(y, zero, x), false),
        [false, false] => (out.select(x, y, zero), false),
    };
    ZeroTest {
        value,
        holds_at_zero: holds_at_zero != either,
    }
}
