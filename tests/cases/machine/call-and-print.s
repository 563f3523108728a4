# A function, source lines, each kind of data, and the host's services: "17 1.50" is read back.
# expect: exit 17
# expect: exit 17 with --jitter 2
.mesh 1x2
.focus tile0.parse
.file 0 "parse.c"
.site 1 file 0 line 9 in "main" user
.site 2 file 0 line 3 in "parse" user
.site 3 file 0 line 40 in "atoi" library from 2
.data format everywhere
        .asciz "%d %.2f\n"
.data number everywhere
        .ascii "%d"
        .byte 0
        .align 2
.data slots home 1
        .dword 17
        .double 1.5
        .word text+16, 0
.data text home 0
        .space 32
.tile 0
    .loc 1
        la    $4, text
        li    $5, 16
        la    $6, format
        la    $7, slots
        syscall snprintf
        syscall puts
        jal   parse
        ext   $4, $2, 0, 8
        syscall exit
.func parse user
    .loc 3
        la    $5, number
        addiu $6, $7, 16
        syscall sscanf
    .loc 2
        lui   $9, %hi(text+16)
        lw    $2, %lo(text+16)($9)     @12
        jr    $31
