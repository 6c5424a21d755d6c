# `mine` has three planted bugs, and records coverage.
all: reference mine

reference: lisp.c
	$(CC) -o $@ lisp.c

mine: lisp.c
	$(CC) -g --coverage -DBUGS=14 -o $@ lisp.c
