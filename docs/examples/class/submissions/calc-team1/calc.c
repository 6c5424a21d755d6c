#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
  char line[1024];
  FILE *source = argc > 1 ? fopen(argv[1], "r") : stdin;
  while (source && fgets(line, sizeof line, source)) {
    long stack[512], *top = stack;
    if (!strncmp(line, "//", 2)) continue;
    for (char *word = strtok(line, " \n"); word; word = strtok(NULL, " \n")) {
      if (strpbrk(word, "0123456789")) { *top++ = atol(word); continue; }
      long b = *--top, *a = top - 1;
      if (b == 0 && strchr("/%", *word)) { fputs("MathError\n", stderr); return 1; }
      *a = *word == '+' ? *a + b : *word == '-' ? *a - b : *word == '*' ? *a * b : *word == '/' ? *a / b : *a % b;
    }
    if (top > stack) printf("%ld\n", top[-1]);
  }
}
