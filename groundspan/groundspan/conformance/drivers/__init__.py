"""A driver for each built-in adapter. Each module has a `DRIVER`."""
