# The outside programs that the tests run: from Debian's packages as root, or else from conda-forge into .venv.

# A file or command that shows it is there, its Debian package, and its conda-forge package.
PROGRAMS=(
  "chromedriver chromium-driver geckodriver"
  "chromium chromium firefox"
  "cmake cmake cmake"
  "fish fish fish"
  "g++ g++ gxx"
  "gcc gcc gcc"
  "gdb gdb gdb"
  "git git git"
  "include/catch2/catch.hpp catch2 catch2=2"
  "include/doctest/doctest.h doctest-dev doctest"
  "include/gtest/gtest.h libgtest-dev gtest"
  "javac default-jdk-headless openjdk"
  "lli llvm llvm-tools"
  "make make make"
  "node nodejs nodejs"
  "openssl openssl openssl"
  "pgrep procps procps-ng"
  "prove perl perl"
  "setpriv util-linux util-linux"
  "tmux tmux tmux"
  "valgrind valgrind valgrind"
  "zsh zsh zsh"
)

TOOLS="$PWD/.venv/tools"
export PATH="$PATH:$TOOLS/bin"

install_programs() {
  local debian=() conda=() sign from_debian from_conda
  for program in "${PROGRAMS[@]}"; do
    read -r sign from_debian from_conda <<<"$program"
    if ! command -v "$sign" >/dev/null && [ ! -e "/usr/$sign" ] && [ ! -e "$TOOLS/$sign" ]; then
      debian+=("$from_debian")
      conda+=("$from_conda")
    fi
  done
  if [ ${#debian[@]} = 0 ]; then
    return
  elif [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${debian[@]}" >/dev/null
  elif command -v micromamba >/dev/null; then
    micromamba "$([ -d "$TOOLS" ] && echo install || echo create)" --quiet --yes --root-prefix .venv/mamba \
      --prefix "$TOOLS" --channel conda-forge "${conda[@]}"
  else
    echo "The tests that need these packages will be skipped: ${debian[*]}" >&2
  fi
}
