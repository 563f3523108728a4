# Tile 0 counts down from 8 and sends each
# number across the mesh. Tile 3 adds them.
.mesh 2x2

.tile 0
        addiu  $8, $0, 9
        addiu  $9, $0, 1
next:   addiu! $8, $8, -1
        bne    $8, $9, next

.switch 0
again:  j again route $csto->$cEo

.switch 1
again:  j again route $cWi->$cSo

.switch 3
again:  j again route $cNi->$csti

.tile 3
        addiu  $9, $0, 8
next:   addu   $4, $4, $csti
        addiu  $9, $9, -1
        bne    $9, $0, next
        syscall exit
