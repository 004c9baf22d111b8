/* Visits every node once, in an order without locality: `visit walk` or `visit gather`. */
#include <stdlib.h>
#include <string.h>

#define NODES 65536

struct node {
    long value;
    struct node *next;
    char padding[48];
} __attribute__((aligned(64))) nodes[NODES];

static unsigned after(unsigned index)
{
    return (index * 20077 + 12345) % NODES;
}

__attribute__((noinline)) long walk(struct node *node)
{
    long sum = 0;
    for (int step = 0; step < NODES; step++) {
        sum += node->value;
        node = node->next;
    }
    return sum;
}

__attribute__((noinline)) long gather(const unsigned *order)
{
    long sum = 0;
    for (int step = 0; step < NODES; step++)
        sum += nodes[order[step]].value;
    return sum;
}

int main(int count, char **words)
{
    static unsigned order[NODES];
    for (unsigned index = 0; index < NODES; index++) {
        nodes[index].value = 1;
        nodes[index].next = &nodes[after(index)];
        order[index] = index ? after(order[index - 1]) : 0;
    }
    _Exit((strcmp(words[1], "walk") ? gather(order) : walk(nodes)) != NODES);
}
