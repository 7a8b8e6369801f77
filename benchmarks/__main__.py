"""Run `python -m benchmarks [MODULE[.PART] ...]`. With no names, run them all."""

import sys
from importlib import import_module

MODULES = [
    "mixing",
    "walks",
    "sybil",
    "region",
    "reading",
    "prediction",
    "privacy",
    "friends",
    "network",
    "scale",
    "commands",
]

for name in sys.argv[1:] or MODULES:
    module, _, wanted = name.partition(".")
    parts = {part.__name__: part for part in import_module(f"benchmarks.{module}").PARTS}
    for part in [wanted] if wanted else parts:
        print(f"\n## {module}.{part}\n\n{parts[part].__doc__}\n", flush=True)
        parts[part]()
