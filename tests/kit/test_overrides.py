import pytest

from hermes_dq.core.testing import DriverContract


def overriding(test):
    return type("TestMine", (DriverContract,), {"test_garbage_is_not_a_press": test})


@pytest.mark.parametrize(
    "mark", [lambda test: test, pytest.mark.xfail, pytest.mark.skip(reason="no"), lambda _: None]
)
def test_an_override_needs_an_xfail_with_a_reason(mark):
    def test(self):
        pass

    with pytest.raises(TypeError, match="TestMine overrides test_garbage_is_not_a_press"):
        overriding(mark(test))


def test_an_explained_override_is_accepted():
    @pytest.mark.xfail(reason="The platform has no escape.")
    def test(self):
        pass

    assert overriding(test).test_garbage_is_not_a_press is test


def test_a_mixin_cannot_hide_an_override():
    mixin = type("Mixin", (), {"test_garbage_is_not_a_press": lambda self: None})
    with pytest.raises(TypeError, match="overrides"):
        type("TestMine", (mixin, DriverContract), {})
