"""Modules, against planted truth and closed forms."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse, stats
from sklearn.metrics import adjusted_rand_score

import hdlss
from hdlss import Modules
from hdlss._ext._communities import move_nodes, nearest
from hdlss.cli import main
from hdlss.corex import CorEx, CorExC, CorExSelector, LinearCorEx
from hdlss.corex._linear import objective
from hdlss.covariance import BlockStructure
from hdlss.io import DataFileError, read_gene_sets
from hdlss.modules import enrichment, trait_associations
from hdlss.modules._communities import louvain
from hdlss.report import write_modules


def planted(n=80, p=600, sizes=(120, 60, 30, 12), seed=0):
    """With the true modules and their factors. A fifth move against the others."""
    rng, labels = np.random.default_rng(seed), np.full(p, -1)
    labels[: sum(sizes)] = np.repeat(np.arange(len(sizes)), sizes)
    loadings = rng.uniform(0.7, 0.9, p) * (labels >= 0)
    loadings[::5] *= -1
    factors = rng.standard_normal((n, len(sizes)))
    X = factors[:, labels] * loadings
    X += rng.standard_normal((n, p)) * np.sqrt(1 - loadings**2)
    return pd.DataFrame(X).add_prefix("G"), labels, factors


@pytest.fixture(scope="module")
def fitted():
    X, labels, factors = planted(160)
    return Modules().fit(X[:80]), X, labels, factors


def test_planted_modules_are_found_with_their_signs_and_scores(fitted):
    modules, X, labels, factors = fitted
    assert adjusted_rand_score(labels, modules.labels_) > 0.97
    assert modules.stability_.min() > 0.6
    assert (modules.loadings_[:120:5] < 0).all()
    correlations = np.corrcoef(modules.transform(X[80:]).T, factors[80:].T)[:4, 4:]
    assert np.diag(correlations).min() > 0.95
    first = np.linalg.svd(modules.prepare(X[:80])[:, modules.labels_ == 0])[0][:, 0]
    assert abs(np.corrcoef(first, modules.transform(X[:80])[:, 0])[0, 1]) > 0.9999
    assert modules.summary(3)["hubs"][1] == (
        modules.membership().query("module == 1")["feature"][:3].tolist()
    )


def test_results_do_not_depend_on_the_threads_and_small_modules_show_among_many():
    X, labels, _ = planted(60, 9000, (60, 40))
    one, two = (Modules(n_jobs=n).fit(X) for n in (1, 2))
    np.testing.assert_array_equal(one.labels_, two.labels_)
    assert adjusted_rand_score(labels, one.labels_) > 0.95
    assert one.n_modules_ == 2


@pytest.mark.parametrize("kind", ["normal", "heavy", "sparse"])
def test_noise_has_no_module(kind):
    rng, shape = np.random.default_rng(0), (40, 1500)
    X = {
        "normal": rng.standard_normal(shape),
        "heavy": rng.standard_cauchy(shape),
        "sparse": rng.negative_binomial(0.3, 0.1, shape),
    }[kind]
    modules = Modules().fit(X)
    assert modules.n_modules_ == 0
    assert modules.transform(X).shape == (40, 0)
    assert modules.membership().empty


def test_replicates_studies_and_lacking_assays_make_no_module():
    rng, numbers = np.random.default_rng(0), np.arange(60)
    noise = rng.standard_normal((60, 800))
    copies = noise[numbers // 3] + 0.3 * rng.standard_normal(noise.shape)
    assert Modules(overrule=["copies", "replicates"]).fit(copies).n_modules_ > 0
    assert Modules().fit(copies, groups=numbers // 3).n_modules_ == 0
    with pytest.warns(hdlss.DataWarning):
        assert Modules().fit(copies).n_modules_ == 0
    shifted = noise + rng.standard_normal((2, 800))[numbers % 2]
    assert Modules().fit(shifted).n_modules_ > 0
    assert Modules().fit(shifted, cohorts=numbers % 2).n_modules_ == 0
    noise[:40, 400:] = np.nan
    assays = {"a": range(400), "b": range(400, 800)}
    assert Modules(assays=assays).fit(noise).n_modules_ == 0


@pytest.fixture(scope="module")
def counts():
    X, labels, _ = planted(60, 800, (40, 40))
    rng = np.random.default_rng(1)
    depths = rng.permutation(np.geomspace(0.05, 1, 60))
    levels = np.where(labels >= 0, 6, rng.normal(2, 2.2, 800))
    return rng.poisson(np.exp(X / 2 + levels) * depths[:, None]), labels, depths


@pytest.mark.parametrize("kind", [Modules, CorEx, LinearCorEx, CorExC])
def test_no_factor_of_raw_counts_is_the_depth(counts, kind):
    X, _, depths = counts

    def closest(**changes):
        scores = kind(**changes).fit(X, np.arange(60) % 2).transform(X)
        return max(abs(stats.spearmanr(own, depths)[0]) for own in scores.T)

    assert closest() < 0.5 < closest(normalize=None)


def test_blocks_and_selected_features_of_raw_counts_are_not_the_depth(counts):
    X, labels, _ = counts

    def noise_in_blocks(structure):
        found = structure.fit(X).labels_
        return np.mean(np.bincount(found)[found][labels < 0] > 1)

    assert noise_in_blocks(BlockStructure()) < 0.1
    assert noise_in_blocks(BlockStructure(normalize=None)) > 0.5
    y = planted(60, 800, (40, 40))[2][:, 0] > 0
    assert (labels[CorExSelector(n_features=10).fit(X, y).get_support()] == 0).all()


def test_only_modules_that_recur_are_preserved(fitted):
    modules, X, labels, _ = fitted
    other = X[80:].copy()
    other.loc[:, labels == 1] = np.random.default_rng(0).standard_normal((80, 60))
    other = (3 * other + 8).sample(frac=0.8, axis=1, random_state=0)
    table = modules.preservation(other.rename(columns=str.lower))
    assert table["preserved"].tolist() == [True, False, True, True]
    assert table["density"][0] == pytest.approx(0.64, abs=0.1)


def test_direct_links_are_the_chain_and_not_the_shared_factor():
    X, _, _ = planted(300, 100, (20,))
    plain = Modules().fit(X)
    assert plain.direct_links(X)["partial_correlation"].abs().max() < 0.25
    X["G2"] = X["G1"] + 0.3 * X["G50"]
    links = Modules().fit(X).direct_links(X)
    assert set(links.iloc[0, :2]) == {"G1", "G2"}
    assert links["partial_correlation"][0] > 0.4


@pytest.mark.filterwarnings("ignore::hdlss.DataWarning")
@pytest.mark.parametrize("is_declared", [False, True])
def test_replicates_add_no_direct_links(tmp_path, is_declared):
    X, _, _ = planted(40, 300, (40,))
    X["G2"] = X["G1"] + 0.2 * X["G250"]
    once = Modules().fit(X).direct_links(X)
    subjects = np.arange(40).repeat(4)
    noise = np.random.default_rng(1).normal(0, 0.1, (160, 300))
    rows = X.iloc[subjects].reset_index(drop=True) + noise
    groups = subjects if is_declared else None
    modules = Modules().fit(rows, groups=groups)
    write_modules(modules, rows, tmp_path, groups=groups)
    written = pd.read_csv(tmp_path / "links.csv")
    for links in once, modules.direct_links(rows, groups=groups), written:
        assert set(links.iloc[0, :2]) == {"G1", "G2"}
        assert len(links) <= 2


def test_enrichment_is_fishers_test_on_the_annotated_background(fitted):
    modules, X, _, _ = fitted
    sets = {
        "second": [f"g{n}" for n in [*range(120, 140), *range(300, 320), 9999]],
        "others": X.columns[::2],
    }
    table = enrichment(modules, sets).query("fdr < 1e-3").reset_index()
    assert table[["module", "set"]].to_numpy().tolist() == [[1, "second"]]
    numbers = np.array(sorted({*range(0, 600, 2), *range(120, 140), *range(300, 320)}))
    cells = pd.crosstab(
        modules.labels_[numbers] == 1, [f"g{n}" in sets["second"] for n in numbers]
    )
    assert table["pvalue"][0] == pytest.approx(stats.fisher_exact(cells, "greater")[1])
    with pytest.raises(ValueError, match="Name them alike"):
        enrichment(modules, {"a": list("ABCDEFG")})


def test_traits_agree_with_the_textbook_tests():
    rng = np.random.default_rng(0)
    scores, is_ill = rng.standard_normal((60, 2)), np.arange(60) % 2
    scores[:, 0] += is_ill
    sheet = pd.DataFrame({"state": np.array(["a", "b"])[is_ill], "age": rng.random(60)})
    times = rng.exponential(np.exp(-scores[:, 1]))
    survival = np.rec.fromarrays([times < 2, np.minimum(times, 2)], names="event,time")

    def tests(**given):
        table = trait_associations(scores, sheet, **given)
        return table.set_index(["trait", "module"])

    table, pair = tests(survival=survival), (scores[::2, 0], scores[1::2, 0])
    assert table["pvalue"]["state", 0] == pytest.approx(stats.ttest_ind(*pair)[1])
    assert table["pvalue"]["age", 1] == pytest.approx(
        stats.pearsonr(scores[:, 1], sheet["age"].rank())[1]
    )
    assert table["correlation"]["survival", 1] > 0.4
    paired = tests(groups=np.arange(60) // 2)
    assert paired["pvalue"]["state", 0] == pytest.approx(stats.ttest_rel(*pair)[1])
    assert "state" not in tests(cohorts=is_ill).index


def test_the_command_writes_pythons_modules(fitted, tmp_path, monkeypatch, capsys):
    modules, X, _, factors = fitted
    monkeypatch.chdir(tmp_path)
    X = X.rename(columns={"G1": "=<b>G1"}).rename(index="patient{}".format)
    X[:80].T.to_csv("data.csv")
    X[80:].T.to_csv("other.csv")
    sheet = {"months": np.exp(-factors[:, 1]), "died": 1, "high": factors[:, 0] > 0}
    pd.DataFrame(sheet, X.index).assign(died=np.arange(160) % 4 > 0).to_csv("sheet.csv")
    (tmp_path / "sets.gmt").write_text(
        "<first>\t\t" + "\t".join(X.columns[:40]) + "\nall\t\t" + "\t".join(X.columns)
    )
    command = "modules data.csv --samples sheet.csv -o out"
    extras = " --time months --event died --gene-sets sets.gmt --preserved-in other.csv"
    assert main((command + extras).split()) == 0
    saved = hdlss.load("out/modules.hdlss")
    np.testing.assert_array_equal(saved.labels_, modules.labels_)
    scores = pd.read_csv("out/scores.csv", index_col=0)
    np.testing.assert_allclose(saved.transform(X[:80]), scores, atol=1e-9)
    traits = pd.read_csv("out/traits.csv").query("fdr < 1e-4")
    assert traits[["trait", "module"]].to_numpy().tolist() == [
        ["survival", 1],
        ["high", 0],
    ]
    assert len(read_gene_sets("out/modules.gmt")["module0"]) == np.sum(
        saved.labels_ == 0
    )
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert "&lt;first&gt;" in page
    assert "patient1" not in page
    assert "'=<b>G1" in (tmp_path / "out/membership.csv").read_text()
    assert main(command.split()) == 0
    assert not (tmp_path / "out/enrichment.csv").exists()
    (tmp_path / "out/scores.csv").write_text("mine")
    assert main(command.split()) == 1
    assert main(["predict", "out/modules.hdlss", "other.csv", "-o", "p.csv"]) == 1
    assert "predict no outcome" in capsys.readouterr().err
    with pytest.raises(DataFileError, match="no gene set"):
        read_gene_sets("sheet.csv")


@pytest.mark.parametrize("method", ["corex", "block-lda"])
def test_the_card_and_the_report_name_a_models_groups(
    method, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    X, _, factors = planted(60, 60, (8, 8))
    X.assign(y=factors[:, 0] > 0).to_csv("data.csv")
    study = ["data.csv", "--label", "y", "--method", method]
    assert main(["fit", *study, "-o", "m.hdlss"]) == 0
    assert main(["evaluate", *study, "--repeats", "1", "--report", "r.html"]) == 0
    assert main(["inspect", "m.hdlss"]) == 0
    first = hdlss.persistence.model_card("m.hdlss")["groups"][0]["features"]
    assert len({f"G{n}" for n in range(8)} & set(first)) >= 4
    assert ", ".join(first) in capsys.readouterr().out
    assert ", ".join(first) in (tmp_path / "r.html").read_text("utf-8")


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(1, 700), st.integers(1, 9), st.integers(1, 6))
def test_nearest_is_a_sort_of_the_products(size, depth, k):
    rows = np.random.default_rng(size).standard_normal((size, depth)).astype(np.float32)
    products = np.abs(rows @ rows.T) * (1 - np.eye(size))
    neighbours, strengths = nearest(rows, rows, np.arange(size), k)
    best = -np.sort(-np.pad(products, ((0, 0), (0, k))), axis=1)[:, :k]
    np.testing.assert_allclose(strengths, best, rtol=1e-4, atol=1e-6)
    found = np.take_along_axis(products, neighbours, axis=1) * (neighbours >= 0)
    np.testing.assert_allclose(found, best, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_no_move_of_a_node_and_no_merger_raises_the_modularity(seed):
    rng = np.random.default_rng(seed)
    A = np.triu(rng.random((30, 30)) * (rng.random((30, 30)) < 0.15), 1)
    graph = sparse.csr_array(A := A + A.T)
    excess = A - np.outer(A.sum(axis=0), A.sum(axis=0)) / A.sum()

    def modularity(labels):
        return excess[labels[:, None] == labels].sum()

    moved = move_nodes(graph.indptr, graph.indices, graph.data, rng.permutation(30))
    for node, other in zip(*graph.nonzero(), strict=True):
        changed = np.where(np.arange(30) == node, moved[other], moved)
        assert modularity(changed) <= modularity(moved) + 1e-6
    labels = louvain(graph, rng)
    for left, right in itertools.combinations(np.unique(labels), 2):
        assert (
            modularity(np.where(labels == left, right, labels))
            <= modularity(labels) + 1e-6
        )
    with pytest.raises(ValueError, match="no graph"):
        move_nodes(graph.indptr, graph.indices + 30, graph.data, np.arange(30))


def plain_objective(W, X, noise):
    """The paper's bound, from the joint covariance of the features and the factors."""
    S = (1 - noise**2) * X.T @ X / len(X) + noise**2 * np.eye(X.shape[1])
    joint = np.block([[S, S @ W.T], [W @ S, W @ S @ W.T + np.eye(len(W))]])
    sd = np.sqrt(np.diag(joint)[len(S) :])
    total = np.log(sd).sum()
    for i, R in enumerate(S @ W.T / sd):
        B = R / (1 - R**2)
        error = np.concatenate([np.eye(len(S))[i], -B / sd / (1 + R @ B)])
        total += np.log(error @ joint @ error) / 2
    return total


@pytest.mark.parametrize("noise", [0, 0.4])
def test_linear_corex_has_the_papers_objective_and_its_gradient(noise):
    rng = np.random.default_rng(0)
    X, W = stats.zscore(rng.standard_normal((9, 12))), rng.standard_normal((3, 12)) / 3
    value, gradient, _ = objective(W, X, noise)
    assert value == pytest.approx(plain_objective(W, X, noise))
    steps = 1e-6 * np.eye(36).reshape(36, 3, 12)
    slopes = [
        plain_objective(W + h, X, noise) - plain_objective(W - h, X, noise)
        for h in steps
    ]
    np.testing.assert_allclose(gradient.ravel(), np.array(slopes) / 2e-6, atol=1e-6)


def test_linear_corex_recovers_planted_factors():
    X, labels, _ = planted(60, 200, (40,) * 5)
    assert adjusted_rand_score(labels, LinearCorEx(5).fit(X).clusters_) > 0.95
