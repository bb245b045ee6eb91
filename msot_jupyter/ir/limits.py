"""How large a model may be."""

from msot_jupyter.errors import ModelError

MAX_INSTRUCTIONS = 50_000_000
MAX_LOOP_DEPTH = 16
MAX_CORES = 4096
MAX_AXES = 16

# An operand is recorded as one 63-bit address: its allocation's number, then its offset.
OFFSET_BITS = 36
OFFSET_MASK = (1 << OFFSET_BITS) - 1
MAX_ELEMENTS = OFFSET_MASK
MAX_TENSORS = (1 << (63 - OFFSET_BITS)) - 1


def check_instruction_count(count: float) -> None:
    if count > MAX_INSTRUCTIONS:
        raise ModelError(
            f"the model issues more than the limit of {MAX_INSTRUCTIONS:,} instructions; "
            "look for a loop that never ends, or use larger tiles"
        )


def too_many_tensors() -> ModelError:
    return ModelError(f"the model declares more than the limit of {MAX_TENSORS:,} tensors; reuse them")
