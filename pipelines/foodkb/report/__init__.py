"""Plots, the report page and the results of a simulation."""
