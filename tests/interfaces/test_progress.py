import io
import time

from rich.console import Console

from irisgate.interfaces.cli.progress import Display
from irisgate.workers.bus import Bus
from irisgate.workers.events import Event


def test_a_revision_is_timed_from_its_own_start():
    console, bus = Console(file=io.StringIO(), force_terminal=True), Bus()
    display, shown = Display(console), []
    for seconds in (500, 7):
        with display.following(bus), bus.subscribe() as events:
            now = time.time()
            bus.publish(Event("step_started", "plan", "run", "run", now - seconds))
            bus.publish(Event("step_completed", "plan", "run", "run", now))
            plain = Console(file=io.StringIO())
            plain.print(display.draw(events))
            shown.append(plain.file.getvalue().split()[2])
    assert shown == ["500.0", "7.0"]
