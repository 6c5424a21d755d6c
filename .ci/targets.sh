# Finds a Rust toolchain for other platforms. `wheels` and `check-targets` source this at the top of the checkout.

CONDA_RUST="$PWD/target/conda-rust"

has_target() {
  local folder
  folder=$(rustc --print target-libdir --target "$1" 2>/dev/null) && compgen -G "$folder/libstd-*.rlib" >/dev/null
}

# Leaves a toolchain on PATH that can compile for each of the targets, or fails and says how to get one.
use_targets() {
  local target lacking=()
  for target; do
    has_target "$target" || lacking+=("$target")
  done
  [ ${#lacking[@]} != 0 ] || return 0
  # The rustc on PATH may not be rustup's.
  if rustup --quiet target add "${lacking[@]}" 2>/dev/null && has_target "${lacking[0]}"; then
    return 0
  fi
  command -v micromamba >/dev/null && use_conda_rust "$@" && return 0
  echo "Rust has no library here for ${lacking[*]}, and neither rustup nor micromamba could fetch one." >&2
  echo "Install Rust with rustup, and run: rustup target add ${lacking[*]}" >&2
  return 1
}

# A library works only with the compiler that built it, so the compiler comes from conda-forge too. It is the oldest
# that gantlet supports. Its dependencies would be a second C toolchain, and the machine's own will do.
use_conda_rust() {
  local version target packages=()
  version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml).0
  local prefix="$CONDA_RUST/$version"
  [ -x "$prefix/bin/rustc" ] || packages+=("rust==$version")
  for target in "$(rustc --print host-tuple)" "$@"; do
    [ -d "$prefix/lib/rustlib/$target/lib" ] || packages+=("rust-std-$target==$version")
  done
  if [ ${#packages[@]} != 0 ]; then
    mkdir -p "$CONDA_RUST/home"
    # micromamba would otherwise keep lists and caches in the user's home.
    HOME="$CONDA_RUST/home" micromamba "$([ -d "$prefix/conda-meta" ] && echo install || echo create)" --quiet --yes \
      --no-deps --root-prefix "$CONDA_RUST/mamba" --prefix "$prefix" --channel conda-forge "${packages[@]}" >&2 || return 1
  fi
  export PATH="$prefix/bin:$PATH"
}
