"""The domains by name. Each is imported when it is first asked for."""

import functools
import pkgutil

from rdd_core.domain import Domain
from rdd_core.errors import unknown

BUILT_IN = {
    "airfoil": "rdd_core.airfoil.domain:Airfoils",
    "hull": "rdd_core.hull.domain:Hulls",
}


@functools.cache
def find(name: str) -> Domain:
    if name not in BUILT_IN:
        raise unknown("domain", name, BUILT_IN)
    return pkgutil.resolve_name(BUILT_IN[name])()
