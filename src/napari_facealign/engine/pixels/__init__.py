"""From an image to the small, standardised frames that the models look at."""
