"""The analysts' report on one series. A chart is None where the data cannot support it."""
