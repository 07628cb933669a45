"""Configures lit for a `Suite`, whose folder and tools are beside it."""

import os
from typing import Any

import lit.formats
import lit.util

# lit defines this before it reads the file.
config: Any = globals()["config"]
here: str = os.path.dirname(__file__)

# lit must not resolve the link that gives the folder a plain name.
lit.util.abs_path_preserve_drive = os.path.abspath

config.name = "suite"
config.suffixes = [".mlir"]
config.excludes = ["Inputs"]
config.test_format = lit.formats.ShTest(execute_external=True)
config.test_source_root = os.path.join(here, "source")
config.test_exec_root = os.path.join(here, "output")
config.environment.update(os.environ)
config.environment["BEAVER_CACHE_DIR"] = os.path.join(here, "cache")
