"""Embedded models that stay loaded between commands: each generator in a process, and all the others in one."""
