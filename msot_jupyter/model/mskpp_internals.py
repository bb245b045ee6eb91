"""The inner modules of msKPP that scripts and tests reach for."""

import logging
from types import ModuleType


class Schedule:
    """msKPP's one scheduler for the whole process, which scripts empty between models."""

    def clean(self) -> None:
        """There is nothing to empty, since each Chip has its own schedule."""


def _module(name: str, **members: object) -> ModuleType:
    module = ModuleType(name)
    vars(module).update(members)
    return module


_log = logging.getLogger("mskpp")
_logger = _module(
    "mskpp.utils.logger", debug=_log.debug, info=_log.info, warning=_log.warning, error=_log.error
)
_task_schedule = _module("mskpp._C.task_schedule", Schedule=Schedule)

MODULES = {
    module.__name__: module
    for module in (
        _module("mskpp._C", task_schedule=_task_schedule),
        _task_schedule,
        _module("mskpp.utils", logger=_logger),
        _logger,
    )
}
