"""The work behind every tab and command, free of any terminal library."""
