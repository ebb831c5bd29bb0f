"""Files of draws as CmdStan, posterior, tidybayes and ArviZ write them."""

import tracemalloc

import numpy as np
import polars as pl
import pytest

import priorlens
from support.draws import evaluate_draws, write_cmdstan, write_netcdf

pytest.importorskip("arviz_stats")

CHAIN_DRAW = ("chain", "draw")
RNG = np.random.default_rng(0)
MU = RNG.normal(2, 0.5, (2, 400))
THETA = RNG.normal([1, 3, 5], 0.5, (2, 400, 3))
LOG_PRIOR = -(MU**2) / 50
WARMUP = RNG.normal(50, 1, 100)
WIDE = pl.DataFrame(
    {
        ".chain": np.repeat([1, 2], 400),
        ".iteration": np.tile(np.arange(1, 401), 2),
        ".draw": np.arange(1, 801),
        "mu": MU.ravel(),
        "lprior": LOG_PRIOR.ravel(),
    }
)
LONG = pl.concat(
    WIDE.with_columns(site=pl.lit(site), theta=THETA[..., index].ravel())
    for index, site in enumerate("ABC")
)
DATA_ESTIMATE = np.average(MU, weights=np.exp(-LOG_PRIOR))


def get_means(*files, **keys):
    return dict(evaluate_draws(*files, **keys).table.select("item", "posterior_mean").rows())


def expect_theta(*labels):
    names = [f"theta[{label}]" for label in labels]
    return pytest.approx(dict(zip(names, THETA.mean(axis=(0, 1)), strict=True)))


def assert_reweights_mu(*files, **keys):
    row = evaluate_draws(*files, **keys).table.row(0, named=True)
    assert (row["posterior_mean"], row["data_estimate"]) == pytest.approx(
        (MU.mean(), DATA_ESTIMATE), rel=1e-4
    )


def capture_error(*files, **keys):
    with pytest.raises(priorlens.InputError) as raised:
        evaluate_draws(*files, **keys)
    return str(raised.value)


def write_csv(frame, directory):
    frame.write_csv(path := directory / "draws.csv", null_value="NA")
    return path


@pytest.mark.parametrize("order", [(0, 1, 2), (1, 0, 2), (2, 1, 0), (0, 2, 1)])
def test_netcdf_dimensions_are_found_by_name(tmp_path, order):
    dimensions = [(*CHAIN_DRAW, "site")[axis] for axis in order]
    posterior = {"theta": (dimensions, THETA.transpose(order))}
    path = write_netcdf(tmp_path / "fit.nc", {"site": list("ABC")}, posterior=posterior)
    assert get_means(path, parameters="theta") == expect_theta(*"ABC")
    assert get_means(path, parameters="theta[B]") == pytest.approx(
        {"theta[B]": THETA[..., 1].mean()}
    )


def test_netcdf_without_groups_or_chains_is_one_chain(tmp_path):
    path = write_netcdf(tmp_path / "fit.nc", root={"mu": (["draw"], MU[0])})
    assert get_means(path) == pytest.approx({"mu": MU[0].mean()})


def test_netcdf_reads_only_the_variables_named(tmp_path):
    import h5netcdf

    posterior = {"mu": (CHAIN_DRAW, MU), "broken": (CHAIN_DRAW, MU * np.nan)}
    path = write_netcdf(tmp_path / "fit.nc", posterior=posterior)
    with h5netcdf.File(path, "a") as file:
        file["posterior"].dimensions["cell"] = 1_000_000  # 6 GB, were it read
        file["posterior"].create_variable("field", [*CHAIN_DRAW, "cell"], float, chunks=(1, 1, 999))
    assert get_means(path) == pytest.approx({"mu": MU.mean()})
    assert "more than 5,000 parameters" in capture_error(path, parameters="field")
    assert "broken: a draw is missing" in capture_error(path, parameters="broken")


def test_corrupt_netcdf_is_refused_or_read_correctly(tmp_path):
    posterior = {"theta": ((*CHAIN_DRAW, "site"), THETA)}
    content = write_netcdf(
        tmp_path / "fit.nc", {"site": list("ABC")}, posterior=posterior
    ).read_bytes()
    variants = [content[:size] for size in (8, 600, len(content) // 2, len(content) - 9)]
    variants += [content[:at] + b"\xff" * 16 + content[at + 16 :] for at in range(16, 2000, 97)]
    refused_count = 0
    for index, variant in enumerate(variants):
        (path := tmp_path / f"{index}.nc").write_bytes(variant)
        try:
            assert get_means(path, parameters="theta") == expect_theta(*"ABC")
        except priorlens.InputError as error:
            assert path.name in str(error)
            refused_count += 1
    assert refused_count >= 8


@pytest.mark.parametrize("name", [None, "mu", "log_prior", "lprior"])
def test_log_prior_group_takes_precedence_over_a_parameter(tmp_path, name):
    groups = {
        "posterior": {"mu": (CHAIN_DRAW, MU)},
        "log_prior": {"mu": (("draw", "chain"), LOG_PRIOR.T)},
    }
    path = write_netcdf(tmp_path / "fit.nc", **groups)
    assert_reweights_mu(path, **({"log_prior": name} if name else {}))
    assert "no such variable (found 'nu')" in capture_error(path, log_prior="nu")


def test_parameter_is_refused_as_its_own_log_prior():
    assert "names a parameter" in capture_error(WIDE, log_prior="mu")


@pytest.mark.parametrize(
    ("settings", "has_warmup", "marker_row"),
    [
        ("num_samples = 400;num_warmup = 100;save_warmup = true", True, 100),
        ("num_samples = 400;num_warmup = 100;save_warmup = false", True, 100),
        ("num_samples = 400;num_warmup = 100;save_warmup = 0", True, None),
        ("num_samples = 400;num_warmup = 100;save_warmup = 1", False, 0),
        ("num_samples = 400;num_warmup = 100;save_warmup = 1", False, None),
        ("num_samples = 1200;num_warmup = 299;save_warmup = 1;thin = 3", True, None),
        ("iter=500;warmup=100;save_warmup=1", True, 100),
    ],
)
def test_cmdstan_warmup_is_found_from_the_rows(tmp_path, settings, has_warmup, marker_row):
    draws = np.concatenate([WARMUP[: 100 * has_warmup], MU[0]])
    path = write_cmdstan(tmp_path / "chain.csv", {"mu": draws}, settings, marker_row)
    assert get_means(path) == pytest.approx({"mu": MU[0].mean()})


def test_warmup_is_found_from_the_step_size_without_comments(tmp_path):
    chains = [
        pl.DataFrame({"stepsize__": [*RNG.random(100), *[step] * 400], "mu": [*WARMUP, *draws]})
        for step, draws in zip((0.8, 0.9), MU, strict=True)
    ]
    assert get_means(write_csv(pl.concat(chains), tmp_path)) == pytest.approx({"mu": MU.mean()})
    jittered = WIDE.with_columns(stepsize__=RNG.random(800))
    assert get_means(jittered) == pytest.approx({"mu": MU.mean()})


def test_cmdstan_reads_only_the_columns_named(tmp_path):
    unused = {f"y_rep.{index}": np.full(400, np.nan) for index in range(1, 1001)}
    path = write_cmdstan(tmp_path / "chain.csv", {"mu": MU[0], **unused})
    get_means(path)  # imports
    tracemalloc.start()
    means, peak = get_means(path), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert means == pytest.approx({"mu": MU[0].mean()})
    assert peak < 400 * 1000 * 8


def test_cmdstan_errors_name_the_line(tmp_path):
    path = write_cmdstan(tmp_path / "chain.csv", {"mu": MU[0], "nu": MU[1]})
    text = path.read_text()
    path.write_text(text[: text.rindex(",")])
    assert "line 402: this CmdStan row has 2 values for 3 columns" in capture_error(path)
    path.write_text(text + text)
    assert "line 405: this CmdStan file has a second header" in capture_error(path)
    for value, message in (("x", "line 4: this CmdStan row holds"), ("nan", "line 4, column mu")):
        path.write_text(text.replace(str(MU[0, 1]), value))
        assert message in capture_error(path)


@pytest.mark.parametrize("name", ["b_dose0.5", "sigma.y", "b_log.dose", "b_x.1"])
def test_dot_in_a_name_is_not_an_index(name):
    assert get_means(WIDE.rename({"mu": name}), parameters=name) == pytest.approx({name: MU.mean()})


@pytest.mark.parametrize("pattern", ["theta[{}]", "theta.{}", "theta.{}."])
def test_elements_are_found_in_each_notation(pattern):
    frame = pl.DataFrame({pattern.format(i + 1): THETA[..., i].ravel() for i in range(3)})
    assert get_means(frame, parameters="theta") == expect_theta(1, 2, 3)
    assert list(get_means(frame, parameters="theta[2]")) == ["theta[2]"]


def test_log_weights_apply_to_both_views():
    log_weights = -((MU.ravel() - 2.2) ** 2) / 4
    log_weights[0] = -np.inf
    row = evaluate_draws(WIDE.with_columns(pl.Series(".log_weight", log_weights))).table.row(
        0, named=True
    )
    for column, exponent in (("posterior_mean", 0), ("data_estimate", LOG_PRIOR.ravel())):
        expected = np.average(MU.ravel(), weights=np.exp(log_weights - exponent))
        assert row[column] == pytest.approx(expected, rel=1e-4)


def test_degenerate_log_weights_are_not_assessed():
    frame = WIDE.with_columns(pl.Series(".log_weight", 30 * MU.ravel()))
    result = evaluate_draws(frame, analysis={"reference": {"files": [WIDE]}})
    assert "`.log_weight` leaves too few" in result.table["reason"][0]


def test_spread_draws_gives_an_element_for_each_group(tmp_path):
    path = write_csv(LONG, tmp_path)
    assert get_means(path, parameters="theta") == expect_theta(*"ABC")
    assert list(get_means(path, parameters="theta[C]")) == ["theta[C]"]
    assert_reweights_mu(path)  # `lprior` counts once, not once for each site


def test_gather_draws_gives_each_variable(tmp_path):
    index = [".chain", ".iteration", ".draw"]
    names = {"variable_name": ".variable", "value_name": ".value"}
    parts = [
        WIDE.unpivot(index=index, **names),
        LONG.unpivot("theta", index=[*index, "site"], **names),
    ]
    path = write_csv(pl.concat(parts, how="diagonal"), tmp_path)
    assert get_means(path, parameters="theta") == expect_theta(*"ABC")
    assert_reweights_mu(path)


def test_long_table_with_element_names_in_a_column():
    frame = LONG.select(
        Iteration=".iteration",
        Chain=".chain",
        Parameter=pl.format("theta[{}]", "site"),
        value="theta",
    )
    assert get_means(frame, parameters="theta") == expect_theta(*"ABC")


def test_predicted_draws_without_chains_are_grouped(tmp_path):
    frame = LONG.with_columns(pl.lit(None).alias(".chain"), pl.lit(None).alias(".iteration"))
    path = write_csv(frame.sort(".draw", "site"), tmp_path)
    assert get_means(path, parameters="theta") == expect_theta(*"ABC")


def test_ambiguous_long_tables_are_refused():
    assert "no grouping column" in capture_error(LONG.drop("site"), parameters="theta")
    fits = pl.concat(WIDE.with_columns(pl.col("lprior") * k, fit=pl.lit(f"v{k}")) for k in (1, 2))
    assert "several fits" in capture_error(fits)


def test_rows_are_ordered_by_iteration():
    """Sorted rows would look like chains that drift."""
    assert_reweights_mu(WIDE.sort("mu"))


def test_constant_elements_are_not_assessed():
    frame = WIDE.rename({"mu": "rho[2]"}).with_columns(pl.lit(1.0).alias("rho[1]"))
    table = evaluate_draws(frame, parameters="rho").table
    assert table["verdict"].to_list() == ["data-driven", "not-assessed"]
    assert "same value in every draw" in table["reason"][1]
    assert "same value in every draw" in capture_error(frame, parameters="rho[1]")


def test_refit_with_other_indices_is_refused(tmp_path):
    path = write_netcdf(tmp_path / "fit.nc", posterior={"theta": ((*CHAIN_DRAW, "i"), THETA)})
    refit = pl.DataFrame({f"theta[{i + 1}]": THETA[..., i].ravel() for i in range(3)})
    assert "theta[0]" in capture_error(
        path, parameters="theta", analysis={"reference": {"files": [refit]}}
    )


def test_too_many_parameters_are_refused_before_any_draw_is_read(tmp_path):
    names = [f"b.{index}" for index in range(1, 5002)]
    (path := tmp_path / "chain.csv").write_text(f"# stan_version_major = 2\n{','.join(names)}\nx\n")
    for parameters in ("b", names):
        assert "more than 5,000 parameters" in capture_error(path, parameters=parameters)
