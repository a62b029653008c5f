"""Thin transports over the engine. No gate logic lives here."""
