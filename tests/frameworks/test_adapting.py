import pytest

from toolcast import Toolset, adapting, tool


@pytest.mark.parametrize(
    ("given", "portable"),
    [("files.read", "files_read"), ("3d", "_3d"), ("", "_"), ("größe\n", "gr__e_"), ("x" * 99, "x" * 64)],
)
def test_a_portable_name_is_one_that_the_core_takes(given, portable):
    assert tool(lambda: 1, name=adapting.portable_name(given)).name == portable
    assert Toolset(name=adapting.portable_toolset_name(given)).name == (
        "3d" if given == "3d" else portable[:57]
    )


def test_portable_names_are_distinct_in_any_order():
    names = ["a.b", "a_b", "a/b", *("x" * 64 + str(n) for n in range(12))]
    mapped = adapting.portable_names(names)
    assert mapped == adapting.portable_names(reversed(names))
    assert [mapped[name] for name in names[:3]] == ["a_b_2", "a_b", "a_b_3"]
    assert len(Toolset(tool(lambda: 1, name=name) for name in mapped.values())) == len(names)
