"""The record on disk, and the other sources of samples."""

MANIFEST = "manifest.json"
