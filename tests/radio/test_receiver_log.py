import numpy as np

from rfduel.radio.plan import ChannelPlan
from rfduel.radio.receiver import Decision, ReceiverSpec
from rfduel.radio.receiver_log import ReceiverLog, read_log
from rfduel.radio.signal_settings import SignalSettings


def test_a_recording_that_reaches_its_limit_says_so_once(tmp_path, capsys):
    spec = ReceiverSpec(ChannelPlan(4), SignalSettings(record_megabytes=1), 4, 32, 1)
    log = ReceiverLog(tmp_path / "sensor", spec, 915e6)
    for slot in range(1, 6):
        log.add("sense", slot, np.ones(100_000, np.complex64), Decision("idle", 0))
    log.close()
    assert [window.slot for window in read_log(tmp_path / "sensor.sigmf-meta")[1]] == [1, 2]
    assert capsys.readouterr().err.count("signal.record_megabytes, and ends with slot 2.") == 1
