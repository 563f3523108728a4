//! Checks that a module is well-formed SSA: uses are dominated by their definitions, and types fit.

use crate::{
    Access, Binary, BlockId, Cfg, Dominators, End, Function, Module, Op, Role, Symbol, Type, Unary,
    ValueId,
};
use cranelift_entity::SecondaryMap;

/// The first broken rule, which is always a bug of the compiler.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Malformed(String);

impl std::fmt::Display for Malformed {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Malformed {}

pub fn verify(module: &Module) -> Result<(), Malformed> {
    module.functions.values().try_for_each(|function| {
        let verdict = Verifier::new(module, function).run();
        verdict.map_err(|rule| Malformed(format!("in {}: {rule}", function.name)))
    })
}

struct Verifier<'a> {
    module: &'a Module,
    function: &'a Function,
    dominators: Dominators,
    cfg: Cfg,
    /// The block of each value met so far, in reverse postorder.
    defined: SecondaryMap<ValueId, Option<BlockId>>,
}

fn require(holds: bool, rule: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(rule.into()) }
}

impl<'a> Verifier<'a> {
    fn new(module: &'a Module, function: &'a Function) -> Self {
        let cfg = Cfg::new(function);
        Verifier {
            module,
            function,
            dominators: Dominators::new(&cfg),
            cfg,
            defined: SecondaryMap::new(),
        }
    }

    fn run(mut self) -> Result<(), String> {
        let function = self.function;
        let entered = self.cfg.incoming(function.entry);
        require(entered.is_empty(), "an edge leads to the entry")?;
        for block in std::mem::take(&mut self.cfg.order) {
            let data = &function.blocks[block];
            for (index, &value) in data.params.iter().chain(&data.insts).enumerate() {
                self.define(value, block, index < data.params.len())
                    .map_err(|rule| format!("{value} = {:?}: {rule}", function.values[value]))?;
            }
            self.check_end(&data.end, block)
                .map_err(|rule| format!("{block} ends in {:?}: {rule}", data.end))?;
            let count = data.count;
            require(count.is_finite() && count >= 0.0, "a count is out of range")?;
        }
        Ok(())
    }

    fn define(&mut self, id: ValueId, at: BlockId, is_param: bool) -> Result<(), String> {
        let value = &self.function.values[id];
        require(self.defined[id].is_none(), "defined twice")?;
        require((value.op == Op::Param) == is_param, "out of place")?;
        let args = self.types(&value.args, at)?;
        if !self.fits(value.op, &args, value.ty) {
            return Err(format!("cannot take {args:?} and give {:?}", value.ty));
        }
        self.defined[id] = Some(at);
        Ok(())
    }

    /// The types of values that are used at `at`, where each must be available.
    fn types(&self, values: &[ValueId], at: BlockId) -> Result<Vec<Type>, String> {
        let type_of = |&id: &ValueId| {
            let value = &self.function.values[id];
            let available = match value.op {
                Op::Const(bits) => value.ty.is_some_and(|ty| ty.wrap(bits) == bits),
                Op::Address(Symbol::Global(id), _) => self.module.globals.is_valid(id),
                Op::Address(Symbol::Function(id), _) => self.module.functions.is_valid(id),
                Op::Slot(id, _) => self.function.slots.is_valid(id),
                _ => self.defined[id].is_some_and(|it| self.dominators.dominates(it, at)),
            };
            let ty = value.ty.filter(|_| available);
            ty.ok_or_else(|| format!("{id} ({:?}) is not available", value.op))
        };
        values.iter().map(type_of).collect()
    }

    fn takes(function: &Function, params: &[ValueId], args: &[Type]) -> bool {
        let expected = params.iter().map(|&param| function.ty(param));
        expected.eq(args.iter().copied())
    }

    fn fits(&self, op: Op, args: &[Type], result: Option<Type>) -> bool {
        use Type::I32;
        let in_team = matches!(self.function.role, Role::Team(_));
        match (op, args, result) {
            (Op::Syscall(service), _, _) => !in_team || service.is_pure(),
            _ if op.is_call() && in_team => false,
            (Op::Param, [], Some(_)) => true,
            (Op::Unary(unary), &[from], Some(to)) => unary_fits(unary, from, to),
            (Op::Binary(binary), &[x, y], Some(ty)) => x == ty && binary_fits(binary, ty, y),
            (Op::Compare(_), [x, y], Some(I32)) => x == y,
            (Op::Select, &[I32, x, y], Some(ty)) => x == ty && y == ty,
            (Op::Load(access), [I32], Some(ty)) => access_fits(access, ty),
            (Op::Store(access), &[I32, ty], None) => access_fits(access, ty),
            (Op::Call(callee), _, _) => self.module.functions.get(callee).is_some_and(|callee| {
                Self::takes(callee, callee.params(), args)
                    && (result.is_none() || result == callee.returns)
            }),
            (Op::RunPath(_), _, Some(I32)) | (Op::PathResult(_), [I32], Some(_)) => true,
            (Op::CallIndirect, [I32, ..], _) => true,
            (Op::Svm(_), _, None | Some(I32)) => args.iter().all(|&ty| ty == I32),
            (Op::Opaque, &[x], Some(ty)) => x == ty,
            (Op::StackAllocate, [I32], Some(I32)) | (Op::StackSave, [], Some(I32)) => true,
            (Op::StackRestore, [I32], None) => true,
            (Op::Rank, [], Some(I32)) | (Op::Route(_), [I32], None) => in_team,
            (Op::Send, [_], None) | (Op::Receive, [], Some(_)) => {
                in_team || self.function.role == Role::Kernel
            }
            _ => false,
        }
    }

    fn check_end(&self, end: &End, at: BlockId) -> Result<(), String> {
        let function = self.function;
        let operand = self.types(end.operand().as_slice(), at)?.pop();
        let expected = match end {
            End::Branch { chance, .. } => {
                require((0.0..=1.0).contains(chance), "its chance is out of range")?;
                Some(Type::I32)
            }
            End::Table { .. } => Some(Type::I32),
            End::Return(_) => function.returns,
            End::Jump(_) | End::Unreachable => None,
        };
        require(operand == expected, "its operand has the wrong type")?;
        end.edges().iter().try_for_each(|edge| {
            let params = &function.blocks[edge.to].params;
            let fit = Self::takes(function, params, &self.types(&edge.args, at)?);
            require(fit, "an edge's arguments do not fit its target")
        })
    }
}

fn unary_fits(unary: Unary, from: Type, to: Type) -> bool {
    match unary {
        Unary::Neg | Unary::Abs | Unary::Sqrt => from == to && to.is_float(),
        Unary::Extend8 | Unary::Extend16 => from == to && to == Type::I32,
        Unary::Convert | Unary::Machine(_) => true,
        Unary::ZeroExtend => from == Type::I32 && to == Type::I64,
        Unary::Bitcast => from != to && from.bytes() == to.bytes(),
    }
}

fn binary_fits(binary: Binary, ty: Type, second: Type) -> bool {
    use Binary::*;
    match binary {
        Add | Sub | Mul | Div => second == ty,
        _ if ty.is_float() => false,
        ShiftLeft | ShiftRight | ShiftRightUnsigned | RotateRight => second == Type::I32,
        _ => second == ty,
    }
}

fn access_fits(access: Access, ty: Type) -> bool {
    u32::from(access.bytes) == ty.bytes() || matches!((access.bytes, ty), (1 | 2, Type::I32))
}
