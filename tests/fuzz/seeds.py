"""Each target's first inputs, from the manual, its examples and the stored samples. The byte 1E parts an input."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

LIT = [
    rb"""; DEFINE: %{run} = opt %s \
; DEFINE: -o %t
; REDEFINE: %{run} = not --crash env -u A B=1 %a %(line+1)
; RUN: cd %S && %{run} 2>&1 <in | FileCheck %s --check-prefixes=A,B \
; RUN: >> "%t.x" || echo 'a b' *.c %{readfile:%t} %{s:stem} %/t %basename_t; popd
; A-NEXT: 1
; END.
""",
    b"XFAIL: x && !(y || {{.*}}), *\nREQUIRES: x\nUNSUPPORTED: y\nALLOW_RETRIES: 2\n",
    b"RUN: %if x %{ ! diff -u %s %T/a %} %else %{ export A=%{pathsep}; : %} &> /dev/null\nRUN: pushd a; grep b\n",
]
CRAM = [
    b"Prose\n\n  $ cat $TESTDIR/a.out\n  > more\n  a.* (re)\n  b?\\* (glob)\n  \\x00\\t (esc)\n  $ f\n  c (no-eol)\n"
    b"  [1]\n\x1eab\nbb*\n\0\t\n\x1e!c",
    b"  $ f\n  [^a\\]]{,2}\\Z (re)\n  $TMPDIR/\\u00e9\\101 (esc)\n\x1ebb\r\n/tmp/t/\xc3\xa9A\n$ x\n",
]
DIRECTIVES = [
    b"f(1.5e3, \"a\\n\", 'b'); /* c */ // INPUT:1\n// CHECK:1\n// ARGS: a 'b c'\n// TIMEOUT: 1m\n// POINTS: 2.5\n",
    b"// LABELS: a, b\n// NAME: a\n// HINT: b\n// CHECK_FILE:a.out\n// INPUT_FILE:a.out\n// XFAIL: linux && !(macos)\n",
    b"// SKIP: why\n// REQUIRES: linux || x86_64\n// UNSUPPORTED: macos\n",
    b"# ARGS: -a 'b'\n# RETURN: 1\n# CMD: cat {filename}\n# OUT: out -\n# OUT: err 2\n# TODO: true\n",
    b"; out: 1\n; err: 2\n; in: 3\n; args: a b\n; exit: 4\nx ; error@+1: bad\ny ; error^: worse\n",
]
PATTERNS = [
    b"a {{\\w+}} [N]\n...\nz\x1ea b 12\nc\nd\nz",
    b"1.0 -2e3 Inf nan .5\n\x1e1.0000001 -2000 inf NaN 0.5",
    b"x ; error@+1: bad\ny ; note^: odd\n\x1eline 2: error: bad\nline 1: note \x1b[1modd\n",
    b"TypeError on Line 3: a\n\x1eTypeError on line 3: b\nAddressSanitizer Traceback panicked",
    b"a\tb \r\n\xc3\xa9\n\x1ea b\n\xe2\x80\x8be\xcc\x81",
]
REPORTS = [
    b"TAP version 14\n1..3\nok 1 - a\n# Subtest: b\n    not ok 1 - c\n    1..1\nnot ok 2 - b # TODO \\# later\n  ---\n"
    b"  message: 'no'\n  duration_ms: 2\n  ...\nok 3 # SKIP why\nBail out! now\n",
    b'<testsuite failures="1"><testcase classname="A" name="b()" time="1" status="run"><failure message="&lt;">'
    b'<![CDATA[x]]></failure><skipped type="todo"/><system-out>o</system-out><system-err>e</system-err></testcase>'
    b'<testcase name="b"><error/></testcase></testsuite>',
    b'{"event":"SUITE_START","suite":"s","count":1}\nnoise\n{"event":"TEST_RESULT","status":"FAIL","error":"no",'
    b'"path":[{"id":0,"name":"root"},{"id":1,"name":"a"}]}\n{"event":"SUITE_END"}\n{"event":"FATAL","error":1}\n',
    b"# all\na::b\nA.\n  x # 1\n",
    b"""<valgrindoutput><args><argv><exe>./p</exe></argv></args>
<error><kind>InvalidRead</kind><what>Invalid read of size 8</what>
<stack><frame><obj>/p</obj><fn>at&lt;int&gt;</fn><dir>/d</dir><file>a.cc</file><line>3</line></frame></stack>
<auxwhat>Address 0x1 is inside a block</auxwhat><stack><frame><fn>free</fn></frame></stack></error>
<status><state>FINISHED</state></status>
<error><kind>Leak_DefinitelyLost</kind><xwhat><text>8 bytes are lost in loss record 1 of 2</text>
<leakedbytes>8</leakedbytes></xwhat><stack><frame><ip>0x1</ip></frame></stack></error>
<errorcounts></errorcounts></valgrindoutput>""",
]
JSON = [
    b'{"testDir": "tests", "testedExecutablePaths": {"a": "/bin/true"}, "solutionExecutable": "a", "runtimes": {"a": '
    b'"solution/a"}, "toolchains": {"t": [{"stepName": "s", "executablePath": "$EXE", "arguments": ["$INPUT", '
    b'"${OUTPUT}", "$$"], "output": "o", "usesInStr": true, "usesRuntime": true, "allowError": true}]}}',
    b'{"extends": "base.toml", "timeout": 3}',
    b'{"test": {"t": {"dir": "tests"}}, "toolchains": {"t": [{"command": ["true"]}]}}',
]
TOML_START = b"executables.a = '/bin/true'\ntoolchains.run = [{ command = ['$EXE', '$INPUT'] }]\n"
SELECTORS = [
    b"p/a.in\ntests/q\np:t/*/{a,b}*\x1ep/b [1].in\x1e[p-q]*\x1ep/a.in # why\r\n./q/\n**/b\\#*\n",
    b"w/solution/a/b\n1/2\n1m 30s\n1.5 KiB\n500ms\n64M\n",
]
TABLES = [
    b"team;id;deadline;extension;submitted\r\na;1;2025-10-04;48h;2025-10-03 21:14\r\n",
    b'identifier,github_username,github_id,name,group_name\n"One, A",a,1,,R&D\n',
    b"name,canvas_user_id,user_id,login_id,sections,group_name\nA,1,01,a,A1,g\n",
    b"Identifier,Full name,Email address,Status,Grade,Maximum Grade,Last modified (submission)\nParticipant 1,A,a@b.c,"
    b'"Submitted - Extension granted until: Sunday, 5 October 2025, 11:59 PM",,"10,00",-\n',
    b"First name,Last name,ID number,Assignment: A (Real),Last downloaded from this course\nA,B,student1,-,1\n",
    b'sep=;\nteam;late_hours;points\n="007";2,5;18/20\n',
    b"team,status,reason,members,names,source,commit,submitted,deadline,late_hours,tests\na,ok,,1,,,,,,0,1\n",
    "id\tpoints\nstudent1\t1\n".encode("utf-16"),
]
NAMES = [
    *[b"2025-10-03 23:59 America/Edmonton", b"Friday, 3 October 2025, 11:59 p.m. -06:00", b"2025-11-02T01:30:00Z"],
    *[b"13/10/2025 9h30 UTC", b"+1,5 days", b"onea_LATE_7001_9001_a-1.tar.gz", b"onea_7001_link.html", b"hw-team1.zip"],
    *[b"A One_12_assignsubmission_file_a.c", b"SF:a.c\nDA:1,2\nDA:2,0\n", b"1,2 team1\n# note\n"],
]
SUITES = [
    b"""import os, lit.formats
from lit.llvm import llvm_config
from lit.llvm.subst import ToolSubst, FindTool
from pathlib import Path
config.suffixes = ['.test']
config.test_format = lit.formats.ShTest(not True, preamble_commands=['cd /a'])
top, n = Path(__file__).parent / 'a', 2
for a in ['x', 'y']: config.available_features.add(f'{a}' + '%s' % n + '{}'.format(a))
if n == 2 and 'x' in config.available_features: config.excludes += ['b']
config.environment['PATH'] = os.pathsep.join([str(top), os.environ['PATH']])
config.substitutions.insert(0, (r'\\bopt\\b', os.path.dirname(top).replace('a', 'b')))
llvm_config.add_tool_substitutions([ToolSubst('%a', FindTool('b'), extra_args=['c']), 'd'], [top])
lit_config.maxIndividualTestTime = config.test_retry_attempts = 3
try: lit_config.load_config(config, 'lit.cfg')
finally: config.test_source_root = getattr(config, 'a', None) or os.path.abspath(top.parents[0])
""",
    b"#turnt\n[envs.a]\ncommand = \"cat {filename} | sort {args} 'a' <b\"\noutput = { out = '-', err = '2', x = 'y' }\n"
    b"return_code = 1\nout_dir = '.'\ndefault = true\ntodo = true\n",
    b"#turnt\ncommand = './a {base} < {filename} | b \\\"c\\\"'\n",
    b"config.suffixes = ['.test']\nconfig.environment = {'A': '1'}\nconfig.excludes = {'a'} | {'b'}\n",
    b"#cram\n[cram]\nshell = sh\nshell-opts = -e 'a'\nindent = 4\nquiet = 1\n",
]


def files(*globs):
    return [path.read_bytes() for glob in globs for path in sorted(ROOT.glob(glob)) if path.is_file()]


def in_manual(language):
    return [
        block for page in files("docs/*.md") for block in re.findall(rb"(?s)```%s\b[^\n]*\n(.*?)```" % language, page)
    ]


def toml():
    """Most of the manual's examples are parts of a config, so each is also given what it lacks."""
    whole = files("docs/examples/*/gantlet.toml", "tests/samples/**/*.toml")
    keys = re.findall(rb"(?m)^\| `(\w+)` \|", b"".join(files("docs/toml-keys.md")))
    return [*whole, *in_manual(b"toml"), *(TOML_START + part for part in in_manual(b"toml")), b" = 1\n".join(keys)]


# The newer formats come first.
RUST = {
    "lit": lambda: LIT + files("docs/examples/moving/lit/*.test"),
    "cram": lambda: CRAM + files("docs/examples/moving/cram/*"),
    "reports": lambda: REPORTS,
    "patterns": lambda: PATTERNS,
    "directives": lambda: DIRECTIVES + files("docs/examples/lisp/tests/**/*")[:5],
    "selectors": lambda: SELECTORS,
    "toml": toml,
    "json": lambda: JSON + in_manual(b"json"),
    "runs": lambda: files("tests/samples/*.jsonl"),
}
PYTHON = {
    "suites": lambda: SUITES + files("docs/examples/moving/lit/lit.cfg"),
    "tables": lambda: TABLES + files("docs/examples/*/*.csv"),
    "names": lambda: NAMES,
    "reporters": lambda: files("tests/samples/*run-*.jsonl", "tests/samples/tournament-*.jsonl"),
}
AWKWARD = [
    "\x1e",
    "\r\n",
    "\ufeff",
    "\x1b[2J",
    "\u202e",
    "é",
    "漢",
    "²",
    "٣",
    "İ",
    "\xa0",
    "\u2028",
    r"\u0000",
    r"\ud800",
]
AWKWARD += ["-1", "1e999", "nan", "inf", "4294967296", "18446744073709551615", "null", "[]", "{}", '""']


def dictionary(seeds):
    """The seeds' words, tags and operators, and values that often upset a parser, in libFuzzer's format."""
    words = re.findall(rb"</?\w{1,30}>|[%$(]?\{?[A-Za-z][\w-]{1,30}[:})]?|[^\w\s]{2,3}", b"\n".join(seeds))
    words = sorted({*words, *(text.encode() for text in AWKWARD)})
    return "".join('"' + "".join(f"\\x{byte:02x}" for byte in word) + '"\n' for word in words)
