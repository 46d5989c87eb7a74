#!/usr/bin/env bash
# Installs the committed tree as a wheel, as an sdist and from git, and runs the demo from each.
set -euo pipefail
python=$(realpath --no-symlinks "$1")
checkout=$(git rev-parse --show-toplevel)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

git clone --quiet "$checkout" source
"$python" -m build --outdir dist source >build.log 2>&1 || { cat build.log; exit 1; }

# The wheel was built from the sdist, and optimised. The other two can differ only in their files.
printf '#!/bin/sh\nexec %s "$@" -O0 -g0\n' "${CC:-cc}" >quick-cc
chmod +x quick-cc
export CC=$scratch/quick-cc

"$python" -m venv --without-pip venv
pip() { "$python" -m pip --python venv --quiet --disable-pip-version-check "$@"; }
for package in dist/*.whl dist/*.tar.gz "git+file://$scratch/source"; do
    pip install -c source/constraints.txt "$package"
    echo "$package"
    venv/bin/stream-dedup demo --messages 2000 | grep 'reposts caught'
    pip uninstall --yes stream-dedup
done
