import time


def until(condition, seconds=300):
    """What the condition gives, once it gives anything."""
    give_up = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < give_up
        time.sleep(0.5)
    return found
