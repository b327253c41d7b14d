"""Identifies another library's class without importing the library."""

ClassName = tuple[str, str]
"""A class's top-level package, and its own name."""


def name_of(cls: type) -> ClassName:
    package, _, rest = str(cls.__module__).partition(".")
    if package == "google":  # Many unrelated libraries share this one.
        package = f"google.{rest.partition('.')[0]}"
    elif cls.__module__ == "workflows.context.context":  # Many programs have a `workflows` of their own.
        package = "llama_index"
    return package, cls.__name__


def lineage(cls: object) -> set[ClassName]:
    """The names of a class and of its bases."""
    return set(map(name_of, getattr(cls, "__mro__", ())))


def is_instance(value: object, package: str, name: str) -> bool:
    """`isinstance`, for a class that is known by name."""
    return (package, name) in lineage(type(value))
