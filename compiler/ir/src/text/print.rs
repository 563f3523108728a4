//! The IR as text. Values and blocks are numbered afresh in order of appearance, so equal code
//! prints equally whatever its history.

use crate::{
    Access, BlockId, Edge, End, Function, Global, Module, Op, Role, Symbol, Type, Unary, ValueId,
};
use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;
use std::fmt::{self, Debug, Display, Formatter, Write};

/// The word that stands for a variant in the text: its name in snake case.
pub(crate) fn keyword(variant: impl Debug) -> String {
    let mut word = String::new();
    for letter in format!("{variant:?}").chars() {
        if letter.is_ascii_uppercase() && word.ends_with(|last: char| last.is_alphanumeric()) {
            word.push('_');
        }
        word.push(letter.to_ascii_lowercase());
    }
    word
}

impl Display for Type {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(&keyword(self))
    }
}

/// A distinct name for each symbol.
struct Names(FxHashMap<Symbol, String>);

impl Names {
    fn new(module: &Module) -> Names {
        let functions = module.functions.iter();
        let functions = functions.map(|(id, function)| (Symbol::Function(id), &function.name));
        let globals = module.globals.iter();
        let globals = globals.map(|(id, global)| (Symbol::Global(id), &global.name));
        let mut uses = FxHashMap::<String, u32>::default();
        let distinct = functions.chain(globals).map(|(symbol, name)| {
            let name = identifier(name);
            let earlier = uses.entry(name.clone()).or_default();
            *earlier += 1;
            match *earlier {
                1 => (symbol, format!("@{name}")),
                copy => (symbol, format!("@{name}.{copy}")),
            }
        });
        Names(distinct.collect())
    }

    fn address(&self, symbol: Symbol, offset: i32) -> String {
        displaced(&self.0[&symbol], offset)
    }
}

fn identifier(name: &str) -> String {
    name.replace(|letter: char| !letter.is_alphanumeric(), "_")
}

fn displaced(base: &str, offset: i32) -> String {
    match offset {
        0 => base.into(),
        _ => format!("{base}{offset:+}"),
    }
}

/// A module as text.
#[derive(Default)]
pub struct Listing {
    pub text: String,
    /// The user's line that each line of the text serves, or 0.
    pub lines: Vec<u32>,
    /// The user's line for what is being written.
    line: u32,
}

impl Write for Listing {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.text.push_str(text);
        for _ in text.matches('\n') {
            self.lines.push(std::mem::take(&mut self.line));
        }
        Ok(())
    }
}

impl Display for Module {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(&self.listing().text)
    }
}

impl Module {
    pub fn listing(&self) -> Listing {
        let mut listing = Listing::default();
        self.write(&mut listing).expect("a listing takes any text");
        listing
    }

    fn write(&self, out: &mut Listing) -> fmt::Result {
        let names = Names::new(self);
        for (id, global) in &self.globals {
            write!(out, "global {}", names.address(Symbol::Global(id), 0))?;
            write_global(out, global, &names)?;
        }
        for (id, function) in &self.functions {
            let name = names.address(Symbol::Function(id), 0);
            write!(out, "\nfunction {name}")?;
            if let Some(ty) = function.returns {
                write!(out, " -> {ty}")?;
            }
            if function.role != Role::Plain {
                write!(out, " {}", keyword(function.role))?;
            }
            if id == self.entry {
                write!(out, " entry")?;
            }
            if Some(id) == self.focus {
                write!(out, " focus")?;
            }
            writeln!(out, " {{")?;
            Body::new(function, &names).write(out, self)?;
            writeln!(out, "}}")?;
        }
        Ok(())
    }
}

fn write_global(out: &mut Listing, global: &Global, names: &Names) -> fmt::Result {
    write!(out, " {}", global.size)?;
    if global.constant {
        write!(out, " constant")?;
    }
    if !global.bytes.is_empty() {
        write!(out, " \"{}\"", global.bytes.escape_ascii())?;
    }
    for pointer in &global.pointers {
        let target = names.address(pointer.target, pointer.addend);
        write!(out, " at {} {target}", pointer.offset)?;
    }
    writeln!(out)
}

struct Body<'a> {
    function: &'a Function,
    names: &'a Names,
    order: Vec<BlockId>,
    block_numbers: SecondaryMap<BlockId, usize>,
    value_numbers: SecondaryMap<ValueId, Option<usize>>,
}

impl<'a> Body<'a> {
    fn new(function: &'a Function, names: &'a Names) -> Self {
        let order = function.reverse_postorder();
        let mut block_numbers = SecondaryMap::new();
        for (number, &block) in order.iter().enumerate() {
            block_numbers[block] = number;
        }
        let blocks = order.iter().map(|&block| &function.blocks[block]);
        let values = blocks.flat_map(|block| block.params.iter().chain(&block.insts));
        let results = values.filter(|&&value| function.values[value].ty.is_some());
        let mut value_numbers = SecondaryMap::new();
        for (number, &value) in results.enumerate() {
            value_numbers[value] = Some(number);
        }
        Body {
            function,
            names,
            order,
            block_numbers,
            value_numbers,
        }
    }

    fn operand(&self, value: ValueId) -> String {
        let data = &self.function.values[value];
        match (data.op, data.ty) {
            (Op::Const(bits), Some(Type::F32)) => format!("{:?}:f32", f32::from_bits(bits as u32)),
            (Op::Const(bits), Some(Type::F64)) => format!("{:?}:f64", f64::from_bits(bits as u64)),
            (Op::Const(bits), Some(Type::I64)) => format!("{bits}:i64"),
            (Op::Const(bits), _) => bits.to_string(),
            (Op::Address(symbol, offset), _) => self.names.address(symbol, offset),
            (Op::Slot(slot, offset), _) => displaced(&format!("slot{}", slot.index()), offset),
            _ => match self.value_numbers[value] {
                Some(number) => format!("v{number}"),
                None => format!("undefined_{value}"),
            },
        }
    }

    fn list(&self, values: &[ValueId]) -> String {
        let operands: Vec<_> = values.iter().map(|&value| self.operand(value)).collect();
        operands.join(", ")
    }

    fn definition(&self, value: ValueId) -> String {
        format!("{}: {}", self.operand(value), self.function.ty(value))
    }

    fn edges(&self, edges: &[Edge]) -> String {
        let edge = |edge: &Edge| labelled(self.block_numbers[edge.to], &self.list(&edge.args));
        edges.iter().map(edge).collect::<Vec<_>>().join(", ")
    }

    fn mnemonic(&self, op: Op) -> String {
        match op {
            Op::Unary(Unary::Machine(opcode)) => format!("machine {}", opcode.mnemonic()),
            Op::Unary(unary) => keyword(unary),
            Op::Binary(binary) => keyword(binary),
            Op::Compare(compare) => keyword(compare),
            Op::Load(access) => format!("load{}", access_suffix(access)),
            Op::Store(access) => format!("store{}", access_suffix(access)),
            Op::Call(callee) => format!("call {}", self.names.address(Symbol::Function(callee), 0)),
            Op::Syscall(service) => format!("syscall {}", service.name()),
            Op::Svm(op) => format!("svm {}", keyword(op)),
            Op::RunPath(path) => format!("run {path}"),
            Op::PathResult(register) => format!("result $c{register}"),
            other => keyword(other),
        }
    }

    fn write_instruction(&self, out: &mut Listing, inst: ValueId) -> fmt::Result {
        let value = &self.function.values[inst];
        write!(out, "    ")?;
        if value.ty.is_some() {
            write!(out, "{} = ", self.definition(inst))?;
        }
        let text = format!("{} {}", self.mnemonic(value.op), self.list(&value.args));
        write!(out, "{}", text.trim_end())?;
        match &value.name {
            Some(name) => writeln!(out, "  # {}", name.escape_debug()),
            None => writeln!(out),
        }
    }

    fn end(&self, end: &End) -> String {
        let operand = end.operand().map(|value| self.operand(value));
        let operand = operand.unwrap_or_default();
        let edges = self.edges(end.edges());
        match end {
            End::Jump(_) => format!("jump {edges}"),
            End::Branch { chance, .. } => format!("branch {operand}, {edges} chance {chance:.3}"),
            End::Table { .. } => format!("table {operand}, {edges}"),
            End::Return(None) => "return".into(),
            End::Return(Some(_)) => format!("return {operand}"),
            End::Unreachable => "unreachable".into(),
        }
    }
}

fn labelled(block: usize, list: &str) -> String {
    match list {
        "" => format!("b{block}"),
        _ => format!("b{block}({list})"),
    }
}

fn access_suffix(access: Access) -> String {
    let signed = if access.signed { " signed" } else { "" };
    let volatile = if access.volatile { " volatile" } else { "" };
    let offset = match access.offset {
        0 => String::new(),
        offset => format!(" offset {offset}"),
    };
    let group = match access.group {
        0 => String::new(),
        group => format!(" group {group}"),
    };
    format!("{}{signed}{volatile}{offset}{group}", access.bytes)
}

impl Body<'_> {
    fn write(&self, out: &mut Listing, module: &Module) -> fmt::Result {
        for slot in self.function.slots.values() {
            writeln!(out, "    slot @{} {}", identifier(&slot.name), slot.size)?;
        }
        for (number, &id) in self.order.iter().enumerate() {
            let block = &self.function.blocks[id];
            let params: Vec<_> = block.params.iter().map(|&it| self.definition(it)).collect();
            write!(out, "{}:", labelled(number, &params.join(", ")))?;
            if block.count > 0.0 {
                write!(out, " count {:.2}", block.count)?;
            }
            writeln!(out)?;
            for &inst in &block.insts {
                out.line = module.user_line(self.function.values[inst].site);
                self.write_instruction(out, inst)?;
            }
            out.line = module.user_line(block.end_site);
            writeln!(out, "    {}", self.end(&block.end))?;
        }
        Ok(())
    }
}
