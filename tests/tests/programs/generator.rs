//! Random C programs: loop nests over a few arrays, among branches, calls and single accesses.
//! Every subscript stays inside its array, and nothing is read before it has a value.

use rand::{RngExt, rngs::Xoshiro256PlusPlus};

const TYPES: [&str; 7] = [
    "unsigned char",
    "short",
    "int",
    "int",
    "float",
    "double",
    "long long",
];
const ARRAYS: usize = 4;
/// Each array has this many elements, and subscripts start at `MARGIN`.
const LENGTH: u32 = 720;
const MARGIN: u32 = 40;

const PRELUDE: &str = "#include <stdio.h>
#include <stdlib.h>
static unsigned state = 1, digest;
static const int table[8] = {3, 1, 4, 1, 5, 9, 2, 6};
static int next(void) { return (state = state * 1664525u + 1013904223u) >> 20 & 127; }
static void absorb(double value) { digest = digest * 31 + (unsigned)(long long)(value * 8); }
static int descend(int n) { return n <= 0 ? 1 : descend(n - 2) * 3 + n; }
";

pub struct Generator<'a> {
    random: &'a mut Xoshiro256PlusPlus,
    /// The elements of even arrays, and of odd ones.
    types: [&'static str; 2],
    is_flat: bool,
    /// The functions that `main` calls.
    functions: String,
}

/// What a statement in a nest may name.
struct Scope<'a> {
    arrays: &'a [String],
    has_inner: bool,
}

impl Generator<'_> {
    pub fn program(random: &mut Xoshiro256PlusPlus) -> String {
        let types = [(); 2].map(|()| TYPES[random.random_range(0..TYPES.len() as u32) as usize]);
        let is_flat = random.random_bool(0.4);
        Generator {
            random,
            types,
            is_flat,
            functions: String::new(),
        }
        .main()
    }

    fn below(&mut self, bound: u32) -> u32 {
        self.random.random_range(0..bound)
    }

    fn one_of<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u32) as usize].clone()
    }

    fn main(mut self) -> String {
        let (mut globals, mut locals, mut frees) = (String::new(), String::new(), String::new());
        for index in 0..ARRAYS {
            let ty = self.types[index % 2];
            match self.below(5) {
                0 | 1 => globals += &format!("static {ty} s{index}[{LENGTH}];\n"),
                2 => locals += &format!("{ty} s{index}[{LENGTH}];\n"),
                3 => locals += &format!("{ty} s{index}[{LENGTH} + zero];\n"),
                _ => {
                    locals += &format!("{ty} *s{index} = malloc({LENGTH} * sizeof({ty}));\n");
                    frees += &format!("free(s{index});\n");
                }
            }
            locals += &format!("for (int i = 0; i < {LENGTH}; i++) s{index}[i] = next() - 20;\n");
            locals += &format!("{ty} *a{index} = s{index} + {MARGIN};\n");
            let digest = format!("for (int i = 0; i < {LENGTH}; i++) absorb(s{index}[i]);\n");
            frees.insert_str(0, &digest);
        }
        let most = if self.is_flat { 180 } else { 30 };
        let [n, m] = [most, 16].map(|most| {
            let size = self.below(most) + 1;
            format!("{size}{}", self.one_of(&["", " + zero"]))
        });
        let steps: String = (0..2 + self.below(5)).map(|_| self.step()).collect();
        format!(
            "{PRELUDE}static volatile int hidden;\n{globals}{}static void work(void) {{\n\
             int zero = hidden, n = {n}, m = {m};\n{locals}\
             for (int round = 0; round < 3; round++) {{\n{steps}}}\n{frees}}}\n\
             int main(void) {{\nfor (int run = 0; run <= hidden + {}; run++) work();\n\
             printf(\"%u\\n\", digest);\nreturn digest & 63;\n}}\n",
            self.functions.clone(),
            self.below(2),
        )
    }

    fn step(&mut self) -> String {
        let array = self.below(ARRAYS as u32);
        let (other, at) = ((array + 2) % 4, self.below(200));
        match self.below(14) {
            0 => format!("a{array}[{at}] = a{other}[n / 2] + round;\n"),
            1 => format!("absorb(a{array}[n - 1] + descend(m));\n"),
            2 => format!("{{ void *old = a{array}; a{array} = a{other}; a{other} = old; }}\n"),
            3 => format!("if ((digest + round) & 1) {{\n{}}}\n", self.step()),
            4 => format!("for (int i = 0; i < n; i++) absorb(a{array}[i]);\n"),
            5..=7 => self.call(),
            _ => self.nest(&[0, 1, 2, 3].map(|index| format!("a{index}"))),
        }
    }

    /// A nest in a function of its own, called twice with pointers that may overlap.
    fn call(&mut self) -> String {
        let name = format!("nest{}", self.functions.len());
        let body = self.nest(&["p", "q", "r"].map(String::from));
        let [even, odd] = self.types;
        self.functions += &format!(
            "static void {name}({even} *p, {even} *q, {odd} *r, int n, int m, int round) {{\n{body}}}\n"
        );
        let callee = self.one_of(&[name.clone(), format!("(hidden ? 0 : {name})")]);
        let mut call = || {
            let [p, q] = self.one_of(&[
                ["a0", "a2"],
                ["a2", "a0"],
                ["a2", "a0"],
                ["a0", "a0"],
                ["a2 + 3", "a2"],
            ]);
            let (r, less) = (
                self.one_of(&["a1", "a3"]),
                self.one_of(&["0", "0", "round", "n"]),
            );
            format!("{callee}({p}, {q}, {r}, n - {less}, m, round);\n")
        };
        call() + &call()
    }

    fn nest(&mut self, arrays: &[String]) -> String {
        let outer = self.one_of(&[
            "int i = 0; i < n; i++",
            "int i = 0; i < n; i++",
            "int i = 1; i < n - 1; i++",
            "int i = round; i <= n; i++",
            "int i = 0; i < n; i += 3",
            "int i = n - 1; i >= 0; i--",
        ]);
        let has_inner = !self.is_flat && self.below(8) > 0;
        let inner = self.one_of(&[
            "int j = 0; j < m; j++",
            "int j = 0; j < m; j++",
            "int j = 1; j < m - 1; j++",
            "int j = 0; j <= i / 2; j++",
            "int j = 0; j < m - i; j++",
            "int j = i; j < m; j++",
            "int j = 0; j < m; j += 2",
        ]);
        let mut order = arrays.to_vec();
        order.rotate_left(self.below(arrays.len() as u32) as usize);
        let scope = Scope {
            arrays: &order,
            has_inner,
        };
        let body: String = (0..1 + self.below(2))
            .map(|_| self.statement(&scope))
            .collect();
        let inner = if has_inner {
            format!("for ({inner}) ")
        } else {
            String::new()
        };
        format!(
            "{{ int sum = 7, best = 50, place = -1, last = 0; unsigned bits = 0; float top = 0, total = 0;\n\
             for ({outer}) {inner}{{\n{body}}}\n\
             absorb(sum), absorb(best), absorb(place), absorb(last), absorb(bits), absorb(top), absorb(total); }}\n"
        )
    }

    /// It writes the scope's first array.
    fn statement(&mut self, scope: &Scope) -> String {
        let (target, value) = (&scope.arrays[0], self.expression(scope, 2));
        let own = self.subscript(scope, false);
        match self.below(24) {
            0 | 1 => format!("sum += (int)({value});\n"),
            2 => format!("bits ^= (int)({value});\n"),
            3 => format!("{{ int v = {value}; if (v < best) best = v, place = i; }}\n"),
            4 => format!("{{ float v = {value}; if (v > top) top = v; }}\n"),
            5 => format!(
                "{};\n",
                self.one_of(&["total += ", "last = "]).to_owned() + &value
            ),
            6 => format!("if ({value} == 77) break;\n"),
            7 => format!("{target}[(int)({value}) & 31]++;\n"),
            8 => format!(
                "{{ int t[20]; for (int k = 0; k < 20; k++) t[k] = {value} + k;\n\
                 {target}[{own}] = t[i % 20] - t[(round + 3 * i) % 20]; }}\n"
            ),
            9 => format!(
                "{target}[3 * i] += {target}[3 * (i * 7 % (n + 1)) + {}];\n",
                self.one_of(&[1, 2, 3])
            ),
            10..=12 => format!(
                "if ({} > 30) {target}[{own}] = {value};\n",
                self.expression(scope, 0)
            ),
            _ => format!("{target}[{own}] {} {value};\n", self.one_of(&["=", "+="])),
        }
    }

    fn subscript(&mut self, scope: &Scope, is_read: bool) -> String {
        let plain = if scope.has_inner { "i * m + j" } else { "i" };
        let others: &[&str] = match (scope.has_inner, is_read) {
            (false, false) => &["i + 1", "2 * i", "n - i"],
            (false, true) => &[
                "i - 1",
                "i + 1",
                "i + 9",
                "3 * i",
                "n - i",
                "round",
                "i * i & 127",
            ],
            (true, false) => &["i * 17 + j", "j * n + i", "j", "i"],
            (true, true) => &[
                "(i - 1) * m + j",
                "(i + 1) * m + j + 1",
                "i * m + j - 1",
                "j * n + i",
                "round * m + j",
                "i + j",
            ],
        };
        let is_plain = self.below(10) < if is_read { 4 } else { 8 };
        (if is_plain { plain } else { self.one_of(others) }).into()
    }

    fn expression(&mut self, scope: &Scope, depth: u32) -> String {
        if depth > 0 && self.below(5) > 0 {
            let [x, y] = [(); 2].map(|()| self.expression(scope, depth - 1));
            return match self.below(7) {
                0 => format!("({x} < {y} ? {x} : 3)"),
                1 => format!("((int){x} % 13 * {y} / 16)"),
                2 => format!("({x} * 0.25f - {y})"),
                _ => format!("(({x} + {y}) / 2)"),
            };
        }
        let array = match self.below(14) {
            0 => return self.one_of(&["i", "round", "table[i & 7]"]).into(),
            1 => scope.arrays[0].clone(),
            _ => self.one_of(&scope.arrays[1..]),
        };
        format!("{array}[{}]", self.subscript(scope, true))
    }
}
