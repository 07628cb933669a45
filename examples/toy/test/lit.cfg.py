"""Configures LLVM's lit. It needs `--param toy=PROGRAM`."""

import os
import shlex

import lit.formats

# lit defines these two before it reads the file.
config, lit_config = globals()["config"], globals()["lit_config"]
output = lit_config.params.get("out", "target/lit")

config.name = "toy"
config.suffixes = [".mlir"]
config.test_format = lit.formats.ShTest()
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.abspath(output)
config.environment["BEAVER_CACHE_DIR"] = config.test_exec_root + "/cache"
toy = shlex.quote(os.path.abspath(lit_config.params["toy"]))
config.substitutions.append((r"(?<![\w./-])toy(?= opt)", toy))
