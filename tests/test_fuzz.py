import pytest

from tools.fuzz.readers import READERS, attempt


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", READERS)
def test_spoilt_input_is_refused_in_one_line_or_else_works(tmp_path, name):
    used = [attempt(READERS[name], tmp_path / "input", f"0 {name} {index}") for index in range(70)]
    assert set(used) == {True, False}
