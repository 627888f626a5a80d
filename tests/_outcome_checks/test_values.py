"""An outcome that cannot be taken as it is gets refused, in a file and in Python."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hdlss
from hdlss import HDLSSRegressor, HDLSSSurvival
from hdlss._outcome_checks.codes import missing_value_codes
from hdlss._outcome_checks.dates import are_date_numbers
from hdlss._outcome_checks.incomplete import bias_from_leaving_out
from hdlss.io import DataFileError, read_dataset
from outcomes import QUICK, study

X, Y = study("survival", n_features=40)
PRESSURE = study("number", n_features=40)[1]
DAYS = (30 * Y["time"]).round()
START = pd.Timestamp("2010-01-01") + pd.to_timedelta(np.arange(100) * 29, "D")
START = pd.Series(START, X.index)
END = START + pd.to_timedelta(DAYS, "D")
SPELLINGS = {
    **{
        form: lambda dates, form=form: dates.dt.strftime(form)
        for form in (
            *("%Y-%m-%d", "%Y/%m/%d", "%Y-%m-%d %H:%M:%S", "%d/%m/%Y", "%m/%d/%Y"),
            *("%d.%m.%Y", "%d-%b-%y", "%m/%d/%Y %H:%M", "%d%b%Y", "%b %d, %Y"),
        )
    },
    "yyyymmdd": lambda dates: dates.dt.strftime("%Y%m%d").astype(int),
    "ddmmyyyy": lambda dates: dates.dt.strftime("%d%m%Y").astype(int),
    "spreadsheet": lambda dates: (dates - pd.Timestamp("1899-12-30")).dt.days,
}


@pytest.fixture
def read(tmp_path):
    X.to_csv(tmp_path / "x.csv")

    def read(sheet, **options):
        pd.DataFrame(sheet).to_csv(tmp_path / "sheet.csv")
        return read_dataset(
            tmp_path / "x.csv", samples=tmp_path / "sheet.csv", **options
        )

    return read


def each_door(y, message, **options):
    """``fit``, ``evaluate`` and ``validate`` all refuse this outcome."""
    is_survival = y.ndim == 2
    kind, sound = (HDLSSSurvival, Y) if is_survival else (HDLSSRegressor, PRESSURE)
    outcome = "survival" if is_survival else "number"
    model = kind().fit(X + 1, sound)
    for call in (
        lambda: kind().fit(X, y, **options),
        lambda: hdlss.evaluate(X, y, outcome=outcome, **QUICK, **options),
        lambda: hdlss.validate(model, X[::-1].set_axis(X.index), y),
    ):
        with pytest.raises(ValueError, match=message):
            call()


@pytest.mark.parametrize("lacking", ["the living", "the dead", "a few of the living"])
def test_times_in_two_columns_are_refused_until_both_are_named(lacking, read):
    is_dead = Y["event"]
    is_first = {
        "the living": is_dead,
        "the dead": ~is_dead,
        "a few of the living": ~X.index.isin(X.index[~is_dead][:3]),
    }[lacking]
    sheet = {
        "vital_status": is_dead.map({True: "Dead", False: "Alive"}),
        "days_to_birth": -20_000 - DAYS,
        "days_to_diagnosis": 0 * DAYS,
        "days_to_end": DAYS.where(is_first),
        "days_to_last_follow_up": DAYS.mask(is_first),
    }
    with pytest.raises(DataFileError, match=r"sheet.csv: .*'days_to_last_follow_up'"):
        read(sheet, time="days_to_end", event="vital_status")
    both = ["days_to_end", "days_to_last_follow_up"]
    data = read(sheet, time=both, event="vital_status")
    assert data.y.to_dict("list") == {
        "vital_status": is_dead.tolist(),
        "days": DAYS.tolist(),
    }
    assert not data.sample_info.columns.isin(both).any()


def test_each_sample_takes_the_first_time_that_it_has(read):
    sheet = {"died": 1 * Y["event"], "a": DAYS.where(Y["event"]), "b": DAYS // 2}
    found = read(sheet, time=["a", "b"], event="died").y.iloc[:, 1]
    assert found.tolist() == DAYS.where(Y["event"], DAYS // 2).tolist()
    sheet = {"died": 1 * Y["event"], "days": DAYS, "months": Y["time"]}
    with pytest.raises(DataFileError, match="different units"):
        read(sheet, time=["days", "months"], event="died")


@pytest.mark.parametrize(
    ("is_blank", "message"),
    [(~Y["event"], "only events are left"), (DAYS.median() < DAYS, "longer times")],
)
def test_a_status_that_is_missing_for_a_reason_is_refused(is_blank, message, read):
    status = Y["event"].map({True: "dead", False: "alive"}).mask(is_blank)
    with pytest.raises(DataFileError, match=message):
        read({"status": status, "days": DAYS}, time="days", event="status")
    each_door(pd.DataFrame({"status": status, "days": DAYS}), message)


def test_blanks_at_random_are_left_out(read):
    rng, n_refused = np.random.default_rng(0), 0
    for _ in range(300):
        has_status, has_time = rng.random((2, 100)) > 0.15
        event, time = Y["event"].to_numpy() & has_status, DAYS.where(has_time)
        n_refused += bool(bias_from_leaving_out(event, has_status, time.to_numpy()))
    assert n_refused <= 3
    sheet = {"died": 1 * Y["event"], "days": DAYS.mask(np.arange(100) % 10 == 0)}
    assert len(read(sheet, time="days", event="died").y) == 90


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_dates_are_refused_until_their_start_is_named(spelling, read):
    spelt = SPELLINGS[spelling]
    sheet = {"died": 1 * Y["event"], "seen": spelt(END), "entry": spelt(START)}
    with pytest.raises(DataFileError, match=r"'seen' holds dates.*`start=`"):
        read(sheet, time="seen", event="died")
    data = read(sheet, time="seen", event="died", start="entry")
    assert data.y["days since entry"].tolist() == DAYS.tolist()
    each_door(pd.DataFrame({"event": Y["event"], "seen": spelt(END)}), "holds dates")


def test_dates_of_death_and_of_last_contact_share_a_start(read):
    sheet = {
        "died": 1 * Y["event"],
        "death": SPELLINGS["%d/%m/%Y"](END).where(Y["event"]),
        "contact": SPELLINGS["%Y-%m-%d"](END).mask(Y["event"]),
        "entry": SPELLINGS["spreadsheet"](START),
    }
    data = read(sheet, time=["death", "contact"], event="died", start="entry")
    assert data.y.iloc[:, 1].tolist() == DAYS.tolist()


@pytest.mark.parametrize(
    ("end", "start", "message"),
    [
        ("03/04/2019", "01/02/2018", "two ways"),
        ("2017-01-01", "2018-01-01", "comes before 'entry'"),
        ("300", "2018-01-01", "'seen' does not hold dates"),
    ],
)
def test_a_start_that_cannot_be_subtracted_is_refused(end, start, message, read):
    sheet = {"died": 1 * Y["event"], "seen": end, "entry": start}
    with pytest.raises(DataFileError, match=message):
        read(sheet, time="seen", event="died", start="entry")


def test_an_age_at_entry_is_subtracted_as_a_number(read):
    sheet = {"died": 1 * Y["event"], "age_out": 50 + DAYS, "age_in": 50}
    data = read(sheet, time="age_out", event="died", start="age_in")
    assert data.y.iloc[:, 1].tolist() == DAYS.tolist()


@pytest.mark.parametrize(
    ("numbers", "heading"),
    [
        (END.dt.year, "t"),
        (END.dt.strftime("%Y%m").astype(int), "t"),
        ((END - pd.Timestamp(0)).dt.total_seconds(), "t"),
        ((END - pd.Timestamp(0)).dt.days, "last_contact_date"),
    ],
)
def test_other_counts_from_an_origin_are_dates(numbers, heading):
    assert are_date_numbers(numbers.to_numpy(float), heading)


@given(st.floats(-1, 8), st.integers(0, 1000), st.booleans())
def test_durations_in_any_unit_are_no_dates(log_scale, seed, is_whole):
    times = np.random.default_rng(seed).weibull(1.5, 30) * 10**log_scale
    assert not are_date_numbers(times.round() if is_whole else times, "time")


def test_ages_in_days_are_no_dates():
    ages = np.random.default_rng(0).normal(78, 6, 100) * 365.25
    assert not are_date_numbers(ages.round(), "age_at_death")


@pytest.mark.parametrize(
    "heading",
    ["censored", "alive", "in_remission", "isAlive", "event_free", "survived", "cured"],
)
def test_a_flag_that_may_mean_no_event_needs_the_event_named(heading, read):
    for flags in ~Y["event"], 1 - Y["event"]:
        each_door(pd.DataFrame({heading: flags, "time": DAYS}), "either could be")
    sheet = {heading: ~Y["event"], "days": DAYS}
    with pytest.raises(DataFileError, match="event_value="):
        read(sheet, time="days", event=heading)
    data = read(sheet, time="days", event=heading, event_value="False")
    model = HDLSSSurvival().fit(data.X, data.y, sample_info=data.sample_info)
    assert model.score(X, Y) > 0.7
    assert not model.findings_


@pytest.mark.parametrize("heading", ["event", "dead", "status", "relapse", "OS", 0])
def test_an_ordinary_flag_is_the_event(heading):
    y = pd.DataFrame({heading: Y["event"], "time": DAYS})
    assert HDLSSSurvival().fit(X, y).score(X, Y) > 0.7


@pytest.mark.parametrize("code", [-999, -99, -9, -1, 999, 9999, 888, 999.9, -12345])
def test_a_code_among_the_outcomes_is_refused(code, read):
    y = PRESSURE.mask(np.arange(100) < 2, code)
    each_door(y, f"holds {code:g}.*`missing=`")
    with pytest.raises(DataFileError, match=rf"sheet.csv: .*holds {code:g}"):
        read(y, outcome="pressure")
    assert len(read(y, outcome="pressure", missing=str(code)).y) == 98
    assert len(read(y, outcome="pressure", overrule="outcome-code").y) == 100
    hdlss.evaluate(X, y, outcome="number", overrule="outcome-code", **QUICK)


def test_codes_are_found_together_among_skewed_values_and_among_times():
    skewed = np.random.default_rng(0).lognormal(6, 1.5, 100)
    assert missing_value_codes(np.append(skewed, -999)) == [-999]
    both = np.r_[PRESSURE, -999, -888, 9999]
    assert sorted(missing_value_codes(both)) == [-999, -888, 9999]
    each_door(Y.assign(time=Y["time"].mask(np.arange(100) < 2, 9999)), "holds 9999")


def test_true_extremes_are_no_codes():
    rng, n_refused = np.random.default_rng(0), 0
    for size in [20, 60, 200] * 100:
        skewed = rng.lognormal(4, 1.2, size)
        draws = [
            skewed,
            skewed.round(),
            skewed * 999 / skewed.max() if size > 100 else -skewed,
            rng.standard_t(2, size).round(1),
            rng.poisson(3, size),
            rng.normal(2, 2, size).round(),
            np.minimum(rng.normal(90, 8, size).round(), 99),
            rng.normal(100, 5, size) * (rng.random(size) < 0.8),
        ]
        n_refused += sum(bool(missing_value_codes(1.0 * own)) for own in draws)
    assert n_refused <= 12  # of 2,400


def test_dates_are_no_continuous_outcome():
    each_door(END, "finite numbers")


@pytest.mark.parametrize("factor", [7, 12, 30.4, 365])
def test_studies_in_different_units_are_refused(factor):
    studies = np.arange(100) % 2
    mixed = Y.assign(time=Y["time"] * np.where(studies, factor, 1))
    for options in (
        {"cohorts": studies},
        {"sample_info": pd.DataFrame({"site": studies})},
    ):
        with pytest.raises(ValueError, match=r"different units.*'time-units'"):
            HDLSSSurvival().fit(X, mixed, **options)
        with pytest.raises(ValueError, match="different units"):
            hdlss.evaluate(X, mixed, outcome="survival", **QUICK, **options)
    HDLSSSurvival(overrule="time-units").fit(X, mixed, cohorts=studies)
    model = HDLSSSurvival().fit(X[:50], Y[:50])
    for scale in factor, 1 / factor:
        with pytest.raises(ValueError, match="different units"):
            hdlss.validate(model, X[50:], Y[50:].assign(time=Y["time"][50:] * scale))


@pytest.mark.filterwarnings("ignore::hdlss.DataWarning")
@pytest.mark.parametrize("difference", ["a tenth as long", "five times as grave"])
def test_a_shorter_study_and_a_graver_disease_are_left_alone(difference):
    X, y = study("survival", 400, 40)
    is_other = np.arange(400) >= 200
    if difference == "a tenth as long":
        y["event"] &= ~is_other | (y["time"] <= 6)
        y["time"] = y["time"].mask(is_other, np.minimum(y["time"], 6))
    else:
        y["time"] /= np.where(is_other & y["event"], 5, 1)
    HDLSSSurvival().fit(X, y, cohorts=is_other)
    model = HDLSSSurvival().fit(X[:200], y[:200])
    assert len(hdlss.validate(model, X[200:], y[200:]).predictions) == 200


def test_the_horizon_may_be_the_end_of_follow_up():
    X, y = study("survival", 300, 40)
    ended = pd.DataFrame(
        {"event": y["event"] & (y["time"] <= 20), "time": np.minimum(y["time"], 20)}
    )
    model = HDLSSSurvival().fit(X[:100], ended[:100])
    cut, whole = (
        hdlss.validate(model, X[100:], own[100:], horizon=20).summary["estimate"]
        for own in (ended, y)
    )
    # What happens after the horizon changes nothing at it.
    np.testing.assert_allclose(cut[1:4], whole[1:4])
    result = hdlss.evaluate(X, ended, outcome="survival", horizon=20, **QUICK)
    assert result.summary["low"].xs("auc", level="metric").item() > 0.6
    assert len(result.calibration()) == 5
    with pytest.raises(ValueError, match="times run to 20"):
        hdlss.evaluate(X, ended, outcome="survival", horizon=21, **QUICK)
