"""Builds each variant's image, and runs cells in it. docs/containers.md describes both."""
