"""Test statistics, selection thresholds and calibration."""
