//! Cuts a fragment into what stands outside functions and what runs, and puts the made-up text
//! before, between and after.

use super::FUNCTION;
use super::choices::Choices;
use super::driver::{Driver, Output};
use super::sketch::{Class, Item, ItemKind, Scope, VariableId};
use crate::context::Context;
use crate::files::{File, Piece};
use crate::lex::{Kind, Token};
use crate::preprocess::Preprocessed;
use crate::{Whole, library};
use dilp_ir::Origin;
use std::ops::Range;

/// Names that other systems' headers take, and that fragments like as variables.
const TAKEN_ELSEWHERE: &[(&str, &[&str])] = &[
    ("math.h", &["y0", "y1", "yn", "j0", "j1", "jn", "gamma"]),
    ("string.h", &["index"]),
    ("stdlib.h", &["div"]),
    ("stdio.h", &["remove", "rename"]),
];

enum Text {
    Users(Range<usize>),
    MadeUp(String),
}

#[derive(Default)]
struct Sections {
    /// The user's functions, types, directives and global variables.
    outside: Vec<Text>,
    /// Where in `outside` the guessed variables go: after types, before their first use.
    guesses_at: Option<usize>,
    /// The body of the fragment's function.
    inside: Vec<Text>,
    /// The user's variables that are declared in `inside`.
    locals: Vec<VariableId>,
}

pub(crate) fn lay_out(
    cx: &mut Context,
    mut choices: Choices,
    source: &Piece,
    input: &Preprocessed,
) -> Whole {
    let tokens = &input.tokens;
    let cutter = Cutter {
        cx,
        file: &cx.files.all[source.file],
        choices: &choices,
        tokens,
    };
    let (sections, edits) = (cutter.cut(), cutter.edits());
    let is_users: Vec<bool> = choices
        .sketch
        .variables
        .values()
        .map(|variable| cx.origin(variable.name.span) == Origin::User)
        .collect();
    let types = choices.define_types(&mut cx.names);
    let taken = cx.names.find(FUNCTION).is_some();
    let mut writer = Writer {
        driver: Driver::new(&mut cx.names, &choices),
        headers: &input.headers,
        top: String::new(),
        globals: String::new(),
        stubs: String::new(),
        prologue: String::new(),
        epilogue: String::new(),
    };
    let function = if taken {
        writer.driver.fresh(FUNCTION)
    } else {
        FUNCTION.into()
    };
    for id in choices
        .sketch
        .variables
        .keys()
        .filter(|id| is_users[id.as_u32() as usize])
    {
        writer.variable(id, sections.locals.contains(&id));
    }
    let Writer {
        driver,
        top,
        globals,
        stubs,
        prologue,
        epilogue,
        ..
    } = writer;
    let (callee, result) = match choices.entry {
        Some(entry) => (
            driver.name(entry),
            choices
                .sketch
                .node(choices.sketch.variables[entry].node)
                .target,
        ),
        None => (function.clone(), choices.sketch.result),
    };
    let main = driver.finish(&callee, result);

    let Sections {
        mut outside,
        guesses_at,
        inside,
        ..
    } = sections;
    outside.insert(
        guesses_at.unwrap_or(outside.len()),
        Text::MadeUp(format!("\n{globals}{stubs}\n")),
    );
    outside.insert(0, Text::MadeUp(top + &types));
    if !inside.is_empty() {
        let [head, tail] = wrapper(&choices, &function);
        outside.push(Text::MadeUp(head + &prologue));
        outside.extend(inside);
        outside.push(Text::MadeUp(format!("\n{epilogue}{tail}")));
    }
    outside.push(Text::MadeUp(main));
    Whole {
        pieces: pieces(cx, source, outside, &edits),
        guesses: choices.guesses,
        focus: Some(callee),
    }
}

/// The first and last lines of the function around the bare statements.
fn wrapper(choices: &Choices, name: &str) -> [String; 2] {
    let (head, sketch) = (format!("{name}(void)"), &choices.sketch);
    let (head, last) = match sketch
        .result
        .map(|result| (result, sketch.node(result).class))
    {
        None | Some((_, Class::Void)) => (format!("void {head}"), ""),
        Some((result, Class::Record)) => (choices.declare(result, &head), ""),
        Some((result, _)) => (choices.declare_decayed(result, &head), "    return 0;\n"),
    };
    [format!("\n{head}\n{{\n"), format!("{last}}}\n")]
}

/// The texts as pieces of files, with the edits made.
fn pieces(cx: &mut Context, source: &Piece, texts: Vec<Text>, edits: &[Edit]) -> Vec<Piece> {
    let mut pieces = Vec::new();
    let users = |bytes| Piece {
        file: source.file,
        bytes,
    };
    for text in texts {
        match text {
            Text::MadeUp(text) => pieces.push(cx.files.add("<driver>", &text, Origin::Driver)),
            Text::Users(mut bytes) => {
                let first = edits.partition_point(|edit| edit.bytes.start < bytes.start);
                for edit in edits[first..]
                    .iter()
                    .take_while(|edit| edit.bytes.end <= bytes.end)
                {
                    pieces.push(users(bytes.start..edit.bytes.start));
                    pieces.push(cx.files.add("<driver>", &edit.text, Origin::Driver));
                    bytes.start = edit.bytes.end;
                }
                pieces.push(users(bytes));
            }
        }
    }
    pieces
}

/// Text that replaces some of the user's.
struct Edit {
    bytes: Range<usize>,
    text: String,
}

struct Cutter<'a> {
    cx: &'a Context,
    file: &'a File,
    choices: &'a Choices,
    tokens: &'a [Token],
}

impl Cutter<'_> {
    /// Where a token, or the macro that gave it, stands; none if that is in another file.
    fn bytes(&self, token: usize) -> Option<Range<usize>> {
        let span = self.cx.written_at(self.tokens[token].span);
        std::ptr::eq(self.cx.files.at(span.start), self.file)
            .then(|| self.file.offset(span.start)..self.file.offset(span.end))
    }

    /// In order of place.
    fn edits(&self) -> Vec<Edit> {
        let edit = |tokens: Range<usize>, text: String| {
            let bytes = self.bytes(tokens.start)?.start..self.bytes(tokens.end - 1)?.end;
            let written = self.tokens[tokens]
                .iter()
                .all(|token| token.span.expansion.is_none());
            written.then_some(Edit { bytes, text })
        };
        let omission =
            |tokens: &Range<usize>| match self.tokens[tokens.start.saturating_sub(1)].kind {
                Kind::Comma => None,
                Kind::RightParen | Kind::Else | Kind::Do => {
                    edit(tokens.clone(), "{ /* ... */ }".into())
                }
                _ => edit(tokens.clone(), "/* ... */".into()),
            };
        let length = |&(token, value): &(usize, i64)| edit(token..token + 1, value.to_string());
        let sketch = &self.choices.sketch;
        let mut edits: Vec<Edit> = sketch.omissions.iter().filter_map(omission).collect();
        edits.extend(sketch.literal_lengths.iter().filter_map(length));
        edits.sort_by_key(|edit| edit.bytes.start);
        edits.dedup_by(|next, earlier| next.bytes.start < earlier.bytes.end);
        edits
    }

    /// A declaration goes inside if it must, or if it is of plain numbers that only statements use.
    fn runs(&self, item: &Item, has_statements: bool) -> bool {
        let sketch = &self.choices.sketch;
        let is_private = |&id: &VariableId| {
            let variable = &sketch.variables[id];
            sketch.is_number(variable.node)
                && !(variable.uses.in_function
                    || variable.uses.read_first
                    || variable.uses.constant)
                && sketch.result.is_none()
        };
        match &item.kind {
            ItemKind::Function(_) => false,
            ItemKind::Declaration {
                variables,
                computed,
            } => {
                *computed
                    || has_statements && !variables.is_empty() && variables.iter().all(is_private)
            }
            ItemKind::Statement | ItemKind::Value(_) => true,
        }
    }

    /// An item's text lasts until the next item starts, or until a directive.
    fn cut(&self) -> Sections {
        let (sketch, text) = (&self.choices.sketch, &*self.file.text);
        let mut items: Vec<(usize, &Item)> = sketch
            .items
            .iter()
            .filter_map(|item| Some((self.bytes(item.tokens.start)?.start, item)))
            .collect();
        items.dedup_by(|next, earlier| next.0 <= earlier.0);
        let starts: Vec<usize> = items
            .iter()
            .map(|&(start, _)| text[..start].trim_end_matches([' ', '\t']).len())
            .chain([text.len()])
            .collect();
        let mut sections = Sections {
            outside: vec![Text::Users(0..starts[0])],
            ..Sections::default()
        };
        for (index, &(_, item)) in items.iter().enumerate() {
            let (start, next) = (starts[index], starts[index + 1]);
            let last = self
                .bytes(item.tokens.end - 1)
                .map_or(start, |bytes| bytes.end)
                .clamp(start, next);
            let directive = text[last..next]
                .match_indices('\n')
                .map(|(at, _)| last + at + 1)
                .find(|&at| {
                    text[at..next]
                        .trim_start_matches([' ', '\t'])
                        .starts_with('#')
                });
            let end = directive.unwrap_or(next);
            let variables = match &item.kind {
                ItemKind::Declaration { variables, .. } => &variables[..],
                _ => &[],
            };
            if self.runs(item, self.choices.entry.is_none()) {
                sections.locals.extend(variables);
                if let ItemKind::Value(variable) = item.kind {
                    sections.inside.push(Text::MadeUp(format!(
                        "{} = ",
                        self.cx.text(sketch.variables[variable].name)
                    )));
                }
                sections.inside.push(Text::Users(start..end));
                // The last statement on a slide often lacks its semicolon.
                if index + 1 == items.len()
                    && !matches!(
                        self.tokens[item.tokens.end - 1].kind,
                        Kind::Semicolon | Kind::RightBrace
                    )
                {
                    sections.inside.push(Text::MadeUp("\n;".into()));
                }
            } else if !matches!(variables, &[only] if self.choices.needs_stub(self.cx.text(sketch.variables[only].name), only))
            {
                if matches!(item.kind, ItemKind::Function(_)) {
                    sections.guesses_at.get_or_insert(sections.outside.len());
                }
                sections.outside.push(Text::Users(start..end));
            }
            sections
                .outside
                .extend(directive.map(|start| Text::Users(start..next)));
        }
        sections
    }
}

impl Choices {
    fn needs_stub(&self, name: &str, id: VariableId) -> bool {
        let variable = &self.sketch.variables[id];
        self.sketch.node(variable.node).class == Class::Function
            && !variable.uses.defined
            && matches!(variable.scope, Scope::Undeclared | Scope::Top)
            && library::item(name).is_none()
    }
}

/// The text that declares what the fragment leaves undeclared.
struct Writer<'a> {
    driver: Driver<'a>,
    headers: &'a [&'static library::Header],
    /// Constants, which come before everything.
    top: String,
    globals: String,
    stubs: String,
    /// The start and the end of the fragment's function.
    prologue: String,
    epilogue: String,
}

impl Writer<'_> {
    fn variable(&mut self, id: VariableId, is_local: bool) {
        let (choices, name) = (self.driver.choices, self.driver.name(id));
        let (variable, sketch) = (&choices.sketch.variables[id], &choices.sketch);
        let (node, uses) = (variable.node, variable.uses);
        if choices.needs_stub(&name, id) {
            self.stubs += &choices.stub(self.driver.names, node, &name, uses.gives_value);
        }
        if sketch.node(node).class == Class::Function {
            return;
        }
        let is_macro_name = name.len() > 1 && !name.contains(char::is_lowercase)
            || uses.bounds && name.starts_with(char::is_uppercase);
        match (variable.scope, &choices.values[id]) {
            (Scope::Top, _) if is_local => self.copy_out(&name, id),
            (Scope::Top, _) => self.driver.prepare(id, &name),
            (Scope::Undeclared, Some(value))
                if sketch.is_integer(node)
                    && !sketch.node(node).written
                    && (uses.constant || is_macro_name) =>
            {
                self.top += &format!("enum {{ {name} = {value} }};\n");
            }
            (Scope::Undeclared, None)
                if uses.counts && !uses.in_function && sketch.is_number(node) =>
            {
                self.prologue += &format!("    {};\n", choices.declare(node, &name));
            }
            (Scope::Undeclared, _) => {
                if self.shadows_library(&name) {
                    self.top += &format!("#define {name} {name}_\n");
                }
                let declaration = if choices.is_pointer(id) {
                    choices.declare_decayed(node, &name)
                } else {
                    choices.declare(node, &name)
                };
                self.globals += &format!("static {declaration};\n");
                self.driver.prepare(id, &name);
            }
            _ => {}
        }
    }

    /// Whether another system's headers may declare a function of this name.
    fn shadows_library(&self, name: &str) -> bool {
        let header = library::item(name).map(|item| item.header);
        let taken = TAKEN_ELSEWHERE.iter().find(|taken| taken.1.contains(&name));
        header
            .or(taken.map(|taken| taken.0))
            .is_some_and(|header| self.headers.iter().any(|included| included.name == header))
    }

    /// Keeps a local result where `main` can print it.
    fn copy_out(&mut self, name: &str, id: VariableId) {
        let choices = self.driver.choices;
        let (variable, node) = (
            &choices.sketch.variables[id],
            choices.sketch.node(choices.sketch.variables[id].node),
        );
        if variable.uses.counts || node.target.is_some() || !node.written {
            return;
        }
        let path = self.driver.fresh(&format!("{name}_out"));
        self.globals += &format!("static {};\n", choices.declare(variable.node, &path));
        self.epilogue += &format!("    {path} = {name};\n");
        self.driver.output(Output {
            label: name.into(),
            path,
            lengths: Vec::new(),
            node: variable.node,
        });
    }
}
