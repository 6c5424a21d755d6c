"""The same small assignment in each language: two functions, and a program that adds the numbers in its input."""

from __future__ import annotations

from dataclasses import dataclass

from ..._util.config_search import CONFIG_NAME

CONFIG = """\
solution = "ref"
executables.ref = {solution}
toolchains.run = [{{ command = {run}, stdin = true }}]
timeout = 10

[class]
roster = "roster.csv"        # or your gradebook's export from Canvas or Moodle
submissions = "submissions"  # or the zip that you download from there
{work}

[test.program]
dir = "tests"
include = "*.in"
expect = {{ stdin_file = "{{name}}", stdout_file = "{{stem}}.ans" }}
points = 40

[test.functions]  # add labels = ["hidden"] to keep these from students
{unit}
results = "tap"
points = 60
"""
COMMON = {
    "roster.csv": "id\nstudent1\nstudent2\n",
    "tests/small.in": "1 2\n",
    "tests/small.ans": "3\n",
    "tests/negative.in": "-7 2\n",
    "tests/negative.ans": "-5\n",
}


@dataclass(frozen=True)
class Language:
    settings: dict[str, str]
    """What fills in the config."""
    name: str
    source: str
    """The file that students hand in."""
    provided: dict[str, str]
    tools: tuple[str, ...]
    mistake: str = "a + b < 0 ? 0 : a + b"

    def files(self) -> dict[str, str]:
        """The second student's sum is wrong when it is negative."""
        return {
            CONFIG_NAME: CONFIG.format(**self.settings),
            f"solution/{self.name}": self.source,
            **self.provided,
            **COMMON,
            f"submissions/student1/{self.name}": self.source,
            f"submissions/student2/{self.name}": self.source.replace("a + b", self.mistake),
        }


PYTHON = Language(
    {
        "solution": '"solution/calc.py"',
        "run": '["python3", "$EXE"]',
        "work": 'executable = "calc.py"\nprovide = ["test_calc.py"]   # yours, laid over each submission',
        "unit": 'command = ["python3", "test_calc.py"]',
    },
    "calc.py",
    """\
def add(a, b):
    return a + b


def larger(a, b):
    return a if a > b else b


if __name__ == "__main__":
    print(add(*map(int, input().split())))
""",
    {
        "test_calc.py": '''\
"""Unit tests that need nothing installed. To use pytest instead, put these in gantlet.toml:

command = ["python3", "-m", "pytest", "test_calc.py", "--junitxml=$RESULTS"]
results = "junit"
"""

import contextlib
import signal
import sys

SECONDS = 2  # for each test; together they must fit in the config's timeout

# Stdout holds the results, so what a student prints goes to stderr.
with contextlib.redirect_stdout(sys.stderr):
    import calc


def expect(actual, expected):
    assert actual == expected, f"expected {expected!r}, but got {actual!r}"


def test_add():
    expect(calc.add(2, 3), 5)


def test_add_negative():
    expect(calc.add(-2, -3), -5)


def test_larger():
    expect(calc.larger(4, 9), 9)


class TooSlow(BaseException):
    """A student's `except Exception` does not catch this."""


def stop(*_):
    raise TooSlow(f"it did not finish in {SECONDS} seconds")


if __name__ == "__main__":
    signal.signal(signal.SIGALRM, stop)
    tests = {name: test for name, test in globals().items() if name.startswith("test_")}
    print(f"1..{len(tests)}", flush=True)
    for number, (name, test) in enumerate(tests.items(), 1):
        try:
            with contextlib.redirect_stdout(sys.stderr):
                signal.alarm(SECONDS)
                try:
                    test()
                finally:
                    signal.alarm(0)
            print(f"ok {number} - {name}", flush=True)
        except (Exception, SystemExit, TooSlow) as error:
            why = f"{type(error).__name__}: {error}".splitlines()
            print(f"not ok {number} - {name}", *why, sep="\\n# ", flush=True)
'''
    },
    ("python3",),
    "abs(a + b)",
)

JAVA = Language(
    {
        "solution": '"solution/calc.jar"  # `gantlet grade` builds it, as it builds a submission',
        "run": '["java", "-jar", "$EXE"]',
        "work": 'build = ["javac -encoding UTF-8 -d classes Calc.java", "jar cfe calc.jar Calc -C classes ."]\n'
        'executable = "calc.jar"\nprovide = ["CalcTest.java"]  # yours, laid over each submission',
        "unit": 'build = ["javac", "-cp", "calc.jar", "CalcTest.java"]\n'
        'command = ["java", "-cp", ".:calc.jar", "CalcTest"]',
    },
    "Calc.java",
    """\
import java.util.Scanner;

public class Calc {
    public static int add(int a, int b) {
        return a + b;
    }

    public static int larger(int a, int b) {
        return a > b ? a : b;
    }

    public static void main(String[] arguments) {
        Scanner input = new Scanner(System.in);
        System.out.println(add(input.nextInt(), input.nextInt()));
    }
}
""",
    {
        "CalcTest.java": """\
import java.io.PrintStream;
import java.util.concurrent.*;

/** Unit tests that need no library. They print their results as TAP. */
public class CalcTest {
    static final PrintStream results = System.out;
    static final int SECONDS = 2; // for each test; together they must fit in the config's timeout
    static int count = 0;

    public static void main(String[] arguments) {
        // Stdout holds the results, so what a student prints goes to stderr.
        System.setOut(System.err);
        expect("add", () -> Calc.add(2, 3), 5);
        expect("add negative", () -> Calc.add(-2, -3), -5);
        expect("larger", () -> Calc.larger(4, 9), 9);
        results.println("1.." + count);
    }

    static void expect(String name, Callable<Object> call, Object expected) {
        // Each test has its own thread, so a hang fails only that test.
        FutureTask<Object> task = new FutureTask<>(call);
        Thread thread = new Thread(task);
        thread.setDaemon(true);
        thread.start();
        Object actual;
        try {
            actual = task.get(SECONDS, TimeUnit.SECONDS);
        } catch (TimeoutException error) {
            actual = "no answer in " + SECONDS + " seconds";
        } catch (ExecutionException | InterruptedException error) {
            actual = error.getCause();
        }
        boolean passed = expected.equals(actual);
        results.println((passed ? "ok " : "not ok ") + ++count + " - " + name);
        if (!passed) {
            results.println(("# expected " + expected + ", but got " + actual).replace("\\n", "\\n# "));
        }
    }
}
"""
    },
    ("javac", "jar", "java"),
)

FUNCTIONS = """\
#include "calc.h"

int add(int a, int b) {
    return a + b;
}

int larger(int a, int b) {
    return a > b ? a : b;
}
"""
C_MAIN = """\
#include <stdio.h>

#include "calc.h"

int main(void) {
    int a, b;
    if (scanf("%d %d", &a, &b) != 2) {
        return 1;
    }
    printf("%d\\n", add(a, b));
    return 0;
}
"""
CPP_MAIN = """\
#include <iostream>

#include "calc.h"

int main() {
    int a = 0, b = 0;
    std::cin >> a >> b;
    std::cout << add(a, b) << '\\n';
}
"""
C_TESTS = """\
/* Unit tests that need no library. They print their results as TAP. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "calc.h"

#define SECONDS 2 /* for each test; together they must fit in the config's timeout */

/* Each test has its own process, so a crash or a hang fails only that test. */
#define EXPECT(name, call, expected) do { if (start()) answer(call); check(name, expected); } while (0)

static FILE *results;
static int count = 0, channel[2];
static pid_t child;

static int start(void) {
    fflush(NULL);
    if (pipe(channel) != 0 || (child = fork()) < 0) {
        perror("cannot start a test");
        _exit(1);
    }
    if (child == 0) {
        fclose(results);
        alarm(SECONDS);
    }
    return child == 0;
}

static void answer(long actual) {
    fflush(stdout);
    _exit(write(channel[1], &actual, sizeof actual) < 0);
}

static void check(const char *name, long expected) {
    long actual = 0;
    int status = 0;
    close(channel[1]);
    int answered = read(channel[0], &actual, sizeof actual) > 0;
    close(channel[0]);
    waitpid(child, &status, 0);
    fprintf(results, "%s %d - %s\\n", answered && actual == expected ? "ok" : "not ok", ++count, name);
    if (answered && actual != expected) {
        fprintf(results, "# expected %ld, but got %ld\\n", expected, actual);
    } else if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM) {
        fprintf(results, "# it did not finish in %d seconds\\n", SECONDS);
    } else if (WIFSIGNALED(status)) {
        fprintf(results, "# it crashed: %s\\n", strsignal(WTERMSIG(status)));
    } else if (!answered) {
        fprintf(results, "# it ended the program instead of returning\\n");
    }
}

int main(void) {
    /* Stdout holds the results, so what a student prints goes to stderr. */
    results = fdopen(dup(1), "w");
    dup2(2, 1);
    EXPECT("add", add(2, 3), 5);
    EXPECT("add negative", add(-2, -3), -5);
    EXPECT("larger", larger(4, 9), 9);
    fprintf(results, "1..%d\\n", count);
    return 0;
}
"""


def like_c(compiler: str, suffix: str, main: str) -> Language:
    settings = {
        "solution": '"solution/calc"  # `gantlet grade` builds it, as it builds a submission',
        "run": '["$EXE"]',
        "work": f'build = "{compiler} main.{suffix} calc.{suffix} -o calc -lm"\nexecutable = "calc"\n'
        f'provide = ["calc.h", "main.{suffix}", "test_calc.{suffix}"]  # yours, laid over each submission',
        "unit": f'build = ["{compiler}", "test_calc.{suffix}", "calc.{suffix}", "-o", "unit", "-lm"]\n'
        'command = ["./unit"]',
    }
    header = "int add(int a, int b);\nint larger(int a, int b);\n"
    provided = {"calc.h": header, f"main.{suffix}": main, f"test_calc.{suffix}": C_TESTS}
    return Language(settings, f"calc.{suffix}", FUNCTIONS, provided, (compiler,))


LANGUAGES = {"python": PYTHON, "java": JAVA, "c": like_c("cc", "c", C_MAIN), "c++": like_c("c++", "cpp", CPP_MAIN)}
