"""Gives the present trial's variables to every process of a trial.

Under `reuse`, a child process such as a pool's worker outlives the trial whose variables it inherited. So the
process that takes the trials also keeps the present ones in a file, which its children read instead.
"""

from __future__ import annotations

import os

TYPE_CHECKING = False  # As in the package itself, slow imports wait until they are used.
if TYPE_CHECKING:
    from collections.abc import Mapping

_FILE_VARIABLE = "ONWARD_VARIABLES_FILE"


class VariablesFile:
    """The file that the children of this process read. It has no name, so it goes with the process."""

    def __init__(self) -> None:
        import tempfile

        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        os.environ[_FILE_VARIABLE] = f"/proc/{os.getpid()}/fd/{self._file.fileno()}"

    def write(self, request: bytes) -> None:
        """Saves the line in which the worker has described a trial."""
        os.pwrite(self._file.fileno(), request, 0)


def variables() -> Mapping[str, str]:
    path = os.environ.get(_FILE_VARIABLE)
    if not path or path.startswith(f"/proc/{os.getpid()}/"):
        return os.environ
    import json

    try:
        with open(path, "rb") as file:
            line = file.readline()
    except OSError:
        # A child in a container cannot see its parent.
        return os.environ
    if not line:
        return os.environ
    return {name: value for name, value in json.loads(os.fsdecode(line))["env"].items() if value is not None}
