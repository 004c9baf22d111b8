/* PageRank as the built-in program does it, on a graph of the same model and layout.
 *
 *     pagerank SCALE PASSES
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define DEGREE 16

struct vertex {
    uint64_t first_edge;
    uint32_t degree;
    float score, contribution[2];
    char unused[8];
};

/* Vertex n * u^3 for a uniform u, scrambled. */
static uint32_t draw(uint64_t *state, unsigned scale) {
    *state = *state * 6364136223846793005u + 1;
    uint64_t uniform = *state >> 32;
    uint32_t rank = (uniform * uniform >> 32) * uniform >> (64 - scale), mask = (1u << scale) - 1;
    uint32_t mixed = rank * 0x9e3779b1u & mask;
    return (mixed ^ mixed >> scale / 2) * 0x85ebca6bu & mask;
}

int main(int count, char **arguments) {
    if (count != 3) return 2;
    unsigned scale = atoi(arguments[1]), passes = atoi(arguments[2]);
    size_t vertices = (size_t)1 << scale, ends = DEGREE * vertices;
    struct vertex *graph = calloc(vertices, sizeof *graph);
    uint32_t *neighbours = malloc(ends * sizeof *neighbours);
    if (!graph || !neighbours) return 1;

    /* The lists need not mirror one another, which keeps this part short under Cachegrind. */
    uint64_t state = 1, edge = 0;
    for (size_t end = 0; end < ends; end++) graph[neighbours[end] = draw(&state, scale)].degree++;
    for (struct vertex *vertex = graph; vertex < graph + vertices; edge += vertex++->degree) {
        vertex->first_edge = edge;
        vertex->contribution[0] = 1.0f / vertices / (vertex->degree + !vertex->degree);
    }

    for (unsigned pass = 0; pass < passes; pass++) {
        for (struct vertex *vertex = graph; vertex < graph + vertices; vertex++) {
            float received = 0;
            for (uint32_t at = 0; at < vertex->degree; at++)
                received += graph[neighbours[vertex->first_edge + at]].contribution[pass % 2];
            vertex->score = 0.15f / vertices + 0.85f * received;
            vertex->contribution[1 - pass % 2] = vertex->score / (vertex->degree + !vertex->degree);
        }
    }
    printf("%g\n", graph[0].score);
}
