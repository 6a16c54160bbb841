"""The layouts that people have give the result of their summary statistics, after a question where one is due."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bfsurface
from bfsurface.errors import InputError, Question
from bfsurface.models.heavy_tails.predictors import read_columns
from bfsurface.tables import read_table


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "table.csv"
        path.write_text(content if isinstance(content, str) else content.to_csv(index=False), encoding="utf-8")
        return path

    return save


def answered(name, data, inputs, *answers):
    """The model once each of these answers has been offered in turn, and given."""
    for words in answers:
        with pytest.raises(Question) as asked:
            bfsurface.model(name, data, **inputs)
        offered = [answer.words for answer in asked.value.answers if words.items() <= answer.words.items()]
        assert offered, str(asked.value)
        inputs = inputs | offered[0]
    return bfsurface.model(name, data, **inputs)


def same(model, **summary):
    expected = bfsurface.model(model.record.name, **summary).log_bf()
    return model.log_bf() == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize(
    ("content", "inputs", "answers"),
    [
        ("ryhmä,tulos,määrä\na,0,11\na,1,14\nb,0,2\nb,1,23", {"y": "tulos"}, [{"weights": "määrä"}]),
        ("ryhmä,tulos,k\nb,yes,23\nb,no,2\na,yes,14\na,no,11", {"y": "tulos", "weights": "k"}, []),
        ("ryhmä,geheilt,krank\na,14,11\nb,23,2", {"y": "geheilt"}, [{"failures": "krank"}]),
        ("ryhmä,events,n\na,14,25\nb,23,25", {"y": "events"}, [{"trials": "n"}]),
        ("ryhmä,ok,not,Total\na,14,11,25\nb,23,2,25\nTotal,37,13,50", {"y": "ok"}, [{"failures": "not"}]),
        (
            "ryhmä,ok,not,Σύνολο\na,14,11,25\nb,23,2,25\nΌλα,37,13,50",
            {"y": "ok"},
            [{"trials": "Σύνολο"}, {"drop_rows": "4"}],
        ),
        ("ryhmä,ok,not,all\na,14,11,25\nb,23,2,25", {"y": "ok", "failures": "all"}, [{"trials": "all"}]),
        ("ryhmä,site,ok,of\na,x,4,10\na,y,10,15\nb,x,12,12\nb,y,11,13", {"y": "ok"}, [{"trials": "of"}]),
        ("ryhmä,ok,all\na,14,25\nb,23,25", {"y": "ok", "weights": "all"}, [{"trials": "all"}]),
        ("ryhmä,ok,not\na,14,11\nb,23,2", {"y": "ok", "group": "not"}, [{"failures": "not"}]),
        ("cured,a,b,both\nyes,14,23,37\nno,11,2,13", {"y": "cured", "group": "a"}, [{"counts": "a,b"}]),
        ("cured,a,b\nyes,14,23\nno,11,2\nTotal,25,25", {"y": "cured", "group": "", "counts": "a,b"}, []),
    ],
)
def test_tables_of_counts(saved, content, inputs, answers):
    model = answered("two-proportions", saved(content), {"group": "ryhmä"} | inputs, *answers)
    assert [model.inputs[name] for name in ("successes1", "trials1", "successes2", "trials2")] == [14, 25, 23, 25]


def test_a_table_with_an_empty_cell_is_still_asked_about(saved):
    path = saved("g,y,wie oft\na,0,11\na,1,14\nb,1,25")
    model = answered("two-proportions", path, {"y": "y", "group": "g"}, {"weights": "wie oft"})
    assert same(model, successes1=14, trials1=25, successes2=25, trials2=25)


@pytest.mark.parametrize(
    ("content", "inputs", "answers", "successes"),
    [
        ("y\n" + "1\n" * 9 + "0\n", {}, [], 9),
        ("y,age\n" + "".join(f"{1 + (i > 0)},{20 + i}\n" for i in range(10)), {}, [], 9),
        ("y\n" + "yes\n" * 10, {}, [], 10),
        ("y\n" + "0\n" * 10, {}, [], 0),
        ("y\n" + "cara\n" * 10, {}, [{"success": "cara"}], 10),
        ("y,veces\ncara,9\ncruz,1", {"success": "cara"}, [{"weights": "veces"}], 9),
        ("y,intentos\n9,10", {}, [{"trials": "intentos"}], 9),
        ("day,y,n\nmon,4,4\ntue,5,6", {}, [{"trials": "n"}], 9),
    ],
)
def test_one_proportion_from_a_file(saved, content, inputs, answers, successes):
    model = answered("binomial", saved(content), {"y": "y"} | inputs, *answers)
    assert (model.inputs["successes"], model.inputs["trials"]) == (successes, 10)
    assert "counting y" in model.record.describe().data


@pytest.mark.parametrize(("row", "message"), [("0.4,10", "whole numbers"), ("11,10", "more than")])
def test_impossible_counts_name_their_row(saved, row, message):
    with pytest.raises(InputError, match=f"In row 3, .*{message}"):
        bfsurface.model("binomial", saved(f"y,n\n3,9\n{row}"), y="y", trials="n")


def test_counts_with_percentages_are_not_taken_for_labels(saved):
    with pytest.raises(Question, match="plain whole numbers"):
        bfsurface.model("two-proportions", saved("g,y\na,14 (56%)\nb,23 (92%)"), y="y", group="g")


def long_file(subjects, trials=1):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(
        [(who, when) for who in subjects for when in (1, 2) for _ in range(trials)], columns=["k", "g"]
    )
    return frame.assign(
        y=rng.normal(size=len(frame)) + frame.g / 2, sex=np.where(frame.k.isin(subjects[::2]), "f", "m")
    )


def paired_t(frame):
    wide = frame.pivot_table("y", "k", "g").dropna()
    return {"t": stats.ttest_rel(wide[1], wide[2]).statistic, "n1": len(wide)}


@pytest.mark.parametrize("subjects", [range(1, 13), [f"П{i}" for i in range(9)], range(7001, 7900, 37)])
@pytest.mark.parametrize("trials", [1, 5])
def test_pairs_in_a_long_file(saved, subjects, trials):
    frame = long_file(list(subjects), trials).sample(frac=1, random_state=0)[1:]
    model = answered("ttest", saved(frame), {"y": "y", "group": "g", "side": "less"}, {"subject": "k"})
    assert same(model, **paired_t(frame), side="less")
    assert model.record.sides()["less"] == "1 < 2"
    assert any(("averaged" if trials > 1 else "only one of the two") in note for note in model.record.all_notes)
    independent = answered("ttest", saved(frame), {"y": "y", "group": "g"}, {"subject": "none"})
    assert same(
        independent,
        t=stats.ttest_ind(frame.y[frame.g == 1], frame.y[frame.g == 2]).statistic,
        n1=sum(frame.g == 1),
        n2=sum(frame.g == 2),
    )


def test_trials_within_independent_subjects_are_averaged():
    frame = long_file(list(range(10)), 3)
    means = frame.groupby(["sex", "k"]).y.mean()
    model = answered("ttest", frame.drop(columns="g"), {"y": "y", "group": "sex"}, {"subject": "k"})
    assert same(model, t=stats.ttest_ind(means["f"], means["m"]).statistic, n1=5, n2=5)


def test_a_mistyped_subject_is_named():
    frame = long_file([f"s{i}" for i in range(9)])
    frame.loc[0, "k"] = "s4"
    with pytest.raises(InputError, match="more for 's4'"):
        bfsurface.model("ttest", frame, y="y", group="g", subject="k")


@pytest.mark.parametrize("size", [20, 60, 400])
def test_independent_groups_need_no_question(size):
    for rng in map(np.random.default_rng, range(20)):
        frame = pd.DataFrame({"id": range(size), "g": np.arange(size) % 2, "y": rng.normal(size=size)})
        frame = frame.assign(age=rng.integers(18, 65, size), item=rng.integers(1, 8, size), dose=np.arange(size) % 5)
        assert bfsurface.model("ttest", frame, y="y", group="g").inputs["n2"] == size / 2


@pytest.mark.parametrize(
    ("column", "meant"), [([0, 1] * 6, "group"), ([2, 1] * 6, "group"), (np.repeat(range(101, 107), 2), "subject")]
)
def test_paired_with_is_asked_about_unless_it_is_a_measurement(column, meant):
    frame = pd.DataFrame({"y": np.random.default_rng(0).normal(size=12), "c": column, "when": ["a", "b"] * 6})
    assert answered("ttest", frame, {"y": "y", "paired_with": "c"}, {meant: "c"})
    model = answered("ttest", frame, {"y": "y", "paired_with": "c"}, {"numeric": "c"})
    assert same(model, t=stats.ttest_rel(frame.y, frame.c).statistic, n1=12)


def test_paired_ratings_need_no_question():
    frame = pd.DataFrame({"after": [3, 4, 5, 4, 6, 7, 5, 2], "before": [2, 4, 3, 3, 5, 6, 5, 1]})
    assert "8 pairs (after minus before)" in repr(bfsurface.model("ttest", frame, y="after", paired_with="before"))


EFFECTS, ERRORS = np.array([-0.5, -0.3, -0.62, -0.4, -0.2]), np.array([0.2, 0.3, 0.25, 0.15, 0.35])
Z = stats.norm.ppf(0.975)
LOW, HIGH = EFFECTS - Z * ERRORS, EFFECTS + Z * ERRORS
RATIOS = {"e": np.exp(EFFECTS), "a": np.exp(LOW), "b": np.exp(HIGH), "s": ERRORS}
INTERVAL = {"ci_low": "a", "ci_high": "b"}


@pytest.mark.parametrize(
    ("columns", "inputs", "answers"),
    [
        (RATIOS, {"ratio": "e", **INTERVAL}, []),
        (RATIOS, {"effect": "e", **INTERVAL}, [{"ratio": "e"}]),
        (RATIOS, {"effect": "e", "se": "s"}, [{"ratio": "e", **INTERVAL}]),
        ({"e": EFFECTS, "a": LOW, "b": HIGH}, {"effect": "e", **INTERVAL}, []),
        ({"e": EFFECTS, "v": ERRORS**2}, {"effect": "e", "variance": "v"}, []),
        ({"e": EFFECTS, "vi": ERRORS**2}, {"effect": "e", "se": "vi"}, [{"variance": "vi"}]),
        ({"e": EFFECTS, "分散": ERRORS**2, "誤差": ERRORS}, {"effect": "e", "se": "分散"}, [{"variance": "分散"}]),
        ({"e": EFFECTS, "szórás²": ERRORS**2, "b": HIGH}, {"effect": "e", "se": "szórás²"}, [{"variance": "szórás²"}]),
        ({"e": EFFECTS, "w": ERRORS**2, "k": np.round(4 / ERRORS**2)}, {"effect": "e", "se": "w"}, [{"variance": "w"}]),
        ({"e": EFFECTS, "w": ERRORS, "k": np.round(4 / ERRORS**2)}, {"effect": "e", "se": "w"}, []),
        ({"e": EFFECTS, "sei": ERRORS}, {"effect": "e", "variance": "sei"}, [{"se": "sei"}]),
        ({"e": EFFECTS, "s": ERRORS, "v": ERRORS**2, "b": HIGH}, {"effect": "e", "se": "s"}, []),
    ],
)
def test_studies_as_they_are_reported(columns, inputs, answers):
    model = answered("meta", pd.DataFrame(columns), inputs, *answers)
    assert same(model, effects=EFFECTS, standard_errors=ERRORS)
    assert bfsurface.model("meta", **model.record.words()).record.describe() == model.record.describe()


@pytest.mark.parametrize(
    ("name", "values"), [("HR", np.exp(EFFECTS)), ("Chance", 1.4 + EFFECTS), ("cote", 2 + EFFECTS)]
)
def test_ratios_without_limits_are_not_tested_against_zero(name, values):
    model = answered(
        "meta", pd.DataFrame({name: values, "s": ERRORS}), {"effect": name, "se": "s"}, {"difference": "true"}
    )
    assert same(model, effects=values, standard_errors=ERRORS, difference=True)


def test_typed_ratios_are_asked_about_and_standardised_effects_are_not():
    model = answered("meta", None, {"effects": 1.4 + EFFECTS, "standard_errors": ERRORS}, {"log_ratios": "true"})
    assert model.inputs["effects"] == pytest.approx(np.log(1.4 + EFFECTS), abs=1e-6)
    for name, values in (("e", -EFFECTS), ("Hedges g", 1.4 + EFFECTS)):
        assert bfsurface.model("meta", pd.DataFrame({name: values, "s": ERRORS}), effect=name, se="s")


@pytest.mark.parametrize(("name", "picked"), [("study", "study"), ("Author", None), ("badanie", None)])
def test_several_effects_from_one_study(name, picked):
    frame, inputs = (
        pd.DataFrame({name: list("AABCC"), "e": EFFECTS, "s": ERRORS}),
        {"effect": "e", "se": "s", "study": picked},
    )
    means = frame.groupby(name).mean()
    assert same(answered("meta", frame, inputs, {"same_study": "average"}), effects=means.e, standard_errors=means.s)
    assert same(answered("meta", frame, inputs, {"same_study": "independent"}), effects=EFFECTS, standard_errors=ERRORS)


@pytest.mark.parametrize("printed", [(0.85, 0.72, 0.99), (1.2, 1.0, 1.4), (2.5, 1.2, 5.2)])
def test_an_interval_that_could_be_a_ratio_is_asked_about(printed):
    inputs = dict(zip(("estimate", "ci_low", "ci_high"), printed, strict=True))
    model = answered("coefficient", None, inputs, {"estimate": ""})
    assert model.record.estimate_and_se[0] == pytest.approx(np.log(printed[0]))


def test_a_plain_difference_is_not_asked_about_and_old_links_still_open():
    for value, low, high in ((0.4, 0.1, 0.7), (2.43, 1.92, 2.94), (25, 22, 28), (-0.85, -0.99, -0.72)):
        assert bfsurface.model("coefficient", estimate=value, ci_low=low, ci_high=high)
    tail = "scale=1&vary=scale:0.1:2&points=5&threshold=3&view=surface&direction=bf10&log_base=e&evidence=jeffreys"
    for data in ("coefficient?estimate=0.85&ci_low=0.72&ci_high=0.99", "meta?effects=1,1,1,1&standard_errors=1,1,1,1"):
        old = bfsurface.load(f"http://localhost/{data}&{tail}")
        assert bfsurface.load(old.link()).log_bf == pytest.approx(old.log_bf)


@pytest.mark.parametrize("labels", [["ctl", "trt"], ["北", "南", "西"], ["a", "b", "c", "d"]])
def test_heavy_tails_leaves_out_no_categories_unasked(labels):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"who": [f"p{i}" for i in range(24)], "g": labels * (24 // len(labels))})
    frame, inputs = frame.assign(x=rng.normal(size=24), y=rng.normal(size=24)), {"y": "y", "method": "jpr"}
    columns = answered("heavy-tails", frame, inputs, {"predictors": "g,x"}).record.columns
    coded = np.c_[np.ones(24), columns[:-2].T]
    assert np.linalg.matrix_rank(np.c_[coded, pd.get_dummies(frame.g)]) == np.linalg.matrix_rank(coded) == len(labels)
    assert len(answered("heavy-tails", frame, inputs, {"predictors": "x"}).record.columns) == 2
    assert len(bfsurface.model("heavy-tails", frame, **inputs, predictors="none").record.columns) == 1


@pytest.mark.parametrize("size", [2, 3, 8])
def test_groups_named_on_their_first_row_only_are_blamed(saved, size):
    frame = long_file(list(range(size * 2))).assign(Klasse=[f"K{i}" if i % size == 0 else "" for i in range(size * 4)])
    with pytest.raises(InputError, match="'Klasse' names each group on its first row only"):
        bfsurface.model("hierarchical", saved(frame), y="y", x="g", group="Klasse")


@pytest.mark.parametrize(
    ("name", "inputs"),
    [("two-proportions", {"group": "time"}), ("contingency", {"x": "time"}), ("mann-whitney", {"group": "time"})],
)
def test_pairs_are_not_taken_for_independent_rows(name, inputs):
    frame = pd.DataFrame({"Proband": [f"P{i:02}" for i in range(9)] * 2, "time": np.repeat([1, 2], 9)})
    frame, inputs = frame.assign(y=[0] * 7 + [1] * 9 + [0] * 2), inputs | {"y": "y"}
    with pytest.raises(Question, match=r"'Proband'.*one value for each subject") as asked:
        bfsurface.model(name, frame, **inputs)
    (answer,) = asked.value.answers
    plain = bfsurface.model(name, frame.drop(columns="Proband"), **inputs)
    assert bfsurface.model(name, frame, **inputs, **answer.words).log_bf() == plain.log_bf()
    with pytest.raises(InputError, match="same 'Proband'"):
        bfsurface.model(name, frame, **inputs, subject="Proband")


@pytest.mark.parametrize(("effect", "se"), [("exp(coef)", "se"), ("Risque relatif", "se"), ("d", "s2"), ("d", "SD")])
def test_each_answer_about_a_misnamed_column_of_studies_gives_a_result(effect, se):
    frame = pd.DataFrame({effect: [0.5, 0.62, 0.41], se: [0.04, 0.09, 0.06]})
    with pytest.raises(Question) as asked:
        bfsurface.model("meta", frame, effect=effect, se=se)
    for answer in asked.value.answers:
        assert np.isfinite(bfsurface.model("meta", frame, **{"effect": effect, "se": se, **answer.words}).log_bf())


def test_renaming_categories_leaves_the_predictors_of_heavy_tails_alone():
    codes, y = np.array([0, 1, 2, 2, 1, 0, 2]), np.arange(7) / 3
    first, second = (
        read_columns(read_table(pd.DataFrame({"g": np.array([*names])[codes], "y": y})), "y", ("g",))[0]
        for names in ("abc", "zbk")
    )
    assert first.tolist() == second.tolist() == [*np.eye(3)[codes].T.tolist(), y.tolist()]


def test_anova_asks_for_the_subjects_of_a_long_file():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"pp": [*range(101, 113)] * 2, "time": np.repeat(["pre", "post"], 12)})
    frame, inputs = (
        frame.assign(y=np.tile(rng.normal(0, 5, 12), 2) + rng.normal(size=24)),
        {"y": "y", "factors": "time"},
    )
    paired, apart = (answered("anova", frame, inputs, {"subject": word}) for word in ("pp", "none"))
    assert paired.understood.columns["time"].choices["varies"] == "within subjects"
    expected = bfsurface.model("ttest", frame, y="y", group="time", subject="none").log_bf()
    assert apart.log_bf() == pytest.approx(expected, abs=1e-5)


def test_days_of_the_month_are_no_subjects():
    frame = pd.DataFrame({"Day": [*range(1, 31)] * 3, "Month": np.repeat([5, 6, 7], 30), "y": np.sin(np.arange(90))})
    assert np.isfinite(bfsurface.model("anova", frame, y="y", factors="Month").log_bf())
