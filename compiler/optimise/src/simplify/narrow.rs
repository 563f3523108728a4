//! Demanded bits: a use that reads only low bits skips the mask or extension before it.

use cranelift_entity::SecondaryMap;
use dilp_ir::{Binary, Cfg, Function, Op, Type, Unary, ValueId};

/// How many low bits of an `I32` matter. Other types always need them all.
type Width = u32;
const ALL: Width = 32;

pub fn run(function: &mut Function) -> bool {
    let cfg = Cfg::new(function);
    let needed = needed_widths(function, &cfg);
    let mut changed = false;
    let mut skip = |function: &Function, mut value: ValueId, width: Width| {
        while let Some(source) = agrees_with(function, value, width) {
            (value, changed) = (source, true);
        }
        value
    };
    for &block in &cfg.order {
        for inst in function.blocks[block].insts.clone() {
            for index in 0..function.values[inst].args.len() {
                let width = argument_width(function, inst, index, needed[inst]);
                function.values[inst].args[index] =
                    skip(function, function.values[inst].args[index], width);
            }
        }
        for id in function.outgoing(block) {
            for index in 0..function.edge(id).args.len() {
                let edge = function.edge(id);
                let width = needed[function.blocks[edge.to].params[index]];
                function.edge_mut(id).args[index] = skip(function, edge.args[index], width);
            }
        }
    }
    changed
}

/// The argument of `value`, if the two have the same low bits.
fn agrees_with(function: &Function, value: ValueId, width: Width) -> Option<ValueId> {
    let kept = match function.op(value) {
        _ if width == ALL || function.ty(value) != Type::I32 => return None,
        Op::Unary(Unary::Extend8) => 8,
        Op::Unary(Unary::Extend16) => 16,
        _ => function.with_number(value, Binary::And)?.1.trailing_ones(),
    };
    (width <= kept).then(|| function.values[value].args[0])
}

/// What `inst` reads of an argument to get `result` bits right.
fn argument_width(function: &Function, inst: ValueId, index: usize, result: Width) -> Width {
    use Binary::*;
    let value = &function.values[inst];
    let number = || function.bits(value.args[1]).map(|bits| bits as u32);
    match value.op {
        Op::Store(access) if index == 1 => ALL.min(8 * Width::from(access.bytes)),
        _ if value.ty != Some(Type::I32) => ALL,
        Op::Unary(Unary::Extend8) => result.min(8),
        Op::Unary(Unary::Extend16) => result.min(16),
        Op::Binary(And) => number().map_or(result, |mask| result.min(ALL - mask.leading_zeros())),
        Op::Binary(Add | Sub | Mul | Or | Xor) => result,
        Op::Binary(ShiftLeft) if index == 0 => result,
        Op::Binary(ShiftRight | ShiftRightUnsigned) if index == 0 => {
            number().map_or(ALL, |count| ALL.min(result + count % ALL))
        }
        Op::Select if index > 0 => result,
        _ => ALL,
    }
}

fn needed_widths(function: &Function, cfg: &Cfg) -> SecondaryMap<ValueId, Width> {
    let mut passed = SecondaryMap::<ValueId, Vec<ValueId>>::new();
    let mut demands = Vec::new();
    for &block in &cfg.order {
        let block = &function.blocks[block];
        demands.extend(block.insts.iter().map(|&inst| (inst, 1)));
        demands.extend(block.end.operand().map(|operand| (operand, ALL)));
        for edge in block.end.edges() {
            for (&param, &arg) in function.blocks[edge.to].params.iter().zip(&edge.args) {
                passed[param].push(arg);
            }
        }
    }
    let mut needed = SecondaryMap::with_capacity(function.values.len());
    while let Some((value, width)) = demands.pop() {
        if width > needed[value] {
            needed[value] = width;
            let args = function.values[value].args.iter().enumerate();
            demands.extend(
                args.map(|(index, &arg)| (arg, argument_width(function, value, index, width))),
            );
            demands.extend(passed[value].iter().map(|&arg| (arg, width)));
        }
    }
    needed
}
