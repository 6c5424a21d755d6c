calc: main.c
	cc -o calc main.c
