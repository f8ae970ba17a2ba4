"""The store that the programs of one chat request share."""

from base64 import b64decode, b64encode
from typing import Self

import _host


class Store:
    def get(self, key: str) -> bytes | None:
        value = _host.ask(op="get", key=key)["value"]
        return None if value is None else b64decode(value)

    def set(self, key: str, value: bytes | str) -> None:
        content = value.encode() if isinstance(value, str) else value
        _host.ask(op="set", key=key, value=b64encode(content).decode())

    def delete(self, key: str) -> None:
        _host.ask(op="delete", key=key)

    def exists(self, key: str) -> bool:
        return self.get(key) is not None

    def get_keys(self) -> list[str]:
        return list(_host.ask(op="keys")["keys"])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass


def open_default() -> Store:
    """Raises OSError if the operator has not turned the store on."""
    _host.ask(op="open")
    return Store()
