"""The version of this release."""

VERSION = "0.5.0"
