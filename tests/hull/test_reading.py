import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from rdd_core.errors import InputError
from rdd_core.formats.files import Upload
from rdd_core.hull import parameters as p
from rdd_core.hull.reading import read_hulls
from rdd_core.hull.sampling import random_hulls


@pytest.fixture
def frame():
    return pd.DataFrame(random_hulls(12, np.random.default_rng(0)), columns=list(p.LABELS))


def read(frame, **options):
    return read_hulls(Upload("hulls.csv", frame.to_csv(index=False, **options).encode()))


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("options", [{}, {"sep": ";", "decimal": ","}])
def test_vectors_are_exact_and_extra_columns_come_alongside(frame, header, options):
    hulls = read(frame.assign(drag=2.5), header=header, **options)

    assert_array_equal(hulls.vectors, frame)
    assert_array_equal(hulls.rows, np.arange(12) + 1 + header)
    assert_array_equal(hulls.values, np.full((12, 1), 2.5))
    assert hulls.usable.all()


def test_columns_are_matched_by_name(frame):
    assert_array_equal(read(frame.iloc[:, ::-1].rename(columns=str.upper)).vectors, frame)


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("junk", ["", "none", 99])
def test_unused_bulb_columns_may_hold_anything(frame, header, junk):
    frame.iloc[:, p.BIT_BB :] = 0.0
    spoiled = frame.astype(object)
    spoiled.iloc[:, p.LBB :] = junk

    hulls = read(spoiled, header=header)

    assert_array_equal(hulls.vectors, frame)


def test_bad_rows_are_explained_and_the_others_stay_usable(frame):
    frame = frame.astype(object)
    frame.loc[0, "Bd"] = "wide"
    frame.loc[3, ["Lb", "Ls"]] = 0.6
    frame.loc[5, "bit_EP_S"] = 0.4

    hulls = read(frame)

    assert hulls.problems[2] == "column 'Bd' is 'wide', not a number"
    assert "longer than the hull" in hulls.problems[5]
    assert hulls.problems[7] == "column 'bit_EP_S' is 0.4, not 0 or 1"
    assert hulls.usable.sum() == 9


def test_a_missing_column_is_refused(frame):
    with pytest.raises(InputError, match="lacks the Ship-D column Rk"):
        read(frame.drop(columns="Rk"))
    with pytest.raises(InputError, match="44 columns"):
        read(frame.drop(columns="LOA"), header=False)
