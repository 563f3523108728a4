//! Flattens a function into steps over numbered registers, once, when it is first called.

use super::Layout;
use crate::{
    Access, Binary, BlockId, Compare, EdgeId, End, Function, Op, SlotId, Type, Unary, ValueId,
};
use cranelift_entity::SecondaryMap;
use std::ops::Range;

/// A place in a frame.
pub(super) type Register = u32;

#[derive(Clone, Copy)]
pub(super) enum Kind {
    // The commonest operations, which need no second dispatch.
    AddWord,
    MulWord,
    ShiftLeftWord,
    LessInteger,
    LoadWord(i32),
    StoreWord(i32),

    Copy,
    Unary(Unary, Type, Type),
    Binary(Binary, Type),
    Compare(Compare, Type),
    /// The register of its third argument.
    Select(Register),
    Load(Access),
    Store(Access),
    /// The index of its first [`Path`]; the step's `x` chooses among them.
    Jump(u32),
    Branch(u32),
    Table(u32),
    Return,
    /// A rarer instruction, read from the function itself.
    Other(ValueId),
    Unreachable,
}

#[derive(Clone, Copy)]
pub(super) struct Step {
    pub kind: Kind,
    pub result: Register,
    pub x: Register,
    pub y: Register,
}

#[derive(Clone, Copy)]
pub(super) struct Move {
    pub to: Register,
    pub from: Register,
}

/// An edge.
pub(super) struct Path {
    pub edge: EdgeId,
    pub target: usize,
    /// The length of the block that it leads to.
    pub steps: i64,
    pub moves: Range<usize>,
}

#[derive(Default)]
pub(super) struct Code {
    pub steps: Vec<Step>,
    pub paths: Vec<Path>,
    pub moves: Vec<Move>,
    pub registers: SecondaryMap<ValueId, Register>,
    /// A fresh frame, with the constants in place. Register 0 takes unwanted results.
    pub frame: Vec<i64>,
    /// The registers that hold an offset into the slots, to which a call adds their address.
    pub slot_registers: Vec<Register>,
    pub slot_bytes: u32,
}

struct Decoder<'a> {
    function: &'a Function,
    layout: &'a Layout,
    slots: SecondaryMap<SlotId, u32>,
    code: Code,
}

pub(super) fn decode(function: &Function, layout: &Layout) -> Code {
    let mut decoder = Decoder {
        function,
        layout,
        slots: SecondaryMap::new(),
        code: Code::default(),
    };
    decoder.code.frame.push(0);
    for (id, slot) in &function.slots {
        decoder.slots[id] = decoder.code.slot_bytes;
        decoder.code.slot_bytes = decoder.slots[id].saturating_add(slot.size.next_multiple_of(8));
    }
    for &param in function.params() {
        decoder.register(param);
    }
    let mut starts = SecondaryMap::<BlockId, usize>::new();
    for block in function.reverse_postorder() {
        starts[block] = decoder.code.steps.len();
        for &inst in &function.blocks[block].insts {
            decoder.instruction(inst);
        }
        decoder.end(block);
    }
    for path in &mut decoder.code.paths {
        path.target = starts[function.edge(path.edge).to];
    }
    decoder.code
}

impl Decoder<'_> {
    fn fresh(&mut self, bits: i64) -> Register {
        self.code.frame.push(bits);
        self.code.frame.len() as Register - 1
    }

    fn register(&mut self, value: ValueId) -> Register {
        if self.code.registers[value] == 0 {
            let op = self.function.values[value].op;
            let register = self.fresh(match op {
                Op::Const(bits) => bits,
                Op::Address(symbol, offset) => self.layout.address(symbol, offset).into(),
                Op::Slot(slot, offset) => i64::from(self.slots[slot]) + i64::from(offset),
                _ => 0,
            });
            if let Op::Slot(..) = op {
                self.code.slot_registers.push(register);
            }
            self.code.registers[value] = register;
        }
        self.code.registers[value]
    }

    fn instruction(&mut self, inst: ValueId) {
        let function = self.function;
        let value = &function.values[inst];
        let mut args = [0; 3];
        for (index, &arg) in value.args.iter().enumerate() {
            args[index.min(2)] = self.register(arg);
        }
        let ty = value
            .args
            .first()
            .map_or(Type::I32, |&arg| function.ty(arg));
        let kind = match (value.op, ty) {
            (Op::Binary(Binary::Add), Type::I32) => Kind::AddWord,
            (Op::Binary(Binary::Mul), Type::I32) => Kind::MulWord,
            (Op::Binary(Binary::ShiftLeft), Type::I32) => Kind::ShiftLeftWord,
            (Op::Compare(Compare::Lt), Type::I32 | Type::I64) => Kind::LessInteger,
            (Op::Load(access), _) if access.bytes == 4 => Kind::LoadWord(access.offset),
            (Op::Store(access), _) if access.bytes == 4 => Kind::StoreWord(access.offset),
            (Op::Opaque, _) => Kind::Copy,
            (Op::Unary(unary), _) => Kind::Unary(unary, ty, function.ty(inst)),
            (Op::Binary(binary), _) => Kind::Binary(binary, ty),
            (Op::Compare(compare), _) => Kind::Compare(compare, ty),
            (Op::Select, _) => Kind::Select(args[2]),
            (Op::Load(access), _) => Kind::Load(access),
            (Op::Store(access), _) => Kind::Store(access),
            _ => Kind::Other(inst),
        };
        let result = value.ty.map_or(0, |_| self.register(inst));
        let [x, y, _] = args;
        self.code.steps.push(Step { kind, result, x, y });
    }

    fn end(&mut self, block: BlockId) {
        let end = &self.function.blocks[block].end;
        let first = self.code.paths.len() as u32;
        let kind = match end {
            End::Jump(_) => Kind::Jump(first),
            End::Branch { .. } => Kind::Branch(first),
            End::Table { .. } => Kind::Table(first),
            End::Return(_) => Kind::Return,
            End::Unreachable => Kind::Unreachable,
        };
        let x = end.operand().map_or(0, |operand| self.register(operand));
        self.code.steps.push(Step {
            kind,
            result: 0,
            x,
            y: 0,
        });
        for edge in self.function.outgoing(block) {
            self.path(edge);
        }
    }

    fn path(&mut self, id: EdgeId) {
        let edge = self.function.edge(id);
        let target = &self.function.blocks[edge.to];
        let start = self.code.moves.len();
        let mut moves = Vec::new();
        for (&param, &arg) in target.params.iter().zip(&edge.args) {
            let (to, mut from) = (self.register(param), self.register(arg));
            // The moves happen at once, so one that reads a parameter reads it before any writes.
            if to != from && self.function.values[arg].op == Op::Param {
                let saved = self.fresh(0);
                self.code.moves.push(Move { to: saved, from });
                from = saved;
            }
            moves.push(Move { to, from });
        }
        self.code.moves.extend(moves);
        self.code.paths.push(Path {
            edge: id,
            target: 0,
            steps: target.insts.len() as i64 + 1,
            moves: start..self.code.moves.len(),
        });
    }
}
