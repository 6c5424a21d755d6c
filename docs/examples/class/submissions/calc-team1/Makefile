calc: calc.c
	cc -o calc calc.c
