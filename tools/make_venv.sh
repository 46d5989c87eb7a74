#!/bin/sh
# Makes the virtual environment $1 with a Python that fits, or checks the one that is there.
set -eu
venv=$1

minors=$(sed -n 's/^requires-python = ">=3\.\([0-9]*\),<3\.\([0-9]*\)"$/\1 \2/p' pyproject.toml)
oldest=${minors% *}
newest=$((${minors#* } - 1))
needed="stream-dedup needs Python 3.$oldest to 3.$newest"

fail() {
    echo "error: $*" >&2
    exit 1
}

# The C core keeps to the stable ABI, which free-threaded builds lack.
fits() {
    $1 -c "import sys, sysconfig
is_in_range = (3, $oldest) <= sys.version_info[:2] <= (3, $newest)
sys.exit(not is_in_range or bool(sysconfig.get_config_var('Py_GIL_DISABLED')))" 2>/dev/null
}

describe() {
    $1 -VV 2>/dev/null || echo "not a Python that runs"
}

pick() {
    for name in python3 $(seq -f 'python3.%g' "$newest" -1 "$oldest") python; do
        if fits "$name"; then
            echo "$name"
            return
        fi
    done
    fail "$needed, and none is on the PATH (python3 is $(describe python3))." \
        "Install one, or name it: make PYTHON=/path/to/python3.$newest"
}

# It may hold packages of the user's, so it is not ours to replace.
if [ -e "$venv/bin/python" ] || [ -L "$venv/bin/python" ]; then
    fits "$venv/bin/python" ||
        fail "$needed, and $venv/bin/python is $(describe "$venv/bin/python")." \
            "Remove $venv, and make will set it up again."
    exit
fi

python=${PYTHON:-$(pick)}
fits "$python" || fail "$needed, and PYTHON=$python is $(describe "$python")."
echo "$python -m venv $venv"
$python -m venv "$venv" || {
    rm -f "$venv/bin/python" # else the next run would take the half-made one for whole
    fail "$python could not make $venv."
}
