# Its division keeps the fraction, and it has no remainder.
function pop() { return values[size--] }
function push(value) { values[++size] = value }
$1 !~ /^\/\// && NF {
  for (at = 1; at <= NF; at++) {
    if ($at == "+") push(pop() + pop())
    else if ($at == "*") push(pop() * pop())
    else if ($at == "-") { right = pop(); push(pop() - right) }
    else if ($at != "/") push($at)
    else if ((right = pop()) != 0) push(pop() / right)
    else { print "MathError" | "cat >&2"; exit 1 }
  }
  print pop()
}
