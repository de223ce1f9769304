"""The codes that `Station.standard` may hold. The app that stores standards registers their loader."""

from collections.abc import Callable

_loaders: list[Callable[[], list[str]]] = []


def register_code_loader(loader: Callable[[], list[str]]) -> None:
    _loaders.append(loader)


def load_standard_codes() -> list[str]:
    return [code for loader in _loaders for code in loader()]
