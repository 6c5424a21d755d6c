/* A small Lisp over whole numbers. Each bit of -DBUGS=N plants the bug of that number. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef BUGS
#define BUGS 0
#endif
#define BUG(number, right, wrong) (BUGS >> (number) & 1 ? (wrong) : (right))

typedef struct Form { char *word; struct Form *first, *next; } Form;
typedef struct Name { const char *word; long value; Form *function; struct Name *next; } Name;

static const char *cursor;
static Name *globals;

static void fail(const char *message) {
    fflush(stdout);
    fprintf(stderr, "%s\n", message);
    exit(1);
}

static Form *forms(char closer) {
    while (isspace((unsigned char)*cursor) || *cursor == ';') cursor += *cursor == ';' ? strcspn(cursor, "\n") : 1;
    if (!*cursor || *cursor == ')') {
        if (*cursor++ != closer) fail("SyntaxError: unbalanced brackets");
        return NULL;
    }
    Form *form = calloc(1, sizeof *form);
    size_t length = strcspn(cursor, "(); \t\r\n\v\f");
    if (length) form->word = strndup(cursor, length), cursor += length;
    else cursor++, form->first = forms(')');
    form->next = forms(closer);
    return form;
}

static Form *part(Form *form, int index) {
    Form *found = form->first;
    while (found && index--) found = found->next;
    if (!found) fail("SyntaxError: a part is missing");
    return found;
}

static const char *word(Form *form) {
    if (!form->word) fail("SyntaxError: expected a name");
    return form->word;
}

static Name *bind(const char *text, long value, Form *function, Name *scope) {
    Name *name = malloc(sizeof *name);
    *name = (Name){text, value, function, scope};
    return name;
}

static Name *find(const char *text, Name *scope) {
    for (int pass = 0; pass < 2; pass++, scope = globals)
        for (; scope; scope = scope->next)
            if (!strcmp(scope->word, text)) return scope;
    fail("NameError: no such name");
    return NULL;
}

static long gcd(long a, long b) {
    if (BUG(3, !b, !a))
        return labs(BUG(3, a, b));
    return gcd(b, a % b);
}

static long operate(const char *name, long a, long b) {
    if (!strcmp(name, "+")) return a + b;
    if (!strcmp(name, "-")) return a - b;
    if (!strcmp(name, "*")) return a * b % 1000003;
    if (!strcmp(name, "<")) return a < b;
    if (!strcmp(name, "=")) return a == b;
    if (!strcmp(name, ">="))
        return BUG(0, a >= b, a > b);
    if (!strcmp(name, "min"))
        return BUG(1, a < b, labs(a) < labs(b)) ? a : b;
    if (!strcmp(name, "gcd")) return gcd(a, b);
    if (!b) fail("MathError: division by zero");
    if (!strcmp(name, "div")) return a / b;
    if (!strcmp(name, "mod"))
        return BUG(2, (a % b + b) % b, a % b);
    fail("NameError: no such function");
    return 0;
}

static long evaluate(Form *form, Name *scope);

static long each(Form *form, Name *scope) {
    long value = 0;
    for (; form; form = form->next) value = evaluate(form, scope);
    return value;
}

static long call(Form *function, Form *form, Name *scope) {
    static int depth;
    Name *inner = NULL;
    int index = 1;
    for (Form *name = part(function, 1)->first->next; name; name = name->next)
        inner = bind(word(name), evaluate(part(form, index++), scope), NULL, inner);
    if (++depth > 100) fail("StackError: too deep");
    long value = each(part(function, 2), inner);
    return depth--, value;
}

static long evaluate(Form *form, Name *scope) {
    if (form->word)
        return isdigit((unsigned char)form->word[*form->word == '-']) ? atol(form->word) % 1000003 : find(form->word, scope)->value;
    const char *name = word(part(form, 0));
    long value = 0;
    if (!strcmp(name, "define")) {
        Form *target = part(form, 1);
        if (target->word) value = evaluate(part(form, 2), scope);
        globals = bind(target->word ? target->word : word(part(target, 0)), value, target->word ? NULL : form, globals);
    } else if (!strcmp(name, "show")) {
        printf("%ld\n", value = evaluate(part(form, 1), scope));
    } else if (!strcmp(name, "read")) {
        if (scanf("%ld", &value) != 1) fail("InputError: expected a number");
    } else if (!strcmp(name, "if")) {
        value = evaluate(part(form, evaluate(part(form, 1), scope) ? 2 : 3), scope);
    } else if (!strcmp(name, "unless")) {
        if (BUG(4, !evaluate(part(form, 1), scope), evaluate(part(form, 1), scope) <= 0)) each(part(form, 2), scope);
    } else if (!strcmp(name, "let")) {
        value = each(part(form, 3), bind(word(part(form, 1)), evaluate(part(form, 2), scope), NULL, scope));
    } else if (!strcmp(name, "times")) {
        for (volatile long left = evaluate(part(form, 1), scope); BUG(5, left > 0, left != 0); left--) each(part(form, 2), scope);
    } else {
        for (Name *known = globals; known; known = known->next)
            if (known->function && !strcmp(known->word, name)) return call(known->function, form, scope);
        if (part(form, 2)->next) fail("SyntaxError: too many parts");
        value = evaluate(part(form, 1), scope);
        value = operate(name, value, evaluate(part(form, 2), scope));
    }
    return value;
}

int main(int count, char **words) {
    static char source[1 << 20];
    FILE *file = count > 1 ? fopen(words[1], "r") : NULL;
    if (!file) fail("usage: lisp FILE");
    source[fread(source, 1, sizeof source - 1, file)] = 0;
    cursor = source;
    each(forms(0), NULL);
}
