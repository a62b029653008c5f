"""The Discord bot. `desk` calls the engine, `layout` words its results, and `bot` carries both over discord.py."""
