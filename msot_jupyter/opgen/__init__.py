"""From an msOpGen operator definition to a working model, and to an Ascend C project."""

from msot_jupyter.opgen.definition import DefinitionError
from msot_jupyter.opgen.project import Project, generate

__all__ = ["DefinitionError", "Project", "generate"]
