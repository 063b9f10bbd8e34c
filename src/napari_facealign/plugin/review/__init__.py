"""What the reviewing panels are made of: the contact sheet, the blind check and the orders."""
