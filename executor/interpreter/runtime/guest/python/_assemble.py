"""What the steps that make the library and the images run. No program imports it."""

import importlib
import importlib.util
import io
import marshal
import os
import sys
import warnings
import zipfile

_RESULT = 3
# The header of bytecode that is never checked against its source.
_HEADER = importlib.util.MAGIC_NUMBER + b"\x01" + bytes(11)
# They need Pyodide's JavaScript.
_UNUSED_FOLDERS = ("pyodide/", "_pyodide/", "ctypes/")
# What these libraries import or work out only when it is first used.
_FIRST_USES = {
    "numpy": """
import numpy.fft, numpy.linalg, numpy.ma, numpy.polynomial, numpy.random, numpy.rec, csv
repr(numpy.polyfit([0, 1], [0, 1], 1))
numpy.loadtxt(["1"])
numpy.lib._datasource._file_openers.keys()
""",
    "pydantic": """
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, field_validator
class Model(BaseModel):
    numbers: list[int] = Field(min_length=1)
""",
}


def _bytecode(name: str, source: bytes) -> bytes:
    with warnings.catch_warnings(action="ignore"):
        return _HEADER + marshal.dumps(compile(source, name, "exec", dont_inherit=True))


def pack(standard_library: str, sources: dict[str, str]) -> None:
    """Gives an archive of both, with bytecode in place of source."""
    files = {name: text.encode() for name, text in sources.items()}
    with zipfile.ZipFile(standard_library) as archive:
        files |= {name: archive.read(name) for name in archive.namelist()}
    files["asyncio/__init__.py"] += b"\nimport _event_loop\n"
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as library:
        for name, content in sorted(files.items()):
            if name.startswith(_UNUSED_FOLDERS) or name.endswith("/"):
                continue
            if name.endswith(".py"):
                content = _bytecode(name, content)
                name += "c"
            library.writestr(zipfile.ZipInfo(name), content)
    os.write(_RESULT, packed.getvalue())


def compile_source(name: str) -> None:
    """Gives the bytecode of the file `source`, or nothing if that is not Python of this version."""
    with open("source", "rb") as source:
        try:
            os.write(_RESULT, _bytecode(name, source.read()))
        except SyntaxError:
            return


def try_import(name: str) -> None:
    """Gives why it cannot be imported, if so."""
    try:
        importlib.import_module(name)
    except BaseException as error:
        os.write(_RESULT, f"{type(error).__name__}: {error}".encode(errors="replace"))


def preload(name: str) -> None:
    exec(_FIRST_USES.get(name, ""), {"__name__": "__main__", name: importlib.import_module(name)})


def finish_image() -> None:
    import _start

    del sys.modules[__name__]
    sys.path_importer_cache.pop("/work", None)
    _start.settle()
