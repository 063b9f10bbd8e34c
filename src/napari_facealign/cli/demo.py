"""facealign demo"""


def demo() -> None:
    """Open a copy of the synthetic sample faces in napari."""
    from ..plugin.launch import open_window
    from ..workflow.sample import copy_sample

    open_window(copy_sample())
