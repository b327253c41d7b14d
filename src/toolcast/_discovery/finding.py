"""Old names, until their users have moved."""

from typing import Any

import toolcast
from toolcast._discovery import modules
from toolcast._discovery.modules import load_module as load_module
from toolcast._discovery.objects import object_tools as object_tools


def module_tools(module: Any, *, required: bool) -> list[Any]:
    return modules.module_tools(module, toolcast.Toolset, required=required)


def folder_tools(path: Any) -> list[Any]:
    return modules.folder_tools(path, toolcast.Toolset)
