import inspect
import pkgutil
from importlib import import_module

import napari_facealign


def definitions():
    for found in pkgutil.walk_packages(napari_facealign.__path__, "napari_facealign."):
        for value in vars(import_module(found.name)).values():
            if getattr(value, "__module__", None) == found.name:
                members = vars(value).values() if inspect.isclass(value) else ()
                functions = (inspect.unwrap(member) for member in (value, *members))
                yield from filter(inspect.isfunction, functions)


def test_every_signature_can_be_read_as_psygnal_and_napari_read_it():
    unreadable, functions = [], list(definitions())
    for function in functions:
        try:
            inspect.signature(function)
        except NameError as error:
            unreadable.append(f"{function.__module__}.{function.__qualname__}: {error}")
    assert len(functions) > 500
    assert unreadable == []
