//! Scalar replacement: a stack slot that is only loaded and stored, at known offsets, becomes values.

use cranelift_entity::SecondaryMap;
use dilp_ir::{
    Access, Binary, BlockId, Builder, Emit, Flow, Function, Name, Op, SlotId, SsaBuilder,
    Substitution, Type, Unary, ValueId,
};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// The slot and bytes that `inst` touches, if it is a plain access within a slot.
fn slot_bytes(function: &Function, inst: ValueId) -> Option<(SlotId, Range<u32>)> {
    let access = function.op(inst).access().filter(|it| !it.volatile)?;
    let Op::Slot(slot, offset) = function.op(function.values[inst].args[0]) else {
        return None;
    };
    let start = u32::try_from(offset.checked_add(access.offset)?).ok()?;
    let end = start + u32::from(access.bytes);
    (end <= function.slots[slot].size.next_multiple_of(8)).then_some((slot, start..end))
}

/// The type that an access moves.
pub fn moved_type(function: &Function, inst: ValueId) -> Type {
    function.ty(function.values[inst].args.get(1).copied().unwrap_or(inst))
}

/// Bytes that every access touches all or none of. Bits above them are undefined in its values.
struct Piece {
    bytes: Range<u32>,
    ty: Type,
    name: Option<Name>,
    definitions: Vec<(BlockId, ValueId)>,
    /// Stand-ins for the value with which a block begins.
    reads: Vec<(BlockId, ValueId)>,
}

/// Pieces by slot and first byte.
type Pieces = BTreeMap<(SlotId, u32), Piece>;

pub fn run(function: &mut Function) -> bool {
    if function.slots.is_empty() {
        return false;
    }
    let order = function.reverse_postorder();
    let mut pieces = find_pieces(function, &order);
    if pieces.is_empty() {
        return false;
    }
    let mut substitution = Substitution::default();
    for &block in &order {
        let mut rewriter = Rewriter {
            out: Builder::new(function, block),
            pieces: &mut pieces,
            current: FxHashMap::default(),
        };
        rewriter.rewrite_block(&mut substitution);
    }
    let flow = Flow::new(function);
    let builder = SsaBuilder::new(&flow);
    for piece in pieces.into_values().filter(|it| !it.reads.is_empty()) {
        let mut variable = builder.variable(piece.ty, piece.name, &piece.definitions);
        for (block, stand_in) in piece.reads {
            substitution.insert(stand_in, variable.at_start(function, block));
        }
    }
    substitution.apply(function);
    true
}

fn find_pieces(function: &Function, order: &[BlockId]) -> Pieces {
    let mut other_uses = SecondaryMap::<SlotId, u32>::new();
    for value in order.iter().flat_map(|&block| function.used_in(block)) {
        if let Op::Slot(slot, _) = function.op(value) {
            other_uses[slot] += 1;
        }
    }
    let mut accesses = Vec::new();
    let mut borders = BTreeSet::new();
    for (_, inst) in function.insts_in(order) {
        if let Some((slot, bytes)) = slot_bytes(function, inst) {
            other_uses[slot] -= 1;
            borders.extend([(slot, bytes.start), (slot, bytes.end)]);
            accesses.push((inst, slot, bytes));
        }
    }
    accesses.retain(|&(_, slot, _)| other_uses[slot] == 0);
    // Copies move floats as integers, so a float access knows the type best.
    accesses.sort_by_key(|&(inst, ..)| !moved_type(function, inst).is_float());
    let mut pieces = Pieces::new();
    for (inst, slot, bytes) in accesses {
        let mut start = bytes.start;
        for &(_, end) in borders.range((slot, start + 1)..=(slot, bytes.end)) {
            let whole = bytes == (start..end);
            pieces.entry((slot, start)).or_insert_with(|| Piece {
                bytes: start..end,
                ty: match whole {
                    true => moved_type(function, inst),
                    false => integer_of(end - start),
                },
                name: (function.values[inst].name.clone())
                    .or_else(|| Some(function.slots[slot].name.clone())),
                definitions: Vec::new(),
                reads: Vec::new(),
            });
            start = end;
        }
    }
    pieces
}

fn integer_of(bytes: u32) -> Type {
    if bytes > 4 { Type::I64 } else { Type::I32 }
}

struct Rewriter<'a> {
    out: Builder<'a>,
    pieces: &'a mut Pieces,
    current: FxHashMap<(SlotId, u32), ValueId>,
}

impl Rewriter<'_> {
    fn rewrite_block(&mut self, substitution: &mut Substitution) {
        let block = self.out.block;
        for inst in std::mem::take(&mut self.out.function.blocks[block].insts) {
            let promoted = slot_bytes(self.out.function, inst)
                .filter(|(slot, bytes)| self.pieces.contains_key(&(*slot, bytes.start)));
            let Some((slot, bytes)) = promoted else {
                self.out.function.blocks[block].insts.push(inst);
                continue;
            };
            self.out.site = self.out.function.values[inst].site;
            if let Op::Load(access) = self.out.function.op(inst) {
                let value = self.load(slot, bytes, access, self.out.function.ty(inst));
                substitution.insert(inst, value);
            } else {
                let value = substitution.resolve(self.out.function.values[inst].args[1]);
                self.out.function.inherit_name(value, inst);
                self.store(slot, bytes, value);
            }
        }
    }

    fn piece(&mut self, slot: SlotId, start: u32) -> &mut Piece {
        (self.pieces.get_mut(&(slot, start))).expect("pieces cover each access")
    }

    fn read(&mut self, slot: SlotId, start: u32) -> ValueId {
        if let Some(&value) = self.current.get(&(slot, start)) {
            return value;
        }
        let (block, ty) = (self.out.block, self.piece(slot, start).ty);
        let stand_in = (self.out.function).make(Op::Param, &[], Some(ty), self.out.site);
        self.piece(slot, start).reads.push((block, stand_in));
        self.current.insert((slot, start), stand_in);
        stand_in
    }

    fn load(&mut self, slot: SlotId, bytes: Range<u32>, access: Access, ty: Type) -> ValueId {
        if self.piece(slot, bytes.start).bytes == bytes {
            let value = self.read(slot, bytes.start);
            return self.out.reload(value, access, ty);
        }
        let wide = integer_of(ty.bytes());
        let mut whole = self.out.number(0, wide);
        let mut start = bytes.start;
        while start < bytes.end {
            let end = self.piece(slot, start).bytes.end;
            let part = self.read(slot, start);
            let mut part = self.out.bitcast(part, integer_of(end - start));
            if self.out.function.ty(part) != wide {
                part = self.out.unary(Unary::ZeroExtend, part, wide);
            }
            let mask = (1 << (8 * (end - start))) - 1;
            let shift = 8 * (start - bytes.start);
            part = self.out.immediate(Binary::And, part, mask);
            part = self.out.immediate(Binary::ShiftLeft, part, shift.into());
            whole = self.out.binary(Binary::Or, whole, part);
            start = end;
        }
        self.out.reload(whole, access, ty)
    }

    fn store(&mut self, slot: SlotId, bytes: Range<u32>, value: ValueId) {
        let mut start = bytes.start;
        while start < bytes.end {
            let piece = self.piece(slot, start);
            let (end, ty) = (piece.bytes.end, piece.ty);
            let mut part = value;
            if bytes != (start..end) {
                let wide = integer_of(bytes.end - bytes.start);
                let shift = 8 * (start - bytes.start);
                part = self.out.bitcast(part, wide);
                part = (self.out).immediate(Binary::ShiftRightUnsigned, part, shift.into());
                if wide != integer_of(end - start) {
                    part = self.out.unary(Unary::Convert, part, Type::I32);
                }
            }
            let (block, part) = (self.out.block, self.out.bitcast(part, ty));
            self.piece(slot, start).definitions.push((block, part));
            self.current.insert((slot, start), part);
            start = end;
        }
    }
}
