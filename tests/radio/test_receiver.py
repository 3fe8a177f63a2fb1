import subprocess
import sys

COUNT_WHAT_LOADS_AFTER_A_REHEARSAL = """
import sys
import numba.core.dispatcher
from rfduel.radio.receiver import Receiver, ReceiverSpec, rehearse
from rfduel.radio.signal_settings import SignalSettings
from tests.radio.air import plan_for, through_air

spec = ReceiverSpec(plan_for(1, 40), SignalSettings(), payload_bytes=8, preamble=PREAMBLE, run=1)
receiver = Receiver(spec)
bursts = [receiver.modem.modulate(receiver.stamp(slot), bytes(8), 0) for slot in range(3)]
windows = [through_air(spec.plan, burst, snr_db, 1, 40) for burst, snr_db in zip(bursts, (-8, 5, 30))]
rehearse(spec)
loaded = set(sys.modules)
numba.core.dispatcher.Dispatcher.compile = None
for slot, window in enumerate(windows):
    for task in ("sense", "packet", "burst", "pilot"):
        receiver.decide(task, slot, window)
print(sorted(set(sys.modules) - loaded))
"""


def test_after_a_rehearsal_no_slot_compiles_or_imports_anything(pytestconfig):
    for preamble in ("32", "1024"):
        script = COUNT_WHAT_LOADS_AFTER_A_REHEARSAL.replace("PREAMBLE", preamble)
        assert subprocess.check_output([sys.executable, "-c", script], cwd=pytestconfig.rootpath) == b"[]\n"
