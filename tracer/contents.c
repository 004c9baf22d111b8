/* SPDX-License-Identifier: GPL-2.0-or-later
 *
 * A line's contents are sent when it is first touched, and stores keep them current. A line that
 * changes behind the program's back is forgotten, and so sent again. */

#include "tracer.h"

#define REGION_LINES (1ul << 24)
#define REGIONS (1ul << 18)

/* A bit for each line, in regions of 1 GiB. */
static ULong *regions[REGIONS];
UInt contents_era = 1;

void contents_send_once(Addr address)
{
    ULong line = address / LINE_BYTES, bit = 1ul << line % 64;
    ULong **region = &regions[line / REGION_LINES % REGIONS];
    if (UNLIKELY(!*region))
        *region = VG_(calloc)("cipherline.known", REGION_LINES / 8, 1);
    ULong *word = &(*region)[line % REGION_LINES / 64];
    if (UNLIKELY(!(*word & bit))) {
        /* If the address is bad, fault before the record is half written. */
        (void)*(volatile const UChar *)address;
        stream_line(line * LINE_BYTES);
        *word |= bit;
    }
}

void contents_forget(Addr start, SizeT length)
{
    if (length == 0)
        return;
    /* Odd, so that it is never a fresh line's 0. */
    contents_era = (contents_era + 2) % (1u << 31);
    ULong line = start / LINE_BYTES, end = (start + length - 1) / LINE_BYTES + 1;
    while (line < end && line / REGION_LINES < REGIONS) {
        ULong *region = regions[line / REGION_LINES];
        if (!region) {
            line += REGION_LINES - line % REGION_LINES;
        } else if (line % 64 == 0 && end - line >= 64) {
            region[line % REGION_LINES / 64] = 0;
            line += 64;
        } else {
            region[line % REGION_LINES / 64] &= ~(1ul << line % 64);
            line++;
        }
    }
}
