. ./calc.sh
echo 1..1
[ "$(add 1 2)" = 3 ] || printf "not "
echo "ok 1 - add"
