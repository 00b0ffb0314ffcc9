"""Task suites: markdown tasks, run by an agent in a sandbox and graded on what it leaves."""
