"""A shape as a game engine takes it: levels of detail, one baked material and colliders."""
