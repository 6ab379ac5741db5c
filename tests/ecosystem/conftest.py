"""The fixtures of tests/python. Its plain helpers are importable too, by pytest's `pythonpath`."""

import runpy

from support import ROOT

# By its path, since this module has the same name.
_fixtures = runpy.run_path(str(ROOT / "tests" / "python" / "conftest.py"))

command = _fixtures["command"]
shared = _fixtures["shared"]
vortex_file = _fixtures["vortex_file"]
