"""The Boosted Appearance Model. The engine works without this folder."""
