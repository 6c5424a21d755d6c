calc: calc.sh
	cp calc.sh calc
