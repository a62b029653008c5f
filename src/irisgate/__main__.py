"""`python -m irisgate` is the `iris` command."""

from irisgate.interfaces.cli import main

main()
