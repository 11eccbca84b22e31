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


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(terminalreporter, config):
    headings = ["call", "emu_pk", "2.1.1 from PyPI", "ratio", "target", "cosmopower-jax"]
    results = config.stash.get(_RESULTS, [])
    rows = [_row(result) for result in results if "call" in result]
    terminalreporter.section("median time per call")
    for row in [headings, ["---"] * len(headings), *rows]:
        terminalreporter.write_line(f"| {' | '.join(row)} |")
    for result in (result for result in results if "ratio" in result):
        above, below = result["seconds"]
        cells = [_duration(above), _duration(below), f"{median(above) / median(below):.3g}"]
        terminalreporter.write_line(
            f"| {' | '.join([result['ratio'], *cells, result['target']])} |"
        )
    for megabytes in filter(None, (result.get("megabytes_beyond_output") for result in results)):
        terminalreporter.write_line(f"A million cosmologies: {megabytes:.0f} MB beyond the output.")
