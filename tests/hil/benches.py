"""Bench files for tests. Real drivers are only ever named to the interlock, which opens nothing."""

from pathlib import Path

import tomli_w

from rfduel.hil.interlock import Interlock

EXAMPLES = Path(__file__).parents[2] / "examples" / "benches"
HOPPING = ["sensor", "estimator", "jammer"]


def like(profile, **settings):
    return {"device": f"driver=rfduel,like={profile}", **settings}


def write_bench(folder, radios=None, **changes):
    """A cabled bench of uhd-like radios, with these changes. None takes a key or a role out."""
    tables = {"containment": "cabled", "band_hz": [902e6, 928e6], "center_hz": 915e6, "attenuation_db": 40}
    radios = dict.fromkeys(HOPPING, like("uhd")) | (radios or {})
    tables |= changes | {"radios": {role: radio for role, radio in radios.items() if radio}}
    path = folder / "lab.toml"
    path.write_text(tomli_w.dumps({key: value for key, value in tables.items() if value is not None}))
    return path


def interlock(folder, radios=None, armed=True, **changes):
    return Interlock.load(str(write_bench(folder, radios, **changes)), HOPPING, 4, armed)
