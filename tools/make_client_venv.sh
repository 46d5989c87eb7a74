#!/bin/sh
# Makes $1/clients/$2, which has all that the virtual environment $1 has, and ahead of it the
# package $3 at the versions in constraints-$2.txt. That spares a second build of the C core.
set -eu
venv=$1
made=$venv/clients/$2

packages_of() {
    "$1/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))'
}

"$venv/bin/python" -m venv --clear --without-pip "$made"
echo "import site; site.addsitedir('$(packages_of "$venv")')" >"$(packages_of "$made")/parent.pth"
"$made/bin/python" -m pip install --quiet --disable-pip-version-check -c "constraints-$2.txt" "$3"
# An install only warns if it breaks what stream-dedup requires.
"$made/bin/python" -m pip check --disable-pip-version-check
