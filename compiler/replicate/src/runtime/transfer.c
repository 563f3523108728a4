/* Moves parts of an array between the tiles of a team, in 8-byte words.

   Addresses are those of the array's home on rank 0. Every other rank has a mirror of the array,
   `shift + rank * PITCH` bytes away. Where an array is dealt, rank r owns the bytes from
   `origin + r * step` to the next rank's; the first and last ranks also own all beyond. */

typedef unsigned long long word;

/* Each of these becomes one operation of the IR. A route's argument is its count of words. */
int rank(void);
void send(word);
word receive(void);
void route_to_next(int), route_to_previous(int), route_from_next(int), route_from_previous(int);
void route_backward(int), route_broadcast(int);

#define DOWN(address) ((address) & ~7)
#define UP(address) DOWN((address) + 7)
#define WORD_AT(address) (*(word *)(address))

static int min(int a, int b) { return a < b ? a : b; }
static int max(int a, int b) { return a > b ? a : b; }

static int displacement(int shift) { return rank() ? shift + rank() * PITCH : 0; }

/* The first byte of a rank's block, held to a range. */
static int boundary(int rank, int origin, int step, int low, int high) {
    int at = min(max(origin + rank * step, low), high);
    return rank == 0 ? low : rank == TILES ? high : at;
}

/* A mask of a word's first 0 to 8 bytes. */
static word first_bytes(int count) { return ~(~0ull << 4 * count << 4 * count); }

static word blend(word mask, word inside, word outside) {
    return outside ^ ((inside ^ outside) & mask);
}

static void send_words(int address, int count) {
    word *at = (word *)address;
    for (word *end = at + (count & ~7); at != end; at += 8) {
        word a = at[0], b = at[1], c = at[2], d = at[3], e = at[4], f = at[5], g = at[6], h = at[7];
        send(a), send(b), send(c), send(d), send(e), send(f), send(g), send(h);
    }
    for (word *end = at + (count & 7); at != end; at++) send(*at);
}

static void receive_words(int address, int count) {
    word *at = (word *)address;
    for (word *end = at + (count & ~7); at != end; at += 8) {
        at[0] = receive(), at[1] = receive(), at[2] = receive(), at[3] = receive();
        at[4] = receive(), at[5] = receive(), at[6] = receive(), at[7] = receive();
    }
    for (word *end = at + (count & 7); at != end; at++) *at = receive();
}

/* Copies whole words from home to every mirror. */
void team_broadcast(int low, int high, int shift) {
    int count = (high - low) >> 3;
    if (rank() == 0) {
        route_to_next(count);
        send_words(low, count);
    } else {
        route_broadcast(count);
        receive_words(low + displacement(shift), count);
    }
}

/* Brings whole words home from their owners, as one stream. */
void team_gather(int low, int high, int origin, int step, int shift) {
    int local = displacement(shift);
    int from = boundary(rank(), origin, step, low, high);
    int to = boundary(rank() + 1, origin, step, low, high);
    /* A word that straddles a boundary is first made whole on the owner of its first byte. */
    if (to & 7) {
        route_from_next(1);
        word *seam = &WORD_AT(DOWN(to) + local);
        *seam = blend(first_bytes(to & 7), *seam, receive());
    }
    if (from & 7) {
        route_to_previous(1);
        send(WORD_AT(DOWN(from) + local));
    }
    int own = (UP(to) - UP(from)) >> 3, later = (high - UP(to)) >> 3;
    if (rank() == 0) {
        if (later) route_from_next(later), receive_words(UP(to), later);
    } else {
        if (own) route_to_previous(own), send_words(UP(from) + local, own);
        if (later) route_backward(later);
    }
}

/* Gives each rank the `before` bytes under its block and the `after` bytes over it, up to `high`.
   Ranks pair off, and take turns to send, so no queue needs to hold anything. */
void team_exchange(int origin, int step, int before, int after, int high, int shift) {
    if (!(before | after)) return;
    int local = displacement(shift);
    for (int phase = 0; phase < 2; phase++) {
        int is_lower = (rank() ^ phase ^ 1) & 1, upper = rank() + is_lower;
        if ((unsigned)(upper - 1) >= TILES - 1) continue;
        int edge = origin + upper * step, under = DOWN(edge - before);
        int rising = before ? (UP(min(edge, high)) - under) >> 3 : 0;
        int falling = after ? (UP(min(edge + after, high)) - DOWN(edge)) >> 3 : 0;
        /* Its owner's bytes of the word at the edge must outlast the neighbour's copy. */
        word *seam = &WORD_AT(DOWN(min(edge, high - 1)) + local), kept = *seam;
        word lower_bytes = first_bytes(edge < high ? edge & 7 : 8);
        if (is_lower) {
            if (rising > 0) route_to_next(rising), send_words(under + local, rising);
            if (falling > 0) route_from_next(falling), receive_words(DOWN(edge) + local, falling);
            *seam = blend(lower_bytes, kept, *seam);
        } else {
            if (rising > 0) route_from_previous(rising), receive_words(under + local, rising);
            *seam = blend(lower_bytes, *seam, kept);
            if (falling > 0) route_to_previous(falling), send_words(DOWN(edge) + local, falling);
        }
    }
}

/* Gives the bytes of a word that this rank owns. The team's results are ORed together. */
word team_peek(int at, int origin, int step, int shift) {
    word under = first_bytes(boundary(rank(), origin, step, at, at + 8) - at);
    word through = first_bytes(boundary(rank() + 1, origin, step, at, at + 8) - at);
    return WORD_AT(at + displacement(shift)) & through & ~under;
}

/* Writes some bytes of a word on every rank. */
void team_poke(int at, word mask, word bits, int shift) {
    word *place = &WORD_AT(at + displacement(shift));
    *place = blend(mask, bits, *place);
}
