"""Other emulators, each in an environment of its own, for `--emulator` and the benchmarks."""

import atexit
import json
import subprocess
import sys
import venv
from functools import cache
from pathlib import Path

import numpy as np

from emu_pk._arrays import within
from emu_pk.cosmology.parameters import Parameters
from emu_pk.cosmology.verdicts import in_box
from emu_pk.reference.regions import CORE, PRIMORDIAL, REGIONS

HERE = Path(__file__).parent
ENVIRONMENTS = HERE.parent / "build" / "peers"
# The first is another author's package with our import name.
REQUIREMENTS = {"pypi": "emu_pk==2.1.1", "cosmopower": "cosmopower-jax==0.5.8"}


@cache
def interpreter(name):
    """The peer's Python, installed on first use with the JAX that we run on."""
    if name == "ours":
        return Path(sys.executable)
    import jax

    folder = ENVIRONMENTS / f"{name}-jax{jax.__version__}"
    python, ready = folder / "bin" / "python", folder / "ready"
    if not ready.exists():
        venv.create(folder, with_pip=True, clear=True)
        packages = [REQUIREMENTS[name], f"jax=={jax.__version__}"]
        subprocess.run([python, "-I", "-m", "pip", "install", "--quiet", *packages], check=True)
        ready.touch()
    return python


def command(name, script, *arguments):
    """-I keeps this checkout off a peer's path."""
    return [interpreter(name), "-I", script, name, *arguments]


class Worker:
    """A process that answers lines of JSON."""

    def __init__(self, name, script, *arguments):
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            command(name, script, *arguments), stdin=pipe, stdout=pipe, text=True
        )
        atexit.register(self.process.communicate)

    def ask(self, *question):
        print(json.dumps(question), file=self.process.stdin, flush=True)
        if not (answer := self.process.stdout.readline()):
            raise RuntimeError(f"{self.process.args} stopped; its error is above.")
        return json.loads(answer)


class _Peer:
    def __init__(self, name):
        self.worker = Worker(name, HERE / "serve.py")

    def _spectrum(self, method, k, z, params):
        arrays = (np.asarray(values).tolist() for values in (k, z, params))
        return np.array(self.worker.ask(method, *arrays))

    def pk(self, k, z, params):
        return self._spectrum("pk", k, z, params)


class pypi(_Peer):
    """emu_pk 2.1.1 from PyPI, over the box that its README states."""

    def __init__(self):
        super().__init__("pypi")

    def contains(self, params):
        return in_box(Parameters(*params), CORE | PRIMORDIAL)

    def _spectrum(self, method, k, z, params):
        p = Parameters(*params)
        lightest = np.maximum(np.sort(p._replace(sum_mnu=1.0).masses)[:2], 0)
        nu_r1, nu_r2 = np.minimum(lightest, [1 / 3, 1 / 2])
        return super()._spectrum(
            method, k, z, [*p._replace(nu_r1=nu_r1, nu_r2=nu_r2).given.values()]
        )

    def pk_cb(self, k, z, params):
        return self._spectrum("pk_cb", k, z, params)


class cosmopower(_Peer):
    """CosmoPower's linear model: flat LCDM with massless neutrinos."""

    k_range = (1e-4, 10.0)

    def __init__(self):
        super().__init__("cosmopower")

    def contains(self, params):
        p = Parameters(*params)
        return REGIONS["lcdm"].contains(p) and within(p.n_s, PRIMORDIAL["n_s"])
