"""Part-based Boltzmann machines for 2D masks, after Kirillov and others (2016)."""
