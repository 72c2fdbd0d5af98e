"""Guided calibration procedures and target layouts."""
