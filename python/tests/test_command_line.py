"""Python and the command line give the same results, and read each other's files."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import plurifit
from plurifit import MixingClassifier, MultiModelRegressor


def read(source):
    """Some releases of pandas miss the last digit of a number."""
    return pd.DataFrame(
        pl.read_csv(source, null_values="NA", infer_schema_length=None).to_dict(as_series=False)
    )


def assert_same_columns(rows, csv):
    """The command line writes at least seven digits."""
    written = pd.read_csv(io.StringIO(csv)).filter(regex=r"^\.")
    ours = pd.DataFrame(rows.columns)
    pd.testing.assert_frame_equal(ours, written, check_dtype=False, rtol=1e-6, atol=1e-12)


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("", {}),
        ("--models 3 --seed 7 --noise laplace", {"models": 3, "seed": 7, "noise": "laplace"}),
        ("--models 2..4 --min-share 0.1", {"models": (2, 4), "min_share": 0.1}),
        ("--shared-noise --no-outliers", {"shared_noise": True, "outliers": False}),
        ("--layout partial --domain w", {"layout": "partial", "domain": "w"}),
        ("--continuous", {"continuous": True}),
        ("--weights w --bootstrap 20", {"weights": "w", "bootstrap": 20}),
        ("--group subject", {"group": "subject"}),
        ("--label known", {"label": "known"}),
        ("--combine", {"combine": True}),
    ],
)
def test_a_fit_has_the_same_summary_and_model_file(command, lines, flags, options):
    frame = lines.assign(
        w=1 + lines.index % 4,
        subject=lines.truth * 100 + lines.index // 30,
        known=lines.truth.map({1: "rising", 2: "falling"}).where(lines.index % 10 == 0),
    )
    frame.to_csv("rows.csv", index=False)
    printed = command("fit", "rows.csv", "y ~ x", "--json", "--save", "model.json", *flags.split())
    found = plurifit.fit("y ~ x", frame, **options)
    assert found.to_dict() == json.loads(printed)
    assert found.to_json() == Path("model.json").read_text()
    assert_same_columns(found.assign(), command("assign", "model.json", "rows.csv"))


@pytest.mark.parametrize("reader", [read, lambda path: pl.read_csv(path, null_values="NA")])
def test_a_real_table_with_text_and_gaps_gives_the_same_text_and_pictures(command, root, reader):
    path, formula = root / "assets/penguins.csv", "bill_depth_mm ~ bill_length_mm + sex"
    printed = command("fit", path, formula, "--plot", "fit.svg", "--report", "fit.html")
    found = plurifit.fit(formula, reader(path))
    assert found.summary() == printed
    assert found.picture().svg == Path("fit.svg").read_text()
    assert found.report() == Path("fit.html").read_text()
    assert found.dropped_rows == np.sum(found.labels == -1) == read(path).sex.isna().sum()


def test_model_files_go_both_ways(command, lines):
    lines.to_csv("rows.csv", index=False)
    command("fit", "rows.csv", "y ~ x", "--save", "theirs.json")
    MultiModelRegressor().fit(lines[["x"]], lines.y).save("ours.json")
    assert Path("ours.json").read_text() == Path("theirs.json").read_text()
    loaded = plurifit.load("theirs.json")
    assert_same_columns(loaded.predict(lines), command("predict", "ours.json", "rows.csv"))
    printed = command("assign", "ours.json", "rows.csv", "--beta", "0.2", "--distance", "geometric")
    assert_same_columns(loaded.assign(lines, beta=0.2, distance="geometric"), printed)


def test_risk_is_the_same_with_a_truth_and_without(command, lines):
    command("simulate", "partial", "-o", "train.csv", "--test", "test.csv", "--truth", "truth.json")
    command("fit", "train.csv", "y ~ x", "--save", "model.json")
    found, test = plurifit.fit("y ~ x", read("train.csv")), read("test.csv")
    for flags, options in [
        ("--truth truth.json --beta 0", {"truth": plurifit.load("truth.json"), "beta": 0}),
        ("--loss absolute --estimation-weight 2", {"loss": "absolute", "estimation_weight": 2}),
        ("--label label", {"label": "label"}),
    ]:
        printed = json.loads(command("risk", "model.json", "test.csv", "--json", *flags.split()))
        risk = found.risk(test, **options)
        assert risk.to_dict() == printed
        assert (risk.total, risk.confusion.tolist()) == (printed["total"], printed["confusion"])
        assert found.log_loss(test) == printed["log_loss"]


def test_a_classifier_is_the_same(command, root):
    path, inputs = root / "assets/penguins.csv", ["bill_length_mm", "body_mass_g", "island"]
    formula, frame = "species ~ " + " + ".join(inputs), read(path)
    printed = command("classify", path, formula, "--permutations", "10", "--save", "model.json")
    found = plurifit.classify(formula, frame, permutations=10)
    assert found.summary() == printed
    assert found.to_json() == Path("model.json").read_text()
    assert_same_columns(plurifit.load("model.json").predict(frame), command("predict", "model.json", path))

    complete = frame.dropna(subset=inputs)
    estimator = MixingClassifier(permutations=10).fit(complete[inputs], complete.species)
    assert_array_equal(estimator.predict_proba(complete[inputs]), found.predict(complete).probabilities)


@pytest.mark.parametrize("motion", ["affine", "homography", "auto"])
def test_matches_are_the_same(command, matches, motion):
    a, b, _ = matches
    pd.DataFrame(np.hstack([a, b]), columns=["x1", "y1", "x2", "y2"]).to_csv("rows.csv", index=False)
    printed = command("motion", "rows.csv", "--motion", motion, "--json", "--assignments", "out.csv")
    found = plurifit.segment_matches(a, b, motion=motion)
    assert found.to_dict() == json.loads(printed)
    assert_array_equal(found.labels, read("out.csv")[".model"])


def test_images_are_the_same(command, root):
    # JPEG decoders round differently, so both sides start from the same PNG files.
    a, b = (Image.open(root / f"assets/stickers_{name}.jpg").reduce(2) for name in "ab")
    a.save("a.png")
    b.save("b.png")
    outputs = (
        "--labels labels.png --flow flow.flo --occluded hidden.png --warped warped.png --save model.json"
    )
    printed = command("motion", "a.png", "b.png", "--json", *outputs.split())
    layers = plurifit.segment_images(a, b)
    assert layers.n_models > 1
    assert layers.to_dict() == json.loads(printed)
    assert layers.model.to_json() == Path("model.json").read_text()
    assert_array_equal(layers.labels, Image.open("labels.png"))
    assert_array_equal(layers.occluded, np.asarray(Image.open("hidden.png")) > 0)
    assert_array_equal(layers.warped, Image.open("warped.png"))
    assert_array_equal(layers.flow.ravel(), np.fromfile("flow.flo", "<f4", offset=12))
