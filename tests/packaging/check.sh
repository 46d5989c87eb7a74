#!/usr/bin/env bash
# Installs the committed tree as a wheel, as an sdist and from git, and runs the demo from each,
# without the extras and with them.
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
# The extras stay once they are installed, so they come last.
for extras in "" "[bluesky,msk,parquet,registry]"; do
    for path in dist/*.whl dist/*.tar.gz source; do
        url=file://$scratch/$path
        [[ -f $path ]] || url=git+file://localhost$scratch/$path # an older pip wants a host
        pip install -c source/constraints.txt "stream-dedup$extras @ $url"
        echo "$url$extras"
        venv/bin/stream-dedup demo --messages 2000 | grep 'reposts caught'
        if [[ $extras ]]; then
            venv/bin/python -c 'import aws_msk_iam_sasl_signer, fastavro, libipld, pyarrow'
        fi
        pip uninstall --yes stream-dedup
    done
done
