switch (op) {
case ADD: r = a + b; break;
case SUB: r = a - b; break;
default: r = a * b;
}
