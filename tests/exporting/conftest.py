"""Runs the exports in R and in a headless browser, where those are installed."""

import html
import json
import os
import re
import subprocess

import pandas as pd
import pytest

from exported import installed
from hdlss import export

# Types each sample into the calculator's own fields, and reads what the page shows.
_DRIVER = """<!DOCTYPE html><meta charset="utf-8"><pre id="out"></pre>
<iframe src="model.html"></iframe><script>
document.querySelector("iframe").addEventListener("load", (event) => {
  const page = event.target.contentDocument;
  const all = (query, within = page) => [...within.querySelectorAll(query)];
  const rows = all("[data-input]");
  const name = (row) => row.querySelector("label").firstChild.textContent;
  const shown = () => ({
    ...page.getElementById("headline").dataset,
    headline: page.getElementById("headline").textContent,
    details: all("#details [data-value]").map((line) => line.dataset.value),
    inputs: Object.fromEntries(rows.map((row) => [name(row), [
      row.querySelector(".contribution").dataset.value,
      row.querySelector(".remark").textContent,
    ]])),
  });
  const answers = SAMPLES.map((sample) => {
    let field;
    for (const row of rows) {
      const text = sample[name(row)];
      field = row.querySelector("input, select");
      const options = all("option", field);
      const named = (level) => options.find((own) => own.textContent === level);
      const option = named(text) ?? named("(other)");
      field.value = field.tagName === "SELECT" ? option?.value ?? "" : text;
    }
    field.dispatchEvent(new Event("input"));
    return shown();
  });
  page.getElementById("example").click();
  const loaded = event.target.contentWindow.performance.getEntriesByType("resource");
  document.getElementById("out").textContent = JSON.stringify({
    answers, example: shown(), title: page.querySelector("h1").textContent,
    scripts: page.scripts.length, requests: loaded.length,
  });
});
</script>"""


@pytest.fixture
def rscript(tmp_path):
    program = installed("R", "Rscript")

    def run(*arguments):
        # The script must not rely on a locale that knows UTF-8.
        return subprocess.run(
            [program, "--vanilla", *arguments],
            cwd=tmp_path,
            env=os.environ | {"LC_ALL": "C"},
            capture_output=True,
            text=True,
        )

    return run


@pytest.fixture
def in_r(rscript, tmp_path):
    def run(model, X, *more, **options):
        export(model, tmp_path / "model.R", **options)
        X.to_csv(tmp_path / "in.csv", index_label="sample")
        done = rscript("model.R", "in.csv", "out.csv", *more)
        assert (done.returncode, done.stderr) == (0, "")
        text = {"note": str, "risk_group": str}
        return pd.read_csv(tmp_path / "out.csv", index_col="sample", dtype=text)

    return run


@pytest.fixture
def in_browser(tmp_path):
    names = "chromium", "chromium-browser", "google-chrome"
    program = installed("Chromium or Chrome", *names)

    def run(model, X, **options):
        export(model, tmp_path / "model.html", **options)
        cells = X.astype(object).map(lambda cell: "" if pd.isna(cell) else str(cell))
        samples = json.dumps(cells.to_dict("records")).replace("<", "\\u003c")
        driver = tmp_path / "driver.html"
        driver.write_text(_DRIVER.replace("SAMPLES", samples), "utf-8")
        command = [
            *(program, "--headless", "--no-sandbox", "--disable-gpu", "--dump-dom"),
            *("--allow-file-access-from-files", "--disable-background-networking"),
            "--host-resolver-rules=MAP * ~NOTFOUND",
            *(f"--user-data-dir={tmp_path / 'profile'}", driver.as_uri()),
        ]
        page = subprocess.run(command, capture_output=True, check=True, timeout=120)
        found = re.search('<pre id="out">(.*?)</pre>', page.stdout.decode(), re.DOTALL)
        return json.loads(html.unescape(found[1]))

    return run
