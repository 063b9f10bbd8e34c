"""The napari dock: it turns gestures into calls on the workflow, and draws."""
