"""The server: an HTTP API and the pages of its web client, both thin over the engine."""
