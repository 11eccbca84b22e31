"""Runs in a peer's environment, and answers for it in float64."""

import json
import sys

import jax
import numpy as np
from scipy.interpolate import CubicSpline

jax.config.update("jax_enable_x64", True)


def pypi():
    from emu_pk import PkEmulator

    emulator = PkEmulator()
    return {"pk": jax.jit(emulator.pk), "pk_cb": jax.jit(emulator.pk_cb)}


def cosmopower():
    from cosmopower_jax.cosmopower_jax import CosmoPowerJAX

    model = CosmoPowerJAX(probe="mpk_lin")
    predict = jax.jit(model.predict)

    def pk(k, z, params):
        h = params[2]
        table = np.atleast_2d(predict(np.array([[*params[:5], value] for value in z])))
        return np.exp(CubicSpline(np.log(model.modes), np.log(table), axis=1)(np.log(k * h))) * h**3

    return {"pk": pk}


if __name__ == "__main__":
    methods = {"pypi": pypi, "cosmopower": cosmopower}[sys.argv[1]]()
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        print(json.dumps(np.asarray(methods[name](*map(np.array, arguments))).tolist()), flush=True)
