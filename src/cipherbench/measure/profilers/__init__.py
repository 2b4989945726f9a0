"""Runs a cell under Nsight's tools or a power sensor, and reduces what they report."""
