"""Projects, runs and results in Jupyter. Only the frame, the plot and the widget need `gantlet[notebook]`."""
