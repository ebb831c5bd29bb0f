#!/bin/sh
# Installs priorlens as a user would, outside the checkout and without constraints.txt, so that
# every library is at its latest release. Then runs every example.
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -R "$root/specs" "$work/specs"
cd "$work"

install_package() { # environment, Python command, requirement
    # A pyenv shim runs only a version that is selected.
    python=$(PYENV_VERSION="${2#python}" "$2" -c 'import sys; print(sys.executable)')
    "$python" -m venv "$1"
    "$1/bin/python" -m pip install --quiet "$3"
}

echo "A wheel with the extras, under Python 3.14"
"$root/.venv/bin/python" -m pip wheel --quiet --no-deps --wheel-dir dist "$root"
install_package extras python3.14 "$(echo dist/*.whl)[draws,vcf]"
extras/bin/priorlens report specs/*.yaml --output extras-output

# h5py and cyvcf2 have no build for 3.15, so the examples that need the extras are left out.
echo "The git repository without extras, under Python 3.15"
install_package plain python3.15 "git+file://$root"
# shellcheck disable=SC2046 # the file names have no spaces
plain/bin/priorlens report $(grep -L -e 'model: draws' -e '\.vcf' specs/*.yaml) --output plain-output
echo "Every example ran."
