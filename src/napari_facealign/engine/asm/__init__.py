"""The random-forest Active Shape Model of Wang, Ding and Fang, run coarse to fine."""
