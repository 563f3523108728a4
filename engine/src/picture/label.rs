//! What a node is called in a picture: as the source would say it, over its instruction.

use dilp_compiler::records::NodeRecord;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Label {
    /// `re`, `ar × br`, `load x[i]`.
    pub title: String,
    /// The mnemonic, and any operands from outside the graph that the title leaves out.
    pub detail: String,
}

/// How the source would write an instruction.
enum Spelling {
    /// An operator whose operands may change places.
    Commutative(&'static str),
    Ordered(&'static str),
    Access(&'static str),
    Word(&'static str),
}

fn spelling(mnemonic: &str) -> Option<Spelling> {
    use Spelling::*;
    Some(match mnemonic.split('.').next()? {
        "add" | "addu" | "addiu" | "daddu" | "daddiu" => Commutative("+"),
        "mul" | "dmul" => Commutative("×"),
        "and" | "andi" => Commutative("&"),
        "or" | "ori" => Commutative("|"),
        "xor" | "xori" => Commutative("^"),
        "sub" | "subu" | "dsubu" => Ordered("−"),
        "div" | "divu" | "ddiv" | "ddivu" => Ordered("÷"),
        "mod" | "modu" | "dmod" | "dmodu" => Ordered("%"),
        "sll" | "sllv" | "dsll" | "dsllv" => Ordered("<<"),
        "srl" | "srlv" | "sra" | "srav" | "dsrl" | "dsrlv" | "dsra" | "dsrav" => Ordered(">>"),
        "slt" | "slti" | "sltu" | "sltiu" => Ordered("<"),
        "lb" | "lbu" | "lh" | "lhu" | "lw" | "lwu" | "ld" => Access("load"),
        "sb" | "sh" | "sw" | "sd" => Access("store"),
        "beq" | "bne" | "beqz" | "bnez" | "bltz" | "blez" | "bgtz" | "bgez" | "bltc" | "bgec"
        | "bltuc" | "bgeuc" => Word("branch"),
        "cmp" => Word("compare"),
        "cvt" | "trunc" => Word("convert"),
        "movn" | "movz" | "seleqz" | "selnez" => Word("select"),
        "jal" | "jalr" => Word("call"),
        _ => return None,
    })
}

impl Label {
    pub fn of(node: &NodeRecord) -> Label {
        let mnemonic = node.mnemonic.clone();
        let title = match (&node.name, spelling(&mnemonic), &node.inputs[..]) {
            (Some(name), Some(Spelling::Access(verb)), _) => format!("{verb} {name}"),
            (Some(name), ..) => name.clone(),
            (None, Some(Spelling::Commutative(sign) | Spelling::Ordered(sign)), [left, right]) => {
                return Label {
                    title: format!("{left} {sign} {right}"),
                    detail: mnemonic,
                };
            }
            (None, Some(Spelling::Commutative(sign)), [input]) => {
                return Label {
                    title: format!("{sign} {input}"),
                    detail: mnemonic,
                };
            }
            (
                None,
                Some(
                    Spelling::Commutative(word)
                    | Spelling::Ordered(word)
                    | Spelling::Access(word)
                    | Spelling::Word(word),
                ),
                _,
            ) => word.to_owned(),
            (None, None, inputs) => {
                return Label {
                    title: mnemonic,
                    detail: inputs.join(", "),
                };
            }
        };
        Label {
            title,
            detail: format!("{mnemonic} {}", node.inputs.join(", "))
                .trim_end()
                .to_owned(),
        }
    }
}

/// An operation in a character or two, for a cell of a schedule.
pub fn glyph(mnemonic: &str) -> String {
    match spelling(mnemonic) {
        Some(Spelling::Commutative(sign) | Spelling::Ordered(sign)) => sign.to_owned(),
        Some(Spelling::Access(word) | Spelling::Word(word)) => word[..1].to_uppercase(),
        None => mnemonic.chars().take(2).collect(),
    }
}

/// At most `limit` characters, the last an ellipsis if any were dropped.
pub fn shorten(text: &str, limit: usize) -> String {
    if text.chars().count() <= limit {
        return text.to_owned();
    }
    text.chars()
        .take(limit.saturating_sub(1))
        .chain(['…'])
        .collect()
}
