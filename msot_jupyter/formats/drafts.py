"""Write, then rename: a full disk or an interrupt leaves no half-written file, and spoils no old one."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

DRAFT_PREFIX = ".msot-draft-"


@contextmanager
def drafted(folder: str | PathLike[str], *, replace: bool = False) -> Iterator[Path]:
    """Gives an empty folder to write in. When the block ends well, its files all move into `folder`.

    `folder` is made if it is missing. A file that is in the way is an error, unless `replace`.
    """
    folder = Path(folder)
    # A rename cannot cross file systems, so the draft lies as near as it can.
    nearest = next(each for each in (folder, *folder.absolute().parents) if each.exists())
    try:
        with TemporaryDirectory(prefix=DRAFT_PREFIX, dir=nearest) as draft:
            yield Path(draft)
            _move(Path(draft), folder, replace)
    except OSError as error:
        if error.errno and (error.filename is None or DRAFT_PREFIX in str(error.filename)):
            raise OSError(error.errno, f"{error.strerror}, so nothing was written in", str(folder)) from None
        raise


def _move(draft: Path, folder: Path, replace: bool) -> None:
    moves = {path: folder / path.relative_to(draft) for path in sorted(draft.rglob("*")) if path.is_file()}
    replaced = {path: target for path, target in moves.items() if os.path.lexists(target)}
    for path, target in replaced.items():
        if not (replace and target.is_file()):
            raise FileExistsError(f"{target} exists, so it was left as it is")
        if not os.access(target, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(target))
        shutil.copymode(target, path)  # a private file stays private
    with ExitStack() as undo:
        for path, target in moves.items():
            for parent in reversed(target.parents):
                if not parent.exists():
                    parent.mkdir()
                    undo.callback(parent.rmdir)
            path.replace(target)
            if path not in replaced:
                undo.callback(target.unlink)
        undo.pop_all()
