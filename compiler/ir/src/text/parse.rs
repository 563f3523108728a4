//! Reads the text that a module prints as, for tests written in the IR. It takes sequential code:
//! teams and data paths have no text to be read from. Sites are not part of the text.

use super::print::keyword;
use crate::{
    Access, BlockId, Edge, End, FuncId, Function, Global, Module, Op, Origin, Pointer, Role,
    SiteId, Slot, SlotId, Symbol, Type, ValueId,
};
use cranelift_entity::EntityRef;
use dilp_machine::{Bits, Opcode, Service};
use rustc_hash::FxHashMap;
use std::fmt::{self, Debug, Display, Formatter};
use std::str::FromStr;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError {
    /// Counted from 1.
    pub line: usize,
    pub message: String,
}

impl Display for ParseError {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "line {}: {}", self.line, self.message)
    }
}

impl std::error::Error for ParseError {}

type Parsed<T> = Result<T, String>;

const TYPES: [Type; 4] = [Type::I32, Type::I64, Type::F32, Type::F64];

/// The variant that prints as `word`.
fn variant<T: Copy + Debug>(variants: &[T], word: &str) -> Option<T> {
    variants.iter().copied().find(|&it| keyword(it) == word)
}

/// The operations whose text is one word.
fn plain_op(word: &str) -> Option<Op> {
    use crate::{Binary::*, Compare::*, Op::*, Unary::*};
    let unary = [
        Neg, Abs, Sqrt, Extend8, Extend16, Convert, ZeroExtend, Bitcast,
    ];
    let binary = [
        Add,
        Sub,
        Mul,
        Div,
        DivUnsigned,
        Rem,
        RemUnsigned,
        MulHigh,
        MulHighUnsigned,
        And,
        Or,
        Xor,
        ShiftLeft,
        ShiftRight,
        ShiftRightUnsigned,
        RotateRight,
    ];
    let others = [
        Select,
        CallIndirect,
        Opaque,
        StackAllocate,
        StackSave,
        StackRestore,
    ];
    (variant(&unary, word).map(Unary))
        .or(variant(&binary, word).map(Binary))
        .or(variant(&[Eq, Ne, Lt, Le, LtUnsigned, LeUnsigned], word).map(Compare))
        .or(variant(&others, word))
}

fn number<T: FromStr>(word: &str) -> Parsed<T> {
    word.parse()
        .map_err(|_| format!("`{word}` is no number of the right kind"))
}

/// The words of a line. Commas, brackets and a colon that ends a word only help the eye.
struct Words<'a>(std::iter::Peekable<std::vec::IntoIter<&'a str>>);

impl<'a> Words<'a> {
    fn new(line: &'a str) -> Self {
        let words = line
            .split([' ', ',', '(', ')'])
            .map(|word| word.trim_end_matches(':'));
        Words(
            Vec::from_iter(words.filter(|word| !word.is_empty()))
                .into_iter()
                .peekable(),
        )
    }

    fn next(&mut self) -> Parsed<&'a str> {
        self.0.next().ok_or_else(|| "the line ends too soon".into())
    }

    fn skip(&mut self, word: &str) -> bool {
        self.0.next_if_eq(&word).is_some()
    }

    /// The number after `word`, if that comes next.
    fn option<T: FromStr>(&mut self, word: &str) -> Parsed<Option<T>> {
        self.skip(word).then(|| number(self.next()?)).transpose()
    }

    fn ty(&mut self) -> Parsed<Type> {
        let word = self.next()?;
        variant(&TYPES, word).ok_or_else(|| format!("`{word}` is no type"))
    }

    fn finish(mut self) -> Parsed<()> {
        self.0
            .next()
            .map_or(Ok(()), |word| Err(format!("`{word}` is not expected here")))
    }
}

fn is_label(word: &str) -> bool {
    word.strip_prefix('b')
        .is_some_and(|digits| digits.parse::<u32>().is_ok())
}

/// Splits `name+8`.
fn displaced(word: &str) -> Parsed<(&str, i32)> {
    match word.find(['+', '-']) {
        Some(sign) => Ok((&word[..sign], number(&word[sign..])?)),
        None => Ok((word, 0)),
    }
}

/// Undoes `escape_ascii`.
fn unescape(mut text: &str) -> Parsed<Vec<u8>> {
    let mut bytes = Vec::new();
    while !text.is_empty() {
        let escaped = |byte: &u8| text.starts_with(&byte.escape_ascii().to_string());
        let byte = (0..=u8::MAX)
            .find(escaped)
            .ok_or("the string has a bad escape")?;
        text = &text[byte.escape_ascii().len()..];
        bytes.push(byte);
    }
    Ok(bytes)
}

#[derive(Default)]
struct Parser<'a> {
    module: Module,
    symbols: FxHashMap<&'a str, Symbol>,
    /// The function being read, with the names that it has given.
    body: Option<Body<'a>>,
}

struct Body<'a> {
    function: Function,
    block: BlockId,
    blocks: FxHashMap<&'a str, BlockId>,
    values: FxHashMap<&'a str, ValueId>,
}

impl FromStr for Module {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Module, ParseError> {
        let mut parser = Parser::default();
        let named = |kind| {
            text.lines()
                .filter_map(move |line| line.trim().strip_prefix(kind)?.split(' ').next())
        };
        for (index, name) in named("global ").enumerate() {
            parser
                .symbols
                .insert(name, Symbol::Global(EntityRef::new(index)));
        }
        for (index, name) in named("function ").enumerate() {
            parser
                .symbols
                .insert(name, Symbol::Function(FuncId::new(index)));
        }
        let mut lines = 0;
        for (line, content) in (1..).zip(text.lines()) {
            (parser.line(content.trim())).map_err(|message| ParseError { line, message })?;
            lines = line;
        }
        let message = "a function is not closed".into();
        parser.body.map_or(Ok(parser.module), |_| {
            Err(ParseError {
                line: lines,
                message,
            })
        })
    }
}

impl<'a> Parser<'a> {
    fn line(&mut self, line: &'a str) -> Parsed<()> {
        match self.body.take() {
            Some(body) if line == "}" => drop(self.module.functions.push(body.function)),
            Some(mut body) => {
                body.line(line, &self.symbols)?;
                self.body = Some(body);
            }
            None if line.starts_with("global ") => self.global(line)?,
            None if line.starts_with("function ") => self.function(Words::new(line))?,
            None if line.is_empty() => {}
            None => return Err("expected `global` or `function`".into()),
        }
        Ok(())
    }

    /// `global NAME SIZE [constant] ["BYTES"] {at OFFSET ADDRESS}`
    fn global(&mut self, line: &str) -> Parsed<()> {
        let (head, rest) = line.split_once('"').unwrap_or((line, "\""));
        let (bytes, tail) = rest.rsplit_once('"').ok_or("the string is not closed")?;
        let line = format!("{head} {tail}");
        let mut words = Words::new(&line);
        words.skip("global");
        let name = words.next()?.trim_start_matches('@');
        let mut global = Global::new(name, number(words.next()?)?, unescape(bytes)?);
        global.constant = words.skip("constant");
        while let Some(offset) = words.option("at")? {
            let (target, addend) = address(words.next()?, &self.symbols)?;
            global.pointers.push(Pointer {
                offset,
                target,
                addend,
            });
        }
        self.module.globals.push(global);
        words.finish()
    }

    /// `function NAME [-> TYPE] [ROLE] [entry] [focus] {`
    fn function(&mut self, mut words: Words) -> Parsed<()> {
        words.skip("function");
        let name = words.next()?.trim_start_matches('@').into();
        let returns = words.skip("->").then(|| words.ty()).transpose()?;
        let mut function = Function::new(name, Origin::User, SiteId::default(), returns);
        let roles = [Role::Separate, Role::Allocate, Role::Reallocate, Role::Free];
        function.role = roles
            .into_iter()
            .find(|role| words.skip(&keyword(role)))
            .unwrap_or_default();
        let id = self.module.functions.next_key();
        if words.skip("entry") {
            self.module.entry = id;
        }
        if words.skip("focus") {
            self.module.focus = Some(id);
        }
        words.skip("{");
        self.body = Some(Body {
            block: function.entry,
            blocks: FxHashMap::from_iter([("b0", function.entry)]),
            values: FxHashMap::default(),
            function,
        });
        words.finish()
    }
}

type Symbols<'a> = FxHashMap<&'a str, Symbol>;

fn address(word: &str, symbols: &Symbols) -> Parsed<(Symbol, i32)> {
    let (name, offset) = displaced(word)?;
    Ok((
        *symbols
            .get(name)
            .ok_or_else(|| format!("`{name}` is not defined"))?,
        offset,
    ))
}

impl<'a> Body<'a> {
    fn line(&mut self, line: &'a str, symbols: &Symbols) -> Parsed<()> {
        let (code, name) = line
            .split_once("# ")
            .map_or((line, None), |(code, name)| (code, Some(name)));
        let mut words = Words::new(code);
        match words.0.peek().copied() {
            None => {}
            Some(word) if is_label(word) => self.header(&mut words)?,
            Some("slot") => {
                words.next()?;
                let name = words.next()?.trim_start_matches('@').into();
                self.function.slots.push(Slot {
                    name,
                    size: number(words.next()?)?,
                });
            }
            Some("jump" | "branch" | "table" | "return" | "unreachable") => {
                self.function.blocks[self.block].end = self.end(&mut words, symbols)?;
            }
            Some(_) => {
                let inst = self.instruction(&mut words, code.contains(" = "), symbols)?;
                self.function.values[inst].name = name.map(Into::into);
            }
        }
        words.finish()
    }

    fn label(&mut self, word: &'a str) -> BlockId {
        *self
            .blocks
            .entry(word)
            .or_insert_with(|| self.function.add_block())
    }

    /// `LABEL(NAME: TYPE, ...): [count NUMBER]`
    fn header(&mut self, words: &mut Words<'a>) -> Parsed<()> {
        self.block = self.label(words.next()?);
        while let Some(name) = words.0.next_if(|&word| word != "count") {
            self.values
                .insert(name, self.function.add_param(self.block, words.ty()?));
        }
        self.function.blocks[self.block].count = words.option("count")?.unwrap_or_default();
        Ok(())
    }

    /// `[NAME: TYPE =] OPERATION OPERAND, ...`
    fn instruction(
        &mut self,
        words: &mut Words<'a>,
        has_result: bool,
        symbols: &Symbols,
    ) -> Parsed<ValueId> {
        let result = if has_result {
            Some((words.next()?, words.ty()?))
        } else {
            None
        };
        words.skip("=");
        let op = operation(words, symbols)?;
        let args = self.operands(words, symbols)?;
        let ty = result.map(|(_, ty)| ty);
        let inst = self
            .function
            .append(self.block, op, &args, ty, SiteId::default());
        self.values.extend(result.map(|(name, _)| (name, inst)));
        Ok(inst)
    }

    fn end(&mut self, words: &mut Words<'a>, symbols: &Symbols) -> Parsed<End> {
        let kind = words.next()?;
        let operands = self.operands(words, symbols)?;
        let mut edges = Vec::new();
        while let Some(label) = words.0.next_if(|word| is_label(word)) {
            edges.push(Edge::new(self.label(label), self.operands(words, symbols)?));
        }
        Ok(match (kind, &operands[..], &edges[..]) {
            ("jump", [], [edge]) => End::Jump(edge.clone()),
            ("branch", &[condition], [yes, no]) => End::Branch {
                condition,
                edges: [yes.clone(), no.clone()],
                chance: words.option("chance")?.unwrap_or(0.5),
            },
            ("table", &[index], [_, ..]) => End::Table { index, edges },
            ("return", [] | [_], []) => End::Return(operands.first().copied()),
            ("unreachable", [], []) => End::Unreachable,
            _ => {
                return Err(format!(
                    "`{kind}` has the wrong number of operands or edges"
                ));
            }
        })
    }

    fn operands(&mut self, words: &mut Words, symbols: &Symbols) -> Parsed<Vec<ValueId>> {
        let operands =
            std::iter::from_fn(|| words.0.next_if(|&word| !is_label(word) && word != "chance"));
        operands.map(|word| self.operand(word, symbols)).collect()
    }

    fn operand(&mut self, word: &str, symbols: &Symbols) -> Parsed<ValueId> {
        if let Some(&value) = self.values.get(word) {
            return Ok(value);
        }
        let (op, ty) = match word.split_once(':') {
            Some((digits, "f32")) => (Op::Const(number::<f32>(digits)?.bits()), Type::F32),
            Some((digits, "f64")) => (Op::Const(number::<f64>(digits)?.bits()), Type::F64),
            Some((digits, "i64")) => (Op::Const(number(digits)?), Type::I64),
            _ if word.starts_with('@') => {
                let (symbol, offset) = address(word, symbols)?;
                (Op::Address(symbol, offset), Type::I32)
            }
            _ if word.starts_with("slot") => {
                let (slot, offset) = displaced(&word["slot".len()..])?;
                (
                    Op::Slot(SlotId::new(number::<u16>(slot)?.into()), offset),
                    Type::I32,
                )
            }
            _ if word.starts_with(char::is_alphabetic) => {
                return Err(format!("`{word}` is not defined"));
            }
            _ => (Op::Const(number::<i32>(word)?.into()), Type::I32),
        };
        Ok(self.function.constant(op, ty))
    }
}

fn operation(words: &mut Words, symbols: &Symbols) -> Parsed<Op> {
    let word = words.next()?;
    let mut access = |bytes| -> Parsed<Access> {
        Ok(Access {
            bytes: number(bytes)?,
            signed: words.skip("signed"),
            volatile: words.skip("volatile"),
            offset: words.option("offset")?.unwrap_or(0),
            group: words.option("group")?.unwrap_or(0),
        })
    };
    if let Some(bytes) = word.strip_prefix("load") {
        return access(bytes).map(Op::Load);
    }
    if let Some(bytes) = word.strip_prefix("store") {
        return access(bytes).map(Op::Store);
    }
    let op = match word {
        "call" => match address(words.next()?, symbols)? {
            (Symbol::Function(callee), 0) => Some(Op::Call(callee)),
            _ => None,
        },
        "machine" => {
            Opcode::from_mnemonic(words.next()?).map(|it| Op::Unary(crate::Unary::Machine(it)))
        }
        "syscall" => Service::from_name(words.next()?).map(Op::Syscall),
        "svm" => crate::Svm::named(words.next()?).map(Op::Svm),
        _ => plain_op(word),
    };
    op.ok_or_else(|| format!("this `{word}` is no operation"))
}
