import numpy as np
import pandas as pd
import pytest

import bfsurface
from bfsurface import InputError
from bfsurface.errors import Question
from tests.independent.factorial import by_importance, hypotheses, sample


def anova(frame, **inputs):
    return bfsurface.model("anova", frame, **inputs)


def trial(group, sizes=(12, 12), same_people=False, seed=0):
    """People numbered from 1 at each level of `group`, and measured twice."""
    rng = np.random.default_rng(seed)
    shared, rows = rng.normal(0, 3, max(sizes)), []
    for level, size in enumerate(sizes):
        people = shared if same_people else rng.normal(0, 3, size)
        for number, visit in np.ndindex(size, 2):
            rows.append((number + 1, "xyz"[level], visit, people[number] + level + visit + rng.normal()))
    return pd.DataFrame(rows, columns=["nr", group, "besuch", "y"])


def answers(frame, **inputs):
    with pytest.raises(Question) as caught:
        anova(frame, **inputs)
    return [answer.words for answer in caught.value.answers]


@pytest.mark.parametrize(("group", "sizes"), [("ryhmä", (12, 12)), ("食事", (9, 9, 9)), ("kuur", (14, 10))])
def test_numbers_that_start_again_are_asked_about_under_any_name(group, sizes):
    frame = trial(group, sizes).sample(frac=1, random_state=0)
    inputs = {"y": "y", "factors": [group, "besuch"], "subject": "nr", "test": group}
    different, same = answers(frame, **inputs)
    model = anova(frame, **inputs, **different)
    unique = anova(frame.assign(nr=frame.nr.astype(str) + frame[group]), **inputs)
    assert model.log_bf() == pytest.approx(unique.log_bf(), abs=1e-6)
    varies = [model.record.understood.columns[name].choices["varies"] for name in (group, "besuch")]
    assert varies == ["between subjects", "within subjects"]
    assert anova(frame, **inputs, **same).record.inputs["within"] == (group, "besuch")


@pytest.mark.parametrize("name", ["Gruppe", "study_arm", "treatmentGroup", "组别"])
def test_one_factor_is_asked_about_if_it_is_named_as_a_grouping(name):
    frame = trial(name).query("besuch == 0")
    assert answers(frame, y="y", factors=name, subject="nr")[0] == {"between": name}


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("name", ["group", "hand"])
def test_a_clean_within_subject_file_needs_no_question(name, seed):
    model = anova(trial(name, same_people=True, seed=seed), y="y", factors=[name, "besuch"], subject="nr")
    assert model.record.inputs["within"] == (name, "besuch")


def test_within_and_between_must_fit_the_file():
    frame, inputs = trial("hand", same_people=True), {"y": "y", "factors": "hand,besuch"}
    assert answers(frame, **inputs, subject="nr", within="besuch") == [{"between": "hand"}, {"within": "hand,besuch"}]
    for more, message in (
        ({"within": "hand", "subject": "none"}, "Give subject"),
        ({"subject": "nr", "within": "hand", "between": "hand"}, "both"),
        ({"subject": "nr", "between": "y"}, "among the factors"),
    ):
        with pytest.raises(InputError, match=message):
            anova(frame, **inputs, **more)


def widen(long, within, pattern):
    wide = long.pivot(index=[name for name in long if name not in (*within, "y")], columns=list(within), values="y")
    wide.columns = [pattern.format(*cell) for cell in wide.columns]
    return wide.reset_index(), list(wide.columns)


@pytest.mark.parametrize(
    ("levels", "within", "pattern"),
    [([2, 3], "AB", "m{}{}"), ([2, 3, 2], "BC", "b{}_c{}"), ([2, 2, 2], "ABC", "{}.{}.{}")],
)
def test_several_factors_across_the_columns_give_the_long_files_result(levels, within, pattern):
    long, names = sample(levels, within, 6), list("ABC"[: len(levels)])
    wide, measures = widen(long, within, pattern)
    given = {"repeated_name": list(within), "levels": levels[-len(within) :], "factors": names[: -len(within)]}
    expected = anova(long, y="y", factors=names, subject="id", within=list(within), test="B").log_bf()
    assert anova(wide, measures=measures, **given, test="B").log_bf() == pytest.approx(expected, abs=1e-6)


def test_the_names_of_measures_are_held_against_their_order():
    wide, measures = widen(sample([2, 3], "AB", 6), "AB", "seite{}_tag{}")
    right = {"measures": ",".join(measures), "levels": "2,3"}
    assert answers(wide, measures=measures) == [right, {"levels": "6"}]
    assert answers(wide, measures=measures, levels="3,2") == [right]
    assert answers(wide, measures=[*measures[:4], measures[5], measures[4]], levels="2,3") == [right]
    record = anova(wide, measures=measures, repeated_name="side,day").record
    assert record.understood.columns["seite1_tag0"].choices == {
        "side, within subjects": "1",
        "day, within subjects": "0",
    }
    with pytest.raises(InputError, match="levels make 4 conditions"):
        anova(wide, measures=measures, levels="2,2")


def test_categories_keep_their_declared_order():
    frame = sample([3]).assign(A=lambda own: pd.Categorical.from_codes(own.A, ["low", "mid", "high"]))
    chart = anova(frame, y="y", factors="A").record.charts({"scale_fixed": 0.5})[0]
    assert chart.x.categories == ("low", "mid", "high")


def test_a_lone_factor_of_a_summary_is_a_or_group():
    table = {"levels": 3, "subjects": 20, "squares": 10.2, "error_squares": "57,38"}
    values = [anova(None, **table, **more).log_bf() for more in ({"within": "A"}, {"within": "group"})]
    assert values == [anova(None, **table, factors="time", within="time").log_bf()] * 2
    assert anova(None, means="1,2,3", sds=1, sizes=9, test="A").record.words()["test"] == "A"


@pytest.mark.parametrize("test", ["besuch x hand", "hand × besuch", "Hand X Besuch", "hand by besuch"])
def test_terms_are_offered_and_described(test):
    record = anova(trial("hand"), y="y", factors="hand,besuch", subject="none", test=test).record
    assert record.choices() == {"test": {"hand": "hand", "besuch": "besuch", "hand:besuch": "hand × besuch"}}
    assert record.describe().h1 == "an interaction of hand × besuch on y"


EMPTY = {
    "between": (sample([2, 3], subjects=5).query("A != 1 or B != 2"), "A"),
    "mixed": (sample([3, 3], "B", 4).query("A != 1 or B != 2"), "B"),
    "within": (sample([2, 2], "AB", 8).query("A != 1 or B != 1"), "A"),
    "aliased null": (sample([2, 2, 2], subjects=4).query("B != 1 or C != 1"), "A"),
}


@pytest.mark.parametrize(("frame", "test"), EMPTY.values(), ids=EMPTY)
def test_a_main_effect_is_tested_despite_an_empty_cell(frame, test):
    factors = [name for name in "ABC" if name in frame]
    model = anova(frame, y="y", factors=factors, subject="id", test=test, random_slopes=False)
    full, null = (
        by_importance(frame, terms, 0.5, 1, np.random.default_rng(0))[0] for terms in hypotheses(frame, test, False)
    )
    assert model.log_bf() == pytest.approx(full - null, abs=0.02)
    assert anova(None, **model.record.words()).log_bf() == model.log_bf()
    assert np.isfinite(model.record.charts({"scale_fixed": 0.5})[0].layers[0].y).all()


def test_confounded_factors_are_refused():
    with pytest.raises(InputError, match="cannot be told from the other terms"):
        anova(sample([2, 2]).query("A == B"), y="y", factors="A,B", test="A")
