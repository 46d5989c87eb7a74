"""Builds the C core. Everything else is declared in pyproject.toml."""

from glob import glob

from setuptools import Extension, setup

setup(
    ext_modules=[
        Extension(
            "stream_dedup._native",
            sources=sorted(glob("stream_dedup/native/**/*.c", recursive=True)),
            depends=sorted(glob("stream_dedup/native/**/*.h", recursive=True)),
            # Fused multiply-add would let the CPU decide a comparison at the threshold.
            extra_compile_args=["-std=c11", "-O3", "-ffp-contract=off", "-fvisibility=hidden"],
            define_macros=[("Py_LIMITED_API", "0x030B0000")],
            py_limited_api=True,
        )
    ],
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
