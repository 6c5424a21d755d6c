# Builds each file of a release and tests it on its own platform. The files are this run's artifacts: it publishes nothing.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: sdist, runner: ubuntu-24.04 }
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04 }
          - { target: x86_64-unknown-linux-musl, runner: ubuntu-24.04 }
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: x86_64-apple-darwin, runner: macos-15 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with: { persist-credentials: false }
      - uses: actions/setup-python@v6
        with: { python-version: "3.13" }
      - name: Check that the tag is the version in Cargo.toml
        if: github.ref_type == 'tag'
        run: grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: .ci/wheels ${{ matrix.target }}
      - run: pipx run twine check --strict dist/*
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: dist/*
          if-no-files-found: error

  test:
    needs: build
    # One platform that fails to build should not keep the others from being tested.
    if: ${{ !cancelled() }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: sdist, runner: ubuntu-24.04, python: "3.13" }
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04, python: "3.10" }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm, python: "3.14" }
          - { target: x86_64-unknown-linux-musl, runner: ubuntu-24.04, python: "3.13" }
          - { target: aarch64-apple-darwin, runner: macos-15, python: "3.13" }
          - { target: x86_64-apple-darwin, runner: macos-15-intel, python: "3.13" }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with: { persist-credentials: false }
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/download-artifact@v8
        with:
          name: ${{ matrix.target }}
          path: dist

      - name: Test on macOS
        if: runner.os == 'macOS'
        run: .ci/test-wheel dist/*.whl

      - name: Test on Linux, with the sandbox and grading
        if: endsWith(matrix.target, '-gnu')
        run: |
          # Ubuntu otherwise keeps user namespaces from ordinary programs.
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          .ci/test-wheel dist/*.whl \
            tests/python/exports/test_bundles.py::test_an_assignment_from_init_is_marked_at_once \
            tests/python/exports/test_autograders.py::test_a_submission_cannot_pass_by_running_the_solution

      - name: Test on Alpine
        if: endsWith(matrix.target, '-musl')
        env:
          IMAGE: python:${{ matrix.python }}-alpine
        run: >-
          docker run --rm --init --env CI --volume "$PWD:/gantlet" --workdir /gantlet "$IMAGE"
          sh -c 'apk add bash && .ci/test-wheel dist/*.whl'

      - name: Build a wheel from the source archive, and test that
        if: matrix.target == 'sdist'
        run: |
          pip wheel --no-deps --wheel-dir dist dist/*.tar.gz
          .ci/test-wheel dist/*.whl
