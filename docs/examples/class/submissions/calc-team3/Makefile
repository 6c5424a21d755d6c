calc: calc.awk
	{ echo "#!$$(command -v awk) -f"; cat calc.awk; } >calc
