"""Files that users keep. `files` decides on each one, and `folder` on those that go together."""

from .files import OutputFile, Sources

__all__ = ["OutputFile", "Sources"]
