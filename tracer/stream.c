/* SPDX-License-Identifier: GPL-2.0-or-later
 *
 * Codes records as bare chunks. Cipherline compresses them, in a process of its own. */

#include "tracer.h"

#define CHUNK_BYTES (1 << 20)
/* More than any one record adds. */
#define SLACK 256
#define SITE_BITS 12

enum { IS_REST = 1 << 2, BASE_SHIFT = 3, NEW_PC = 1 << 5, NEW_SHAPE = 1 << 6 };
enum { NEW_DEPENDENCE = 1 << 7, IS_FURTHER = 1 << 7 };
enum { COMPUTE = 3, LINE = 7, SIGNAL = 11, WAIT = 15, LOADED = 23 };
enum { BARE_CHUNK = 0, END_CHUNK = 2, HAS_DEPENDENCES = 4, HAS_CONTENTS = 8 };
enum { CODES, ADDRESSES, VALUES, BYTES, SECTIONS };

typedef struct {
    ULong address, stride, value;
    UInt next_pc, gap, dependence, shape;
} Site;

static struct {
    Site sites[1 << SITE_BITS];
    UInt site, pc;
    ULong recent[2], line, instructions;
} chunk;

static UChar sections[SECTIONS][CHUNK_BYTES + SLACK];
static UChar *ends[SECTIONS];
static UInt chunk_lane, chunk_number;

static void send(const void *bytes, Int count)
{
    while (count > 0) {
        Int sent = VG_(write)(options.fd, bytes, count);
        if (sent == -VKI_EINTR)
            continue;
        /* The reader has all that it wants. */
        if (sent <= 0)
            VG_(exit)(0);
        bytes = (const UChar *)bytes + sent;
        count -= sent;
    }
}

/* Sends a header's words and their CRC-32. */
static void send_sealed(const UInt *words, Int count)
{
    UInt crc = ~0u;
    for (Int word = 0; word < count; word++) {
        crc ^= words[word];
        for (Int bit = 0; bit < 32; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
    }
    crc = ~crc;
    send(words, 4 * count);
    send(&crc, 4);
}

static void send_chunk_header(UInt kind, UInt length)
{
    UInt words[] = {kind | chunk_lane << 16, chunk_number++, length, length,
                    chunk.instructions, chunk.instructions >> 32, 0};
    send_sealed(words, 7);
}

static inline UInt chunk_length(void)
{
    UInt length = 0;
    for (Int section = 0; section < SECTIONS; section++)
        length += ends[section] - sections[section];
    return length;
}

static void start_chunk(void)
{
    VG_(memset)(&chunk, 0, sizeof chunk);
    for (Int section = 0; section < SECTIONS; section++)
        ends[section] = sections[section];
}

static void flush(void)
{
    UInt lengths[SECTIONS];
    if (chunk_length() == 0)
        return;
    for (Int section = 0; section < SECTIONS; section++)
        lengths[section] = ends[section] - sections[section];
    send_chunk_header(BARE_CHUNK, 12 + chunk_length());
    send(lengths, 12);
    for (Int section = 0; section < SECTIONS; section++)
        send(sections[section], lengths[section]);
    start_chunk();
}

static inline UChar *start_record(UChar tag)
{
    if (UNLIKELY(chunk_length() >= CHUNK_BYTES))
        flush();
    *ends[CODES] = tag;
    return ends[CODES]++;
}

static inline void put(Int section, ULong number)
{
    UChar *end = ends[section];
    for (; number >= 0x80; number >>= 7)
        *end++ = number | 0x80;
    *end++ = number;
    ends[section] = end;
}

static inline ULong zigzag(ULong difference)
{
    return difference << 1 ^ (Long)difference >> 63;
}

typedef ULong __attribute__((aligned(1))) Unaligned;

static inline void put_bytes(Addr address, UInt size)
{
    UChar *end = ends[BYTES];
    UInt at = 0;
    for (; at + 8 <= size; at += 8)
        *(Unaligned *)(end + at) = *(const Unaligned *)(address + at);
    for (; at < size; at++)
        end[at] = *(const UChar *)(address + at);
    ends[BYTES] = end + size;
}

/* Reads a whole word, but never one that leaves the value's line. */
static inline ULong value_at(Addr address, UInt size)
{
    UInt spare = 8 - size;
    if (address % LINE_BYTES <= LINE_BYTES - 8)
        return *(const Unaligned *)address << 8 * spare >> 8 * spare;
    return *(const Unaligned *)(address - spare) >> 8 * spare;
}

void stream_start(void)
{
    UInt words[] = {0x544c4389, 0x0a1a0a0d, 1 | options.lanes << 16,
                    (HAS_DEPENDENCES | HAS_CONTENTS) << 8, options.l1_filter};
    send_sealed(words, 5);
    start_chunk();
}

void stream_switch(UInt to)
{
    if (to != chunk_lane)
        flush();
    chunk_lane = to;
}

/* Returns the base that it chose. */
static inline UInt put_address(const Site *site, Addr address)
{
    if (address == site->address + site->stride)
        return 0;
    UInt base = 1;
    ULong least = zigzag(address - site->address);
    for (UInt back = 0; back < 2; back++) {
        ULong distance = zigzag(address - chunk.recent[back]);
        base = distance < least ? 2 + back : base;
        least = distance < least ? distance : least;
    }
    put(ADDRESSES, least);
    return base;
}

/* A store must have happened, since its value is read from memory. */
void stream_access(const Access *access)
{
    UChar *tag_at = start_record(0);
    UInt tag = access->kind | (access->part == REST ? IS_REST : 0), pc = access->pc;
    UInt shape = access->size | (access->part == FURTHER ? IS_FURTHER : 0);
    Site *site = &chunk.sites[chunk.site];
    chunk.site = (pc << 3 | tag) * 0x9e3779b1 >> (32 - SITE_BITS);
    if (site->next_pc != pc) {
        site->next_pc = pc;
        tag |= NEW_PC;
        put(CODES, zigzag((ULong)pc - chunk.pc));
    }
    chunk.pc = pc;
    site = &chunk.sites[chunk.site];

    tag |= put_address(site, access->address) << BASE_SHIFT;
    site->stride = access->address - site->address;
    chunk.recent[1] = chunk.recent[0];
    chunk.recent[0] = site->address = access->address;
    if (site->gap != access->gap || site->shape != shape) {
        tag |= NEW_SHAPE;
        put(CODES, site->gap = access->gap);
        *ends[CODES]++ = site->shape = shape;
    }
    if (site->dependence != access->dependence) {
        tag |= NEW_DEPENDENCE;
        put(CODES, site->dependence = access->dependence);
    }
    *tag_at = tag;
    chunk.instructions += access->gap + (access->part == FIRST);

    if (access->kind == STORE && access->size > 8) {
        put_bytes(access->address, access->size);
    } else if (access->kind == STORE) {
        ULong value = value_at(access->address, access->size);
        put(VALUES, zigzag(value - site->value));
        site->value = value;
    }
}

/* It must share the chunk of its load, so it uses the slack. */
void stream_loaded(Addr address, UInt size)
{
    *ends[CODES]++ = LOADED;
    *ends[CODES]++ = size;
    put_bytes(address, size);
}

void stream_compute(ULong instructions)
{
    start_record(COMPUTE);
    put(CODES, instructions);
    chunk.instructions += instructions;
}

void stream_line(Addr start)
{
    start_record(LINE);
    put(ADDRESSES, zigzag(start / LINE_BYTES - chunk.line));
    chunk.line = start / LINE_BYTES;
    put_bytes(start, LINE_BYTES);
}

void stream_signal(void)
{
    start_record(SIGNAL);
}

void stream_wait(UInt other, ULong signals)
{
    start_record(WAIT);
    put(CODES, other);
    put(CODES, signals);
}

void stream_finish(void)
{
    flush();
    send_chunk_header(END_CHUNK, 0);
    VG_(close)(options.fd);
}
