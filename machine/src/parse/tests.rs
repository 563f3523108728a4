//! The assembler against the printer, and its messages.

use crate::*;

const EVERYTHING: &str = r#"
.mesh 1x2
.focus tile0.work
.file 0 "a \"b\".c"
.site 7 file 0 line 3 in "main" user
.site 9 file 0 line 12 in "strlen" library from 7
.data table stripe 4 over 1,0
        .word 1, -2, 0xffffffff, table+4, switch1.again
        .byte 'a', 255
        .align 3
        .double 1.5
        .space 100
.data text everywhere
        .asciz "caf\xc3\xa9 # no comment\n"
.tile 0
    .loc 9
        li    $csto, 0x123456789abc
        la!   $4, text-1           @5
.func work user
        ext   $5, $csti, 4, 8
a: b:   sw    $5, %lo(table)($sp)
        bltuc $5, $zero, a
        syscall sinf
end:
.switch 1
again:  bnezd $sw2, again route $cWi->$csti, $cWi->$sw0   @6
        jr $csto
"#;

fn first_error(body: &str) -> String {
    assemble(&format!(".mesh 1x2\n{body}")).unwrap_err()[0].to_string()
}

#[test]
fn printing_and_parsing_agree() {
    let (program, _) = assemble(EVERYTHING).unwrap();
    let listing = program.listing();
    let (again, lines) = assemble(&listing.text).unwrap();
    assert_eq!(again.tiles, program.tiles);
    assert_eq!(again.labels, program.labels);
    assert_eq!(again.sites, program.sites);
    assert_eq!(again.files, program.files);
    assert_eq!(again.focus, program.focus);
    assert_eq!(again.listing(), listing);
    assert_eq!(lines, listing);
    assert_eq!(
        program
            .data
            .values()
            .map(|data| data.size)
            .collect::<Vec<_>>(),
        [132, 20]
    );
}

#[test]
fn every_opcode_survives_printing() {
    let mut program = Program::new(Mesh::SINGLE);
    program.svm = true;
    let label = program.add_label(Unit::Processor(TileId(0)), "top");
    // Starting a data path needs one to name, which the coprocessor's own tests supply.
    for &op in Opcode::ALL.iter().filter(|op| op.form() != Form::Path) {
        let form = op.form();
        let named = |used, number| Reg(if used { number } else { 0 });
        let imm = match form {
            Form::Compare | Form::Test | Form::Jump => Imm::Label(label),
            Form::Extract(_) | Form::Insert(_) => Imm::Field {
                position: 3,
                size: 9,
            },
            Form::Service => Imm::Service(Service::Exit),
            _ => form
                .immediates()
                .map_or(Imm::None, |range| Imm::Int(*range.end() as i32)),
        };
        let instr = Instr::binary(
            op,
            named(form.has_dest(), 3),
            named(form.reads_a(), 4),
            named(form.reads_b(), 5),
        );
        program.push(TileId(0), instr.with(imm), Note::default());
    }
    assert_eq!(assemble(&program.to_string()).unwrap().0, program);
}

#[test]
fn printing_makes_names_legal_and_distinct() {
    let mut program = Program::new(Mesh::SINGLE);
    let labels =
        ["f.1", "f_1", "f_1", "2"].map(|name| program.add_label(Unit::Processor(TileId(0)), name));
    let names = Names::of(&program);
    let printer = Printer::new(&program, &names);
    assert_eq!(
        labels.map(|label| printer.label(label)),
        ["f_1", "f_1_2", "f_1_3", "_2"]
    );
}

#[test]
fn a_mistake_has_its_line_and_column() {
    let cases = [
        (
            ".tile 0\n  add $1, $2, $3",
            "3:3: there is no instruction `add`; did you mean `addu`?",
        ),
        (
            ".tile 0\naddiu $1, $2, 40000",
            "3:1: `addiu` takes a number from -32768 to 32767, not 40000",
        ),
        (
            ".tile 0\nor $1, $32, $0",
            "3:8: expected a register: `$0` to `$31`, `$csti` or `$csto`, found `$32`",
        ),
        (
            ".tile 0\nlw $1, 4($2 # open",
            "3:12: expected `)` before the end of the line",
        ),
        (".tile 0\nsw! $1, 0($2)", "3:1: `sw` has no result to send"),
        (
            ".tile 0\nx: nop\n.tile 1\nj x",
            "5:3: this section has no label `x`",
        ),
        (
            ".tile 0\nx: nop\nx: nop",
            "4:1: processor 0 already has a label `x`",
        ),
        (
            ".tile 0\n dma.wait $4",
            "3:2: `dma.wait` needs `.target svm` after the mesh",
        ),
        (".tile 2", "2:7: a 1x2 mesh has tiles 0 to 1"),
        (
            ".switch 0\nroute $csto->$cWo",
            "3:1: tile 0 of a 1x2 mesh has no neighbour to the west",
        ),
        (
            ".switch 0\nroute $csto->$cEo, $sw0->$cEo",
            "3:1: `$cEo` is written twice; a destination has one source",
        ),
        (
            ".data d home 0\n.space 4000000000",
            "3:8: this is more data than the machine holds",
        ),
        (
            ".data d home 0\n.ascii \"é\" x",
            "3:12: expected the end of the line, found `x`",
        ),
    ];
    for (body, message) in cases {
        assert_eq!(first_error(body), message);
    }
}

#[test]
fn windows_text_reads_the_same() {
    let windows = format!(
        "\u{feff}{}",
        EVERYTHING.replace('\n', "\r\n").replace("    ", "\t\u{a0}")
    );
    assert_eq!(
        assemble(&windows).unwrap().0,
        assemble(EVERYTHING).unwrap().0
    );
}
