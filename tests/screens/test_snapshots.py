"""Each screen as text. After a deliberate change: pytest tests/screens --snapshot-update"""

import pytest
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

from tests.support.pilot import DEMO_NOW, press, running

# In the order of one walk through the application.
SCREENS = {
    "live": "",
    "help": "question_mark",
    "palette": "escape colon",
    "export": "escape e",
    "sessions": "escape 2",
    "session": "enter",
    "call": "down down enter",
    "message": "enter",
    "compare": "2 space down space",
    "jobs": "escape G G G",
    "calls": "g g enter r",
    "top": "3",
}


class TextFile(SingleFileSnapshotExtension):
    _write_mode = WriteMode.TEXT
    _file_extension = "txt"


@pytest.mark.parametrize("size", [(80, 24), (120, 40)], ids=["80x24", "120x40"])
async def test_screens(demo, snapshot, size):
    async with running(demo, now=DEMO_NOW, size=size) as pilot:
        pages = [f"== {name}\n{await press(pilot, *keys.split())}\n" for name, keys in SCREENS.items()]
    assert "".join(pages) == snapshot(extension_class=TextFile)
