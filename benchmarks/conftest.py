from statistics import median

import pytest

_RESULTS = pytest.StashKey[list]()


@pytest.fixture(autouse=True)
def _collect(benchmark, pytestconfig):
    yield
    if benchmark.extra_info:
        pytestconfig.stash.setdefault(_RESULTS, []).append(benchmark.extra_info)


def _duration(times):
    if not times:
        return ""
    seconds = median(times)
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "us")
    return f"{seconds * scale:.3g} {unit}"


def _row(result):
    seconds, target = result["seconds"], result["target"]
    ratio = median(seconds["pypi"]) / median(seconds["ours"]) if "pypi" in seconds else None
    return [
        result["call"],
        *(_duration(seconds.get(name)) for name in ("ours", "pypi")),
        f"{ratio:.1f}x" if ratio else "",
        f"{target}x, {'met' if ratio >= target else 'missed'}" if target else "",
        _duration(seconds.get("cosmopower")),
    ]


def _ratio_row(kind, result):
    above, below = result["seconds"]
    ratio = f"{median(above) / median(below):.3g}"
    return [result[kind], _duration(above), _duration(below), ratio, result["target"]]


_TABLES = {
    "call": ["call", "emu_pk", "2.1.1 from PyPI", "ratio", "target", "cosmopower-jax"],
    "beside_camb": ["with one thread each", "CAMB", "emu_pk", "ratio", "target"],
    "ratio": ["comparison", "first", "second", "ratio", "target"],
}


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(terminalreporter, config):
    results = config.stash.get(_RESULTS, [])
    terminalreporter.section("median time per call")
    for kind, headings in _TABLES.items():
        rows = [_row(r) if kind == "call" else _ratio_row(kind, r) for r in results if kind in r]
        for row in [headings, ["---"] * len(headings), *rows]:
            terminalreporter.write_line(f"| {' | '.join(row)} |")
        terminalreporter.write_line("")
    for megabytes in filter(None, (result.get("megabytes_beyond_output") for result in results)):
        terminalreporter.write_line(f"A million cosmologies: {megabytes:.0f} MB beyond the output.")
