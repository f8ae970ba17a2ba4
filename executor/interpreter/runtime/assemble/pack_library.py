"""Runs inside the Wasm CPython: joins archives into one, with bytecode in place of source."""

import importlib.util
import io
import marshal
import os
import zipfile

# The header of bytecode that is never checked against its source.
HEADER = importlib.util.MAGIC_NUMBER + b"\x01" + bytes(11)
UNUSED_FOLDERS = ("pyodide/", "_pyodide/", "sqlalchemy/testing/")
UNUSED_ENDINGS = ("/", ".so", ".c", ".pyi", ".pyx", ".pxd", "/RECORD")


def pack(archives: list[str], sources: dict[str, str], descriptor: int) -> None:
    files = {name: text.encode() for name, text in sources.items()}
    for path in archives:
        with zipfile.ZipFile(path) as archive:
            files |= {name: archive.read(name) for name in archive.namelist()}
    files["asyncio/__init__.py"] += b"\nimport _event_loop\n"
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as library:
        for name, content in sorted(files.items()):
            if name.startswith(UNUSED_FOLDERS) or name.endswith(UNUSED_ENDINGS):
                continue
            if name.endswith(".py"):
                content = HEADER + marshal.dumps(compile(content, name, "exec", dont_inherit=True))
                name += "c"
            library.writestr(zipfile.ZipInfo(name), content)
    os.write(descriptor, packed.getvalue())
