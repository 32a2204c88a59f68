"""Layers that prepare and augment data, on the device and inside the compiled step."""
