"""The command, the workspace file, and the stages that wire the other packages together.

`casecast.forecast` forecasts a pandas frame without a workspace.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from casecast.api import forecast

__all__ = ["forecast"]


def __getattr__(name: str) -> Any:
    # Every command imports this package, and most need neither pandas nor the engine.
    if name not in __all__:
        raise AttributeError(f"module 'casecast' has no attribute {name!r}")
    from casecast import api

    return getattr(api, name)
