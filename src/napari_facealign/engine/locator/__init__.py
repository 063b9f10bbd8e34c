"""Finding the object in a whole image, so that nobody draws a box."""
