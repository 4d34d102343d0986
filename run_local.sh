#!/usr/bin/env bash
# Set up .venv beside this script, then do one of:
#   ./run_local.sh [OPTIONS]            run the stream, on an invented sample unless --input is given
#   ./run_local.sh test [ARGS]          run ruff, mypy and pytest, which gets the ARGS
#   ./run_local.sh test-cluster [ARGS]  start test servers, and run the tests that need them
# PYTHON names the interpreter for a new .venv.
set -euo pipefail

root=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")" && pwd -P)
venv=$root/.venv
python=$venv/bin/python

fail() {
  echo "error: $*" >&2
  exit 2
}

is_recent() {
  "$1" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null
}

find_python() {
  local candidate
  if [[ -n ${PYTHON:-} ]]; then
    is_recent "$PYTHON" || fail "PYTHON=$PYTHON is not Python 3.11 or newer. Name one that is."
    echo "$PYTHON"
    return
  fi
  for candidate in python3 python3.14 python3.13 python3.12 python3.11 python; do
    if is_recent "$candidate"; then
      echo "$candidate"
      return
    fi
  done
  fail "topictide needs Python 3.11 or newer, and found $(python3 -V 2>/dev/null || echo none)." \
    "Install one, or name it with PYTHON=/path/to/python."
}

# Install the project, with an extra such as [dev], unless .venv has it as pyproject.toml stands.
set_up() {
  local extra=$1 stamp=$venv/installed$1 base wanted
  if ! is_recent "$python" || [[ ! -e $venv/bin/pip ]]; then
    base=$(find_python)
    "$base" -c 'import ensurepip, venv' 2>/dev/null ||
      fail "$base lacks the venv module. On Debian or Ubuntu: sudo apt install python3-venv"
    "$base" -m venv --clear "$venv"
  fi
  # An editable install records where the checkout is.
  wanted="$root $(cksum <"$root/pyproject.toml")"
  if [[ ! -f $stamp || $(<"$stamp") != "$wanted" ]]; then
    echo "Installing into $venv. Later runs skip this step." >&2
    (cd "$root" && "$python" -m pip install --quiet --disable-pip-version-check --compile \
      --editable ".$extra" </dev/null >&2)
    "$python" -m compileall -q "$root"/{topictide,pipelines,stateful,transforms} >&2
    echo "$wanted" | tee "$venv/installed" >"$stamp"
  fi
}

run_stream() {
  local argument sample=$venv/invented-posts.jsonl
  # -P keeps a folder called pipelines or transforms in the current directory from hiding ours.
  for argument in "$@"; do
    if [[ $argument == --input || $argument == --input=* ]]; then
      exec "$python" -P -m topictide stream "$@"
    fi
  done
  "$python" "$root/examples/invented.py" posts "$sample"
  echo "Reading invented posts. Give --input FILE for your own." >&2
  exec "$python" -P -m topictide stream --input "$sample" "$@"
}

case ${1:-} in
  test)
    set_up '[dev]'
    cd "$root"
    "$python" -m ruff check
    "$python" -m ruff format --check
    "$python" -m mypy
    exec "$python" -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile "${@:2}"
    ;;
  test-cluster)
    set_up '[dev,dask,kafka,s3,test-cluster]'
    cd "$root"
    PATH=$venv/bin:$PATH exec .ci/cluster "${@:2}"
    ;;
  *)
    set_up ''
    run_stream "$@"
    ;;
esac
