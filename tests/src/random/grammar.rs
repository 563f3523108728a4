//! Makes random text from a grammar.
//!
//! `[name]` starts a rule, and each line after it is one alternative; `3* ` in front makes that three
//! times as likely. `\` at the end of a line continues it, and `\n` is a new line. In an alternative:
//!
//! | | |
//! |---|---|
//! | `$name`, `${name}` | one of the rule's alternatives; the braces may hold more to expand |
//! | `$2..9` | a number from 2 to 8 |
//! | `$name=rule` | for the rest of the alternative, `name` is another name for `rule` |
//! | `$name:=rule` | likewise, for one expansion of `rule`, or for the word itself if it is no rule |

use rand::seq::IndexedRandom;
use rand::{RngExt, rngs::Xoshiro256PlusPlus};
use std::collections::BTreeMap;

/// Inside this many uses of itself, a rule takes no alternative that uses it again.
const DEEPEST: usize = 2;

pub struct Grammar(BTreeMap<String, Vec<String>>);

enum Meaning {
    Rule(String),
    Text(String),
}

struct Expander<'a> {
    grammar: &'a Grammar,
    random: &'a mut Xoshiro256PlusPlus,
    bound: Vec<(String, Meaning)>,
    open: Vec<String>,
}

impl Grammar {
    pub fn new(text: &str) -> Grammar {
        let mut rules = BTreeMap::from([("nothing".to_owned(), vec![String::new()])]);
        let text = text.replace("\\\n", "\\n");
        let mut lines = text
            .lines()
            .filter(|line| !line.is_empty() && !line.starts_with("# "))
            .peekable();
        while let Some(head) = lines.next() {
            let alternatives = rules
                .entry(head.trim_matches(['[', ']']).into())
                .or_default();
            while let Some(line) = lines.next_if(|line| !line.starts_with('[')) {
                let weighted = line
                    .split_once("* ")
                    .and_then(|(weight, rest)| Some((weight.parse().ok()?, rest)));
                let (weight, line) = weighted.unwrap_or((1, line));
                alternatives.extend(vec![
                    line.replace("\\n", "\n").replace("\\\n", "\\n");
                    weight
                ]);
            }
        }
        Grammar(rules)
    }

    /// One expansion of the rule `program`.
    pub fn program(&self, random: &mut Xoshiro256PlusPlus) -> String {
        Expander {
            grammar: self,
            random,
            bound: Vec::new(),
            open: Vec::new(),
        }
        .rule("program")
    }
}

/// Takes a name or a number off the front of `text`.
fn word<'a>(text: &mut &'a str) -> &'a str {
    let length = text.find(|it: char| !it.is_alphanumeric() && it != '_');
    let word;
    (word, *text) = text.split_at(length.unwrap_or(text.len()));
    word
}

fn skip(text: &mut &str, mark: &str) -> bool {
    text.strip_prefix(mark).map(|rest| *text = rest).is_some()
}

impl Expander<'_> {
    fn rule(&mut self, name: &str) -> String {
        let name = match self.bound.iter().rfind(|(bound, _)| bound == name) {
            Some((_, Meaning::Text(text))) => return text.clone(),
            Some((_, Meaning::Rule(rule))) => return self.rule(&rule.clone()),
            None => name.to_owned(),
        };
        let is_deep = self.open.iter().filter(|&open| *open == name).count() >= DEEPEST;
        let alternatives = self.grammar.0[&name].iter();
        let allowed =
            Vec::from_iter(alternatives.filter(|it| !is_deep || !it.contains(&format!("${name}"))));
        let mut chosen = allowed.choose(self.random).unwrap().as_str();
        let outer = self.bound.len();
        self.open.push(name);
        let mut text = String::new();
        while let Some((plain, rest)) = chosen.split_once('$') {
            chosen = rest;
            text += plain;
            text += &self.reference(&mut chosen);
        }
        self.open.pop();
        self.bound.truncate(outer);
        text + chosen
    }

    /// Expands what follows a `$`.
    fn reference(&mut self, text: &mut &str) -> String {
        if skip(text, "{") {
            let start = if skip(text, "$") {
                self.reference(text)
            } else {
                String::new()
            };
            let name = start + word(text);
            assert!(skip(text, "}"), "a brace is open before {text}");
            return self.rule(name.trim());
        }
        let name = word(text);
        let meaning = if skip(text, "..") {
            let [low, high] = [name, word(text)].map(|it| it.parse::<u32>().unwrap());
            return self.random.random_range(low..high).to_string();
        } else if skip(text, "=") {
            Meaning::Rule(word(text).into())
        } else if skip(text, ":=") {
            Meaning::Text(match word(text) {
                rule if self.grammar.0.contains_key(rule) => self.rule(rule),
                plain => plain.into(),
            })
        } else {
            return self.rule(name);
        };
        self.bound.push((name.into(), meaning));
        String::new()
    }
}
