"""Curves, directions and verdicts say what the numbers do."""

import io
import shutil

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import hdlss
from hdlss._core.outcomes.base import Answers
from hdlss._core.outcomes.cox import RISK_GROUPS
from hdlss._core.outcomes.survival import Survival
from hdlss.evaluation._design import one_test
from hdlss.evaluation.measuring._curves import risk_group_table
from hdlss.evaluation.measuring._uncertainty import Bootstrap
from outcomes import MODELS, QUICK, study

pytestmark = pytest.mark.filterwarnings("ignore::hdlss.DataWarning")
every_outcome = pytest.mark.parametrize("outcome", MODELS)

# From R's survival 3.5-3: survfit(Surv(time, event) ~ group, conf.type = "log-log").
# There are ties of every kind, an event at 0, and two curves that end in an event.
SURVFIT = """\
group,time,at_risk,events,censored,survival,low,high
0,1,12,1,1,0.916666666666667,0.538977180570741,0.987825565400458
0,2,10,2,1,0.733333333333333,0.378960953985169,0.905617456381091
0,3.5,7,0,1,0.733333333333333,0.378960953985169,0.905617456381091
0,4,6,2,0,0.488888888888889,0.162319287386469,0.754529912052171
0,6,4,0,1,0.488888888888889,0.162319287386469,0.754529912052171
0,7.25,3,1,1,0.325925925925926,0.0584525515276541,0.64235244555679
0,9,1,1,0,0,NA,NA
1,0,6,1,1,0.833333333333333,0.273122849928356,0.974712426690894
1,3,4,1,0,0.625,0.141853389931655,0.893050604498578
1,5,3,2,0,0.208333333333333,0.00873747414868987,0.59506184903757
1,8,1,0,1,0.208333333333333,0.00873747414868987,0.59506184903757
2,2,3,1,0,0.666666666666667,0.0540734267865168,0.945206387272047
2,5,2,1,0,0.333333333333333,0.00896162833097908,0.774148650360833
2,11,1,1,0,0,NA,NA
"""
TIME = [1, 1, 2, 2, 2, 3.5, 4, 4, 6, 7.25, 7.25, 9, 0, 0, 3, 5, 5, 8, 2, 5, 11]
EVENT = [1, 0, 1, 1, 0, 0, 1, 1, 0, 1, 0, 1, 1, 0, 1, 1, 1, 0, 1, 1, 1]


def test_kaplan_meier_curves_are_those_of_survfit():
    outcome = Survival.of(np.array(EVENT, bool), np.array(TIME, float)).judged_at(10)
    groups, folds = np.repeat([0, 1, 2], [12, 6, 3]), np.zeros(21, int)
    answers = Answers(groups, np.column_stack([groups, groups]), folds, False)
    bootstrap = Bootstrap(one_test(outcome, None), folds[None], 0.95)
    table = risk_group_table(outcome, [answers], bootstrap)
    table["group"] = table["risk_group"].map(RISK_GROUPS.index)
    expected = pd.read_csv(io.StringIO(SURVFIT))
    steps = table.query("events + censored > 0")[expected.columns]
    assert_allclose(steps.where(expected.notna().to_numpy()), expected, rtol=1e-12)
    # At the horizon, a curve is known if it is still followed or has reached zero.
    at_horizon = table.query("time == 10").set_index("group")["survival"]
    assert at_horizon.to_dict() == pytest.approx({0: 0, 2: 1 / 3})


def test_the_plot_shows_the_last_death_and_the_numbers_at_risk():
    X, y = study("survival", 160)
    y["event"] = True
    model = hdlss.HDLSSSurvival().fit(X[:100], y[:100])
    result = hdlss.validate(model, X[100:], y[100:])
    ax = hdlss.plot.risk_group_curves(result, ax=Figure().add_subplot())
    curves = [line for line in ax.lines if line.get_label().endswith("risk")]
    by_group = result.predictions.groupby("risk_group")["time"]
    shown = [text.get_text() for text in ax.texts if text.get_text().isdigit()]
    expected = []
    for name, line in zip(RISK_GROUPS, curves, strict=True):
        times = by_group.get_group(name)
        assert line.get_xydata()[-1].tolist() == [times.max(), 0]
        expected += [str((times >= tick).sum()) for tick in ax.get_xticks()]
    assert shown == expected


def with_suppressors(outcome, seed):
    """Ten features rise with the outcome, but mostly measure the others' noise."""
    X, y = study(outcome, 300, 30, seed)
    shared = 3 * np.random.default_rng(seed + 9).normal(size=(300, 1))
    X.iloc[:, 20:] *= 0.4
    return X + shared * np.where(np.arange(30) < 20, 0.5, 0.6), y


@every_outcome
def test_a_marker_is_compared_with_its_own_effect_in_training(outcome, tmp_path):
    X, y = with_suppressors(outcome, 0)
    model = MODELS[outcome]().fit(X, y)
    hdlss.save(model, tmp_path / "m")
    shared = hdlss.load(shutil.copy(tmp_path / "m", tmp_path / "shared"))
    table = hdlss.validate(shared, X, y, overrule="training-overlap").signature
    assert table["kept"].sum() == 30
    # The coefficients' signs would have called some reversed.
    signs = pd.Series(model.feature_importances_, X.columns)[table["feature"]] > 0
    assert (signs.to_numpy() != (table["effect"] > 0)).sum() >= 5
    turned = X.assign(g0=-X["g0"])
    result = hdlss.validate(shared, turned, y, overrule="training-overlap")
    assert result.signature.query("not kept")["feature"].tolist() == ["g0"]


def test_grades_keep_their_directions_on_skewed_values_with_gaps():
    X, y = study("number", 90)
    X = np.exp(2 * X).mask(np.random.default_rng(0).random(X.shape) < 0.1)
    grades = pd.qcut(y, [0, 0.2, 0.5, 1], labels=False)
    model = hdlss.HDLSSClassifier(max_features=100, normalize=None).fit(X, grades)
    for positive in None, 1:
        options = {"overrule": "training-overlap", "positive": positive}
        assert (
            hdlss.validate(model, X, grades, **options).signature["kept"].sum() == 100
        )


@every_outcome
@pytest.mark.parametrize("size", [None, 3])
def test_the_training_table_is_known_without_the_private_file(outcome, size, tmp_path):
    X, y = study(outcome, 120, effect=0)
    hdlss.save(MODELS[outcome](max_features=size).fit(X[:60], y[:60]), tmp_path / "m")
    (tmp_path / "m.private").unlink()
    model = hdlss.load(tmp_path / "m")
    again = pd.read_csv(io.StringIO(X[:60].to_csv()), index_col=0).iloc[::-1, ::-1]
    for table in again, again[X.columns[model.support_]]:
        with pytest.raises(ValueError, match="Every sample was in the training set"):
            hdlss.validate(model, table, y.loc[table.index])
    assert not hdlss.validate(model, X[60:], y[60:]).checked_overlap


@pytest.mark.parametrize("outcome", ["class", "survival"])
def test_a_score_under_chance_is_called_so(outcome):
    X, y = study(outcome, 200)
    model = MODELS[outcome]().fit(X[:100], y[:100])
    assert "wrong way round" in hdlss.validate(model, -X[100:], y[100:]).verdict

    class Backwards(MODELS[outcome]):
        def fit(self, X, y):
            return super().fit(-X, y)

    result = hdlss.evaluate(X, y, Backwards(), outcome=outcome, **QUICK)
    assert result.summary["high"].iloc[0] < result.chance
    assert "below guessing" in result.verdict
    assert "does not rule out" not in result.verdict
    noise = hdlss.evaluate(*study(outcome, effect=0), outcome=outcome, **QUICK)
    assert "does not rule out guessing" in noise.verdict


def test_preservation_takes_the_feature_that_is_spelt_exactly_so():
    X, other = (study("class", seed=seed)[0] for seed in (0, 1))
    modules = hdlss.Modules().fit(X)
    noise = study("class", seed=2, effect=0)[0].rename(columns=str.upper)
    expected = modules.preservation(other)["z"][0]
    assert expected > 10
    for table in other.join(noise), other.rename(columns=str.upper):
        assert modules.preservation(table)["z"][0] == pytest.approx(expected)
    with pytest.raises(ValueError, match="2 columns match the feature 'g0'"):
        modules.preservation(noise.join(noise.add_suffix(" ")))
