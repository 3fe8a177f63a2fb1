"""Puts a run's IQ recordings through the receivers again."""

from os import PathLike

from rfduel.core.errors import InputError
from rfduel.core.paths import typed_path
from rfduel.radio.receiver_log import RECORDINGS_FOLDER, Replay, replay_log


def replay(source: str | PathLike[str]) -> dict[str, Replay]:
    """Each role's replay, from a run folder, its `iq` folder, or either file of one role's recording.

    A receiver is rebuilt from the recording alone, and its decisions are compared with the recorded ones.
    """
    path = typed_path(source)
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if path.is_dir():
        recordings = sorted([*path.glob("*.sigmf-meta"), *path.glob(f"{RECORDINGS_FOLDER}/*.sigmf-meta")])
    else:
        recordings = [path.with_suffix(".sigmf-meta")] if path.suffix.startswith(".sigmf-") else []
    if not recordings:
        raise InputError(f"{path} holds no IQ recording; make one with rfduel run --backend iq --record-iq")
    return {recording.stem: replay_log(recording) for recording in recordings}
