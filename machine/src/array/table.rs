//! The operator table: the area and delay of everything that the array can hold.

use serde::{Deserialize, Serialize};
use std::str::FromStr;
use std::sync::LazyLock;

/// The most rows, or cycles, of one operator.
const LARGEST_FIGURE: u8 = 100;

/// A line of the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Operator {
    Wiring,
    Add,
    Logic,
    Compare,
    Multiplexer,
    Exit,
    Shift,
    Multiply,
    Divide,
    Load,
    Store,
}

impl Operator {
    pub const ALL: [Operator; 11] = {
        use Operator::*;
        [
            Wiring,
            Add,
            Logic,
            Compare,
            Multiplexer,
            Exit,
            Shift,
            Multiply,
            Divide,
            Load,
            Store,
        ]
    };

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Cost {
    pub rows: u8,
    pub cycles: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct OperatorTable([Option<Cost>; Operator::ALL.len()]);

impl OperatorTable {
    /// The file that the default table is read from.
    pub const DEFAULT_TEXT: &str = include_str!("operators.txt");

    /// None for an operator that the array lacks.
    pub fn cost(&self, operator: Operator) -> Option<Cost> {
        self.0[operator as usize]
    }

    pub fn validate(&self) -> Result<(), String> {
        (Operator::ALL.into_iter()).try_for_each(|operator| admit(operator, self.cost(operator)))
    }
}

fn admit(operator: Operator, cost: Option<Cost>) -> Result<(), String> {
    use Operator::*;
    let complaint = match cost {
        None if matches!(operator, Shift | Multiply | Divide) => return Ok(()),
        None => "cannot be left out; only `shift`, `multiply` and `divide` can".into(),
        Some(cost) if cost.rows.max(cost.cycles) > LARGEST_FIGURE => {
            format!("may take at most {LARGEST_FIGURE} rows and {LARGEST_FIGURE} cycles")
        }
        Some(cost) if cost.cycles == 0 && matches!(operator, Exit | Load | Store) => {
            "takes at least one cycle".into()
        }
        Some(_) => return Ok(()),
    };
    Err(format!("`{}` {complaint}", operator.name()))
}

impl Default for OperatorTable {
    fn default() -> Self {
        static TABLE: LazyLock<OperatorTable> =
            LazyLock::new(|| OperatorTable::DEFAULT_TEXT.parse().expect("it is tested"));
        *TABLE
    }
}

impl FromStr for OperatorTable {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut given = [None; Operator::ALL.len()];
        for (line, number) in text.trim_start_matches('\u{feff}').lines().zip(1..) {
            let words: Vec<_> = line
                .split('#')
                .take(1)
                .flat_map(str::split_whitespace)
                .collect();
            if !words.is_empty() {
                let located = |message| format!("line {number}: {message}");
                let (operator, cost) = entry(&words).map_err(located)?;
                if given[operator as usize].replace(cost).is_some() {
                    return Err(located(format!("`{}` is given twice", operator.name())));
                }
            }
        }
        match Operator::ALL
            .into_iter()
            .find(|&it| given[it as usize].is_none())
        {
            Some(missing) => Err(format!("the table has no line for `{}`", missing.name())),
            None => Ok(OperatorTable(given.map(Option::flatten))),
        }
    }
}

fn entry(words: &[&str]) -> Result<(Operator, Option<Cost>), String> {
    let &[name, rows, cycles] = words else {
        return Err("expected an operator, its rows and its cycles".into());
    };
    let names = Operator::ALL.map(Operator::name);
    let index = names.iter().position(|known| known == name);
    let operator =
        Operator::ALL[index.ok_or_else(|| format!("the operators are {}", names.join(", ")))?];
    let cost = match (rows.parse(), cycles.parse()) {
        (Ok(rows), Ok(cycles)) => Some(Cost { rows, cycles }),
        _ if [rows, cycles] == ["-", "-"] => None,
        _ => {
            return Err(format!(
                "expected two numbers up to {LARGEST_FIGURE}, or two dashes"
            ));
        }
    };
    admit(operator, cost).map(|()| (operator, cost))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(from: &str, to: &str) -> Result<OperatorTable, String> {
        OperatorTable::DEFAULT_TEXT.replace(from, to).parse()
    }

    #[test]
    fn a_table_can_give_the_array_a_divider() {
        assert_eq!(OperatorTable::default().cost(Operator::Divide), None);
        let table = edited("-     -", "16 12").unwrap();
        assert_eq!(
            table.cost(Operator::Divide),
            Some(Cost {
                rows: 16,
                cycles: 12
            })
        );
    }

    #[test]
    fn mistakes_name_their_line() {
        for (from, to, complaint) in [
            ("8     4", "8", "line 12: expected an operator"),
            ("8     4", "8 999", "line 12: expected two numbers"),
            ("1     3", "1 0", "line 14: `load` takes at least one cycle"),
            ("1     3", "- -", "line 14: `load` cannot be left out"),
            ("\nlogic", "\nadd", "line 7: `add` is given twice"),
            (
                "\nlogic",
                "\nmagic",
                "line 7: the operators are wiring, add",
            ),
            ("\nlogic", "\n#", "the table has no line for `logic`"),
        ] {
            let message = edited(from, to).unwrap_err();
            assert!(message.starts_with(complaint), "{message}");
        }
    }
}
