"""Ways to damage an input: its bytes, or one value inside its JSON."""

import json
import re

ODD_BYTES = [
    *[b"\0", b"\r", b"\n", b"\r\n", b"\t", b" ", b'"', b"'", b"\\", b"\x1b[2J", b"\xff", b"\xc3", b"\xff\xfe"],
    *(
        text.encode()
        for text in "é \ufeff 漢 😀 \u0301 \u202e \u200b \\u0000 \\ud800 $ ${ [ ] { } < > & , = # . /".split(" ")
    ),
]
ODD_VALUES = [
    *[None, True, False, [], {}, [[]], [""], {"": {}}, 0, 1, -1, 2, 0.5, 1e-320, 1e308, -1e308, 255, 256],
    *[2**31, 2**32 - 1, 2**53, 2**63, 2**64 - 1, "", " ", ".", "..", "/", "*", "(", "$", "~", "é漢😀", "\x1b[2J", "\0"],
    *["a\nb", "x" * 300, "9999999999G", "PASS", "FAIL", "ERROR", "CANCELLED", "perf", "tournament", "memcheck"],
]
SCALAR = re.compile(rb"\"[^\"\n]*\"|'[^'\n]*'|\b\d[\d.]*|true|false")


def mutated(chance, data, words=()):
    """`words` are pieces of the format, to put in at random."""
    for _ in range(chance.choice([1, 1, 1, 2, 4])):
        at = chance.randint(0, len(data))
        end, lines = at + chance.choice([0, 1, 1, 3, 10, 60]), data.splitlines(keepends=True) or [b""]
        line, scalars = chance.randrange(len(lines)), list(SCALAR.finditer(data))
        match chance.randrange(9):
            case 0:
                data = data[:at] + data[end:] if chance.random() < 0.8 else data[:at]
            case 1:
                data = data[:at] + chance.choice(ODD_BYTES) * chance.choice([1, 1, 2, 150]) + data[at:]
            case 2:
                data = data[:at] + chance.choice([*words, chance.randbytes(1)]) + data[end:]
            case 3:
                data = b"".join([*lines[:line], *chance.choices(lines, k=chance.randrange(3)), *lines[line + 1 :]])
            case 4:
                data = data[:at] + data[at:end] * chance.choice([2, 70]) + data[end:]
            case _ if scalars:
                scalar, other = chance.choices(scalars, k=2)
                odd = json.dumps(chance.choice(ODD_VALUES), ensure_ascii=False).encode()
                data = data[: scalar.start()] + chance.choice([odd, odd, other[0]]) + data[scalar.end() :]
    return data


def places(value):
    """Each list or table inside `value`, with each of its keys."""
    for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        yield value, key
        yield from places(value[key])


def mutated_lines(chance, data):
    """Damage to JSON lines, most of which leaves them JSON, and so gets past the first checks."""
    if chance.random() < 0.3:
        return mutated(chance, data)
    values = [json.loads(line) for line in data.splitlines()]
    found = [place for value in values for place in places(value)]
    holder, key = chance.choice(found)
    if chance.random() < 0.15:
        del holder[key]
    else:
        alike = [value for value in ODD_VALUES if type(value) is type(holder[key])]
        new = chance.choice(alike if alike and chance.random() < 0.8 else ODD_VALUES)
        everywhere = [place for place in found if place[1] == key and isinstance(key, str)]
        for holder, key in everywhere if chance.random() < 0.3 else [(holder, key)]:  # noqa: B020
            holder[key] = new
    return "".join(json.dumps(value, separators=(",", ":")) + "\n" for value in values).encode()
