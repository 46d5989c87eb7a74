#!/usr/bin/env bash
# Usage: tests/native/sanitize.sh PYTHON tests|fuzz
# Builds the C core in a temporary folder under ASan and UBSan, with warnings as errors. Then runs its
# tests, or fuzzes it with FUZZ_RUNS inputs. Needs Linux, and clang with its sanitizer runtimes.
set -euo pipefail

python=$("${1:?usage: $0 PYTHON tests|fuzz}" -c 'import sys; print(sys.executable)')
what=${2:?usage: $0 PYTHON tests|fuzz}
root=$(cd "$(dirname "$0")/../.." && pwd)
clang=${CLANG:-clang}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

include=$("$python" -c 'import sysconfig; print(sysconfig.get_path("include"))')
strict=(-std=c11 -ffp-contract=off -DPy_LIMITED_API=0x030B0000 -isystem "$include"
        -Wall -Wextra -Wconversion -Wshadow -Werror)
checked=(-gline-tables-only -O1 -fno-omit-frame-pointer '-fsanitize=address,undefined' -fno-sanitize-recover=all
         -DTINY_BOUNDS)

# A copy, so that the checkout's own build is neither used nor replaced.
# Only files are named, since tar fails on a folder in which other tests write bytecode meanwhile.
cd "$root"
find stream_dedup tests pyproject.toml -name __pycache__ -prune -o -type f ! -name '*.so' -print |
    tar -c -T - | tar -C "$work" -x
cd "$work"
"$python" -m compileall -q stream_dedup # which is slow under ASan
sources=(stream_dedup/native/*/*.c)
loops=()  # the files that need no Python
for source in "${sources[@]}"; do
    grep -q '"arguments.h"' "$source" || loops+=("$source")
done

# Older sanitizer runtimes crash at random under the wide address randomisation of newer kernels.
steady=(setarch "$(uname -m)" --addr-no-randomize)
"${steady[@]}" true 2>/dev/null || steady=(env)

runtime=$("$clang" -print-file-name=libclang_rt.asan.so)
[ -f "$runtime" ] || runtime=$("$clang" -print-file-name="libclang_rt.asan-$(uname -m).so")
# Python frees little at exit, so finding leaks is left to the fuzzer. So is reading past a short
# text: with each of Python's small objects guarded, the references would take twice as long.
# A fault is found and traced without a record of who allocated what, which is slow too.
sanitized() {
    "${steady[@]}" env LD_PRELOAD="$runtime" \
        ASAN_OPTIONS="detect_leaks=0:malloc_context_size=0:${ASAN_OPTIONS:-}" "$python" "$@"
}
export UBSAN_OPTIONS=print_stacktrace=1

check_warnings() {
    echo "== Warnings, from ${CC:-cc}"
    "${CC:-cc}" "${strict[@]}" -O3 -fPIC -shared "${sources[@]}" -o optimised.so

    echo "== Arm"
    if [ -d /usr/aarch64-linux-gnu/include ]; then
        "$clang" --target=aarch64-linux-gnu -isystem /usr/aarch64-linux-gnu/include "${strict[@]}" \
            -O0 -c "${loops[@]}" # clang warns alike at every level
    elif [ "$(uname -m)" != aarch64 ]; then
        echo "Skipped: no headers for aarch64 (Debian's libc6-dev-arm64-cross)"
        [ -z "${CI:-}" ]
    fi
}

fuzz() {
    echo "== Fuzzing"
    "$clang" "${strict[@]}" "${checked[@]}" -fsanitize=fuzzer -DEXACT_SCRATCH \
        -I stream_dedup/native tests/native/fuzz.c "${loops[@]}" -o fuzz
    sanitized -m tests.native.fuzz_inputs
    # A count, so that a busy machine fuzzes no less.
    "${steady[@]}" ./fuzz corpus -dict=pieces.dict -max_len=4096 \
        -timeout=20 -runs="${FUZZ_RUNS:-7000}" -verbosity=0 -print_final_stats=1 \
        -artifact_prefix="${TMPDIR:-/tmp}/stream-dedup-" 2>&1 | grep -v '# Uses: '
}

echo "== Warnings, from $clang"
"$clang" "${strict[@]}" "${checked[@]}" -shared-libasan -fPIC -shared "${sources[@]}" \
    -o stream_dedup/_native.abi3.so
sanitized -c 'import os, stream_dedup._native as core; assert os.path.samefile(
    core.__file__, "stream_dedup/_native.abi3.so"), f"{core.__file__} is not the sanitized build"'

if [ "$what" = fuzz ]; then
    check_warnings
    fuzz
else
    echo "== Tests, with and without AVX2"
    # Recipe 2 runs the code of recipe 3 on other tables.
    sanitized -m pytest -q --capture=sys -p no:cacheprovider -k "not recipe2" \
        tests/native tests/sketch/test_compiled_matches_reference.py tests/sketch/test_frozen.py \
        tests/sketch/test_log_templates.py tests/engine/test_compiled_changes.py
fi
