# Both switches send twice before they
# receive. With one word in each link,
# neither second send can ever happen.
.mesh 1x2

.switch 0
    route $csto->$cEo
    route $csto->$cEo
    route $cEi->$csti
    route $cEi->$csti

.switch 1
    route $csto->$cWo
    route $csto->$cWo
    route $cWi->$csti
    route $cWi->$csti

.tile 0
    addiu $csto, $0, 1
    addiu $csto, $0, 2
    move  $8, $csti
    addu  $8, $8, $csti

.tile 1
    addiu $csto, $0, 3
    addiu $csto, $0, 4
    move  $8, $csti
    addu  $8, $8, $csti
