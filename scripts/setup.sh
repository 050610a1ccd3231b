#!/bin/sh
# Makes .venv from the newest Python on this machine, with the locked versions.
set -eu
cd "$(dirname "$0")/.."

minor_version() {
    "$1" -c 'import sys; print(sys.version_info.minor if sys.version_info.releaselevel == "final" else 0)' 2>/dev/null
}

newest_python() {
    newest=10
    for candidate in python3 $(seq -f 'python3.%g' 11 20) "${PYENV_ROOT:-$HOME/.pyenv}"/versions/3.*/bin/python3; do
        if minor=$(minor_version "$candidate") && [ "$minor" -gt "$newest" ]; then
            newest=$minor
            found=$candidate
        fi
    done
    echo "${found:-}"
}

if ! .venv/bin/uv --version >/dev/null 2>&1; then
    python=${PYTHON:-$(newest_python)}
    if [ -z "$python" ]; then
        sh scripts/system_packages.sh python
        python=$(newest_python)
    fi
    if [ -z "$python" ]; then
        echo "bootmatrix needs Python 3.11 or later. Install it, or name it with: make PYTHON=/path/to/python" >&2
        exit 1
    fi
    if ! "$python" -c 'import ensurepip' 2>/dev/null; then
        sh scripts/system_packages.sh "python3.$(minor_version "$python")-venv"
    fi
    echo "Making .venv with $("$python" --version)"
    "$python" -m venv --clear .venv
    .venv/bin/python -m pip install --quiet --disable-pip-version-check --constraint requirements.lock uv
fi

echo "Installing the Python packages of requirements.lock into .venv"
.venv/bin/uv pip install --quiet --system-certs --compile-bytecode --python .venv/bin/python \
    --requirement requirements.lock --editable .
