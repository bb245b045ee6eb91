"""A tiling strategy in opbase's phases, and the choice among several."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

from msot_jupyter.tiling.context import TilingContext, words_of
from msot_jupyter.tiling.platform import AiCoreParams

_LOG = logging.getLogger("msot_jupyter.tiling")


class NotCapableError(ValueError):
    """A strategy does not handle this case, although another might."""


class TilingBaseClass(ABC):
    """One way to tile an operator. Write `is_capable` and `do_op_tiling`, and any other phase that you need.

    A phase reads `self.context`, and sets `self.block_dim`, `self.tiling_data`, `self.workspace_size` or
    `self.tiling_key`. It fails by raising.
    """

    def __init__(self, context: TilingContext) -> None:
        self.context = context
        self.aicore_params = AiCoreParams()
        self.block_dim = self.workspace_size = self.tiling_key = 0
        self.tiling_data: Any = None

    def reset(self, context: TilingContext) -> None:
        """Take another context. Nothing else is cleared."""
        self.context = context

    def do_tiling(self) -> TilingContext:
        """Run the phases and give the context, or raise NotCapableError if `is_capable` says no."""
        self.get_shape_attrs_info()
        self.get_platform_info()
        if not self.is_capable():
            raise NotCapableError(f"{type(self).__name__} is not capable")
        self.do_op_tiling()
        self.do_lib_api_tiling()
        self.get_workspace_size()
        self.post_tiling()
        self.context.tiling_key = self.get_tiling_key()
        self.dump_tiling_info()
        return self.context

    def get_shape_attrs_info(self) -> None:  # noqa: B027  # optional
        """Read and check the context's inputs, outputs and attributes."""

    def get_platform_info(self) -> None:
        """Fill `aicore_params` from the context's chip."""
        self.aicore_params = AiCoreParams.from_chip(self.context.chip)

    @abstractmethod
    def is_capable(self) -> bool:
        """Whether this strategy handles the case."""

    @abstractmethod
    def do_op_tiling(self) -> None:
        """Set `block_dim` and `tiling_data`."""

    def do_lib_api_tiling(self) -> None:  # noqa: B027  # optional
        """Tile for library calls, such as a matmul within the operator."""

    def get_workspace_size(self) -> None:  # noqa: B027  # optional
        """Set `workspace_size`, in bytes."""

    def post_tiling(self) -> None:
        """Store the results in the context."""
        self.context.block_dim, self.context.workspace_size = self.block_dim, self.workspace_size
        self.context.tiling_data = self.tiling_data

    def get_tiling_key(self) -> int:
        """The number by which a kernel knows which strategy was used."""
        return self.tiling_key

    def dump_tiling_info(self) -> None:
        """Log the key and the data at the level DEBUG."""
        if _LOG.isEnabledFor(logging.DEBUG):
            context, words = self.context, words_of(self.context.tiling_data)
            _LOG.debug(
                "%s: tiling key %d, %d bytes: %s",
                context.get_op_info(),
                context.tiling_key,
                words.nbytes,
                words.tolist(),
            )


def do_tiling(context: TilingContext, strategies: Iterable[type[TilingBaseClass]]) -> TilingContext:
    """Tile with the first strategy that is capable. Any other failure ends the search."""
    reasons = []
    for strategy in strategies:
        try:
            return strategy(context).do_tiling()
        except NotCapableError as error:
            reasons.append(str(error))
    why = "; ".join(reasons) or "no strategy was given"
    raise NotCapableError(
        f"no tiling fits {context.op_type or 'the operator'}: {why}. "
        f"{context.get_tiling_context_debug_str()}".rstrip()
    )
