import base64
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sklearn.multiclass import OutputCodeClassifier
from sklearn.naive_bayes import GaussianNB

from hdlss import HDLSSClassifier, evaluate
from hdlss.report import write_report

HOSTILE = "<script>$\\x$ 基因"


@pytest.fixture
def page(tmp_path):
    def page(shift, estimators=None, **options):
        y = np.arange(40) % 2
        X = pd.DataFrame(np.random.default_rng(1).standard_normal((40, 30)))
        X[0] += shift * y
        y[0] = 1
        X = X.add_prefix(HOSTILE).rename(index=f"{HOSTILE}{{}}".format)
        labels = np.array([HOSTILE, "b"])[y]
        result = evaluate(X, labels, estimators, n_repeats=1, verbose=False, **options)
        write_report(result, tmp_path / "r.html", title=HOSTILE, notes=[HOSTILE])
        return result, (tmp_path / "r.html").read_text("utf-8")

    return page


def test_is_self_contained_and_keeps_text_as_text(page):
    result, html = page(8, {HOSTILE: HDLSSClassifier(), "nb": GaussianNB()})
    estimate, low, high, _ = result.summary.iloc[0]
    headline, *others = re.findall("<h2>(.*?)</h2>", html)
    assert headline == "The classes can be told apart well."
    assert {"The signature", "Doubtful samples", "Warnings"} < set(others)
    assert f"right {estimate:.0%} of the time" in html
    assert f"from {low:.0%} to {high:.0%}. Guessing would score 50%" in html
    assert "<td>&lt;script&gt;$\\x$ 基因0</td><td>up in " in html.replace("down", "up")
    assert "<script" not in html
    assert "http" not in html.replace("http-equiv", "")
    images = re.findall(r'src="data:image/svg\+xml;base64,(.*?)"', html)
    drawn = [ElementTree.fromstring(base64.b64decode(image)) for image in images]
    assert len(drawn) == 11
    assert any(HOSTILE in "".join(figure.itertext()) for figure in drawn)


def test_noise_gets_a_negative_verdict(page):
    labels_only = OutputCodeClassifier(GaussianNB())
    _, html = page(0, labels_only, signature_size=None, n_permutations=3)
    assert "do not show that the classes can be told apart" in html
    assert "3 runs with shuffled labels" in html
    assert html.count("<img") == 4
