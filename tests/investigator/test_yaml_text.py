import yaml
from hypothesis import example, given
from hypothesis import strategies as st

from alertbed_investigator.tools.yaml_text import yaml_text

TEXT = st.text() | st.sampled_from(["no", "1.10", "0644", "null", "", "2026-01-02", "a: b", "x\ny\n", "long " * 60])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | TEXT,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(TEXT, inner, max_size=4),
    max_leaves=12,
)


@given(st.dictionaries(TEXT, JSON, max_size=4))
@example({"alike in Python": [1, True, 1.0, "1", 0, False, 0.0]})
def test_it_writes_what_the_library_would(value):
    assert yaml_text(value) == yaml.dump(
        value, Dumper=yaml.CSafeDumper, sort_keys=False, width=1 << 20, allow_unicode=True
    )
